// Which CPU's queue a runnable thread was in, and who had that CPU meanwhile.
import type { KernelEvent } from '../../model/events.js'
import type { ThreadStateRecord } from '../../model/records.js'
import type { CpuHandlers, FamilyTracker } from '../family.js'
import type { Threads } from '../identity/threads.js'
import type { Cpu, SchedThread, Thread } from '../model.js'
import { PerCpu } from '../own-state.js'
import type { TraceState } from '../trace-state.js'
import type { Queueing, QueueStay } from '../view.js'
import { RunLog } from './run-log.js'
import { RunTimes } from './run-times.js'

/** Shorter waits are too many, and too harmless, to be worth a search for who was in the way. */
const LONG_WAIT_NS = 1e6
/** A waker picks the CPU within microseconds. A later migration moves a thread that is already queued. */
const PLACEMENT_NS = 1e6
/** So many runs are kept even for a CPU where no thread is known to wait, since one may have moved there unseen. */
const LEAST_RUNS = 1024

class CpuHistory {
  readonly log = new RunLog()
  trimAtLength: number = 2 * LEAST_RUNS
}

export class Queues implements FamilyTracker {
  readonly #trace: TraceState
  readonly #threads: Threads
  readonly #runTimes = new RunTimes()
  #histories = new PerCpu(() => new CpuHistory())

  constructor(trace: TraceState, threads: Threads) {
    this.#trace = trace
    this.#threads = threads
  }

  readonly onCpu: CpuHandlers = { sched_migrate_task: event => this.#onMigrate(event) }

  /** `cpu` is undefined while no event has said where the thread is queued. */
  enqueue(thread: SchedThread, cpu: number | undefined): void {
    thread.queuedOn = cpu
    thread.moves = undefined
  }

  /** `thread` has the CPU from `ts` on. */
  addRun(cpu: Cpu, ts: number, thread: Thread | undefined, prio: number | undefined): void {
    const history = this.#histories.of(cpu)
    history.log.add(ts, thread, prio)
    if (history.log.length >= history.trimAtLength) this.#trim(history, cpu)
  }

  /** Changes whose the CPU's open run is. `thread` is undefined if that has turned out to be unknown. */
  correctRun(cpu: Cpu, thread: Thread | undefined, prio: number | undefined): void {
    this.#histories.of(cpu).log.correctLast(thread, prio)
  }

  forgetRuns(): void {
    this.#histories = new PerCpu(() => new CpuHistory())
  }

  /** Whether an event queued the thread on a CPU that has shown nothing. Its switch-in there may then be missing. */
  isOnUnseenCpu({ queuedOn, moves }: Thread): boolean {
    const isUnseen = (id: number): boolean => !this.#trace.hasEventsOf(id)
    return (queuedOn !== undefined && isUnseen(queuedOn)) || (moves?.some(({ cpu }) => isUnseen(cpu)) ?? false)
  }

  /** Adds the queue's keys to the record of the thread's open runnable span, which lasts until `end`. */
  describe(record: ThreadStateRecord, thread: Thread, end: number): void {
    record.queued_cpu = thread.queuedOn ?? record.cpu
    if (record.dur < LONG_WAIT_NS || record.incomplete === 'lost') return
    const { stays, isInferred } = this.queueingOf(thread, end)
    const runTimes = this.#runTimes
    runTimes.clear()
    for (const stay of stays) this.runsOn(stay.cpu)?.addUp(stay.start, stay.end, runTimes)
    const behind = runTimes.longestRunner(thread)
    record.behind_tid = behind?.thread.tid
    record.behind_utid = behind?.thread.utid
    record.behind_comm = behind?.thread.comm
    record.behind_prio = behind?.prio
    record.behind_dur = behind?.dur
    record.idle_dur = this.#idleTime(stays) || undefined
    record.queue_inferred = isInferred || undefined
  }

  /** Whether the thread's open runnable span was in more than one queue. */
  hasMoved({ queuedOn, moves, runningOn }: Thread): boolean {
    return moves !== undefined || (queuedOn !== undefined && runningOn !== undefined && runningOn.id !== queuedOn)
  }

  /** Where the thread's open runnable span has waited. `runningOn` is the CPU that it is getting, if it is getting one. */
  queueingOf({ since, queuedOn, moves = [], runningOn }: Thread, end: number): Queueing {
    const stays: QueueStay[] = []
    let cpu = queuedOn ?? runningOn?.id
    if (cpu === undefined) return { stays, isInferred: false }
    let start = since
    const leave = (ts: number, next: number): void => {
      const until = Math.min(ts, end)
      if (until > start) stays.push({ cpu: cpu!, start, end: until })
      start = Math.max(start, until)
      cpu = next
    }
    for (const move of moves) leave(move.ts, move.cpu)
    const isInferred = runningOn !== undefined && runningOn.id !== cpu
    if (isInferred) leave(this.runsOn(cpu)?.firstSignOfMove(start, end) ?? end, runningOn.id)
    leave(end, cpu)
    return { stays, isInferred }
  }

  #idleTime(stays: readonly QueueStay[]): number {
    let dur = 0
    for (const id of stays.length === 1 ? [stays[0]!.cpu] : new Set(stays.map(({ cpu }) => cpu))) {
      const cpu = this.#trace.knownCpu(id)
      if (cpu) dur += this.#runTimes.timeOf(cpu.idle)
    }
    return dur
  }

  runsOn(id: number): RunLog | undefined {
    const cpu = this.#trace.knownCpu(id)
    return cpu && this.#histories.of(cpu).log
  }

  #onMigrate({ ts, args }: KernelEvent<'sched_migrate_task'>): void {
    const thread: SchedThread | undefined = this.#threads.live(args.pid)
    if (!thread || ts < thread.switchedInAt) return
    const wake = thread.state?.class === 'runnable' ? thread.wake : thread.pendingWake
    if (!wake && thread.state?.class !== 'runnable') return
    if (thread.queuedOn === undefined) {
      if (wake && ts - wake.ts <= PLACEMENT_NS) return this.enqueue(thread, args.dest_cpu)
      this.enqueue(thread, args.orig_cpu)
    }
    const moves = (thread.moves ??= [])
    // Past the cap, each new move replaces the last one.
    if (moves.length >= this.#trace.limits.queueMoves) moves.pop()
    moves.push({ ts, cpu: args.dest_cpu })
  }

  /** Keeps the runs that the oldest wait on this CPU still needs. */
  #trim(history: CpuHistory, { id }: Cpu): void {
    let needed = Infinity
    let threadCount = 0
    for (const thread of this.#threads.all()) {
      threadCount++
      const since = thread.state?.class === 'runnable' ? thread.since : thread.pendingWake?.ts
      if (since === undefined || since >= needed || this.#trace.isLost(thread, since)) continue
      if ((thread.queuedOn ?? id) === id || thread.moves?.some(({ cpu }) => cpu === id)) needed = since
    }
    const most = this.#trace.limits.runsOfACpu
    history.log.dropUpTo(needed, Math.min(LEAST_RUNS, most), most)
    history.trimAtLength = history.log.length + Math.max(LEAST_RUNS, threadCount >> 2, history.log.length >> 2)
  }
}
