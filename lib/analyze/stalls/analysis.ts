// Finds the stalls of all threads at once, and explains each as it ends. A hang is also explained while it lasts.
import { STALL_HISTORY } from '../../model/limits.js'
import type { HistoryLimits } from '../../model/limits.js'
import type { Incomplete, ThreadStateRecord, TraceRecord } from '../../model/records.js'
import type { StallSettings } from '../../model/settings.js'
import { elapsed } from '../../model/time.js'
import type { Warnings } from '../../model/warnings.js'
import type { Activity, Queueing, WakeView, ThreadView, TraceView, TrackListener } from '../../track/view.js'
import type { Analysis } from '../analysis.js'
import { AT_ONCE, NOT_DUE } from '../analysis.js'
import { AppStalls } from '../frames/app-stalls.js'
import { Apps } from '../frames/apps.js'
import { IdleWaits } from '../idle-waits.js'
import { ChosenThreads } from '../../filter/chosen-threads.js'
import { isWait, pendingWake } from '../walk/facts.js'
import { signalDueBy } from '../walk/kills.js'
import { CpuSpeeds } from './cpu-speeds.js'
import { EvidenceKeeper } from './evidence-keeper.js'
import { explainStall, pathOf } from './explain-stall.js'
import { Hangs } from './hangs.js'
import { knownDur } from './report.js'
import type { StallItem, StallReport, TotalsReport } from './report.js'
import { DEFAULT_HOLD, DEFAULT_MIN_DUR, Rules } from './rules.js'
import type { Stall, StallKind } from './rules.js'
import { mayBeThrottled, throttledTimes } from './throttled.js'
import type { ThrottledTime } from './throttled.js'
import { Totals } from './totals.js'

export interface StallOptions extends StallSettings {
  /** Asked for each stall that has ended. If it says yes, the report has `path`. */
  readonly wantsPath?: (report: StallReport) => boolean
  /** Saves the work on the details of `causes`, for an output that shows only reasons. */
  readonly outlinesCauses?: boolean
  /** Hears of each time of 1 ms or more in which any thread was throttled. */
  readonly onThrottled?: (time: ThrottledTime) => void
  readonly historyLimits?: HistoryLimits
}

const DEFAULT_ONGOING = 1e9
/** This many stalls are explained even after a signal's time is up, so that a short list is always whole. */
const LAST_STALLS = 100

export class StallAnalysis extends EvidenceKeeper implements Analysis<StallItem> {
  readonly readsSavedRecords: boolean = false
  readonly #options: StallOptions
  readonly #warnings: Warnings
  readonly #rules: Rules
  readonly #threads: ChosenThreads
  readonly #hangs: Hangs | undefined
  readonly #cpuSpeeds = new CpuSpeeds()
  readonly #idleWaits = new IdleWaits()
  readonly #totals = new Totals()
  readonly #apps = new Apps()
  #appStalls: AppStalls | undefined
  /** Spans that have closed, until their record is final: a blocked reason comes after the wake. */
  readonly #closing = new Map<TraceRecord, Stall>()
  /** Explained after the event, when all that it closes is in the history. */
  #ended: Stall[] = []
  readonly #wakers = new WeakMap<ThreadStateRecord, ThreadView>()
  #isDue: boolean = false
  /** Until there is a stall, the longest stretch that was too short for one. */
  #longest: StallReport | undefined
  #hasInputEnded: boolean = false
  #lastStalls: number = LAST_STALLS
  /** Waits for a CPU that `onThrottled` is still to hear of. */
  readonly #maybeThrottled: Stall[] = []
  /** By CPU: the end of the last stretch in which it made switches that the trace lacks, as under a pid filter. */
  readonly #unseenSwitchesUntil = new Map<number, number>()

  constructor(options: StallOptions, warnings: Warnings) {
    super(options.historyLimits ?? STALL_HISTORY)
    this.#options = options
    this.#warnings = warnings
    this.#rules = new Rules(options)
    this.#threads = new ChosenThreads(options, () => this.view)
    const { ongoing = DEFAULT_ONGOING, minDur = DEFAULT_MIN_DUR } = options
    if (ongoing > 0) this.#hangs = new Hangs(Math.max(ongoing, minDur), thread => this.#openStalls(thread))
  }

