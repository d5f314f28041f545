// Birth, renaming, exec and exit. Death itself is a thread's last switch-out, which sched.ts sees.
import type { KernelEvent } from '../../model/events.js'
import { CLONE_THREAD } from '../../model/linux.js'
import { startsInOtherCgroup } from '../../model/notes.js'
import type { TraceState } from '../trace-state.js'
import { tracepoints } from '../family.js'
import type { CpuHandlers, FamilyTracker, ThreadHandlers } from '../family.js'
import { Evidence } from '../model.js'
import type { Cpu, IdentityThread, Thread } from '../model.js'
import { RUNNING } from '../sched/states.js'
import { Cgroups } from './cgroups.js'
import type { Threads } from './threads.js'

const CLONE_PARENT = 0x8000

export class Lifecycle implements FamilyTracker {
  static readonly tracepoints = {
    default: [
      ...tracepoints('sched', 'sched_process_fork sched_process_exec sched_process_exit sched_process_free'),
      ...tracepoints('task', 'task_newtask task_rename'),
    ],
  }

  readonly #trace: TraceState
  readonly #threads: Threads
  readonly #cgroups: Cgroups

  constructor(trace: TraceState, threads: Threads) {
    this.#trace = trace
    this.#threads = threads
    this.#cgroups = new Cgroups(threads)
  }

  readonly onCpu: CpuHandlers = {
    task_newtask: (event, _cpu, actor) => this.#onNewTask(event, actor),
    task_rename: (event, cpu, actor) => this.#onRename(event, actor, cpu),
    sched_wakeup_new: ({ ts, args }) => this.#onFirstWake(args.pid, ts),
    sched_process_fork: (event, cpu) => this.#onFork(event, cpu),
    sched_process_exec: (event, cpu) => this.#onExec(event, cpu),
    sched_process_exit: (event, cpu) => this.#onExit(event, cpu),
    cgroup_attach_task: (event, cpu) => this.#cgroups.onAttach(event, cpu),
    sched_process_free: event => this.#onFree(event),
  }

  readonly onThread: ThreadHandlers = { tracing_mark_write: (event, actor) => this.#onMarker(event, actor) }

  /** A `B` marker gives its writer a pid if nothing else has. In an interrupt, the thread is not the writer. */
  #onMarker({ ts, context = 'task', args }: KernelEvent<'tracing_mark_write'>, actor: Thread): void {
    if (actor.pid === undefined && args.phase === 'B' && args.pid && context === 'task')
      this.#threads.processes.learnPid(actor, args.pid, Evidence.marker, ts)
  }

