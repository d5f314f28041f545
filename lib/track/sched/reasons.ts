// Blocked reasons. A reason can come after the wake, so a wait that may still get one is held until it does.
// In a trace with stacks, a wait that ends at its `sched_waking` is held too, since its stacks come before the wakeup.
import type { KernelEvent } from '../../model/events.js'
import type { ThreadStateRecord } from '../../model/records.js'
import { keptName } from '../eviction.js'
import type { CpuHandlers, FamilyTracker } from '../family.js'
import type { Threads } from '../identity/threads.js'
import type { BlockedReason, SchedThread, Thread, Wake } from '../model.js'
import type { TraceState } from '../trace-state.js'
import type { HeldRecords, HeldWait } from './held-records.js'
import { applyReason } from './thread-states.js'

export class Reasons implements FamilyTracker {
  /** Set once the trace has shown a stack. */
  waitsGetStacks: boolean = false
  readonly #trace: TraceState
  readonly #threads: Threads
  readonly #held: HeldRecords
  /** Set once a reason has come too late for a sleeping span. From then on those wait for one too. */
  #sleepsGetReasons: boolean = false
  #hasCallers: boolean = false

  constructor(trace: TraceState, threads: Threads, held: HeldRecords) {
    this.#trace = trace
    this.#threads = threads
    this.#held = held
  }

  readonly onCpu: CpuHandlers = {
    sched_blocked_reason: ({ args: { pid, iowait, caller, delay } }) =>
      this.#onReason(this.#threads.live(pid), { iowait: iowait !== 0, caller: keptName(caller), delay }),
    sched_stat_iowait: event => this.#onStat(event, true),
    sched_stat_blocked: event => this.#onStat(event, false),
  }

  /** Writes a wait that `wake` has ended, unless more may still come for it. `reason` is the one that it has. */
  writeWait(thread: Thread, record: ThreadStateRecord, reason: BlockedReason | undefined, wake: Wake): void {
    const awaitsReason = (record.state_class === 'blocked' || this.#sleepsGetReasons) && !this.#isFull(reason)
    const awaitsStacks = this.waitsGetStacks && !wake.isComplete
    if (awaitsReason || awaitsStacks) this.#held.waits.set(thread, { thread, span: record, awaitsReason, awaitsStacks })
    else this.#trace.write(record)
  }

  /** The wakeup of a thread that has been runnable since its waking. All its stacks have come by now. */
  onWakeup(thread: Thread): void {
    const wait = this.#held.waits.get(thread)
    if (wait?.awaitsReason) wait.awaitsStacks = false
    else this.releaseWait(thread)
  }

  releaseWait(thread: Thread): void {
    this.#held.release(this.#held.waits, thread)
  }

  #onStat({ args }: KernelEvent<'sched_stat_iowait' | 'sched_stat_blocked'>, iowait: boolean): void {
    this.#onReason(this.#threads.live(args.pid), { iowait, caller: undefined, delay: args.delay })
  }

  /** The first reason wins, but `sched_blocked_reason` adds its caller to a `sched_stat_*` before it. */
  #onReason(thread: SchedThread | undefined, reason: BlockedReason): void {
    if (reason.caller !== undefined) this.#hasCallers = true
    const wait = thread && this.#held.waits.get(thread)
    if (thread?.state?.isWaiting) {
      if (!thread.reason) thread.reason = reason
      else if (thread.reason.caller === undefined && reason.caller !== undefined)
        thread.reason = { ...reason, delay: reason.delay ?? thread.reason.delay }
    } else if (wait) {
      this.#onLateReason(wait, reason)
    } else if (thread?.wake?.endedSleep) {
      this.#sleepsGetReasons = true
      this.#trace.count('unmatched_blocked_reasons')
    } else if (!thread?.wake) this.#trace.count('unmatched_blocked_reasons')
  }

  #onLateReason(wait: HeldWait, reason: BlockedReason): void {
    if (wait.span.iowait === undefined || (wait.awaitsReason && reason.caller !== undefined))
      applyReason(wait.span, reason)
    if (!this.#isFull(reason)) return
    wait.awaitsReason = false
    if (!wait.awaitsStacks) this.releaseWait(wait.thread)
  }

  /** Whether no later event can add to this reason: it names a caller, or no reason in this trace has named one. */
  #isFull(reason: BlockedReason | undefined): boolean {
    return reason !== undefined && (!this.#hasCallers || reason.caller !== undefined)
  }
}
