// Stream plumbing. Its one rule: an error never overtakes the output that came before it.
import { Duplex, PassThrough, Transform } from 'node:stream'
import type { Readable, TransformCallback } from 'node:stream'
import Pumpify from 'pumpify'

/** A synchronous core, as a stream stage sees it. Undefined is no output. */
export interface Step<In, Out> {
  push(input: In): Out | undefined
  end?(): Out | undefined
}

// One batch between stages keeps them all busy, and memory flat.
const ONE_BATCH = { objectMode: true, highWaterMark: 1 }
const Joined = Pumpify.ctor({ ...ONE_BATCH, autoDestroy: false, destroy: false })

export function stage<In, Out extends { length: number }>(step: Step<In, Out>): Transform {
  function run(work: () => Out | undefined, done: TransformCallback): void {
    let output: Out | undefined
    try {
      output = work()
    } catch (error) {
      return done(error as Error)
    }
    done(null, output?.length ? output : undefined)
  }
  return new Transform({
    ...ONE_BATCH,
    transform: (input: In, _encoding: string, done: TransformCallback): void => run(() => step.push(input), done),
    flush: (done: TransformCallback): void => run(() => step.end?.(), done),
  })
}

/**
 * The output of `stages` for the items of `source`. If the source fails, the stages are ended as usual, so that they
 * write what they hold, and the failure is thrown after that. `onFailure` runs before they are ended.
 */
export async function* through<Out>(
  source: AsyncIterable<unknown>,
  stages: Duplex[],
  onFailure?: (reason: unknown) => void,
): AsyncIterable<Out> {
  const joined = stages.length === 1 ? stages[0]! : new Joined(stages)
  let failure: { reason: unknown } | undefined
  let resume = (): void => {}
  joined.on('drain', () => resume()).on('close', () => resume())

  async function feed(): Promise<void> {
    let hasFed = false
    try {
      for await (const item of source) {
        if (joined.destroyed) return
        hasFed = true
        if (!joined.write(item)) await new Promise<void>(resolve => (resume = resolve))
        if (joined.destroyed) return
      }
    } catch (reason) {
      if (!hasFed) return void joined.destroy(reason as Error)
      failure = { reason }
      onFailure?.(reason)
    }
    if (!joined.destroyed) joined.end()
  }

  void feed()
  try {
    yield* joined
  } catch (error) {
    throw failure ? failure.reason : error
  }
  if (failure) throw failure.reason
}

/**
 * A native stream around a generator of batches, whose items it gives one at a time. It asks for a batch only when
 * its reader has taken all of the last, since an error would drop whatever it still held.
 */
export function streamOf(
  run: (input: Readable) => AsyncIterable<readonly unknown[]>,
  options: { writableObjectMode: boolean; readableObjectMode: boolean; signal: AbortSignal | undefined },
): Duplex {
  const inbox = new PassThrough(options.writableObjectMode ? { objectMode: true, highWaterMark: 1024 } : {})
  const batches = run(inbox.on('error', () => {}))[Symbol.asyncIterator]()

  async function pull(stream: Duplex): Promise<void> {
    let next = await batches.next()
    while (!next.done && next.value.length === 0) next = await batches.next()
    if (!next.done) return next.value.forEach(item => stream.push(item))
    stream.push(null)
    // A container can end before its file does, and the writer must still get rid of the rest.
    isReading = false
    resumeWriter?.()
  }

  let isReading = true
  let resumeWriter: (() => void) | undefined
  return new Duplex({
    ...options,
    readableHighWaterMark: 0,
    read(): void {
      pull(this).catch((error: unknown) => this.destroy(error as Error))
    },
    write(chunk: unknown, _encoding: string, done: () => void): void {
      if (!isReading || (!inbox.destroyed && inbox.write(chunk))) return done()
      resumeWriter = (): void => {
        resumeWriter = undefined
        done()
      }
      inbox.once('drain', () => resumeWriter?.())
    },
    final(done: () => void): void {
      inbox.end()
      done()
    },
    destroy(error: Error | null, done: (error: Error | null) => void): void {
      inbox.destroy()
      batches.return?.().catch(() => {})
      done(error)
    },
  })
}