  #onNewTask({ ts, args }: KernelEvent<'task_newtask'>, creator: Thread | undefined): void {
    const child: IdentityThread | undefined = this.#createChild(args.pid, args.comm, creator, ts)
    if (!child) return
    child.awaitsFork = true
    if (creator && !startsInOtherCgroup(args.clone_flags)) this.#cgroups.inherit(child, creator)
    const { processes } = this.#threads
    if (!(args.clone_flags & CLONE_THREAD))
      processes.startProcess(child, creator, (args.clone_flags & CLONE_PARENT) !== 0, ts)
    else if (creator) processes.startThread(child, creator, ts)
  }

  /** The fork event follows `task_newtask`. Without that, it shows a birth, but not whether of a thread or a process. */
  #onFork({ ts, args }: KernelEvent<'sched_process_fork'>, cpu: Cpu): void {
    const creator = this.#threads.at(args.pid, ts, cpu)
    this.#threads.nameFromPayload(creator, args.comm)
    const known: IdentityThread | undefined = this.#threads.live(args.child_pid)
    if (known?.awaitsFork) return void (known.awaitsFork = false)
    const child = this.#createChild(args.child_pid, args.child_comm, creator, ts)
    if (child) this.#cgroups.inherit(child, creator)
  }

  /** `sched_wakeup_new` for a thread that already has a state shows that its tid has a new owner. */
  #onFirstWake(tid: number, ts: number): void {
    const known = this.#threads.live(tid)
    if (!known?.state || known.since >= ts) return
    this.#forgetMissedDeath(known, ts)
    this.#threads.processes.retirePid(tid, ts)
    this.#threads.create(tid, ts, false)
  }

  #onRename({ ts, args }: KernelEvent<'task_rename'>, actor: Thread | undefined, cpu: Cpu): void {
    if (args.pid !== undefined) return this.#threads.nameFromPayload(this.#threads.at(args.pid, ts, cpu), args.newcomm)
    // Without a pid, only the old name tells whether the thread renames itself or a sibling.
    if (actor && (!actor.isNamedByPayload || actor.comm === args.oldcomm))
      this.#threads.nameFromPayload(actor, args.newcomm)
  }

  #onExec({ ts, args }: KernelEvent<'sched_process_exec'>, cpu: Cpu): void {
    if (args.pid === 0) return
    const owner = this.#threads.live(args.pid)
    const caller = this.#threads.live(args.old_pid)
    if (caller && caller !== owner && owner?.tidBeforeExec !== args.old_pid) {
      this.#threads.processes.learnPid(caller, args.pid, Evidence.birth, ts)
      this.#swapTids(caller, args.pid, ts)
    }
    // Only a process's main thread comes out of exec.
    this.#threads.processes.learnPid(this.#threads.at(args.pid, ts, cpu), args.pid, Evidence.birth, ts)
  }

  #onExit({ ts, args }: KernelEvent<'sched_process_exit'>, cpu: Cpu): void {
    const thread: IdentityThread = this.#threads.at(args.pid, ts, cpu)
    this.#threads.nameFromPayload(thread, args.comm)
    thread.isExiting = true
  }

  /** The free event comes late, when the tid may have a new owner. So it ends only a thread whose death no switch shows. */
  #onFree({ ts, args }: KernelEvent<'sched_process_free'>): void {
    const dead: IdentityThread | undefined = this.#threads.lastDead(args.pid)
    if (dead && !dead.isFreed) return void (dead.isFreed = true)
    const thread: IdentityThread | undefined = this.#threads.live(args.pid)
    if (!thread) return
    if (!thread.state && (thread.isExiting || thread.startTs === undefined)) this.#threads.forget(thread, ts, 'end')
    else if (thread.isExiting && this.#trace.isLost(thread, thread.since)) this.#forgetMissedDeath(thread, ts)
    thread.isFreed = thread.goneAt !== undefined
  }

  /**
   * Exec in a second thread swaps its tid with the dying main thread's, well before any event says so.
   * Call this when the thread that is on a CPU shows up under another tid.
   */
  noticeExec(onCpu: Thread, tid: number, ts: number, leavesAsX: boolean): void {
    if (onCpu.utid === 0 || onCpu.goneAt !== undefined || tid === 0) return
    const live = this.#threads.live(tid)
    const other = live ?? this.#threads.lastDead(tid)
    if (!other) return
    if (!onCpu.isExiting && (!live || live.isExiting) && canBeMainThreadOf(other, onCpu)) this.#swapTids(onCpu, tid, ts)
    else if (live && mayBeInExec(live) && (leavesAsX || onCpu.isExiting) && canBeMainThreadOf(onCpu, live))
      this.#swapTids(live, onCpu.tid, ts)
  }

  /** Notices that swap when the old main thread is switched in under the tid of a thread that is running elsewhere. */
  noticeExecAtSwitchIn(thread: Thread, ts: number): Thread {
    const leader = thread.pid === undefined ? undefined : this.#threads.live(thread.pid)
    if (!leader?.isExiting || leader.state === RUNNING || thread.isExiting || !canBeMainThreadOf(leader, thread))
      return thread
    this.#swapTids(thread, leader.tid, ts)
    return leader
  }

  #swapTids(caller: IdentityThread, pid: number, ts: number): void {
    this.#trace.count('exec_tid_swaps')
    this.#threads.processes.learnPid(caller, pid, Evidence.birth, ts)
    caller.tidBeforeExec = caller.tid
    this.#threads.swapTids(caller, pid)
    if (caller.process) caller.process.hasLostLeader = false
    this.#threads.processes.nameAfter(caller)
  }

  #createChild(tid: number, comm: string, creator: Thread | undefined, ts: number): Thread | undefined {
    if (tid === 0 || tid === creator?.tid) return undefined
    let child: IdentityThread | undefined = this.#threads.live(tid)
    // On a disordered pipe, a child's first events can come before its birth.
    if (!child || child.firstSeen < ts || child.startTs !== undefined) {
      if (child) this.#forgetMissedDeath(child, ts)
      this.#threads.processes.retirePid(tid, ts)
      child = this.#threads.create(tid, ts, false)
    }
    child.startTs = ts
    child.creatorUtid = creator?.utid
    if (!child.isNamedByPayload) this.#threads.nameFromPayload(child, comm)
    this.#threads.noteChange(child)
    return child
  }

  #forgetMissedDeath(thread: Thread, ts: number): void {
    this.#trace.count('missed_deaths')
    this.#threads.forget(thread, ts, 'lost')
  }
}

/** A thread swaps its tid while it runs. If it has been switched out since, that switch would have shown the new tid. */
function mayBeInExec({ state, isExiting }: Thread): boolean {
  return !isExiting && (state === RUNNING || state === undefined)
}

/** Whether `leader` can be the main thread of the process that `thread` is in. */
function canBeMainThreadOf(leader: Thread, thread: Thread): boolean {
  if (thread.pid === leader.tid) return true
  if (thread.evidence > Evidence.marker) return false
  if (thread.creatorUtid === leader.utid || (thread.process && thread.process === leader.process)) return true
  // The only sign in scheduler events: the thread in exec wakes the main thread to kill it, and is woken by its death.
  return leader.goneAt !== undefined && (leader.lastWakerUtid === thread.utid || thread.lastWakerUtid === leader.utid)
}
