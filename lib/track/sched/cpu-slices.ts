// Which thread has each CPU. This keeps the open `sched_slice`, and reports each run to the queues and the analyses.
import type { Incomplete, SchedSliceRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import type { Cpu, Thread } from '../model.js'
import type { TraceState } from '../trace-state.js'
import type { Queues } from './queues.js'
import type { State } from './states.js'

export class CpuSlices {
  readonly #trace: TraceState
  readonly #queues: Queues

  constructor(trace: TraceState, queues: Queues) {
    this.#trace = trace
    this.#queues = queues
  }

  open(cpu: Cpu, thread: Thread, prio: number, ts: number): void {
    cpu.thread = thread
    cpu.hasSlice = true
    cpu.prio = prio
    cpu.isSliceLost = ts < cpu.since
    if (ts > cpu.since) cpu.since = ts
    this.#queues.addRun(cpu, cpu.since, thread, prio)
  }

  close(cpu: Cpu, thread: Thread, ts: number, state: State | undefined, incomplete?: Incomplete): SchedSliceRecord {
    const record = sliceRecord(cpu, thread, ts, state, incomplete)
    cpu.hasSlice = false
    if (ts > cpu.since) cpu.since = ts
    if (record.incomplete === 'lost') this.#queues.correctRun(cpu, undefined, undefined)
    this.#trace.listener?.cpuSliceClosed?.(cpu, thread, cpu.since, cpu.prio)
    return record
  }

  /** From `ts` on, it is unknown who has the CPU. */
  abandon(cpu: Cpu, ts: number, incomplete: Incomplete): void {
    if (!cpu.thread) this.endPresumed(cpu, ts, cpu.presumedThread, undefined)
    else if (cpu.hasSlice) this.#trace.write(this.close(cpu, cpu.thread, ts, undefined, incomplete))
    if (ts > cpu.since) cpu.since = ts
    this.#queues.addRun(cpu, cpu.since, undefined, undefined)
  }

  /** A CPU's first compact switch opens no slice. It only tells who runs from now on. */
  prime(cpu: Cpu, thread: Thread, prio: number, ts: number): void {
    this.#trace.count('priming_switches')
    this.abandon(cpu, ts, 'lost')
    this.#queues.correctRun(cpu, thread, prio)
    cpu.thread = thread
    cpu.prio = prio
  }

  /**
   * An event shows a thread on a CPU that has had no switch yet, or none since a hole. That makes no span, but it tells
   * who was in the way of the threads queued there, such as a spinner that was running before the trace began.
   */
  presume(cpu: Cpu, thread: Thread, ts: number): void {
    if (cpu.presumedThread === thread) return
    this.endPresumed(cpu, ts, undefined, undefined)
    cpu.presumedThread = thread
    if (ts > cpu.since) cpu.since = ts
    this.#queues.addRun(cpu, cpu.since, thread, undefined)
  }

  /** Ends the run that `presume` began. It is believed only if its thread is `leaving`, the one known to have the CPU at `ts`. */
  endPresumed(cpu: Cpu, ts: number, leaving: Thread | undefined, prio: number | undefined): void {
    const thread = cpu.presumedThread
    if (!thread) return
    cpu.presumedThread = undefined
    const isConfirmed = thread === leaving
    this.#queues.correctRun(cpu, isConfirmed ? thread : undefined, prio)
    this.#trace.listener?.cpuSliceClosed?.(cpu, thread, Math.max(cpu.since, ts), prio)
  }
}

export function sliceRecord(
  cpu: Cpu,
  thread: Thread,
  ts: number,
  state: State | undefined,
  incomplete: Incomplete | undefined,
): SchedSliceRecord {
  const start = cpu.since
  return {
    type: 'sched_slice',
    ts: start,
    dur: ts > start ? elapsed(start, ts) : 0,
    cpu: cpu.id,
    utid: thread.utid,
    tid: thread.tid,
    upid: thread.upid,
    pid: thread.pid,
    comm: thread.comm,
    prio: cpu.prio,
    end_state: state?.name,
    // One CPU's time never goes back in a sound trace.
    incomplete: cpu.isSliceLost || ts < start ? 'lost' : incomplete,
  }
}
