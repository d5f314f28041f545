// What the analysis gives: each record, with the rest of what its text needs.
import type { TimeUnit } from '../../model/events.js'
import type { CauseKind, LostRecord, StallRecord, StallTotalsRecord, StatsRecord } from '../../model/records.js'
import type { StallReasonRecord } from '../../model/stall-records.js'
import type { ThreadView } from '../../track/view.js'
import type { AppFrames } from '../frames/apps.js'
import type { StallDelay } from '../frames/delay-words.js'
import type { Stall, StallKind } from './rules.js'

/** Text shows no reason with a smaller share of its stall. */
export const SMALLEST_SHARE = 0.05

/** A thread as it is known when its report is made. */
export interface Who {
  readonly utid: number
  readonly tid: number
  readonly upid: number | undefined
  readonly pid: number | undefined
  readonly comm: string | undefined
  readonly processName: string | undefined
  readonly parentPid?: number | undefined
}

export function whoIs({ utid, tid, upid, pid, comm, process }: ThreadView): Who {
  return { utid, tid, upid, pid, comm, processName: process?.name, parentPid: process?.parent?.pid }
}

/** Where in its code a thread was. */
export interface Place {
  /** Its innermost slice. A binder call or a syscall comes with the slice around it. */
  readonly slices: readonly string[]
  readonly blockedFunction?: string
}

export const NOWHERE: Place = { slices: [] }

/** One thread waited, and another ended that wait. */
export interface Hop {
  readonly waiter: Who
  readonly place: Place
  readonly waker: Who
  /** "a kernel mutex" */
  readonly lock?: string
  /** The innermost user frames: the waiter's when it began to wait, and the waker's when it made the wake. */
  readonly waiterFrame?: string
  readonly wakerFrame?: string
}

/** Each value holds for most of the reason's time. One that is not the first, and under 5%, has no details or words. */
export interface StallReason {
  readonly record: StallReasonRecord
  /** The thread that is charged. */
  readonly who: Who | undefined
  /** The thread on the path that it happened to: the one that ran, waited or was queued. */
  readonly subject?: Who
  /** The priority of the thread that ran or waited. */
  readonly prio?: number | undefined
  /** Its first and last instants. */
  readonly from: number
  readonly to: number
  readonly cpu: number | undefined
  /** That of the thread that is charged, or else of the subject. */
  readonly place: Place
  /** The chain of waits from the stalled thread to the subject. */
  readonly hops: readonly Hop[]
  readonly words?: {
    readonly phrases: string[]
    /** Who is not to blame, and what else it can be. */
    readonly notes: readonly string[]
    readonly advice: string | undefined
    /** Events that the trace has not shown, and that would decide or say more. */
    readonly events: readonly string[]
  }
}

/** A piece of a stall's critical path. */
export interface PathStep {
  readonly ts: number
  readonly dur: number
  /** The thread that ran or waited. Undefined for an idle CPU. */
  readonly utid: number | undefined
  readonly cause: CauseKind
  readonly reason: string
  readonly resource: string | undefined
  readonly cpu: number | undefined
  readonly depth: number
  /** The utids of the threads that waited, from the stalled one down. */
  readonly via: readonly number[]
}

export interface StallReport extends Pick<Stall, 'frame' | 'startup'> {
  readonly type: 'report'
  readonly record: StallRecord
  readonly kind: StallKind
  /** It goes on changing, while `who` stays as it was. */
  readonly thread: ThreadView
  readonly who: Who
  /** For a span: the thread's Linux priority. For a wait for a CPU: whether it had lost its CPU or was woken. */
  readonly prio?: number | undefined
  readonly wasPreempted?: boolean
  /** For a wait. For a slice or a call, `slices` holds its name for people. */
  readonly place: Place
  /** In the order of the record's. */
  readonly reasons: readonly StallReason[]
  /** For a frame, a start-up or a hold. In the order of the record's. */
  readonly delays?: readonly StallDelay[]
  readonly timeUnit: TimeUnit | undefined
  readonly isOfPhone: boolean
  /** Only if `wantsPath` asked for it. */
  readonly path?: readonly PathStep[]
}

export function knownDur({ record }: StallReport): number {
  return record.causes.reduce((sum, { cause, dur }) => sum + (cause === 'unknown' ? 0 : dur), 0)
}

export interface TotalsReport {
  readonly type: 'totals'
  readonly record: StallTotalsRecord
  /** For each of the record's reasons. */
  readonly threads: readonly (Who | undefined)[]
  /** Advice on the longest reasons, by their index. */
  readonly advice: readonly (string | undefined)[]
  readonly isOfPhone: boolean
  /** What was looked for. */
  readonly states: readonly string[]
  readonly kinds: readonly StallKind[]
  readonly slice: RegExp | undefined
  /** Undefined if each kind had its default. */
  readonly minDur: number | undefined
  /** The app with the most late frames is first. */
  readonly apps: readonly AppFrames[]
  /** How many the trace has, chosen or not. */
  readonly startups: number
  /** Whether holds were looked for, and there was a thread that could have had one. */
  readonly hasUiThreads: boolean
  /** If there was no stall, what came nearest to one. */
  readonly longest: StallReport | undefined
  readonly timeUnit: TimeUnit | undefined
}

export type StallItem = StallReport | TotalsReport | LostRecord | StatsRecord
export type ExplainRecord = StallRecord | StallTotalsRecord | LostRecord | StatsRecord

export function recordOfItem(item: StallItem): ExplainRecord {
  return 'record' in item ? item.record : item
}
