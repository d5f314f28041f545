// What each thread and each CPU did lately. It reaches back as far as a stall that has not been explained yet may need.
import { WALK_LIMITS } from '../../model/limits.js'
import type { HistoryLimits } from '../../model/limits.js'
import type { ThreadStateRecord, TraceRecord } from '../../model/records.js'
import { later } from '../../model/time.js'
import type { Activity, CpuView, Queueing, WakeView, ThreadView, TraceView } from '../../track/view.js'
import { Budget } from './budget.js'
import { CpuPast } from './cpu-past.js'
import type { KnownRun } from './cpu-past.js'
import { cellBorders, condense, Digest } from './digest.js'
import type { Past } from './digest.js'
import { amended, digestKey, FactsMaker, isWait, reused } from './facts.js'
import { pushed, stackOf } from './slice-stack.js'
import type { Frame, Stack } from './slice-stack.js'
import { IntervalStore } from './intervals.js'
import { Kills } from './kills.js'
import { Requests } from './requests.js'
import type { Link } from './segments.js'
import { SharedSums } from './shared-sums.js'
import { ThreadPast } from './thread-past.js'
import type { Timeline } from './timeline.js'

/** A digest of stacks keeps nothing. It only marks the time as evicted. */
const noKey = (): undefined => undefined

/** Pruning visits all that is kept, so it waits for at least this many new entries. */
const MIN_GROWTH = 4096
/** A digest may be as long as this share of its age. The second share is used if the first frees too little. */
const CELL_SHARES = [1 / 8, 1 / 2]

export class History {
  /** Undefined once time has jumped, because what the tracker then has open belongs to the next history. */
  view: TraceView | undefined
  /** Before this, history that was still needed has been dropped to stay under the caps. */
  evictedUntil: number = -Infinity
  /** The end of the latest stretch with missing events. */
  holeEnd: number = -Infinity
  readonly facts: FactsMaker = new FactsMaker()
  readonly requests: Requests = new Requests()
  readonly kills: Kills = new Kills()
  /** What the reasons of stalls keep. It is pruned with the rest, under a cap of its own. */
  readonly evidence: IntervalStore
  /** The next time after `from` at which evidence about the link's thread changes. A walk adds nothing up across it. */
  nextEvidenceEdge: (link: Link, cpu: number | undefined, from: number, to: number) => number = () => Infinity
  sums: SharedSums = new SharedSums(this)
  /** There is no digest after this time. */
  condensedUntil: number = -Infinity
  /** Paths have a budget of their own, so that asking for them changes no report. */
  readonly #budgets = { report: new Budget(WALK_LIMITS.firstSteps), path: new Budget(WALK_LIMITS.firstSteps) }
  readonly #limits: HistoryLimits
  readonly #threads = new Map<ThreadView, ThreadPast>()
  readonly #cpus = new Map<number, CpuPast>()
  #entries: number = 0
  /** The entries that pruning has removed. */
  #pastEntries: number = 0
  #nameBytes: number = 0
  #pruneAtEntries: number
  #lastPruned: number = -Infinity

  constructor(view: TraceView, limits: HistoryLimits) {
    this.view = view
    this.#limits = limits
    this.evidence = new IntervalStore(2 * limits.entries, () => this.view?.holeEnd ?? this.holeEnd)
    this.#pruneAtEntries = Math.min(MIN_GROWTH, limits.entries)
  }

  get needsPruning(): boolean {
    return (
      this.#entries >= this.#pruneAtEntries || this.#nameBytes >= this.#limits.nameBytes || this.evidence.needsPruning
    )
  }

  thread(thread: ThreadView): ThreadPast | undefined {
    return this.#threads.get(thread)
  }

  cpu(id: number): CpuPast | undefined {
    let past = this.#cpus.get(id)
    const runs = past ? undefined : this.view?.runsOn(id)
    if (runs) this.#cpus.set(id, (past = new CpuPast(runs)))
    return past
  }

  /** The run that had the CPU at `ts`, if the history still has that run itself. */
  runAt(cpu: number, ts: number): KnownRun | undefined {
    return this.cpu(cpu)?.runAt(ts)
  }

  budgetFor(purpose: 'report' | 'path'): Budget {
    this.#budgets[purpose].earn(this.#pastEntries + this.#entries)
    return this.#budgets[purpose]
  }

  /** A CPU that idled without a break for at least this share of the time from `from` to `to`. */
  cpuIdleDuring(from: number, to: number, share: number): number | undefined {
    for (const cpu of this.#cpus.keys()) {
      const run = this.runAt(cpu, (from + to) / 2)
      if (run?.thread.utid === 0 && Math.min(to, run.end) - Math.max(from, run.start) >= share * (to - from)) return cpu
    }
    return undefined
  }

