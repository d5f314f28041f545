// Several inputs as one, in order of time. Ties go to the lower CPU, as in the kernel's own merge.
//
// The merge ends where the first input fails. Past that point the others would give wrong spans, since the events
// that end them may be in the missing part.
import TinyQueue from 'tinyqueue'
import type { Source } from '../input/sources.js'
import type { EventsBatch, InputBatch } from '../model/batches.js'
import { TraceError } from '../model/errors.js'
import { addInputStats, isTimed } from '../model/events.js'
import type { InputStatsEvent, TimeUnit, TraceEvent } from '../model/events.js'
import { HeldError } from '../model/held-error.js'
import { MAX_BATCH, MAX_DAMAGED_IN_A_ROW } from '../model/limits.js'
import { isFarBefore, judgeJump } from '../model/time-jumps.js'
import { batchesOf } from './formats.js'
import type { ReadingOptions } from './reading.js'
import { RecordingCheck } from './recording-check.js'

/** Each input has a few batches in flight, so with a file for each of many CPUs the batches must be small. */
const ALL_CHUNKS_BYTES = 1024 * 1024
const MIN_CHUNK_BYTES = 16 * 1024

/** One input, read up to its next timed event. A notice of loss stays just before the event that follows it. */
class MergedInput {
  /** The time and CPU of the next timed event. */
  ts: number = -Infinity
  cpu: number = 0
  readonly index: number
  readonly error = new HeldError()
  readonly #stop = new HeldError()
  readonly #batches: AsyncGenerator<InputBatch, void>
  #events: TraceEvent[] = []
  /** The events from `#start` up to `#end` are the next to be taken. */
  #start: number = 0
  #end: number = 0
  #isAllRead: boolean = false
  readonly #onBatch: (batch: EventsBatch) => void

  constructor(source: Source, options: ReadingOptions, index: number, onBatch: (batch: EventsBatch) => void) {
    this.#onBatch = onBatch
    this.#batches = batchesOf(source, { ...options, label: `${source.name}: ` }, this.#stop)
    this.index = index
  }

  /** Finds the next timed event among those that have been read. False if more must be read first, or none is left. */
  advance(): boolean {
    for (; this.#end < this.#events.length; this.#end++) {
      const event = this.#events[this.#end]!
      if (!isTimed(event)) continue
      if (isFarBefore(this.ts, event.ts)) {
        const verdict = judgeJump(this.ts, event.ts, this.#timesAfter(this.#end))
        // Sorting by a damaged timestamp would hold back the rest of this input, so its event goes out with the next.
        if (verdict === 'damaged') continue
        if (verdict === 'undecided' && !this.#isAllRead) return false
      }
      this.ts = event.ts
      this.cpu = event.cpu
      this.#end++
      return true
    }
    return false
  }

  async readAndAdvance(): Promise<boolean> {
    while (!this.#isAllRead) {
      const events = await this.#read()
      this.#isAllRead = !events
      this.#events = this.#events.slice(this.#start).concat(events ?? [])
      this.#end -= this.#start
      this.#start = 0
      if (this.advance()) return true
    }
    return false
  }

  takeInto(events: TraceEvent[]): void {
    while (this.#start < this.#end) events.push(this.#events[this.#start++]!)
  }

  /** Drops the next timed event and all later ones. It keeps the notices of loss before it, and the line counts. */
  async stop(reason: unknown): Promise<void> {
    this.#stop.hold(reason)
    const kept = this.#events.slice(this.#start, this.#end - 1)
    for (let rest: TraceEvent[] | undefined = this.#events.slice(this.#end); rest; rest = await this.#read())
      kept.push(...rest.filter(({ event }) => event === 'input_stats'))
    this.#events = kept
    this.#start = 0
    this.#end = kept.length
  }

  close(): void {
    void this.#batches.return()
  }

  #timesAfter(index: number): number[] {
    const times: number[] = []
    for (let at = index + 1; at < this.#events.length && times.length < MAX_DAMAGED_IN_A_ROW; at++) {
      const event = this.#events[at]!
      if (isTimed(event)) times.push(event.ts)
    }
    return times
  }

  /** Undefined when the input has ended or failed. A failure is left in `error`. */
  async #read(): Promise<TraceEvent[] | undefined> {
    const next = await this.#batches.next().catch((reason: unknown) => this.error.hold(reason))
    if (!next?.value) return undefined
    if (next.value.kind === 'records')
      throw new TraceError('NOT_A_TRACE', 'files of records cannot be merged. Give one at a time')
    this.#onBatch(next.value)
    return next.value.events
  }
}

export async function* mergeByTime(sources: readonly Source[], options: ReadingOptions): AsyncIterable<InputBatch> {
  let timeUnit: TimeUnit | undefined
  const onBatch = (batch: EventsBatch): void => {
    timeUnit ??= batch.timeUnit
  }
  const batchOf = (events: TraceEvent[]): InputBatch => ({ kind: 'events', events, timeUnit })
  const chunkBytes = Math.ceil(Math.max(MIN_CHUNK_BYTES, ALL_CHUNKS_BYTES / sources.length))
  const inputs = sources.map((source, index) => new MergedInput(source, { ...options, chunkBytes }, index, onBatch))
  const check = new RecordingCheck(
    sources.map(({ name }) => name),
    options.warnings,
  )
  const queue = new TinyQueue<MergedInput>([], (a, b) => a.ts - b.ts || a.cpu - b.cpu || a.index - b.index)
  try {
    for (const input of inputs) {
      if (await input.readAndAdvance()) queue.push(input)
      else input.error.throwIfHeld()
    }
    let events: TraceEvent[] = []
    let failed: HeldError | undefined
    while (queue.length > 0 && !failed) {
      const input = queue.pop()!
      check.note(input.index, input.ts, input.cpu)
      input.takeInto(events)
      const hasMore = input.advance()
      if (!hasMore || events.length >= MAX_BATCH) {
        yield batchOf(events)
        events = []
      }
      if (hasMore || (await input.readAndAdvance())) queue.push(input)
      else if (input.error.isHeld) failed = input.error
      else check.noteEnd(input.index)
    }
    for (const input of queue.data) await input.stop(failed?.reason)
    yield batchOf(leftovers(inputs))
    failed?.throwIfHeld()
  } finally {
    for (const input of inputs) input.close()
  }
}

/** What follows each input's last timed event, with one `input_stats` for all. */
function leftovers(inputs: readonly MergedInput[]): TraceEvent[] {
  const events: TraceEvent[] = []
  for (const input of inputs) input.takeInto(events)
  let sum: InputStatsEvent['args'] | undefined
  for (const event of events) if (event.event === 'input_stats') sum = addInputStats(sum, event.args)
  const others = events.filter(({ event }) => event !== 'input_stats')
  return sum ? [...others, { event: 'input_stats', args: sum }] : others
}
