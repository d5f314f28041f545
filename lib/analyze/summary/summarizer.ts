// Records in, reports out: one for each interval of the trace's own clock, if asked, and the totals at the end.
import type { RecordFilter } from '../../filter/filter.js'
import { refuseDiagnosis } from '../../model/errors.js'
import type { TimeUnit } from '../../model/events.js'
import { MAX_DISORDER_NS, MAX_SUMMARY_NAME_BYTES, MAX_SUMMARY_ROWS } from '../../model/limits.js'
import { isClockSyncRecord } from '../../model/records.js'
import type { IrqRecord, SchedSliceRecord, ThreadStateRecord, TraceRecord } from '../../model/records.js'
import { elapsed, later } from '../../model/time.js'
import type { Warnings } from '../../model/warnings.js'
import type { TraceView, TrackListener } from '../../track/view.js'
import type { Analysis } from '../analysis.js'
import { AT_ONCE, NOT_DUE } from '../analysis.js'
import { IdleWaits } from '../idle-waits.js'
import { coveredOf, TraceExtent } from './extent.js'
import type { Covered } from './extent.js'
import { Owners } from './owners.js'
import type { Report, SortKey } from './report.js'
import { Summary } from './summary.js'
import type { SummaryLimits } from './table.js'
import { WaitReasons } from './wait-reasons.js'
import { TimeWindow } from './window.js'

export interface SummarizerOptions {
  readonly sort: SortKey
  readonly worstWaits: number
  readonly interval: number | undefined
  readonly time: readonly [number, number] | undefined
  /** The filters are applied here and not earlier, because names, loss and the trace's extent need every record. */
  readonly filter?: RecordFilter
  readonly warnings: Warnings
  readonly limits?: Partial<SummaryLimits>
}

interface Interval {
  readonly summary: Summary
  readonly start: number
  readonly end: number
}

const ALWAYS_COUNTED: readonly string[] = ['thread', 'process', 'lost', 'stats']
const NO_OPEN_SPANS =
  'the input holds finished records, so an interval cannot show the runs and waits that are still open. ' +
  'Give the trace itself, or use "summary --live --interval"'

export class Summarizer implements Analysis<Report> {
  readonly readsSavedRecords: boolean = true
  readonly #options: SummarizerOptions
  readonly #owners = new Owners()
  readonly #idleWaits = new IdleWaits()
  /** What the `time` filter keeps. */
  readonly #window: TimeWindow
  readonly #extent: TraceExtent
  readonly #totals: Summary
  /** Undefined for saved records. */
  #view: TraceView | undefined
  #waitReasons: WaitReasons | undefined
  #interval: Interval | undefined
  /** Records that end after the present interval, and whether each passed the filters. They wait for the next one. */
  readonly #pastEnd = new Map<TraceRecord, boolean>()
  /** From `stats`, which comes last. */
  #timeUnit: TimeUnit | undefined
  #awaitsTimeJumpRecord: boolean = false

  constructor(options: SummarizerOptions) {
    this.#options = options
    const [from, to] = options.time ?? [0, Infinity]
    this.#window = new TimeWindow(from, to)
    this.#extent = new TraceExtent(this.#window)
    this.#totals = this.#startSummary(0, Infinity)
  }

