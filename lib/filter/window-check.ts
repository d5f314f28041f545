// --time takes the trace's own timestamps. A user who gives seconds from the trace's start gets nothing, and is told why.
import type { InputBatch } from '../model/batches.js'
import { isClockSync } from '../model/events.js'
import { isClockSyncRecord } from '../model/records.js'
import type { Step } from '../model/step.js'
import type { Warnings } from '../model/warnings.js'
import { seconds } from '../output/text.js'

/** Passes the input on, and warns at its end if all of it lay outside the time window. */
export class WindowCheck implements Step<InputBatch, InputBatch> {
  readonly #window: readonly [start: number, end: number]
  readonly #warnings: Warnings
  #first: number = Infinity
  #last: number = -Infinity
  #isInTicks: boolean = false

  constructor(window: readonly [start: number, end: number], warnings: Warnings) {
    this.#window = window
    this.#warnings = warnings
  }

  push(batch: InputBatch): InputBatch[] {
    if (batch.kind === 'events') {
      if (batch.timeUnit === 'ticks') this.#isInTicks = true
      for (const event of batch.events) if (!isClockSync(event)) this.#note(event)
    } else for (const record of batch.records) if (!isClockSyncRecord(record)) this.#note(record)
    return [batch]
  }

  end(): [] {
    const [start, end] = this.#window
    if (this.#first <= this.#last && (end < this.#first || start > this.#last)) {
      // --time takes ticks as nanoseconds.
      const extent = [this.#first, this.#last].map(ts => (this.#isInTicks ? `${ts}ns` : seconds(ts))).join(' to ')
      this.#warnings.once('NO_MATCH', `the time window is outside the trace, which runs from ${extent}`)
    }
    return []
  }

  #note(row: object): void {
    const { ts, dur = 0, time_unit } = row as { ts?: number; dur?: number; time_unit?: string }
    if (time_unit === 'ticks') this.#isInTicks = true
    if (ts === undefined) return
    this.#first = Math.min(this.#first, ts)
    this.#last = Math.max(this.#last, ts + dur)
  }
}
