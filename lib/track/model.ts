// What the tracker's core knows of each thread, process and CPU. Families keep their own state: see own-state.ts.
import type { Context, TimedEvent } from '../model/events.js'
import type { IrqRecord, ThreadStateRecord } from '../model/records.js'
import type { State } from './sched/states.js'

/** Where a thread's pid was learnt, from the least to the most reliable source. A more reliable one replaces it. */
export const Evidence = { none: 0, marker: 1, dump: 2, tgidColumn: 3, birth: 4 } as const
export type Evidence = (typeof Evidence)[keyof typeof Evidence]

/** Before every timestamp. */
export const NEVER = -Infinity

/** Keys that a family adds to a thread's open span. */
export type SpanNotes = Partial<ThreadStateRecord>

export interface Wake {
  /** When the thread becomes runnable. */
  ts: number
  readonly wakingTs: number | undefined
  /** Whether its `sched_wakeup` has been seen. */
  isComplete: boolean
  /** Whether it ended a sleeping span that had no blocked reason. A reason that comes now was meant for that span. */
  endedSleep: boolean
  readonly prio: number
  waker: Thread | undefined
  context: Context | undefined
  irq: string | undefined
  /** For a wake from a softirq, the thread that the softirq ran in. Unless it is one like ksoftirqd, it was only interrupted. */
  softirqThread: Thread | undefined
  /** For a wake in NET_RX: the thread that sent the packet, if that is on this machine. */
  packetSender: Thread | undefined
  /** Keys to add to the wait that this wake ends. */
  notes: SpanNotes | undefined
}

export interface BlockedReason {
  readonly iowait: boolean
  readonly caller: string | undefined
  readonly delay: number | undefined
}

export class Process {
  upid: number | undefined = undefined
  /** Undefined while the trace has shown that these threads share a process, but not which one. */
  pid: number | undefined = undefined
  name: string | undefined = undefined
  isNamedByDump: boolean = false
  evidence: Evidence = Evidence.none
  parent: Process | undefined = undefined
  startTs: number | undefined = undefined
  firstSeen: number = NEVER
  /** Whether its main thread has been seen to die. */
  hasLostLeader: boolean = false
  hasEnded: boolean = false
  readonly threads: Set<IdentityThread> = new Set()
}

/** Who a thread is. Only identity/ changes this. */
class ThreadIdentity {
  readonly utid: number
  tid: number
  upid: number | undefined = undefined
  pid: number | undefined = undefined
  comm: string | undefined = undefined
  cgroup: string | undefined = undefined
  isNamedByPayload: boolean = false
  process: Process | undefined = undefined
  /** Where `pid` was learnt. */
  evidence: Evidence = Evidence.none
  firstSeen: number
  lastSeen: number = NEVER
  startTs: number | undefined = undefined
  creatorUtid: number | undefined = undefined
  /** `task_newtask` has created it, and the `sched_process_fork` of the same birth has not come yet. */
  awaitsFork: boolean = false
  tidBeforeExec: number | undefined = undefined
  isExiting: boolean = false
  /** Set once the thread is forgotten: by death, by a new owner of its tid, or by eviction. */
  goneAt: number | undefined = undefined
  /** Whether its `sched_process_free` has come. */
  isFreed: boolean = false

  constructor(utid: number, tid: number, firstSeen: number) {
    this.utid = utid
    this.tid = tid
    this.firstSeen = firstSeen
  }
}

/** Adds what the scheduler does with the thread. Only sched/ changes this. It is one object, for speed and memory. */
class ScheduledThread extends ThreadIdentity {
  // The open span.
  state: State | undefined = undefined
  since: number = NEVER
  runningOn: Cpu | undefined = undefined
  nextInfo: string | undefined = undefined
  prio: number | undefined = undefined
  preemptor: Thread | undefined = undefined
  /** The wake that made it runnable. */
  wake: Wake | undefined = undefined
  reason: BlockedReason | undefined = undefined
  notes: SpanNotes | undefined = undefined
  /** The CPU in whose queue its runnable span began, or will begin, and where it was moved from there. */
  queuedOn: number | undefined = undefined
  moves: { readonly ts: number; readonly cpu: number }[] | undefined = undefined

  // What outlasts a span.
  switchedInAt: number = NEVER
  /** A wake that has been seen, and has not made the thread runnable yet. */
  pendingWake: Wake | undefined = undefined
  lastWakerUtid: number | undefined = undefined
  /** Some of its events before this time are missing, so its spans that began earlier are marked as lost. */
  lostUntil: number = NEVER
  /** Counts the breaks in the thread's known states. Two readings of a total can be subtracted if this is the same. */
  gaps: number = 0
  // Minus zero makes V8 store these as doubles from the start, and not recompile all that touches a thread later.
  runnableTotal: number = -0
  sleepingTotal: number = -0
  blockedTotal: number = -0
  /** Its index in the arrays of `RunTimes`. */
  runTimesIndex: number = 0

  /** The families' own state, which only `PerThread` touches. */
  readonly slots: unknown[] = []
}

/** A thread as any tracker sees it: read-only. */
export type Thread = Readonly<ScheduledThread>
/** For identity/ alone, as the linter checks. */
export type IdentityThread = Thread & ThreadIdentity
/** For sched/ alone, as the linter checks. */
export type SchedThread = Thread & Omit<ScheduledThread, keyof ThreadIdentity>

export function newThread(utid: number, tid: number, firstSeen: number): Thread {
  return new ScheduledThread(utid, tid, firstSeen)
}

export class Cpu {
  readonly id: number
  readonly idle: Thread = newThread(0, 0, NEVER)
  /** Another tid that line prefixes give this CPU's idle task: see `showsIdleAlias`. */
  idleAlias: number | undefined = undefined
  hasEvents: boolean = false
  lastEventTs: number = NEVER
  /** While an event is being handled, this is the one before it on this CPU. */
  lastEvent: TimedEvent | undefined = undefined
  /** The interrupt handlers that it is in, outermost first. Only families/irq.ts changes this. */
  readonly irqs: IrqRecord[] = []

  // Only sched/ changes the rest.
  thread: Thread | undefined = undefined
  /** The tid that the latest switch took off it. */
  outgoingTid: number | undefined = undefined
  /** While `thread` is unknown, the one that the CPU's other events show. */
  presumedThread: Thread | undefined = undefined
  /** False if `thread` has no open sched slice, as after a CPU's first compact switch. */
  hasSlice: boolean = false
  since: number = NEVER
  prio: number = 0
  isSliceLost: boolean = false
  /** `thread` has since been switched in on another CPU, so its switch-out here closes only the sched slice. */
  isDetached: boolean = false

  constructor(id: number) {
    this.id = id
  }
}
