// What a family of trackers is: one class that says what it writes and needs, and handles its own events.
import type { EventName, KernelEvent } from '../model/events.js'
import type { RecordSpec } from '../model/record-spec.js'
import type { Incomplete } from '../model/records.js'
import type { Threads } from './identity/threads.js'
import type { Cpu, Thread, Wake } from './model.js'
import type { Notes } from './notes.js'
import type { Sched } from './sched/sched.js'
import type { Slices } from './slices.js'
import type { TraceState } from './trace-state.js'
import type { Activity } from './view.js'

/** The trackers that always run, for a family to build on. */
export interface Core {
  readonly trace: TraceState
  readonly threads: Threads
  readonly sched: Sched
  readonly slices: Slices
  readonly notes: Notes
}

/** The static side of a family's class. */
export interface Family {
  /** The record types that only this family writes. */
  readonly records: readonly RecordSpec[]
  /** The shared record types that it writes or adds keys to. It is left out of a run that needs none of its types. */
  readonly affects: readonly string[]
  /** Its counts in `stats`. */
  readonly anomalies: readonly string[]
  /** The kernel events that it needs, by the group that enables them in `record`. The group `default` is always on. */
  readonly tracepoints: Readonly<Record<string, readonly string[]>>
  new (core: Core): FamilyTracker
}

/** `actor` is the thread in whose time the event happened. In an interrupt, it is only the interrupted thread. */
export type CpuHandlers = {
  readonly [Name in EventName]?: (event: KernelEvent<Name>, cpu: Cpu, actor: Thread | undefined) => void
}

export type ThreadHandlers = {
  readonly [Name in EventName]?: (event: KernelEvent<Name>, actor: Thread, cpu: Cpu) => void
}

export interface FamilyTracker {
  readonly onCpu?: CpuHandlers
  /** For events that mean nothing without their thread. One whose thread is unknown is counted instead. */
  readonly onThread?: ThreadHandlers
  /** Runs before the switch takes effect. */
  onSwitch?(event: KernelEvent<'sched_switch'>, cpu: Cpu): void
  /** The thread has just begun to wait. */
  onWait?(thread: Thread): void
  /** Adds what the family knows of a wake of `target` that `actor`, or an interrupt on top of it, has just made on `cpu`. */
  describeWake?(wake: Wake, cpu: Cpu, actor: Thread | undefined, target: Thread): void
  /** What the thread is inside, outermost first. */
  activitiesOf?(thread: Thread): readonly Activity[]
  /** When the oldest block request that is still in flight on this device was issued. */
  busySince?(device: string): number | undefined
  /** Writes what is open on a CPU whose events stop here. */
  endCpu?(cpu: Cpu, ts: number, incomplete: Incomplete): void
  /** Writes what is open on a thread that has died, or is given up. */
  endThread?(thread: Thread, ts: number, incomplete: Incomplete): void
  /** Writes all else that is open, after every CPU and thread has been ended. More events may still follow. */
  endAll?(ts: number, incomplete: Incomplete): void
}

/** The trackers that have a hook, so that the others cost nothing. */
export type TrackersWith<Hook extends keyof FamilyTracker> = Required<Pick<FamilyTracker, Hook>>[]

export function trackersWith<Hook extends keyof FamilyTracker>(
  hook: Hook,
  trackers: readonly FamilyTracker[],
): TrackersWith<Hook> {
  return trackers.filter(tracker => tracker[hook]) as TrackersWith<Hook>
}

/** `tracepoints('irq', 'softirq_entry softirq_exit')` is `irq:softirq_entry` and `irq:softirq_exit`. */
export function tracepoints(system: string, names: string): string[] {
  return names.split(' ').map(name => `${system}:${name}`)
}