  /** The end of the present interval, at which the tracker is asked what is still open. */
  get dueAt(): number {
    if (this.#waitReasons?.isDue) return AT_ONCE
    if (this.#options.interval === undefined) return NOT_DUE
    return this.#interval && !this.#awaitsTimeJumpRecord ? this.#interval.end : AT_ONCE
  }

  start(view: TraceView): TrackListener {
    this.#view = view
    this.#waitReasons = new WaitReasons(() => (this.#awaitsTimeJumpRecord = true))
    return this.#waitReasons.start(view)
  }

  /** Gives the intervals that have ended. */
  *advance(records: readonly TraceRecord[], isLast: boolean = false): Iterable<Report[]> {
    const { interval, filter } = this.#options
    if (!this.#view) refuseDiagnosis(records)
    this.#waitReasons?.read(records)
    for (const record of filter?.read(records, isLast) ?? records) {
      if (isClockSyncRecord(record)) continue
      this.#note(record)
      const isChosen = this.#isChosen(record)
      this.#totals.add(record, isChosen)
      if (interval === undefined || record.type === 'stats') continue
      const { last } = this.#extent
      this.#interval ??= this.#startInterval(last, last, interval)
      if (last < this.#interval.end) this.#interval.summary.add(record, isChosen)
      else this.#pastEnd.set(record, isChosen)
      if (!this.#view) yield* this.#endInterval(last, interval)
    }
    if (this.#view && interval !== undefined) yield* this.#endInterval(this.#view.now, interval)
    this.#waitReasons?.prune()
  }

  *end(records: readonly TraceRecord[]): Iterable<Report[]> {
    yield* this.advance(records, true)
    this.#options.filter?.warnIfNoMatch(this.#options.warnings)
    yield [this.#report(this.#totals, 'total', this.#extent.covered())]
  }

  /** Learns names and the trace's extent. */
  #note(record: TraceRecord): void {
    const { type } = record
    if (type === 'stats') return void (this.#timeUnit = record.time_unit)
    if (type === 'thread') this.#owners.noteThread(record)
    else if (type === 'process') this.#owners.noteProcess(record)
    else if (type === 'lost' && record.reason === 'time_jump') this.#noteTimeJump(record.ts)
    const { ts, dur = 0 } = record as { ts: number; dur?: number }
    // FrameTimeline also makes its processes known.
    const isOwner = (type === 'thread' || type === 'process') && this.#extent.isOffCpuOnly
    if (isOwner || (type === 'frame' && record.toolkit === 'timeline')) this.#extent.addOffCpu(ts, dur)
    else this.#extent.add(ts, dur)
  }

  /** If the clock has started again from an earlier time, so do the intervals. */
  #noteTimeJump(ts: number): void {
    this.#awaitsTimeJumpRecord = false
    if (ts >= this.#extent.last - MAX_DISORDER_NS) return
    this.#extent.restart()
    this.#interval = undefined
    this.#pastEnd.clear()
  }

  #isChosen(record: TraceRecord): boolean {
    const { filter } = this.#options
    return (
      !filter || filter.passesAll || filter.note(record, filter.passes(record)) || ALWAYS_COUNTED.includes(record.type)
    )
  }

  /** Reports the present interval, if `now` is past it. Intervals without an event get no report. */
  *#endInterval(now: number, length: number): Iterable<Report[]> {
    if (!this.#interval || now < this.#interval.end) return
    const { summary, start, end } = this.#interval
    if (!this.#view) this.#options.warnings.once('NO_OPEN_SPANS', NO_OPEN_SPANS)
    for (const span of openAt(end, [...this.#pastEnd.keys(), ...(this.#view?.openRecords(end) ?? [])]))
      // An open interrupt adds to its CPU's time here. Its handler's row gets it in the interval where it ends.
      summary.add(span, span.type !== 'irq' && this.#isChosen(span))
    const report = this.#report(summary, 'interval', coveredOf(this.#window, start, end))
    this.#interval = this.#startInterval(end, now, length)
    for (const [record, isChosen] of this.#pastEnd) this.#interval.summary.add(record, isChosen)
    this.#pastEnd.clear()
    if (report.dur > 0) yield [report]
  }

  /** The interval that holds `now`, a whole number of intervals after `origin`. */
  #startInterval(origin: number, now: number, length: number): Interval {
    const start = later(origin, Math.floor((now - origin) / length) * length)
    const end = later(start, length)
    return { summary: this.#startSummary(start, end), start, end }
  }

  #startSummary(from: number, to: number): Summary {
    const { sort, worstWaits, limits } = this.#options
    return new Summary({
      sort,
      worstWaits,
      limits: { rows: MAX_SUMMARY_ROWS, nameBytes: MAX_SUMMARY_NAME_BYTES, ...limits },
      window: this.#window.narrowedTo(from, to),
      owners: this.#owners,
      idleWaits: this.#idleWaits,
      waitReasons: () => this.#waitReasons,
      isOwn: record => this.#view?.notes.isOwn(record) === true,
    })
  }

  #report(summary: Summary, scope: Report['scope'], covered: Covered): Report {
    // Before `stats`, "ns" may only be the default: saved events give their unit last.
    const time_unit = this.#timeUnit ?? (this.#view?.timeUnit === 'ticks' ? 'ticks' : undefined)
    return summary.report({ scope, ...covered, time_unit })
  }
}

/** The slices, states and interrupts among `records` that began before `end`, cut there. */
function* openAt(
  end: number,
  records: readonly TraceRecord[],
): Iterable<SchedSliceRecord | ThreadStateRecord | IrqRecord> {
  for (const record of records) {
    if (record.type !== 'sched_slice' && record.type !== 'thread_state' && record.type !== 'irq') continue
    if (record.ts >= end || record.incomplete === 'lost') continue
    const span = { ...record, dur: Math.min(record.dur, elapsed(record.ts, end)), incomplete: 'end' as const }
    yield span.type === 'sched_slice' ? { ...span, end_state: undefined } : span
  }
}
