// When a thread becomes runnable, and who woke it.
//
//   usual:   switch-out   waking   wakeup   switch-in      runnable from the wakeup
//   early:   waking   switch-out   wakeup   switch-in      the same
//   running: waking   wakeup   switch-out   ...            no effect: the thread had not left its CPU yet
import type { KernelEvent } from '../../model/events.js'
import type { CpuHandlers, FamilyTracker, ThreadHandlers, TrackersWith } from '../family.js'
import type { Threads } from '../identity/threads.js'
import type { Cpu, SchedThread, Thread, Wake } from '../model.js'
import type { TraceState } from '../trace-state.js'
import type { Queues } from './queues.js'
import type { Reasons } from './reasons.js'
import { RUNNING, WOKEN } from './states.js'
import type { ThreadStates } from './thread-states.js'

type WakeEvent = KernelEvent<'sched_waking' | 'sched_wakeup' | 'sched_wakeup_new'>

interface SchedParts {
  readonly states: ThreadStates
  readonly reasons: Reasons
  readonly queues: Queues
}

export class Wakes implements FamilyTracker {
  sawWaking: boolean = false
  sawWakeup: boolean = false
  sawContext: boolean = false
  /** A CPU without events on which a thread must have run: it was woken twice, and no run was seen in between. */
  missingCpu: number | undefined = undefined
  describers: TrackersWith<'describeWake'> = []
  readonly #trace: TraceState
  readonly #threads: Threads
  readonly #states: ThreadStates
  readonly #reasons: Reasons
  readonly #queues: Queues
  readonly #startsAtWaking: boolean

  constructor(trace: TraceState, threads: Threads, { states, reasons, queues }: SchedParts, startsAtWaking: boolean) {
    this.#trace = trace
    this.#threads = threads
    this.#states = states
    this.#reasons = reasons
    this.#queues = queues
    this.#startsAtWaking = startsAtWaking
  }

  readonly onThread: ThreadHandlers = { sched_waking: (event, actor, cpu) => this.#onWaking(event, actor, cpu) }

  readonly onCpu: CpuHandlers = {
    sched_wakeup: (event, cpu, actor) => this.#onWakeup(event, actor, cpu),
    sched_wakeup_new: (event, cpu, actor) => this.#onWakeup(event, actor, cpu),
  }

  /** The woken thread, unless that is idle or has died since. */
  #targetOf({ ts, args }: WakeEvent, cpu: Cpu): SchedThread | undefined {
    const thread = this.#threads.at(args.pid, ts, cpu)
    if (thread.utid === 0 || thread.goneAt !== undefined) return undefined
    this.#threads.nameFromPayload(thread, args.comm)
    return thread
  }

  #onWaking(event: WakeEvent, actor: Thread, cpu: Cpu): void {
    const thread = this.#targetOf(event, cpu)
    if (!thread) return
    this.sawWaking = true
    const { ts } = event
    // A waking ends no wait if it is stamped before the thread's last switch-in, or is made on the CPU where it runs.
    if (ts < thread.switchedInAt || thread.runningOn === cpu) return
    if (thread.pendingWake) this.#noteUnseenRun(event.args.target_cpu)
    const wake = this.#describe(event, thread, actor, cpu, ts)
    const { state } = thread
    if (state?.class === 'runnable') {
      // On a disordered pipe the wakeup can come first, and its prefix is not the waker.
      if (thread.wake && thread.wake.wakingTs === undefined && ts <= thread.since)
        thread.wake = { ...wake, isComplete: true }
      return
    }
    // The `target_cpu` of a waking is only where the thread ran last.
    this.#queues.enqueue(thread, undefined)
    if (this.#startsAtWaking && state !== RUNNING && ts >= thread.since) return this.#makeRunnable(thread, wake)
    thread.pendingWake = wake
    this.#trace.listener?.stateChanged?.(thread)
  }

  #noteUnseenRun(cpu: number | undefined): void {
    if (cpu !== undefined && !this.#trace.hasEventsOf(cpu)) this.missingCpu = cpu
  }

