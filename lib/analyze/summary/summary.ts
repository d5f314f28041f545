// One report: routes each record to the tables that read its type, and counts what was lost.
import type { LostRecord, RecordType, StatsRecord, TraceRecord } from '../../model/records.js'
import type { Heading, Report } from './report.js'
import type { Accumulator, SummaryTable, TableContext } from './table.js'
import { TABLES } from './tables/index.js'

type AnyAccumulator = Accumulator<TraceRecord, object>

export class Summary {
  readonly #accumulators: AnyAccumulator[] = []
  readonly #accumulatorsByType = new Map<RecordType, AnyAccumulator[]>()
  readonly #loss = { lost_events: 0, holes: 0, time_jump_holes: 0, mismatched_switches: 0, lost_spans: 0 }
  #stats: StatsRecord | undefined

  constructor(context: TableContext) {
    for (const table of TABLES as readonly SummaryTable<RecordType, object>[]) {
      const accumulator = table.count(context)
      this.#accumulators.push(accumulator)
      for (const type of table.reads)
        this.#accumulatorsByType.set(type, [...(this.#accumulatorsByType.get(type) ?? []), accumulator])
    }
  }

  /** `isChosen` says whether the record passed the filters. */
  add(record: TraceRecord, isChosen: boolean): void {
    const { type } = record
    if (type === 'stats') return this.#addStats(record)
    if (type === 'lost') this.#addLost(record)
    // The length of a span marked `lost` is not known, so such spans are only counted, and are in no other figure.
    if ((record as { incomplete?: string }).incomplete === 'lost') {
      if (isChosen) this.#loss.lost_spans++
      return
    }
    const accumulators = this.#accumulatorsByType.get(type)
    if (!accumulators) return
    if (isChosen) for (const accumulator of accumulators) accumulator.add(record)
    else for (const accumulator of accumulators) accumulator.addUnchosen?.(record)
  }

  /** Call this once, after the last record. */
  report(covered: Pick<Heading, 'scope' | 'ts' | 'dur' | 'time_unit'>): Report {
    const parts = this.#accumulators.map(accumulator => accumulator.report())
    const heading: Heading = {
      ...covered,
      events: this.#stats?.events,
      bad_lines: this.#stats?.bad_lines,
      ...this.#loss,
      dropped_rows: this.#accumulators.reduce((sum, accumulator) => sum + (accumulator.dropped?.() ?? 0), 0),
    }
    return Object.assign(heading, ...parts) as Report
  }

  #addStats(stats: StatsRecord): void {
    this.#stats = stats
    // Saved records may have had their `lost` records filtered out.
    for (const key of ['lost_events', 'holes', 'mismatched_switches'] as const)
      this.#loss[key] = Math.max(this.#loss[key], stats[key] || 0)
  }

  #addLost({ reason, count }: LostRecord): void {
    this.#loss.lost_events += count ?? 0
    if (reason === 'time_jump') this.#loss.time_jump_holes++
    if (reason === 'mismatch') this.#loss.mismatched_switches++
    else this.#loss.holes++
  }
}