  /** When the thread last left a CPU, judged by its last span. -Infinity if it has none. */
  lastSwitchOut(thread: ThreadView): number {
    const spans = this.#threads.get(thread)?.spans
    if (!spans?.length) return -Infinity
    const last = spans.length - 1
    const facts = spans.value(last)
    return facts instanceof Digest || isWait(facts) ? spans.start(last) : spans.end(last)
  }

  noteSpan(
    thread: ThreadView,
    record: ThreadStateRecord,
    end: number,
    wake: WakeView | undefined,
    queueing: Queueing | undefined,
  ): void {
    if (record.dur === 0) return
    const past = this.#pastOf(thread)
    const { state_class } = record
    const number = state_class === 'running' ? past.prio : state_class === 'runnable' ? record.prio : record.waking_ts
    const facts = this.facts.of(record, wake, queueing)
    past.spans.add(record.ts, end, number ?? NaN, isWait(record) ? reused(facts, past.recentWaits) : facts)
    this.#entries++
  }

  amendSpan(thread: ThreadView, record: ThreadStateRecord): void {
    const spans = this.#threads.get(thread)?.spans
    if (!spans || record.dur === 0) return
    const index = spans.firstAfter(record.ts)
    if (index === spans.length || spans.start(index) !== record.ts) return
    const facts = spans.value(index)
    if (!(facts instanceof Digest)) spans.replace(index, amended(facts, record))
  }

  /** The run itself stays with the tracker. It is counted here, since the tracker keeps it for this history. */
  noteRun(cpu: CpuView, thread: ThreadView, prio: number): void {
    if (thread.utid !== 0) this.#pastOf(thread).prio = prio
    if (this.cpu(cpu.id)) this.#entries++
  }

  noteBegin(activity: Activity): void {
    const past = this.#pastOf(activity.thread)
    this.#setStack(past, pushed(past.stack, activity), activity.ts)
    this.#nameBytes += past.stack!.name.length
  }

  noteEnd({ thread, order }: Activity, end: number): void {
    const past = this.#pastOf(thread)
    const open = this.view!.activitiesOf(thread)
    // Usually the innermost activity ends. The stack is made anew if another did, or if it was cut at its greatest depth.
    const isPop = past.stack?.order === order && open.length < past.stack.depth
    this.#setStack(past, isPop ? past.stack!.outer : stackOf(open), end)
  }

  noteRecord(record: TraceRecord): void {
    if (record.type === 'lost' && record.reason !== 'time_jump')
      this.holeEnd = Math.max(this.holeEnd, later(record.ts, record.dur))
    else if (record.type === 'io') this.requests.add(record)
  }

