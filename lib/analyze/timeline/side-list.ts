// The side list of a page: the findings of `diagnose` and the longest stalls of `explain`, from one pass, with their paths.
import { BoundedMap } from '../../model/bounded-map.js'
import { FINDING_LIMITS, TIMELINE_LIMITS } from '../../model/limits.js'
import type { TimelineLimits } from '../../model/limits.js'
import type { TraceRecord } from '../../model/records.js'
import type { RunSettings, StallSettings } from '../../model/settings.js'
import { counted } from '../../model/warnings.js'
import type { Warnings } from '../../model/warnings.js'
import type { PageFinding, SideList, ThrottledRecord } from '../../output/page/data.js'
import type { StallList } from '../../output/page/writer.js'
import { timeText } from '../../output/text.js'
import type { TraceView, TrackListener } from '../../track/view.js'
import type { Analysis } from '../analysis.js'
import { FindingAnalysis } from '../findings/analysis.js'
import type { DiagnosedStalls } from '../findings/analysis.js'
import { firstReasonOf, identityOf } from '../findings/first-reason.js'
import { findingKey } from '../findings/names.js'
import { asSentence, closing, opening } from '../findings/sentences.js'
import { appSentences } from '../frames/text.js'
import { REASONS } from '../reasons/index.js'
import type { StallItem, StallReport, TotalsReport } from '../stalls/report.js'
import { DEFAULT_STATES } from '../stalls/rules.js'
import { doubtSentence, lookedFor } from '../stalls/text.js'
import { LongestStalls } from './longest-stalls.js'
import { pageStallOf, withShortPath } from './page-stall.js'

const OF_SAVED_RECORDS: SideList = {
  opensOn: 'worst',
  findings: [],
  opening: [],
  closing: [],
  worstCount: 0,
  worstNote: 'Saved records do not show the causes of stalls. For those, give the trace itself.',
}

export class SideListAnalysis implements Analysis<StallList> {
  /** Saved records give a page without a list. */
  readonly readsSavedRecords: boolean = true
  readonly #analysis: FindingAnalysis
  readonly #limits: TimelineLimits
  readonly #opensOn: SideList['opensOn']
  readonly #worst: LongestStalls
  /** By the finding that they seem to belong to when they end. Only stalls that get in here or in `#worst` get a path. */
  readonly #candidates = new BoundedMap<string, LongestStalls>(FINDING_LIMITS.groups)
  /** By the finding that they count in. That is known later, since a frame may take a wait in, or a process get its name. */
  readonly #ofFindings = new BoundedMap<string, LongestStalls>(FINDING_LIMITS.groups)
  readonly #throttled: ThrottledRecord[] = []
  /** Undefined for saved records. */
  #view: TraceView | undefined
  #worstNote: string = ''

  constructor(settings: StallSettings & RunSettings, warnings: Warnings, limits: TimelineLimits = TIMELINE_LIMITS) {
    const { state, slice, binder, frames, startups, holds, minDur, time: [from, to] = [0, Infinity] } = settings
    const choosesKinds = Boolean(state || slice || binder || frames || startups || holds)
    this.#limits = limits
    this.#opensOn = choosesKinds || minDur !== undefined ? 'worst' : 'findings'
    this.#worst = new LongestStalls(limits.listedStalls)
    this.#analysis = new FindingAnalysis(
      {
        ...settings,
        // As for `explain`, a length alone chooses among the waits.
        state: !choosesKinds && minDur !== undefined ? DEFAULT_STATES : state,
        wantsPath: report => this.#listsFor(report).length > 0,
        onItem: item => this.#read(item),
        onStall: (report, key) => {
          if (report.path)
            listIn(this.#ofFindings, key, limits.stallsOfFinding).add(withShortPath(report, limits.segmentsOfStall))
        },
        onThrottled: time => {
          if (time.ts <= to && time.ts + time.dur >= from) this.#throttled.push({ type: 'throttled', ...time })
        },
      },
      warnings,
    )
  }

  get dueAt(): number {
    return this.#analysis.dueAt
  }

  start(view: TraceView): TrackListener[] {
    this.#view = view
    return this.#analysis.start(view)
  }

  *advance(records: TraceRecord[]): Iterable<StallList[]> {
    if (this.#view) for (const _ of this.#analysis.advance(records)) yield []
  }

  *end(records: TraceRecord[]): Iterable<StallList[]> {
    let diagnosed: DiagnosedStalls | undefined
    for ([diagnosed] of this.#view ? this.#analysis.end(records) : []) yield []
    const reports = [...this.#worst.reports]
    const list = diagnosed ? this.#listOf(diagnosed, reports) : OF_SAVED_RECORDS
    const reasons = Object.fromEntries(REASONS.map(({ name, label, color }) => [name, { label, color }]))
    yield [{ type: 'stall_list', stalls: reports.map(pageStallOf), list, reasons, throttled: this.#throttled }]
  }

  /** The lists that have room for a stall of this length. */
  #listsFor(report: StallReport): LongestStalls[] {
    const key = findingKey(identityOf(report, firstReasonOf(report)))
    const candidates = listIn(this.#candidates, key, 2 * this.#limits.stallsOfFinding)
    return [this.#worst, candidates].filter(list => list.wouldKeep(report))
  }

  #read(item: StallItem): void {
    if (item.type === 'totals') this.#worstNote = noteOf(item, this.#worst.reports.length, this.#view!)
    if (item.type !== 'report' || !item.path) return
    const report = withShortPath(item, this.#limits.segmentsOfStall)
    for (const list of this.#listsFor(report)) list.add(report)
  }

  /** Adds the findings' stalls to `reports`, unless they are there. */
  #listOf(diagnosed: DiagnosedStalls, reports: StallReport[]): SideList {
    const { listedFindings, stallsOfFinding, segmentsOfStall } = this.#limits
    const worstCount = reports.length
    const indexOf = (report: StallReport): number => {
      const index = reports.findIndex(({ record }) => record === report.record)
      return index >= 0 ? index : reports.push(report) - 1
    }
    const findings = diagnosed.findings.slice(0, listedFindings).map((finding, at): PageFinding => {
      const worst = withShortPath(diagnosed.worst[at]!, segmentsOfStall)
      const others =
        this.#ofFindings.get(diagnosed.keys[at]!)?.reports.filter(({ record }) => record !== worst.record) ?? []
      return {
        headline: finding.headline,
        notes: (finding.notes ?? []).map(asSentence),
        advice: finding.advice && asSentence(finding.advice),
        isRoutine: finding.routine === true,
        stalls: [worst, ...others].slice(0, stallsOfFinding).map(indexOf),
        stallCount: finding.stalls,
      }
    })
    const unlisted = diagnosed.findings.slice(listedFindings).filter(({ routine }) => !routine).length
    return {
      opensOn: this.#opensOn,
      findings,
      opening: opening(diagnosed),
      closing: [
        ...(unlisted > 0 ? [`${counted(unlisted, 'more finding')} not listed.`] : []),
        ...closing(diagnosed, listedFindings),
      ],
      worstCount,
      worstNote: this.#worstNote,
    }
  }
}

function listIn(lists: Map<string, LongestStalls>, key: string, cap: number): LongestStalls {
  if (!lists.has(key)) lists.set(key, new LongestStalls(cap))
  return lists.get(key)!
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
