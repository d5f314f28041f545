// What the readers of one input write to: its events, its bad lines and its counts.
import { addInputStats } from '../model/events.js'
import type { InputStatsEvent, TimeUnit, TraceEvent } from '../model/events.js'
import type { Warnings } from '../model/warnings.js'
import { BadLines } from './bad-lines.js'
import type { SourceTextKeeper } from './source-text.js'
import { addOrFold, takeOpenStack } from './stack-lines.js'

type InputStats = InputStatsEvent['args']

export class InputLog {
  /** The events since the last `takeEvents`. */
  events: TraceEvent[] = []
  lineCount: number = 0
  /** Counts the lines that have a prefix, and the rows that have a time. */
  eventCount: number = 0
  recordCount: number = 0
  timeUnit: TimeUnit = 'ns'
  readonly badLines: BadLines
  source: SourceTextKeeper | undefined
  readonly #warnings: Warnings
  /** The counts of the text that NDJSON input was made from. */
  #savedStats: InputStats | undefined

  constructor(warnings: Warnings, label: string) {
    this.#warnings = warnings
    this.badLines = new BadLines(warnings, label)
  }

  /** `firstLine` is where an event of several lines began. */
  add(event: TraceEvent, firstLine: number = this.lineCount): void {
    if (event.event === 'lost') this.#warnings.lostEvents(event.cpu)
    if (event.event === 'input_stats') this.#savedStats = addInputStats(this.#savedStats, event.args)
    else if (addOrFold(this.events, event)) this.source?.addEvents(firstLine)
  }

  takeEvents(): TraceEvent[] {
    const events = this.events
    this.events = takeOpenStack(events)
    return events
  }

  /** Adds the last event, which holds the counts. */
  end(): void {
    this.badLines.end(this.eventCount + this.recordCount)
    const own = { lines: this.lineCount, events: this.eventCount, bad_lines: 0, time_unit: this.timeUnit }
    const stats = this.#savedStats ?? own
    this.events.push({ event: 'input_stats', args: { ...stats, bad_lines: stats.bad_lines + this.badLines.count } })
  }
}
