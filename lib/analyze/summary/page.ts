// The text of one summary. Each table adds its section to it, with columns that the methods here make.
import type { ThreadStateRecord } from '../../model/records.js'
import { grouped } from '../../model/warnings.js'
import { formatTable } from '../../output/table.js'
import type { Column } from '../../output/table.js'
import { PLAIN, scaled, threadLabel, timeText } from '../../output/text.js'
import type { TimeText } from '../../output/text.js'
import type { Heading, SortKey } from './report.js'
import type { TallyReport } from './tallies.js'

export interface SummaryStyle {
  readonly top: number
  /** Undefined sorts time by `running` and latency by `max`. */
  readonly sort: SortKey | undefined
  readonly hasColor: boolean
  /** The default is 80. */
  readonly width?: number
  /** Lists only this many of the busiest CPUs, to leave room on a screen. */
  readonly maxCpus?: number
  /** Known on a live trace, where tables show it in place of the trace's seconds. */
  readonly timeOfDay?: (ts: number) => string | undefined
}

const COLORS = { bold: 1, dim: 2, yellow: 33 }

export class Page {
  readonly heading: Heading
  readonly time: TimeText
  readonly sections: string[][] = []
  readonly style: SummaryStyle
  /** Prints no unit for a clock in ticks. A cell has no room for the word, so the heading says it once. */
  readonly #durationCell: (dur: number) => string

  constructor(heading: Heading, style: SummaryStyle) {
    this.heading = heading
    this.time = timeText(heading.time_unit)
    this.style = style
    this.#durationCell = heading.time_unit === 'ticks' ? dur => scaled(dur, PLAIN) : this.time.duration
  }

  /** Adds a section, unless it has no rows. A column given as `false` is left out. */
  table<Row>(
    title: string,
    rows: readonly Row[],
    columns: readonly (Column<NoInfer<Row>> | false)[],
    limit: number = this.style.top,
  ): void {
    if (rows.length === 0) return
    const shown = columns.filter(column => column !== false)
    const [header = '', ...body] = formatTable(shown, rows.slice(0, limit), this.style.width)
    const share = rows.length > limit ? ` (top ${limit} of ${grouped(rows.length)})` : ''
    this.sections.push([this.paint('bold', title) + share, this.paint('dim', header), ...body])
  }

  paint(color: keyof typeof COLORS, line: string): string {
    return this.style.hasColor ? `\x1b[${COLORS[color]}m${line}\x1b[0m` : line
  }

  text<Row>(title: string, value: (row: Row) => string | undefined): Column<Row> {
    return { title, cell: row => value(row) ?? '?', isText: true }
  }

  /** Aligned right, and printed whole. */
  id<Row>(title: string, value: (row: Row) => number | string | undefined): Column<Row> {
    return { title, cell: row => String(value(row) ?? '?') }
  }

  count<Row>(title: string, value: (row: Row) => number): Column<Row> {
    return { title, cell: row => (value(row) < 1e6 ? String(value(row)) : scaled(value(row), PLAIN)) }
  }

  /** `isLowerBound` says that a span had not ended. Its cell then starts with ">". */
  duration<Row>(title: string, value: (row: Row) => number, isLowerBound?: (row: Row) => boolean): Column<Row> {
    return { title, cell: row => (isLowerBound?.(row) ? '>' : '') + this.#durationCell(value(row)) }
  }

  moment<Row>(title: string, value: (row: Row) => number): Column<Row> {
    return { title, cell: row => this.style.timeOfDay?.(value(row)) ?? this.time.moment(value(row)) }
  }

  optional<Row>(column: Column<Row>): Column<Row> {
    return { ...column, isOptional: true }
  }

  /** One figure of a tally. If the longest span had not ended, each figure that includes it is a lower bound. */
  figure(title: string, key: 'dur' | 'p50' | 'p99' | 'max'): Column<TallyReport> {
    return this.duration(
      title,
      row => row[key],
      row => row.max_incomplete === true && row[key] >= row.max,
    )
  }

  tallyColumns({ percentiles = true } = {}): (Column<TallyReport> | false)[] {
    return [
      this.count('COUNT', row => row.count),
      this.figure('TOTAL', 'dur'),
      percentiles && this.figure('P50', 'p50'),
      percentiles && this.figure('P99', 'p99'),
      this.figure('MAX', 'max'),
      this.optional(this.moment('MAX AT', row => row.max_ts)),
    ]
  }

  waitColumns(): Column<ThreadStateRecord>[] {
    return [
      this.duration(
        'WAIT',
        row => row.dur,
        row => row.incomplete !== undefined,
      ),
      this.moment('AT', row => row.ts),
      this.text('THREAD', row => threadLabel(row.comm, row.tid)),
    ]
  }
}
