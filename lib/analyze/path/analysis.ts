// Finds the critical path while the trace is read. A root is a chosen thread. Each of its runs and waits is walked,
// back through its wakers, as soon as it ends.
import { PATH_HISTORY } from '../../model/limits.js'
import type { HistoryLimits } from '../../model/limits.js'
import type { Incomplete, LostRecord, StatsRecord, ThreadStateRecord, TraceRecord } from '../../model/records.js'
import type { PathSettings } from '../../model/settings.js'
import { elapsed } from '../../model/time.js'
import type { Warnings } from '../../model/warnings.js'
import { timeText } from '../../output/text.js'
import type { Activity, CpuView, Queueing, WakeView, ThreadView, TraceView } from '../../track/view.js'
import { AT_ONCE, NOT_DUE } from '../analysis.js'
import type { Analysis } from '../analysis.js'
import { ChosenThreads } from '../../filter/chosen-threads.js'
import { haveSameNames } from '../walk/slice-stack.js'
import type { History } from '../walk/history.js'
import { HistoryKeeper } from '../walk/history-keeper.js'
import type { Segment } from '../walk/segments.js'
import { walk } from '../walk/walk.js'

/** A run of a root, a wait (all from its switch-out to its next switch-in), or a chosen slice. */
export interface Stretch {
  readonly kind: 'run' | 'wait' | 'slice'
  readonly root: ThreadView
  readonly start: number
  end: number
  readonly sliceName?: string
  incomplete: Incomplete | undefined
  readonly history: History
}

/** One output format. It is called between two events, so it sees each thread's name as it was at that time. */
export interface PathWriter<Item> {
  /** Whether the root's own runs are left out. */
  readonly skipsRuns?: boolean
  /** The segments are made as they are asked for. */
  stretch(stretch: Stretch, segments: Iterable<Segment[]>, view: TraceView): Iterable<Item[]>
  lost?(record: LostRecord): Item
  end?(stats: StatsRecord): Iterable<Item[]>
}

const EVICTED =
  'a wait outlasted the history that is kept, so its oldest part is not followed, and is marked "evicted". ' +
  '"explain" can add up a wait of any length'

const OUT_OF_TIME = 'interrupted, so the last part of the path is left out'
/** A graph gives no output until the end, and so no chance to see a signal. */
const SEGMENTS_BETWEEN_PAUSES = 4096

export class PathAnalysis<Item> extends HistoryKeeper implements Analysis<Item> {
  readonly readsSavedRecords: boolean = false
  readonly #settings: PathSettings
  readonly #warnings: Warnings
  readonly #writer: PathWriter<Item>
  readonly #roots: ChosenThreads
  /** Each root's present wait. After a run, that is an empty wait that starts where the run ended. */
  readonly #waits = new Map<ThreadView, Stretch>()
  /** Stretches that the present event has ended. They are walked after it, when the history is complete. */
  readonly #ended = new Set<Stretch>()
  #segmentsSincePause: number = 0
  #hasSeenSlice: boolean = false
  #hasWritten: boolean = false
  /** The longest stretch that was left out for being under `minDur`. The warning of an empty path names it. */
  #longestTooShort: number = 0

  constructor(
    settings: PathSettings,
    warnings: Warnings,
    writer: PathWriter<Item>,
    limits: HistoryLimits = PATH_HISTORY,
  ) {
    super(limits)
    this.#settings = settings
    this.#warnings = warnings
    this.#writer = writer
    this.#roots = new ChosenThreads(settings, () => this.view)
  }

  get dueAt(): number {
    return this.#ended.size > 0 || this.history.needsPruning ? AT_ONCE : NOT_DUE
  }

