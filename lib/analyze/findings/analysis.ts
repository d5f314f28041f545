// Groups the stalls of `explain` into findings, and judges the trace at its end.
import { DIAGNOSIS_VERSION } from '../../model/finding-records.js'
import type { DiagnosisRecord, FindingCategory } from '../../model/finding-records.js'
import { FINDING_LIMITS } from '../../model/limits.js'
import type { LostRecord, StatsRecord, TraceRecord } from '../../model/records.js'
import type { RunSettings, StallSettings } from '../../model/settings.js'
import type { Warnings } from '../../model/warnings.js'
import type { TraceView, TrackListener } from '../../track/view.js'
import type { Analysis } from '../analysis.js'
import { StallAnalysis } from '../stalls/analysis.js'
import type { StallOptions } from '../stalls/analysis.js'
import { whoIs } from '../stalls/report.js'
import type { StallItem, StallReport, TotalsReport } from '../stalls/report.js'
import { classOf, DEFAULT_MIN_DUR, DEFAULT_STATES } from '../stalls/rules.js'
import { explainArguments, narrowingFlags } from './arguments.js'
import type { Diagnosed } from './diagnosed.js'
import { appOf, Figures } from './figures.js'
import { findingOf } from './finding.js'
import { categoryOfState } from './first-reason.js'
import { gapsOf, lacksSwitches, lookedAt } from './gaps.js'
import { Groups } from './groups.js'
import { isRoutine, isStarved, mayBeHung } from './harm.js'
import { isKernelThread } from './names.js'
import { SavedDiagnosis } from './saved.js'
import { ToldOnce } from './told-once.js'
import type { HeldStall } from './told-once.js'

export interface FindingOptions extends StallOptions, RunSettings {
  /** Gets all that `explain` would write, at once. */
  readonly onItem?: (item: StallItem) => void
  /** Gets each stall that counts in a finding, some time after its end, with the key of that finding. */
  readonly onStall?: (report: StallReport, key: string) => void
}

/** For each finding, its key and its worst stall. A saved diagnosis has neither. */
export interface DiagnosedStalls extends Diagnosed {
  readonly keys: readonly string[]
  readonly worst: readonly StallReport[]
}

const EVERY_KIND = { frames: true, startups: true, holds: true, state: DEFAULT_STATES }

export class FindingAnalysis implements Analysis<DiagnosedStalls> {
  readonly readsSavedRecords: boolean = true
  readonly #options: FindingOptions
  readonly #warnings: Warnings
  readonly #hasChosenKinds: boolean
  /** Waits that the user has asked for by thread or by length are never set aside. */
  readonly #showsAllWaits: boolean
  readonly #stalls: StallAnalysis
  readonly #figures: Figures
  readonly #groups = new Groups()
  readonly #toldOnce = new ToldOnce(stall => this.#count(stall))
  readonly #saved = new SavedDiagnosis()
  readonly #losses = new Set<string>()
  /** The latest ones. */
  readonly #holes: LostRecord[] = []
  /** Undefined for saved records. */
  #view: TraceView | undefined
  #kernelBlock: StallReport | undefined
  #totals: TotalsReport | undefined
  #stats: StatsRecord | undefined

  constructor(options: FindingOptions, warnings: Warnings) {
    const { frames, startups, holds, state, slice, binder, tid, comm, minDur } = options
    this.#options = options
    this.#warnings = warnings
    this.#hasChosenKinds = Boolean(frames || startups || holds || state || slice || binder)
    this.#showsAllWaits = (tid ?? comm ?? minDur) !== undefined
    this.#figures = new Figures(options, () => this.#view!)
    this.#stalls = new StallAnalysis(
      {
        ...options,
        ...(!this.#hasChosenKinds && EVERY_KIND),
        ongoing: 0,
        outlinesCauses: true,
        wantsPath: report => options.wantsPath?.(report) || report.record.state === undefined,
      },
      warnings,
    )
  }

  get dueAt(): number {
    return this.#stalls.dueAt
  }