  override start(view: TraceView): TrackListener {
    const listener = super.start(view)
    if (!this.#rules.kinds.some(kind => kind !== 'binder')) return listener
    this.#appStalls = new AppStalls(this.#options, {
      view,
      history: () => this.history,
      onChange: thread => this.#hangs?.noteChange(thread),
      onEnded: stall => {
        // Every frame is counted.
        if (stall.frame ? this.#isChosen(stall) : this.#isWorthExplaining(stall)) this.#ended.push(stall)
      },
    })
    return Object.assign(listener, this.#appStalls.hooks)
  }

  get dueAt(): number {
    if (this.#isDue || this.history.needsPruning) return AT_ONCE
    return Math.min(this.#ended[0] ? this.#readyAt(this.#ended[0]) : NOT_DUE, this.#hangs?.dueAt ?? NOT_DUE)
  }

  /** How many stalls have lasted for `ongoing`, and not ended. */
  get openHangs(): number {
    return this.#hangs?.open(this.view.now).filter(stall => this.#isHang(stall)).length ?? 0
  }

  *advance(records: TraceRecord[]): Iterable<StallItem[]> {
    this.#isDue = false
    const lost = this.#read(records)
    if (lost.length > 0) yield lost
    for (const wait of this.#maybeThrottled.splice(0)) {
      if (!this.#hasTimeForOne()) break
      for (const time of throttledTimes(wait, this.machine)) this.#options.onThrottled!(time)
      yield []
    }
    const firstHeld = this.#ended.findIndex(stall => this.#readyAt(stall) > this.view.now)
    for (const stall of this.#ended.splice(0, firstHeld < 0 ? Infinity : firstHeld))
      if (this.#hasTimeForOne()) yield this.#explainEnded(stall)
    yield* this.#explainHangs()
    if (this.history.needsPruning) this.history.prune(this.#neededFrom())
  }

  *end(records: TraceRecord[]): Iterable<StallItem[]> {
    this.#hasInputEnded = true
    this.#appStalls?.endInput()
    yield* this.advance(records)
    this.#threads.warnIfNone(this.view.threads(), this.#warnings)
    yield [this.#totalsReport(), ...records.filter(record => record.type === 'stats')]
  }

  override spanClosed(
    thread: ThreadView,
    record: ThreadStateRecord,
    end: number,
    waker: ThreadView | undefined,
    wake: WakeView | undefined,
    queueing: Queueing | undefined,
  ): void {
    const { state_class } = record
    if (state_class === 'running') this.#threads.noteRun(thread, record.dur)
    if (this.#options.onThrottled && mayBeThrottled(record, this.machine)) {
      this.#maybeThrottled.push(this.#stallOfSpan(thread, record, end))
      this.#isDue = true
    }
    if (this.#rules.mayWant(state_class) && end - (record.waking_ts ?? record.ts) + record.dur >= this.#bar('state')) {
      const stall = this.#stallOfSpan(thread, record, end)
      if (this.#isWorthExplaining(stall)) {
        this.#closing.set(record, stall)
        if (waker && isWait(record)) this.#wakers.set(record, waker)
        this.#isDue = true
      }
    }
    if (record.incomplete === 'end' && isWait(record)) wake ??= pendingWake(this.view, thread)
    super.spanClosed(thread, record, end, waker, wake, queueing)
  }

  override spanAmended(thread: ThreadView, record: ThreadStateRecord): void {
    super.spanAmended(thread, record)
    if (this.#closing.size > 0 && this.#closing.has(record)) this.#isDue = true
  }

  stateChanged(thread: ThreadView): void {
    if (this.#rules.states.length > 0) this.#hangs?.noteChange(thread)
  }

  override activityBegan(activity: Activity): void {
    super.activityBegan(activity)
    this.#appStalls?.activityBegan(activity)
    if (this.#rules.kindOf(activity)) this.#hangs?.noteChange(activity.thread)
  }

  override activityEnded(activity: Activity, end: number, incomplete: Incomplete | undefined): void {
    super.activityEnded(activity, end, incomplete)
    this.#appStalls?.activityEnded(activity, end, incomplete)
    const kind = this.#rules.kindOf(activity)
    if (!kind) return
    const { thread, ts: start, order } = activity
    const outer = this.#outermost(thread, kind)
    // One inside another of its kind is part of that one's time.
    if (outer && outer.order < order) return
    const stall: Stall = { kind, thread, start, end, activity, incomplete, history: this.history }
    if (!this.#isWorthExplaining(stall)) return
    this.#ended.push(stall)
    this.#isDue = true
  }

  override timeJumped(): void {
    super.timeJumped()
    this.#hangs?.reset()
    this.#isDue = true
  }

  /** A signal is logged after the wake that it makes. So a wait that a thread has ended is explained a moment later. */
  #readyAt({ span, end, history }: Stall): number {
    const waker = span && history === this.history && !this.#hasInputEnded ? this.#wakers.get(span) : undefined
    return waker ? signalDueBy(this.view, waker, span!.waking_ts ?? end) : AT_ONCE
  }

  /** Returns the `lost` records, which are passed on. */
  #read(records: readonly TraceRecord[]): StallItem[] {
    const lost: StallItem[] = []
    for (const record of records) {
      this.noteRecord(record)
      if (record.type === 'thread_state') this.#readSpan(record)
      else if (record.type === 'counter') this.#cpuSpeeds.add(record)
      else if (record.type === 'lost') {
        lost.push(record)
        this.#totals.noteHole(record)
        if (record.reason === 'mismatch') this.#unseenSwitchesUntil.set(record.cpu, record.ts + record.dur)
        else if (record.reason === 'time_jump') this.#unseenSwitchesUntil.clear()
        if (record.reason === 'time_jump') this.#cpuSpeeds.forgetFrequencies()
      }
    }
    return lost
  }

  #readSpan(record: ThreadStateRecord): void {
    this.#idleWaits.learnFrom(record)
    const stall = this.#closing.size > 0 ? this.#closing.get(record) : undefined
    if (stall) {
      this.#closing.delete(record)
      if (this.#isWanted(record))
        this.#ended.push(stall.incomplete === record.incomplete ? stall : { ...stall, incomplete: record.incomplete })
    }
  }

  #isWanted(span: ThreadStateRecord): boolean {
    return (
      (!this.#idleWaits.isIdle(span) || (span.state === 'I' && this.#rules.states.includes('I'))) &&
      this.#rules.wants(span)
    )
  }

  /** A frame is chosen by its verdict, unless a length is given. */
  #minDur(kind: StallKind | undefined): number {
    return this.#options.minDur ?? (kind === 'frame' ? Infinity : kind === 'hold' ? DEFAULT_HOLD : DEFAULT_MIN_DUR)
  }

  /** The least length that is of any interest. */
  #bar(kind: StallKind): number {
    const minDur = this.#minDur(kind)
    return this.#totals.stalls > 0 ? minDur : Math.min(minDur, (this.#longest?.record.dur ?? 0) + 1)
  }

  #isWorthExplaining(stall: Stall): boolean {
    return elapsed(stall.start, stall.end) >= Math.max(1, this.#bar(stall.kind)) && this.#isChosen(stall)
  }

  #isChosen({ thread, start, end }: Stall): boolean {
    const [from, to] = this.#options.time ?? [0, Infinity]
    return start <= to && end > from && this.#threads.has(thread)
  }

  /** Call this before the span is in the history. */
  #stallOfSpan(thread: ThreadView, span: ThreadStateRecord, end: number): Stall {
    const { history } = this
    const { ts, waking_ts = ts, incomplete } = span
    // A waking can come just before the switch-out, while the thread still runs.
    const start =
      span.state_class === 'runnable' ? Math.min(ts, Math.max(waking_ts, history.lastSwitchOut(thread))) : ts
    return { kind: 'state', thread, start, end, span, incomplete, history }
  }

  #openStalls(thread: ThreadView): Stall[] {
    if (thread.goneAt !== undefined || !this.#threads.has(thread)) return []
    const { history, view } = this
    const { now } = view
    const stalls: Stall[] = this.#appStalls?.openOn(thread) ?? []
    if (thread.state && this.#rules.mayWant(thread.state.class))
      stalls.push(this.#stallOfSpan(thread, view.openSpanOf(thread)!, now))
    const wakingTs =
      thread.state?.isWaiting && this.#rules.mayWant('runnable') ? view.wakeOf(thread)?.wakingTs : undefined
    if (wakingTs !== undefined) {
      // It has had its waking but no wakeup, which some traces never show.
      const ts = Math.max(thread.since, wakingTs)
      const span: ThreadStateRecord = {
        ...view.openSpanOf(thread)!,
        ts,
        state: 'R',
        state_class: 'runnable',
        blocked_function: undefined,
      }
      stalls.push({ kind: 'state', thread, start: ts, end: now, span, incomplete: span.incomplete, history })
    }
    for (const kind of this.#rules.activityKinds) {
      const activity = this.#outermost(thread, kind)
      if (activity && this.#rules.kindOf(activity) === kind)
        stalls.push({ kind, thread, start: activity.ts, end: now, activity, incomplete: undefined, history })
    }
    return stalls
  }

  /** One that began before a hole may have ended in it, and must not hide all that follow. */
  #outermost(thread: ThreadView, kind: StallKind): Activity | undefined {
    const { holeEnd } = this.view
    return this.view.activitiesOf(thread).find(open => open.ts >= holeEnd && this.#rules.isOfKind(open, kind))
  }

  #neededFrom(): (thread: ThreadView) => number {
    const closing = new Map(
      [...this.#closing.values(), ...this.#ended.toReversed()].map(({ thread, start }) => [thread, start]),
    )
    const { onThrottled } = this.#options
    const ofApps = this.#appStalls?.neededFrom()
    const queuedSince = ({ state, since }: ThreadView): number =>
      onThrottled && state?.class === 'runnable' ? since : Infinity
    // One more nanosecond keeps the span before a stall, for `lastSwitchOut`.
    return thread =>
      Math.min(
        closing.get(thread) ?? Infinity,
        queuedSince(thread),
        ofApps?.(thread) ?? Infinity,
        ...this.#openStalls(thread).map(({ start }) => start - 1),
      )
  }

  #hasTimeForOne(): boolean {
    if (!this.#options.outOfTime?.aborted || this.#lastStalls-- > 0) return true
    this.#warnings.once('OUT_OF_TIME', 'interrupted, so the last stalls are left out, also from the totals')
    return false
  }

  #explainEnded(stall: Stall): StallItem[] {
    const dur = elapsed(stall.start, stall.end)
    const { frame } = stall
    const isLate = frame?.late === true && this.#options.minDur === undefined
    const isStall = isLate || dur >= Math.max(1, this.#minDur(stall.kind))
    if (frame) this.#apps.add(stall, this.#cpuSpeeds, this.view.now)
    if (frame?.incomplete === 'lost' && !isLate) {
      if (isStall || dur > (frame.budget ?? Infinity)) this.#totals.addDoubtful()
      return []
    }
    if (!isStall) {
      if (dur >= this.#bar(stall.kind) && stall.incomplete !== 'lost') this.#longest = this.#report(stall, false)
      return []
    }
    const report = this.#report(stall, false)
    if (this.#isDoubtful(report) || (stall.incomplete === 'end' && this.#mayHaveEndedUnseen(stall))) {
      this.#totals.addDoubtful()
      return []
    }
    this.#totals.add(report)
    this.#longest = undefined
    return [this.#options.wantsPath?.(report) ? { ...report, path: pathOf(stall, this.machine) } : report]
  }

  /** A thread whose wake was lost looks stalled for ever. So the time that later events vouch for must be enough. */
  #isDoubtful(report: StallReport): boolean {
    if (report.record.incomplete !== 'lost' || report.frame || report.startup) return false
    return this.#hasInputEnded || knownDur(report) < Math.max(1, this.#minDur(report.kind))
  }

  /** A thread that a pid filter leaves out is seen to lose its CPU, and never to get it back. */
  #mayHaveEndedUnseen({ span, start }: Stall): boolean {
    return span?.queued_cpu !== undefined && (this.#unseenSwitchesUntil.get(span.queued_cpu) ?? -Infinity) > start
  }

  *#explainHangs(): Iterable<StallItem[]> {
    for (const stall of this.#hangs?.takeDue(this.view.now) ?? [])
      if (this.#isHang(stall) && this.#hasTimeForOne()) yield [this.#report({ ...stall, incomplete: undefined }, true)]
  }

  #isHang(stall: Stall): boolean {
    if (stall.incomplete === 'lost' || this.#mayHaveEndedUnseen(stall)) return false
    return this.#isChosen(stall) && (!stall.span || this.#isWanted(stall.span))
  }

  #report(stall: Stall, isOngoing: boolean): StallReport {
    return explainStall(stall, isOngoing, {
      cpuSpeeds: this.#cpuSpeeds,
      machine: this.machine,
      notes: this.view.notes,
      detailsCauses: !this.#options.outlinesCauses,
      timeUnit: this.view.timeUnit,
    })
  }

  #totalsReport(): TotalsReport {
    const { states, kinds } = this.#rules
    const frames = kinds.includes('frame') ? this.#apps.frames : undefined
    return {
      type: 'totals',
      ...this.#totals.result(this.view.extent, frames, this.machine),
      states,
      kinds,
      slice: this.#options.slice,
      minDur: this.#options.minDur,
      apps: this.#apps.report(),
      startups: this.#appStalls?.startups ?? 0,
      hasUiThreads: this.#appStalls?.hasUiThreads === true,
      longest: this.#longest,
      timeUnit: this.view.timeUnit,
    }
  }
}
