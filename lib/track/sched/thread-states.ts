// A thread's open span: opening it, adding to it, and closing it into a `thread_state` record.
import type { TraceState } from '../trace-state.js'
import type { BlockedReason, SchedThread, SpanNotes, Thread, Wake } from '../model.js'
import type { Whole } from '../../model/record-spec.js'
import type { Incomplete, ThreadStateRecord } from '../../model/records.js'
import type { Queues } from './queues.js'
import { RUNNING, withIowait } from './states.js'
import type { State } from './states.js'
import { elapsed } from '../../model/time.js'

export class ThreadStates {
  readonly #trace: TraceState
  readonly #queues: Queues

  constructor(trace: TraceState, queues: Queues) {
    this.#queues = queues
    this.#trace = trace
  }

  /** A thread's time never goes back, so the span starts no earlier than the last one ended. */
  open(thread: SchedThread, state: State, ts: number): void {
    thread.state = state
    if (ts > thread.since) thread.since = ts
    this.#trace.listener?.stateChanged?.(thread)
  }

  annotate(thread: SchedThread, notes: SpanNotes): void {
    thread.notes = thread.notes ? { ...thread.notes, ...notes } : notes
  }

  /** Ends the open span, which must exist, and leaves the thread's state unknown. `wake` is what ended a wait. */
  close(thread: SchedThread, state: State, ts: number, incomplete?: Incomplete, wake?: Wake): ThreadStateRecord {
    wake ??= thread.wake
    const record = this.recordOf(thread, state, ts, incomplete, wake)
    const { listener } = this.#trace
    const hasMoved = listener && state.class === 'runnable' && this.#queues.hasMoved(thread)
    const queueing = hasMoved ? this.#queues.queueingOf(thread, ts) : undefined
    if (record.incomplete === 'lost') this.#onLostSpan(thread, state)
    if (state.class === 'runnable') thread.runnableTotal += record.dur
    else if (state.class === 'sleeping') thread.sleepingTotal += record.dur
    else if (state.class === 'blocked') thread.blockedTotal += record.dur

    if (ts > thread.since) thread.since = ts
    thread.state = undefined
    thread.runningOn = undefined
    thread.nextInfo = undefined
    thread.prio = undefined
    thread.preemptor = undefined
    thread.wake = undefined
    thread.reason = undefined
    thread.notes = undefined
    listener?.spanClosed?.(thread, record, thread.since, wake?.waker, wake, queueing)
    return record
  }

  #onLostSpan(thread: SchedThread, state: State): void {
    thread.gaps++
    if (state.class !== 'runnable' || this.#trace.isLost(thread, thread.since) || !this.#queues.isOnUnseenCpu(thread))
      return
    this.#trace.warnings.unseenCpu(
      'a thread was queued on a CPU that had no events by the end of its wait, so such waits are marked "lost"',
    )
  }

  /** The record that the open span would be if it ended at `ts`. */
  recordOf(
    thread: Thread,
    state: State,
    ts: number,
    incomplete: Incomplete | undefined,
    wake: Wake | undefined = thread.wake,
  ): ThreadStateRecord {
    const since = thread.since
    const end = ts > since ? ts : since
    const dur = elapsed(since, end)
    // A run begins and ends on one CPU, so events that another CPU has lost cannot have ended it.
    const crossesHole = state === RUNNING ? since < thread.lostUntil : this.#trace.isLost(thread, since)
    const isRunnable = state.class === 'runnable'
    if (crossesHole || (isRunnable && this.#queues.isOnUnseenCpu(thread))) incomplete = 'lost'
    const waker = wake?.waker
    const record: Whole<ThreadStateRecord> = {
      type: 'thread_state',
      ts: since,
      dur,
      utid: thread.utid,
      tid: thread.tid,
      upid: thread.upid,
      pid: thread.pid,
      comm: thread.comm,
      state: state.name,
      state_class: state.class,
      cpu: thread.runningOn?.id,
      next_info: thread.nextInfo,
      prio: thread.prio,
      waker_tid: waker?.tid,
      waker_utid: waker?.utid,
      waker_comm: waker?.comm,
      waker_context: wake?.context,
      waker_irq: wake?.irq,
      waking_ts: wake?.wakingTs,
      preempted_by_tid: thread.preemptor?.tid,
      preempted_by_comm: thread.preemptor?.comm,
      iowait: undefined,
      blocked_function: undefined,
      blocked_delay: undefined,
      binder_id: undefined,
      io_id: undefined,
      kernel_stack: undefined,
      user_stack: undefined,
      waker_stack: undefined,
      waker_user_stack: undefined,
      queued_cpu: undefined,
      behind_tid: undefined,
      behind_utid: undefined,
      behind_comm: undefined,
      behind_prio: undefined,
      behind_dur: undefined,
      idle_dur: undefined,
      queue_inferred: undefined,
      began_earlier: undefined,
      incomplete,
    }
    if (isRunnable) this.#queues.describe(record, thread, end)
    if (thread.notes) Object.assign(record, thread.notes)
    if (wake?.notes && state.isWaiting) Object.assign(record, wake.notes)
    if (thread.reason) applyReason(record, thread.reason)
    return record
  }
}

export function applyReason(record: ThreadStateRecord, { iowait, caller, delay }: BlockedReason): void {
  if (record.state_class === 'blocked') record.state = withIowait(record.state.startsWith('DK') ? 'DK' : 'D', iowait)
  record.iowait = iowait
  record.blocked_function = caller ?? record.blocked_function
  record.blocked_delay = delay ?? record.blocked_delay
}
