// Context switches: which threads a switch is between, and the changes of state that it causes.
import type { KernelEvent } from '../../model/events.js'
import { showsIdleAlias } from '../../model/harmony-os.js'
import { keptName } from '../eviction.js'
import { tracepoints, trackersWith } from '../family.js'
import type { FamilyTracker, TrackersWith } from '../family.js'
import { CpuSlices, sliceRecord } from './cpu-slices.js'
import { Queues } from './queues.js'
import { Reasons } from './reasons.js'
import { Handoffs } from './handoffs.js'
import { HeldRecords } from './held-records.js'
import type { TraceState } from '../trace-state.js'
import type { Lifecycle } from '../identity/lifecycle.js'
import { NEVER } from '../model.js'
import type { Cpu, SchedThread, SpanNotes, Thread } from '../model.js'
import type { Incomplete, TraceRecord } from '../../model/records.js'
import { ThreadStates } from './thread-states.js'
import { knownState, RUNNING, unknownState } from './states.js'
import type { State } from './states.js'
import type { Threads } from '../identity/threads.js'
import { elapsed } from '../../model/time.js'
import { Wakes } from './wakes.js'

type Switch = KernelEvent<'sched_switch'>

export interface SchedOptions {
  runnableFrom?: 'wakeup' | 'waking'
  binderRunnable?: boolean
}

export class Sched {
  static readonly tracepoints = {
    default: tracepoints(
      'sched',
      'sched_switch sched_waking sched_wakeup sched_wakeup_new sched_migrate_task sched_blocked_reason sched_stat_iowait sched_stat_blocked',
    ),
  }

  sawSwitch: boolean = false
  readonly states: ThreadStates
  readonly queues: Queues
  readonly cpuSlices: CpuSlices
  readonly reasons: Reasons
  readonly wakes: Wakes
  readonly handoffs: Handoffs
  readonly #trace: TraceState
  readonly #threads: Threads
  readonly #lifecycle: Lifecycle
  readonly #held: HeldRecords
  #switchFollowers: TrackersWith<'onSwitch'> = []
  #waitFollowers: TrackersWith<'onWait'> = []