  /** Forgets what ended before every thread's `neededFrom`. If too much is left, it makes the older part smaller. */
  prune(neededFrom: (thread: ThreadView) => number): void {
    const { now } = this.view!
    const entriesBefore = this.#entries
    this.sums = new SharedSums(this)
    // A thread can come to match the filters later, as by a rename. So all since the last pruning is kept for it.
    let needed = this.#lastPruned
    let threadCount = 0
    for (const thread of this.view!.threads()) {
      threadCount++
      needed = Math.min(needed, neededFrom(thread))
    }
    this.#lastPruned = now
    // Spare room is given back before old entries are dropped, since a busy thread would need it again at once.
    for (const [thread, { spans, stacks, stack }] of this.#threads)
      if (spans.length === 0 && stacks.length === 0 && !stack) this.#threads.delete(thread)
    for (const timeline of this.#timelines()) timeline.trim()
    this.#dropUpTo(needed)
    this.evidence.prune(needed)

    const { entries, nameBytes } = this.#limits
    const isTooLarge = (): boolean => this.#entries > 0.75 * entries || this.#nameBytes > 0.75 * nameBytes
    for (const share of CELL_SHARES) if (isTooLarge()) this.#condense(now, share)
    for (let before = Infinity; isTooLarge() && this.#entries < before;) {
      before = this.#entries
      this.evictedUntil = Math.max(this.evictedUntil, this.#endOfOldest(1 / 4))
      this.#dropUpTo(this.evictedUntil)
    }
    // The names of open slices cannot be dropped. The tracker bounds them, and they must not cause one pruning after another.
    this.#nameBytes = Math.min(this.#nameBytes, 0.75 * nameBytes)
    this.#pastEntries += entriesBefore - this.#entries
    this.#pruneAtEntries = Math.min(entries, this.#entries + Math.max(MIN_GROWTH, threadCount, this.#entries))
  }

  #pastOf(thread: ThreadView): ThreadPast {
    let past = this.#threads.get(thread)
    if (past) return past
    this.#threads.set(thread, (past = new ThreadPast()))
    this.#nameBytes += thread.comm?.length ?? 0
    return past
  }

  #setStack(past: ThreadPast, stack: Stack, ts: number): void {
    if (ts > past.stackSince) {
      if (past.stack) {
        past.stacks.add(past.stackSince, ts, NaN, past.stack)
        this.#entries++
      }
      past.stackSince = ts
    }
    past.stack = stack
  }

  #timelines(): Timeline<unknown>[] {
    const timelines: Timeline<unknown>[] = []
    for (const { spans, stacks } of this.#threads.values()) timelines.push(spans, stacks)
    for (const { condensed } of this.#cpus.values()) timelines.push(condensed)
    return timelines
  }

  #dropUpTo(ts: number): void {
    for (const timeline of this.#timelines()) timeline.dropFirst(timeline.firstAfter(ts))
    for (const cpu of this.#cpus.values()) cpu.dropUpTo(ts)
    this.#measure()
  }

  #condense(now: number, share: number): void {
    const until = Math.min(now, this.#endOfOldest(2 / 3))
    let oldest = until
    for (const timeline of this.#timelines()) if (timeline.length > 0) oldest = Math.min(oldest, timeline.start(0))
    for (const { runs, firstRun } of this.#cpus.values())
      if (runs.length > 0) oldest = Math.min(oldest, runs.start(firstRun))
    const borders = cellBorders(oldest, until, now, share)
    for (const cpu of this.#cpus.values()) cpu.condense(borders)
    for (const past of this.#threads.values()) {
      condense(past.spans, digestKey, borders)
      condense(past.stacks, noKey, borders)
    }
    this.condensedUntil = Math.max(this.condensedUntil, borders.at(-1)!)
    this.#forgetDead(borders.at(-1)!)
    this.#measure()
  }

  /** Forgets the threads that died before `ts`. A walk can reach only those that woke a thread which is kept. */
  #forgetDead(ts: number): void {
    const needed = new Set<ThreadView>()
    for (const thread of this.#threads.keys()) if ((thread.goneAt ?? Infinity) >= ts) needed.add(thread)
    for (const thread of needed) {
      const spans = this.#threads.get(thread)?.spans
      for (let index = 0; spans && index < spans.length; index++) {
        const facts = spans.value(index)
        if (facts instanceof Digest) {
          for (const { value } of facts.totals) if (value.waker) needed.add(value.waker)
        } else if (facts.waker) needed.add(facts.waker)
      }
    }
    for (const thread of this.#threads.keys()) if (!needed.has(thread)) this.#threads.delete(thread)
  }

  /** The time by which this share of all entries had ended. It is estimated from a sample. */
  #endOfOldest(share: number): number {
    const step = Math.ceil(this.#entries / 4096)
    const ends: number[] = []
    let index = 0
    for (const timeline of this.#timelines()) {
      for (; index < timeline.length; index += step) ends.push(timeline.end(index))
      index -= timeline.length
    }
    for (const { runs, firstRun } of this.#cpus.values())
      for (let run = firstRun; run < runs.length - 1; run += step) ends.push(runs.end(run))
    return Float64Array.from(ends).sort()[Math.floor(ends.length * share)] ?? -Infinity
  }

  #measure(): void {
    this.#entries = 0
    // Counting the bytes of names is slow. Far below their cap, the sum of all that were ever added is close enough.
    const countsNames = this.#nameBytes > this.#limits.nameBytes / 2
    if (countsNames) this.#nameBytes = 0
    for (const { condensed, runs, firstRun } of this.#cpus.values())
      this.#entries += entriesIn(condensed, this.condensedUntil) + Math.max(0, runs.length - 1 - firstRun)
    for (const [thread, { spans, stacks, recentWaits }] of this.#threads) {
      if (spans.length + stacks.length === 0) continue
      this.#entries += entriesIn(spans, this.condensedUntil) + stacks.length
      const isQuiet = spans.length > 0 && spans.end(spans.length - 1) <= this.condensedUntil
      if (isQuiet || thread.goneAt !== undefined) this.#entries += ENTRIES_PER_THREAD
      if (isQuiet) recentWaits.length = 0
      if (countsNames) this.#nameBytes += (thread.comm?.length ?? 0) + nameBytesIn(stacks)
    }
  }
}

/** A thread that is dead or has long been quiet counts as this many entries, for the memory that its own objects take. */
const ENTRIES_PER_THREAD = 12

function entriesIn<Value>(past: Past<Value>, condensedUntil: number): number {
  let count = past.length
  for (let index = 0; index < past.length && past.start(index) < condensedUntil; index++) {
    const value = past.value(index)
    if (value instanceof Digest) count += 1 + value.totals.length
  }
  return count
}

/** Counts each frame once. A frame that began no later than the newest one counted so far has been counted with it. */
function nameBytesIn(stacks: Past<Frame>): number {
  let bytes = 0
  let newest = -1
  for (let index = 0; index < stacks.length; index++) {
    const innermost = stacks.value(index)
    if (innermost instanceof Digest) continue
    for (let frame: Stack = innermost; frame && frame.order > newest; frame = frame.outer) bytes += frame.name.length
    newest = Math.max(newest, innermost.order)
  }
  return bytes
}
