// Filters events for `events` and `parseEvents`, in the place of the tracker's stage.
import type { InputBatch } from '../model/batches.js'
import { needsEvents } from '../model/errors.js'
import { isTimed } from '../model/events.js'
import type { TraceEvent } from '../model/events.js'
import type { Filters } from '../model/settings.js'
import type { Step } from '../model/step.js'
import type { Warnings } from '../model/warnings.js'
import { withFramesApart, writtenEvent } from '../model/written-events.js'
import type { WrittenEvent } from '../model/written-events.js'
import { eventFilter } from './filter.js'
import { MatchCheck } from './no-match.js'

export class EventSelection implements Step<InputBatch, WrittenEvent[]> {
  readonly #passes: (event: TraceEvent) => boolean
  readonly #isChosenByName: boolean
  readonly #warnings: Warnings
  readonly #matches = new MatchCheck()

  constructor(filters: Filters, warnings: Warnings) {
    this.#passes = eventFilter(filters)
    this.#isChosenByName = filters.event !== undefined
    this.#warnings = warnings
  }

  push(batch: InputBatch): WrittenEvent[][] {
    if (batch.kind === 'records') throw needsEvents()
    const events = withFramesApart(batch.events)
    const kept = events.filter(this.#passes)
    if (kept.length < events.length) this.#matches.note(false)
    // Events without a time pass every filter but `event`, so they prove no match.
    if (kept.some(event => this.#isChosenByName || isTimed(event))) this.#matches.note(true)
    // Each event carries the unit, because a later run prints times before it reads `input_stats` at the end.
    if (batch.timeUnit !== 'ticks') return [kept.map(writtenEvent)]
    return [kept.map(event => writtenEvent(isTimed(event) ? { ...event, time_unit: 'ticks' } : event))]
  }

  end(): [] {
    this.#matches.warnIfNone(this.#warnings, 'no event passed the filters')
    return []
  }
}