  *advance(records: TraceRecord[]): Iterable<Item[]> {
    for (const record of records) {
      this.history.noteRecord(record)
      if (record.type === 'lost' && this.#writer.lost) yield [this.#writer.lost(record)]
    }
    for (const stretch of this.#ended) {
      if (!this.#finishIfOver(stretch)) continue
      if (this.#settings.outOfTime?.aborted) this.#warnings.once('OUT_OF_TIME', OUT_OF_TIME)
      else yield* this.#write(stretch)
      if (this.#segmentsSincePause < SEGMENTS_BETWEEN_PAUSES) continue
      this.#segmentsSincePause = 0
      yield []
    }
    this.#ended.clear()
    if (this.history.needsPruning) this.history.prune(thread => this.#neededFrom(thread))
  }

  *end(records: TraceRecord[]): Iterable<Item[]> {
    yield* this.advance(records)
    this.#roots.warnIfNone(this.view.threads(), this.#warnings)
    if (this.#roots.hasSeenOne && !this.#hasWritten) this.#warnOfEmptyPath()
    yield* this.#writer.end?.(records.findLast(record => record.type === 'stats')!) ?? []
  }

  override spanClosed(
    thread: ThreadView,
    record: ThreadStateRecord,
    end: number,
    waker: ThreadView | undefined,
    wake: WakeView | undefined,
    queueing: Queueing | undefined,
  ): void {
    super.spanClosed(thread, record, end, waker, wake, queueing)
    const isRun = record.state_class === 'running'
    if (isRun) this.#roots.noteRun(thread, record.dur)
    if (!this.#roots.has(thread) || this.#settings.slice) return this.#endWait(thread)

    const wait = this.#waits.get(thread) ?? this.#startWait(thread, record.ts)
    if (record.ts > wait.end) wait.incomplete = 'lost'
    wait.end = isRun ? record.ts : end
    if (!isRun && wait.incomplete !== 'lost') wait.incomplete = record.incomplete
    this.#ended.add(wait)
    if (!isRun) return
    const { history } = this
    this.#ended.add({ kind: 'run', root: thread, start: record.ts, end, incomplete: record.incomplete, history })
    this.#startWait(thread, end)
  }

  override cpuSliceClosed(cpu: CpuView, thread: ThreadView, end: number, prio: number | undefined): void {
    if (this.#settings.followCpu) super.cpuSliceClosed(cpu, thread, end, prio)
  }

  override activityEnded(slice: Activity, end: number, incomplete: Incomplete | undefined): void {
    super.activityEnded(slice, end, incomplete)
    if (slice.category === 'binder') return
    const { thread, name, ts } = slice
    if (!this.#settings.slice?.test(name) || !this.#roots.has(thread)) return
    this.#hasSeenSlice = true
    // A chosen slice inside another is part of that one's time.
    if ((this.#outermostChosen(thread)?.order ?? Infinity) < slice.order) return
    this.#ended.add({ kind: 'slice', root: thread, start: ts, end, sliceName: name, incomplete, history: this.history })
  }

  override timeJumped(): void {
    for (const thread of this.#waits.keys()) this.#endWait(thread)
    super.timeJumped()
  }

  #startWait(root: ThreadView, ts: number): Stretch {
    const wait: Stretch = { kind: 'wait', root, start: ts, end: ts, incomplete: undefined, history: this.history }
    this.#waits.set(root, wait)
    return wait
  }

  /** For a root that is no longer chosen, as after a rename, and for a jump in time. */
  #endWait(thread: ThreadView): void {
    const wait = this.#waits.get(thread)
    if (!wait) return
    this.#ended.add(wait)
    this.#waits.delete(thread)
  }

  #outermostChosen(thread: ThreadView): Activity | undefined {
    const { slice, minDur } = this.#settings
    // `minDur` leaves out a slice that began before a hole, so that one must not hide those inside it.
    const from = minDur === undefined ? -Infinity : this.view.holeEnd
    return this.view
      .activitiesOf(thread)
      .find(open => open.category !== 'binder' && open.ts >= from && slice?.test(open.name))
  }

  /** Whether a stretch is ready to be written. If it is a root's present wait, this also starts the next one. */
  #finishIfOver(stretch: Stretch): boolean {
    const { root } = stretch
    if (this.#waits.get(root) === stretch) {
      // Woken, but the wait lasts until it runs.
      if (root.state?.class === 'runnable') return false
      this.#startWait(root, stretch.end)
    }
    if (root.goneAt !== undefined) this.#waits.delete(root)
    return true
  }

  #write(stretch: Stretch): Iterable<Item[]> {
    const { minDur, time: [from, to] = [0, Infinity] } = this.#settings
    if (stretch.kind === 'run' && this.#skipsRuns) return []
    if (stretch.incomplete === 'lost' && minDur !== undefined) return []
    const clipped = { ...stretch, start: Math.max(stretch.start, from), end: Math.min(stretch.end, to) }
    if (clipped.start >= clipped.end) return []
    const dur = elapsed(stretch.start, stretch.end)
    if (dur < (minDur ?? 0)) {
      this.#longestTooShort = Math.max(this.#longestTooShort, dur)
      return []
    }
    this.#hasWritten = true
    return this.#writer.stretch(clipped, this.#segments(clipped), this.view)
  }

  get #skipsRuns(): boolean {
    return this.#writer.skipsRuns === true || this.#settings.minDur !== undefined
  }

  #warnOfEmptyPath(): void {
    const { slice, time, minDur } = this.#settings
    if (slice && !this.#hasSeenSlice)
      return this.#warnings.once('NO_MATCHING_SLICE', `no slice of a root thread matches ${String(slice)}`)
    const what = slice ? 'matching slice' : this.#skipsRuns ? 'wait' : 'run or wait'
    const where = time ? ' in the time window' : ''
    const { duration } = timeText(this.view.timeUnit)
    const length = minDur === undefined ? '' : ` known to last ${duration(minDur)} or more`
    const longest = this.#longestTooShort > 0 ? `. The longest is ${duration(this.#longestTooShort)}` : ''
    this.#warnings.once('NO_MATCH', `no root thread has a ${what}${length}${where}${longest}`)
  }

  /** Joins neighbouring segments that differ only in their cause, which a path does not show. */
  *#segments({ history, root, start, end }: Stretch): Iterable<Segment[]> {
    const joined: Segment[] = []
    for (const batch of walk(history, root, start, end, this.#settings)) {
      this.#segmentsSincePause += batch.length
      // The last segment may still grow.
      if (joined.length > 1) yield joined.splice(0, joined.length - 1)
      for (const segment of batch) {
        const { link, incomplete, stack } = segment
        if (incomplete === 'evicted') this.#warnings.once('HISTORY_EVICTED', EVICTED)
        const last = joined.at(-1)
        if (last?.link !== link || last.incomplete !== incomplete || !haveSameNames(last.stack, stack))
          joined.push(segment)
        else joined[joined.length - 1] = { ...last, end: segment.end, dur: last.dur + segment.dur }
      }
    }
    yield joined
  }

  #neededFrom(thread: ThreadView): number {
    if (!this.#roots.has(thread)) return Infinity
    if (this.#settings.slice) return this.#outermostChosen(thread)?.ts ?? Infinity
    return thread.state ? (this.#waits.get(thread)?.start ?? thread.since) : Infinity
  }
}
