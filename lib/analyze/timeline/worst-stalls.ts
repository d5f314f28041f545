// The stall list of a page: the longest stalls that `explain` would report, in its words, each with its path.
import { TIMELINE_LIMITS } from '../../model/limits.js'
import type { TimelineLimits } from '../../model/limits.js'
import type { StallRecord, TraceRecord } from '../../model/records.js'
import type { StallSettings } from '../../model/settings.js'
import { counted } from '../../model/warnings.js'
import type { Warnings } from '../../model/warnings.js'
import type { PageStall, ThrottledRecord } from '../../output/page/data.js'
import type { StallList } from '../../output/page/writer.js'
import { timeText } from '../../output/text.js'
import type { TraceView } from '../../track/view.js'
import type { Analysis } from '../analysis.js'
import { REASONS } from '../reasons/index.js'
import { appSentences } from '../frames/text.js'
import { StallAnalysis } from '../stalls/analysis.js'
import type { StallItem, TotalsReport } from '../stalls/report.js'
import { doubtSentence, lookedFor } from '../stalls/text.js'
import { pageStallOf, sureDurOf } from './page-stall.js'

export class WorstStalls implements Analysis<StallList> {
  /** Saved records give a page without a list. */
  readonly readsSavedRecords: boolean = true
  readonly #analysis: StallAnalysis
  readonly #limits: TimelineLimits
  /** The worst first. */
  readonly #worst: PageStall[] = []
  readonly #throttled: ThrottledRecord[] = []
  /** Undefined for saved records. */
  #view: TraceView | undefined
  #note: string = 'Saved records do not show the causes of stalls. For those, give the trace itself.'

  constructor(settings: StallSettings, warnings: Warnings, limits: TimelineLimits = TIMELINE_LIMITS) {
    const wantsPath = (record: StallRecord): boolean => this.#placeOf(record) < limits.listedStalls
    const [from, to] = settings.time ?? [0, Infinity]
    const onThrottled = (time: Omit<ThrottledRecord, 'type'>): void => {
      if (time.ts <= to && time.ts + time.dur >= from) this.#throttled.push({ type: 'throttled', ...time })
    }
    this.#analysis = new StallAnalysis({ ...settings, ongoing: 0, wantsPath, onThrottled }, warnings)
    this.#limits = limits
  }

  get dueAt(): number {
    return this.#analysis.dueAt
  }

  start(view: TraceView): ReturnType<StallAnalysis['start']> {
    this.#view = view
    return this.#analysis.start(view)
  }

  advance(records: TraceRecord[]): StallList[][] {
    if (this.#view) this.#read(this.#analysis.advance(records))
    return []
  }

  end(records: TraceRecord[]): StallList[][] {
    if (this.#view) this.#read(this.#analysis.end(records))
    const reasons = Object.fromEntries(REASONS.map(({ name, label, color }) => [name, { label, color }]))
    return [[{ type: 'stall_list', stalls: this.#worst, note: this.#note, reasons, throttled: this.#throttled }]]
  }

  #read(batches: Iterable<StallItem[]>): void {
    for (const batch of batches) {
      for (const item of batch) {
        if (item.type === 'totals') this.#note = noteOf(item, this.#worst.length, this.#view!)
        if (item.type !== 'report' || !item.path) continue
        const stall = pageStallOf(item, this.#limits.segmentsOfStall)
        this.#worst.splice(this.#placeOf(item.record), 0, stall)
        this.#worst.splice(this.#limits.listedStalls)
      }
    }
  }

  #placeOf(record: StallRecord): number {
    const sureDur = sureDurOf(record)
    return this.#worst.findLastIndex(stall => stall.sureDur >= sureDur) + 1
  }
}

function noteOf(totals: TotalsReport, listed: number, view: TraceView): string {
  const { record, longest, timeUnit } = totals
  const { stalls, frames, slow_frames } = record
  const showsWaits = view.hasSeen('sched_switch')
  const looksOnlyAtWaits = totals.kinds.length === 0
  const sentences = [
    !showsWaits && 'The trace has no scheduler events, so it does not show whether threads waited, or for what.',
    (showsWaits || !looksOnlyAtWaits || stalls > 0) &&
      (!frames || stalls !== slow_frames) &&
      `${stalls === 0 ? 'No stalls' : counted(stalls, 'stall')}. Looked for ${lookedFor(totals)}.`,
    ...appSentences(totals),
    listed < stalls && `These are the worst ${listed}.`,
    stalls === 0 && longest && `The longest took ${timeText(timeUnit).duration(longest.record.dur)}.`,
    doubtSentence(totals),
  ]
  return sentences.filter(Boolean).join(' ')
}
