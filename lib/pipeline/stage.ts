// A step as a Transform, and Transforms joined into one stream.
import { Readable, Transform } from 'node:stream'
import type { Duplex } from 'node:stream'
import Pumpify from 'pumpify'
import type { HeldError } from '../model/held-error.js'
import type { Step } from '../model/step.js'

/** Each stream item is a whole batch. Buffering more would only overflow the CPU's cache and add garbage collection. */
const ONE_AT_A_TIME = { objectMode: true, highWaterMark: 0 } as const

/** Signals and timers are seen only between turns of the event loop, so the work for one input pauses this often. */
const LONGEST_TURN_MS = 100

/** Why the work for an input has paused. */
type Pause = 'next stage is full' | 'turn is over'

const Joined = Pumpify.ctor({ ...ONE_AT_A_TIME, autoDestroy: false, destroy: false })

/**
 * Runs a step, and takes each batch from it only when the next stage has room. An error of the step does not destroy
 * the stream, which would drop what the later stages hold: it goes to `error`, and this stage's output ends.
 */
export class Stage<In, Out> extends Transform {
  readonly #step: Step<In, Out>
  readonly #error: HeldError
  #hasInput: boolean = false
  /** The unfinished work for the present input, paused until the next stage has room. */
  #waiting: Iterator<Pause, void> | undefined
  /** Whether the next stage has asked for a batch and not got it. It does not ask twice. */
  #isAsked: boolean = false

  constructor(step: Step<In, Out>, error: HeldError) {
    super(ONE_AT_A_TIME)
    this.#step = step
    this.#error = error
  }

  override _transform(input: In, _encoding: string, done: () => void): void {
    this.#hasInput = true
    this.#run(this.#give(() => this.#step.push(input), done))
  }

  override _flush(done: () => void): void {
    // An input that fails before its first batch gives nothing but the error: no empty report, and no `stats`.
    if (this.#error.isHeld && !this.#hasInput) done()
    else this.#run(this.#give(() => this.#step.end(), done))
  }

  override _read(size: number): void {
    this.#isAsked = true
    if (this.#waiting) this.#run(this.#waiting)
    if (!this.#waiting) super._read(size)
  }

  #run(work: Iterator<Pause, void>): void {
    this.#waiting = undefined
    const pause = work.next().value
    if (pause === 'next stage is full') this.#waiting = work
    else if (pause === 'turn is over') setImmediate(() => this.#resume(work))
  }

  #resume(work: Iterator<Pause, void>): void {
    if (this.destroyed) return
    this.#run(work)
    if (this.#isAsked) super._read(1)
  }

  *#give(outputs: () => Iterable<Out>, done: () => void): Iterator<Pause, void> {
    try {
      let turnStart = performance.now()
      for (const output of outputs()) {
        if (!isEmpty(output)) {
          this.#isAsked = false
          if (!this.push(output)) yield 'next stage is full'
        }
        if (performance.now() - turnStart < LONGEST_TURN_MS) continue
        yield 'turn is over'
        turnStart = performance.now()
      }
    } catch (reason) {
      this.#error.hold(reason)
      return void this.push(null)
    }
    done()
  }
}

function isEmpty(batch: unknown): boolean {
  return (batch as { length?: number }).length === 0
}

/** Pumps `source` through the stages. The error of any of them is thrown after the last output. */
export async function* join<Out>(
  source: AsyncIterable<unknown>,
  stages: readonly Duplex[],
  error: HeldError,
): AsyncGenerator<Out, void> {
  yield* new Joined([Readable.from(error.guard(source), ONE_AT_A_TIME), ...stages]) as AsyncIterable<Out>
  error.throwIfHeld()
}