  constructor(
    trace: TraceState,
    threads: Threads,
    lifecycle: Lifecycle,
    { runnableFrom, binderRunnable = true }: SchedOptions,
  ) {
    this.#trace = trace
    this.#threads = threads
    this.#lifecycle = lifecycle
    this.#held = new HeldRecords(trace)
    this.queues = new Queues(trace, threads)
    this.cpuSlices = new CpuSlices(trace, this.queues)
    this.states = new ThreadStates(trace, this.queues)
    this.reasons = new Reasons(trace, threads, this.#held)
    this.wakes = new Wakes(trace, threads, this, runnableFrom === 'waking')
    this.handoffs = new Handoffs(this.#held, binderRunnable)
  }

  /** From now on, these families hear of switches, waits and wakes. */
  consult(families: readonly FamilyTracker[]): void {
    this.#switchFollowers = trackersWith('onSwitch', families)
    this.#waitFollowers = trackersWith('onWait', families)
    this.wakes.describers = trackersWith('describeWake', families)
  }

  onSwitch(event: Switch, cpu: Cpu): void {
    this.sawSwitch = true
    for (let at = 0; at < this.#switchFollowers.length; at++) this.#switchFollowers[at]!.onSwitch(event, cpu)
    const { ts, args } = event
    const threads = this.#threads
    const state = knownState(args.prev_state) ?? this.#countUnknown(args.prev_state)
    const prev = this.#outgoing(event, cpu, state)
    cpu.outgoingTid = prev?.tid ?? event.tid
    let next = threads.at(args.next_pid, ts, cpu)
    if (next.runningOn && next.runningOn !== cpu) next = this.#lifecycle.noticeExecAtSwitchIn(next, ts)
    threads.nameFromPayload(next, args.next_comm)
    if (!prev) return this.cpuSlices.prime(cpu, next, args.next_prio, ts)
    if (args.prev_comm !== undefined) threads.nameFromPayload(prev, args.prev_comm)
    if (showsIdleAlias(event, prev.tid)) cpu.idleAlias = event.tid
    if (event.pid !== undefined && event.tid !== undefined) {
      // The prefix of a switch need not name the outgoing thread.
      const named = event.tid === prev.tid ? prev : threads.live(event.tid)
      if (named) threads.learnFromPrefix(named, event.pid, undefined, ts)
    }

    if (!cpu.thread) this.cpuSlices.endPresumed(cpu, ts, prev, args.prev_prio)
    else if (cpu.thread !== prev) this.#onMismatch(cpu, cpu.thread, prev, ts)
    this.#leave(cpu, prev, next, state, args.prev_prio ?? cpu.prio, ts)

    this.cpuSlices.open(cpu, next, args.next_prio, ts)
    if (next.utid !== 0) this.#switchIn(next, cpu, ts, keptName(args.next_info))
  }

  restartClock(): void {
    for (const cpu of this.#trace.cpus()) cpu.since = cpu.lastEventTs = NEVER
    const threads: Iterable<SchedThread> = this.#threads.allWithIdle()
    for (const thread of threads) thread.since = thread.switchedInAt = thread.lostUntil = NEVER
    this.queues.forgetRuns()
  }

  /** A CPU's events from `ts` on are missing. */
  onHole(cpu: Cpu, ts: number): void {
    this.#closeWithoutSwitch(cpu, ts, 'lost')
    this.releaseAll(ts)
  }

  releaseAll(holeStart: number): void {
    this.#held.onHole(holeStart)
    for (const thread of this.#held.waits.keys()) this.reasons.releaseWait(thread)
    this.handoffs.forgetAll()
    for (const cpu of this.#held.runs.keys()) this.#releaseRun(cpu, true)
  }

  endCpu(cpu: Cpu, ts: number, incomplete: Incomplete): void {
    this.#closeWithoutSwitch(cpu, ts, cpu.isDetached ? 'lost' : incomplete)
  }

  /** Writes the thread's open span and held records. Its totals for each state then count up to `ts`. */
  endThread(thread: SchedThread, ts: number, incomplete: Incomplete): void {
    if (incomplete === 'end') this.wakes.onEnd(thread)
    thread.pendingWake = undefined
    this.reasons.releaseWait(thread)
    this.handoffs.forget(thread)
    for (const cpu of this.#held.runs.keys()) if (cpu.thread === thread) this.#releaseRun(cpu, true)
    if (thread.state) this.#trace.write(this.states.close(thread, thread.state, ts, incomplete))
  }

  *openRecords(ts: number): Iterable<TraceRecord> {
    for (const cpu of this.#trace.cpus())
      if (cpu.thread && cpu.hasSlice) yield sliceRecord(cpu, cpu.thread, ts, undefined, 'end')
    for (const thread of this.#threads.all())
      if (thread.state) yield this.states.recordOf(thread, thread.state, ts, 'end')
  }

  /** Adds keys to the span that the thread's switch-out at `ts` opened. False if that span has been written. */
  annotateSwitchOut(thread: Thread, ts: number, notesFor: (lacksFunction: boolean) => SpanNotes): boolean {
    if (thread.switchedInAt > ts) return false
    const { state } = thread
    const wait = this.#held.waits.get(thread)?.span
    if (wait) Object.assign(wait, notesFor(wait.blocked_function === undefined))
    else if (state && state !== RUNNING && !thread.wake) this.states.annotate(thread, notesFor(state.isWaiting))
    else return false
    return true
  }

  /** Adds keys to the wait that the thread's `sched_waking` at `ts` ends. False if that wait has been written. */
  annotateWaking(thread: Thread, ts: number, notes: SpanNotes): boolean {
    const { pendingWake } = thread
    const wait = this.#held.waits.get(thread)?.span
    if (pendingWake?.wakingTs === ts) pendingWake.notes = { ...pendingWake.notes, ...notes }
    else if (wait?.waking_ts === ts) Object.assign(wait, notes)
    // A waking that found its thread awake, or that is the first to be seen of it, has ended no wait.
    else return thread.wake?.wakingTs !== ts || thread.firstSeen === ts
    return true
  }

  /** All the keys that families have added to spans that are not written yet. */
  *unwrittenNotes(): Iterable<SpanNotes | undefined> {
    yield* this.#held.spans()
    for (const { notes, wake, pendingWake } of this.#threads.all()) yield* [notes, wake?.notes, pendingWake?.notes]
  }

  #countUnknown(letters: string): State {
    this.#trace.count('unknown_states')
    return unknownState(keptName(letters))
  }

  #outgoing({ ts, args }: Switch, cpu: Cpu, state: State): Thread | undefined {
    const onCpu = cpu.thread
    const tid = args.prev_pid ?? onCpu?.tid
    if (tid === undefined) return undefined
    if (onCpu && onCpu.tid !== tid) this.#lifecycle.noticeExec(onCpu, tid, ts, state.name === 'X')
    if (onCpu?.tid !== tid || onCpu.goneAt !== undefined) return this.#threads.at(tid, ts, cpu)
    this.#threads.noteSeen(onCpu, ts)
    return onCpu
  }

  #onMismatch(cpu: Cpu, vanished: SchedThread, prev: SchedThread, ts: number): void {
    const start = cpu.hasSlice ? cpu.since : ts
    this.queues.correctRun(cpu, undefined, undefined)
    this.#closeWithoutSwitch(cpu, ts, 'lost')
    for (const thread of [vanished, prev]) thread.lostUntil = Math.max(thread.lostUntil, ts)
    this.#trace.count('mismatched_switches')
    this.#trace.write({
      type: 'lost',
      ts: start,
      dur: elapsed(start, Math.max(start, ts)),
      cpu: cpu.id,
      reason: 'mismatch',
    })
  }

  /** Closes what runs on a CPU without knowing how it left. */
  #closeWithoutSwitch(cpu: Cpu, ts: number, incomplete: Incomplete): void {
    const thread: SchedThread | undefined = cpu.thread
    this.cpuSlices.abandon(cpu, ts, incomplete)
    if (!thread) return
    this.#releaseRun(cpu, true)
    if (thread.runningOn === cpu) {
      this.#trace.write(this.states.close(thread, RUNNING, ts, incomplete))
      thread.pendingWake = undefined
    }
    cpu.thread = undefined
    cpu.isDetached = false
  }

  #leave(cpu: Cpu, prev: SchedThread, next: Thread, state: State, prio: number, ts: number): void {
    const slice = cpu.hasSlice ? this.cpuSlices.close(cpu, prev, ts, state) : undefined
    const hasMovedOn = cpu.isDetached || (prev.runningOn !== undefined && prev.runningOn !== cpu && prev.since >= ts)
    if (prev.utid === 0 || hasMovedOn || prev.goneAt !== undefined) {
      if (slice) this.#trace.write(slice)
      cpu.isDetached = false
      return this.#releaseRun(cpu, false)
    }
    if (!this.handoffs.onSwitchOut(prev, state, next, slice) && slice) this.#trace.write(slice)

    this.reasons.releaseWait(prev)
    if (prev.runningOn === cpu) this.#trace.write(this.states.close(prev, RUNNING, ts))
    else if (prev.state) this.#onMissedRun(prev, prev.state, ts)
    this.states.open(prev, state, ts)
    if (state.class === 'dead') return this.#die(prev, state)
    if (state.isWaiting) {
      for (let at = 0; at < this.#waitFollowers.length; at++) this.#waitFollowers[at]!.onWait(prev)
    } else {
      prev.prio = prio
      this.queues.enqueue(prev, cpu.id)
      if (next.utid !== 0) prev.preemptor = next
    }
    this.wakes.onSwitchOut(prev, ts)
  }

  /** The thread leaves a CPU that it was not seen to get. An earlier wake led to that run, and must not end its next wait. */
  #onMissedRun(thread: SchedThread, state: State, ts: number): void {
    this.#trace.write(this.states.close(thread, state, ts, 'lost'))
    if (thread.pendingWake && thread.pendingWake.ts < ts) thread.pendingWake = undefined
  }

  #die(thread: SchedThread, state: State): void {
    thread.pendingWake = undefined
    this.#trace.write(this.states.close(thread, state, thread.since))
    this.#threads.forget(thread, thread.since, 'end')
  }

  #switchIn(thread: SchedThread, cpu: Cpu, ts: number, nextInfo: string | undefined): void {
    // A whole run can be printed after a later one. It gets a sched slice, but no state: that time has been written already.
    if (thread.goneAt !== undefined || ts < thread.switchedInAt) {
      this.#trace.count('overlapping_runs')
      cpu.isDetached = true
      return
    }
    this.wakes.onSwitchIn(thread, ts)
    this.reasons.releaseWait(thread)
    const oldCpu = thread.runningOn
    if (oldCpu) {
      // The old CPU's next switch tells whether the lines were only out of order.
      this.#trace.count('overlapping_runs')
      this.#held.runs.set(oldCpu, { thread, span: this.states.close(thread, RUNNING, ts) })
      oldCpu.isDetached = true
    } else if (thread.state) {
      // A runnable span names the CPU that it then got.
      if (thread.state.class === 'runnable') thread.runningOn = cpu
      const span = this.states.close(thread, thread.state, ts)
      if (!this.handoffs.holdSpan(thread, span)) this.#trace.write(span)
    }
    this.states.open(thread, RUNNING, ts)
    thread.runningOn = cpu
    thread.nextInfo = nextInfo
    thread.switchedInAt = ts
  }

  #releaseRun(cpu: Cpu, isLost: boolean): void {
    const run = this.#held.runs.size > 0 && this.#held.runs.get(cpu)
    if (!run) return
    if (isLost) {
      const thread: SchedThread = run.thread
      run.span.incomplete = 'lost'
      thread.gaps++
    }
    this.#held.release(this.#held.runs, cpu)
  }
}
