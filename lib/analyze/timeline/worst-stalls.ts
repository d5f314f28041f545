// The stall list of a page: the longest stalls that `explain` would report, in its words, each with its path.
import { TIMELINE_LIMITS } from '../../model/limits.js'
import type { TimelineLimits } from '../../model/limits.js'
import type { StallRecord, ThreadKeys, TraceRecord } from '../../model/records.js'
import type { StallSettings } from '../../model/settings.js'
import { counted } from '../../model/warnings.js'
import type { Warnings } from '../../model/warnings.js'
import type { PageStall, PathSegment } from '../../output/page/data.js'
import type { StallList } from '../../output/page/writer.js'
import { timeText } from '../../output/text.js'
import type { TraceView, TrackListener } from '../../track/view.js'
import type { Analysis } from '../analysis.js'
import { StallAnalysis } from '../stalls/analysis.js'
import type { PathStep, StallItem, StallReport, TotalsReport, Who } from '../stalls/report.js'
import { causeLines, doubtSentence, framesSentence, lookedFor, notesOf } from '../stalls/text.js'
import { headline } from '../stalls/wording.js'

const CAUSES_SHOWN = 4

export class WorstStalls implements Analysis<StallList> {
  /** Saved records give a page without a list. */
  readonly readsSavedRecords: boolean = true
  readonly #analysis: StallAnalysis
  readonly #limits: TimelineLimits
  /** The worst first. */
  readonly #worst: PageStall[] = []
  /** Undefined for saved records. */
  #view: TraceView | undefined
  #note: string = 'Saved records do not show the causes of stalls. For those, give the trace itself.'

  constructor(settings: StallSettings, warnings: Warnings, limits: TimelineLimits = TIMELINE_LIMITS) {
    const wantsPath = (record: StallRecord): boolean => this.#placeOf(record) < limits.listedStalls
    this.#analysis = new StallAnalysis({ ...settings, ongoing: 0, wantsPath }, warnings)
    this.#limits = limits
  }

  get dueAt(): number {
    return this.#analysis.dueAt
  }

  start(view: TraceView): TrackListener | undefined {
    this.#view = view
    return this.#analysis.start(view)
  }

  advance(records: TraceRecord[]): StallList[][] {
    if (this.#view) this.#read(this.#analysis.advance(records))
    return []
  }

  end(records: TraceRecord[]): StallList[][] {
    if (this.#view) this.#read(this.#analysis.end(records))
    return [[{ type: 'stall_list', stalls: this.#worst, note: this.#note }]]
  }

  #read(batches: Iterable<StallItem[]>): void {
    for (const batch of batches) {
      for (const item of batch) {
        if (item.type === 'totals') this.#note = noteOf(item, this.#worst.length, this.#view!)
        if (item.type !== 'report' || !item.path) continue
        const stall = pageStallOf(item, longestSteps(item.path, this.#limits.segmentsOfStall))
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

/** A stall in which events were lost may have been as short as the sum of its known causes. */
function sureDurOf({ dur, incomplete, causes }: StallRecord): number {
  return incomplete === 'lost' ? causes.reduce((sum, part) => sum + (part.cause === 'unknown' ? 0 : part.dur), 0) : dur
}

function longestSteps(path: readonly PathStep[], count: number): readonly PathStep[] {
  if (path.length <= count) return path
  const kept = new Set(path.toSorted((a, b) => b.dur - a.dur).slice(0, count))
  return path.filter(step => kept.has(step))
}

function pageStallOf(report: StallReport, path: readonly PathStep[]): PageStall {
  const { record, who, reasons } = report
  const lines = causeLines(report, CAUSES_SHOWN)
  const named = [
    who,
    ...reasons.flatMap(reason =>
      [...reason.hops.map(hop => hop.waker), reason.subject, reason.who].filter(named => named !== undefined),
    ),
  ]
  return {
    ts: record.ts,
    dur: record.dur,
    sureDur: sureDurOf(record),
    headline: headline(report).join(' '),
    causes: lines.map(([dur, phrases, hops = []]) => ({
      dur,
      text: phrases.join(' '),
      hops: hops.map(hop => hop.join(' ')),
    })),
    notes: notesOf(report, lines),
    threads: [...new Map(named.map(who => [who.utid, asNamedInText(who)])).values()],
    path: path.map(segmentOf),
  }
}

/** The text calls a main thread by its process's name. */
function asNamedInText({ utid, tid, pid, comm, processName }: Who): ThreadKeys {
  return { utid, tid, comm: (tid === pid && processName) || comm }
}

function segmentOf({ ts, dur, cause, cpu, utid, via }: PathStep): PathSegment {
  return { ts, dur, cause, cpu, chain: utid === undefined ? via : [...via, utid] }
}

function noteOf(totals: TotalsReport, listed: number, view: TraceView): string {
  const { record, longest, timeUnit } = totals
  const { stalls, frames, slow_frames } = record
  const showsWaits = view.hasSeen('sched_switch')
  const looksOnlyAtWaits = totals.activityKinds.length === 0
  const sentences = [
    !showsWaits && 'The trace has no scheduler events, so it does not show whether threads waited, or for what.',
    (showsWaits || !looksOnlyAtWaits || stalls > 0) &&
      (!frames || stalls !== slow_frames) &&
      `${stalls === 0 ? 'No stalls' : counted(stalls, 'stall')}. Looked for ${lookedFor(totals)}.`,
    framesSentence(totals),
    listed < stalls && `These are the worst ${listed}.`,
    stalls === 0 && longest && `The longest took ${timeText(timeUnit).duration(longest.record.dur)}.`,
    doubtSentence(totals),
  ]
  return sentences.filter(Boolean).join(' ')
}
