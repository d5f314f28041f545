// Sorts events within a window of time. Equal times keep their order.
import TinyQueue from 'tinyqueue'
import type { InputBatch } from '../model/batches.js'
import { isTimed } from '../model/events.js'
import type { TimeUnit, TraceEvent } from '../model/events.js'
import type { HeldError } from '../model/held-error.js'
import { MAX_BATCH, MAX_REORDER_EVENTS, MAX_TIMER_MS } from '../model/limits.js'
import type { Step } from '../model/step.js'
import { isFarBefore } from '../model/time-jumps.js'
import { Stage } from './stage.js'

interface Entry {
  readonly ts: number
  readonly order: number
  readonly event: TraceEvent
}

/** The shortest pause that flushes the window. A shorter one may be a slow disk, which must not change the output. */
const MIN_QUIET_MS = 200
/** A pause is counted in several ticks, because one timer would also fire after a long computation of our own. */
const QUIET_TICKS = 4
const QUIET = Symbol('quiet')

class Sorter implements Step<InputBatch | typeof QUIET, InputBatch> {
  readonly #window: number
  readonly #queue = new TinyQueue<Entry>([], (a, b) => a.ts - b.ts || a.order - b.order)
  /** Notices of loss, which stay just before the event that follows them. */
  #untimed: TraceEvent[] = []
  #latest: number = -Infinity
  #order: number = 0
  #timeUnit: TimeUnit | undefined

  constructor(window: number) {
    this.#window = window
  }

  *push(batch: InputBatch | typeof QUIET): Iterable<InputBatch> {
    if (batch === QUIET) return yield* this.#releaseAll()
    if (batch.kind === 'records') return yield batch
    this.#timeUnit = batch.timeUnit
    const ready: TraceEvent[] = []
    for (const event of batch.events) this.#add(event, ready)
    if (ready.length > 0 || batch.source) yield { ...batch, events: ready }
  }

  *end(): Iterable<InputBatch> {
    yield* this.#releaseAll()
    if (this.#untimed.length > 0) yield { kind: 'events', events: this.#untimed }
  }

  #add(event: TraceEvent, ready: TraceEvent[]): void {
    if (this.#untimed.push(event) < MAX_REORDER_EVENTS && !isTimed(event)) return
    const queue = this.#queue
    const ts = isTimed(event) ? event.ts : this.#latest
    // A step this far back is a clock restart, or follows a damaged timestamp. If `#latest` kept the old time, every
    // later event would be outside the window and go out unsorted.
    if (isFarBefore(ts, this.#latest - this.#window)) {
      while (queue.length > 0) ready.push(queue.pop()!.event)
      this.#latest = ts
    }
    for (const waiting of this.#untimed) queue.push({ ts, order: this.#order++, event: waiting })
    this.#untimed.length = 0
    this.#latest = Math.max(this.#latest, ts)
    while (queue.length > 0 && (queue.peek()!.ts < this.#latest - this.#window || queue.length > MAX_REORDER_EVENTS))
      ready.push(queue.pop()!.event)
  }

  /** In batches of the usual size, so that a full window is not turned into records all at once. */
  *#releaseAll(): Iterable<InputBatch> {
    const queue = this.#queue
    while (queue.length > 0) {
      const events = Array.from({ length: Math.min(MAX_BATCH, queue.length) }, () => queue.pop()!.event)
      yield { kind: 'events', events, timeUnit: this.#timeUnit }
    }
  }
}

/** Also flushes the sorter when the input has been quiet for a whole window, since no earlier event can still come. */
export class ReorderStage extends Stage<InputBatch | typeof QUIET, InputBatch> {
  readonly #tickMs: number
  #timer: NodeJS.Timeout | undefined

  constructor(window: number, error: HeldError) {
    super(new Sorter(window), error)
    this.#tickMs = Math.min(Math.max(window / 1e6, MIN_QUIET_MS), MAX_TIMER_MS) / QUIET_TICKS
    this.on('close', () => clearTimeout(this.#timer))
  }

  override _transform(batch: InputBatch | typeof QUIET, encoding: string, done: () => void): void {
    clearTimeout(this.#timer)
    super._transform(batch, encoding, () => {
      if (batch !== QUIET) this.#awaitQuiet(QUIET_TICKS)
      done()
    })
  }

  #awaitQuiet(ticks: number): void {
    clearTimeout(this.#timer)
    if (!this.writable) return
    if (ticks > 0) this.#timer = setTimeout(() => this.#awaitQuiet(ticks - 1), this.#tickMs)
    else if (this.writableLength === 0) this.write(QUIET)
    // A slow reader holds the stage up, which says nothing about the input.
    else this.once('drain', () => this.#awaitQuiet(QUIET_TICKS))
  }
}