  #onWakeup(event: WakeEvent, actor: Thread | undefined, cpu: Cpu): void {
    const thread = this.#targetOf(event, cpu)
    if (!thread) return
    if (event.event === 'sched_wakeup') this.sawWakeup = true
    const { ts } = event
    if (ts < thread.switchedInAt) return
    const waking = thread.pendingWake
    thread.pendingWake = undefined
    const { state } = thread
    const isRunnable = state?.class === 'runnable'
    if (thread.runningOn === cpu || (isRunnable && (thread.wake?.isComplete ?? true))) return
    this.#queues.enqueue(thread, event.args.target_cpu)
    // It has been runnable since its waking, and only its queue was unknown.
    if (isRunnable) {
      thread.wake!.isComplete = true
      return this.#reasons.onWakeup(thread)
    }

    let wake: Wake
    if (!waking || waking.isComplete) wake = this.#describe(event, thread, actor, cpu, undefined)
    else if (waking.ts < this.#trace.holeEnd)
      wake = {
        ...waking,
        ts,
        wakingTs: undefined,
        waker: undefined,
        context: undefined,
        irq: undefined,
        softirqThread: undefined,
        packetSender: undefined,
        notes: undefined,
      }
    else wake = waking
    if (!this.#startsAtWaking) wake.ts = ts
    wake.isComplete = true
    // The thread's switch-out may be printed later and still be stamped earlier, so the wake is kept until then.
    if (state === RUNNING) thread.pendingWake = { ...wake, ts }
    else if (ts < thread.since) thread.pendingWake = wake
    else this.#makeRunnable(thread, wake)
  }

  /** Call this once the state that the thread left in is open. */
  onSwitchOut(thread: SchedThread, ts: number): void {
    const wake = thread.pendingWake
    if (!wake) return
    const isWaiting = thread.state?.isWaiting === true
    // A wakeup with the same timestamp may have come before the switch-out or after. It counts if no other wake follows.
    if (!isWaiting || (wake.isComplete && wake.ts < ts)) thread.pendingWake = undefined
    if (isWaiting && wake.ts > ts && (wake.isComplete || this.#startsAtWaking)) this.#makeRunnable(thread, wake)
  }

  /** The thread is switched in, so a wake that had no wakeup was the one that made it runnable. */
  onSwitchIn(thread: SchedThread, ts: number): void {
    const wake = thread.pendingWake
    if (!wake) return
    thread.pendingWake = undefined
    if (wake.ts > ts) wake.ts = ts
    if (thread.state?.isWaiting ?? true) this.#makeRunnable(thread, wake)
  }

  /** In a trace without wakeups, a waking is all that a woken thread will get. */
  onEnd(thread: Thread): void {
    const wake = thread.pendingWake
    if (wake && !this.sawWakeup && wake.ts >= thread.since) this.onSwitchIn(thread, wake.ts)
  }

  #makeRunnable(thread: SchedThread, wake: Wake): void {
    thread.pendingWake = undefined
    if (thread.state) {
      const { reason } = thread
      const wait = this.#states.close(thread, thread.state, wake.ts, undefined, wake)
      wake.endedSleep = wait.state_class === 'sleeping' && reason?.caller === undefined
      this.#reasons.writeWait(thread, wait, reason, wake)
    }
    this.#states.open(thread, WOKEN, wake.ts)
    thread.wake = wake
    if (wake.waker) thread.lastWakerUtid = wake.waker.utid
    thread.prio = wake.prio
  }

  #describe(
    { ts, context, args }: WakeEvent,
    target: Thread,
    actor: Thread | undefined,
    cpu: Cpu,
    wakingTs: number | undefined,
  ): Wake {
    const wake: Wake = {
      ts,
      wakingTs,
      isComplete: false,
      endedSleep: false,
      prio: args.prio,
      waker: undefined,
      context,
      irq: undefined,
      softirqThread: undefined,
      packetSender: undefined,
      notes: undefined,
    }
    for (let at = 0; at < this.describers.length; at++) this.describers[at]!.describeWake(wake, cpu, actor, target)
    if (wake.context !== undefined) this.sawContext = true
    // NuttX prints a new task's first wake under that task's own prefix.
    if (actor?.utid === 0 || actor?.tid === args.pid) return wake
    // In an interrupt, the prefix names the interrupted thread, which is not the waker.
    if (wake.context === 'softirq') wake.softirqThread = actor
    else if ((wake.context ?? 'task') === 'task') wake.waker = actor
    return wake
  }
}