  start(view: TraceView): TrackListener[] {
    this.#view = view
    return [this.#stalls.start(view), this.#figures].flat()
  }

  *advance(records: TraceRecord[]): Iterable<DiagnosedStalls[]> {
    if (this.#view) yield* this.#readAll(this.#stalls.advance(records))
    else for (const record of records) this.#saved.add(record)
  }

  *end(records: TraceRecord[]): Iterable<DiagnosedStalls[]> {
    if (!this.#view) return yield [{ ...this.#saved.result(), keys: [], worst: [] }]
    yield* this.#readAll(this.#stalls.end(records))
    this.#toldOnce.end()
    yield [this.#result(this.#view, this.#totals!, this.#stats!)]
  }

  /** Its empty batches let a signal be seen. */
  *#readAll(batches: Iterable<StallItem[]>): Iterable<never[]> {
    for (const items of batches) {
      this.#read(items)
      yield []
    }
  }

  #read(items: readonly StallItem[]): void {
    for (const item of items) {
      this.#options.onItem?.(item)
      if (item.type === 'totals') this.#totals = item
      else if (item.type === 'stats') this.#stats = item
      else if (item.type === 'lost') this.#noteLoss(item)
      else if (item.type === 'report') {
        if (!this.#isKernelWait(item) || isStarved(item)) this.#figures.addStall(item)
        const keepsPath = !item.path || this.#options.wantsPath !== undefined
        this.#toldOnce.add(keepsPath ? item : { ...item, path: undefined }, item.path)
      }
    }
  }

  #noteLoss(lost: LostRecord): void {
    this.#losses.add(lost.reason)
    if (lost.reason === 'overrun' && this.#holes.push(lost) > FINDING_LIMITS.holes) this.#holes.shift()
  }

  #isKernelWait(report: StallReport): boolean {
    return report.kind === 'state' && !this.#showsAllWaits && isKernelThread(report.who)
  }

  #count({ report: early, lateFrames, start, end }: HeldStall): void {
    // A thread's first stall often ends before any line has shown its process.
    const report = early.who.processName === undefined ? { ...early, who: whoIs(early.thread) } : early
    if (this.#isKernelWait(report) && !isStarved(report)) {
      if (mayBeHung(report) && report.record.dur > (this.#kernelBlock?.record.dur ?? 0)) this.#kernelBlock = report
      return this.#figures.addKernelWait(report)
    }
    const hasHole = this.#holes.some(({ ts, dur }) => ts < end && ts + dur > start)
    const key = this.#groups.add(report, lateFrames, hasHole)
    this.#options.onStall?.(report, key)
  }

  #result(view: TraceView, totals: TotalsReport, stats: StatsRecord): DiagnosedStalls {
    const options = this.#options
    const { ts, dur } = clipped(totals.record, options.time)
    const isOfPhone = totals.isOfPhone || totals.apps.length > 0
    const routine = this.#groups.ranked().filter(group => !this.#showsAllWaits && isRoutine(group, dur, isOfPhone))
    const groups = [...this.#groups.ranked().filter(group => !routine.includes(group)), ...routine]
    const findings = groups.map((group, index) =>
      findingOf(group, {
        rank: index + 1,
        isRoutine: routine.includes(group),
        isOfKernel: this.#isKernelWait(group.worst.report),
        isPartial: lacksSwitches(stats) || this.#warnings.has('UNSEEN_CPU'),
        explainArgs: explainArguments(group.worst.report, options),
        missingEvents: totals.record.missing_events ?? [],
      }),
    )
    const reading = {
      view,
      totals,
      stats,
      dur,
      warnings: this.#warnings,
      losses: this.#losses,
      kernelBlock: this.#kernelBlock,
      busyStretch: this.#figures.busyThreads.longest,
      hasChosenKinds: this.#hasChosenKinds,
      isFiltered: Boolean(
        options.tid ?? options.pid ?? options.comm ?? options.process ?? options.cgroup ?? options.time,
      ),
      sought: sought(totals),
    }
    const gaps = gapsOf(reading)
    const apps = totals.apps.map(appOf)
    const hasProblems = groups.length > routine.length || apps.some(app => app.late + app.compositor_late > 0)
    const narrowing = narrowingFlags(options)
    const diagnosis: DiagnosisRecord = {
      type: 'diagnosis',
      version: DIAGNOSIS_VERSION,
      ts,
      dur,
      verdict: hasProblems ? 'problems' : gaps.length > 0 ? 'inconclusive' : 'healthy',
      looked_at: lookedAt(reading),
      min_dur: options.minDur ?? DEFAULT_MIN_DUR,
      narrowed_by: narrowing.length > 0 ? narrowing : undefined,
      gaps,
      findings: findings.length,
      apps,
      ...this.#figures.report(),
      dropped_stalls: this.#groups.dropped || undefined,
    }
    const [keys, worst] = [groups.map(({ key }) => key), groups.map(group => group.worst.report)]
    return { type: 'diagnosed', findings, diagnosis, stats, keys, worst }
  }
}

function sought({ kinds, states }: TotalsReport): FindingCategory[] {
  const others = kinds.flatMap(kind => (kind === 'state' ? [] : kind === 'frame' ? ['frames' as const] : [kind]))
  return [...new Set([...others, ...states.map(state => categoryOfState(classOf(state)))])]
}

/** The part of the trace that `--time` leaves. */
function clipped(extent: { ts: number; dur: number }, window: StallSettings['time']): typeof extent {
  if (!window) return extent
  const ts = Math.max(extent.ts, window[0])
  return { ts, dur: Math.max(0, Math.min(extent.ts + extent.dur, window[1]) - ts) }
}
