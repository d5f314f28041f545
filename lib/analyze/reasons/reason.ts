// What a reason is: one module that keeps its own evidence, claims the time that this proves, and puts it into words.
import type { CauseKind, TraceRecord } from '../../model/records.js'
import type { StallReasonRecord } from '../../model/stall-records.js'
import type { CpuView, EventHandlers, ThreadView } from '../../track/view.js'
import type { CpuSpeeds } from '../stalls/cpu-speeds.js'
import type { Place, Who } from '../stalls/report.js'
import type { History } from '../walk/history.js'
import type { Link, Segment } from '../walk/segments.js'

/** What is known so far of the traced machine. */
export interface Machine {
  /** HarmonyOS numbers priorities in its own way. */
  readonly hasLinuxPriorities: boolean
  readonly isPhone: boolean
  /** Whether the lines have the flags that tell an interrupt from the thread under it. */
  readonly showsContexts: boolean
  /** Whether a spent CPU quota would show. */
  readonly hasQuotaProbes: boolean
  /** Whether threads were queued for long on a CPU of which the trace has no events. */
  readonly lacksCpus: boolean
  /** Whether many switches did not follow from the one before, as under a pid filter. */
  readonly lacksSwitches: boolean
  hasSeen(event: string): boolean
}

/** A segment of the walk, or a piece of one, while the reasons are asked about it in turn. */
export interface Part {
  readonly segment: Segment
  readonly start: number
  readonly end: number
  /** The thread that waited for the segment's CPU, if one did. */
  readonly queued: Link | undefined
  /** The time that no reason has taken yet. */
  readonly left: number
  /** Takes `dur` of the part's time, or all that is left. With `link`, the time goes to that thread of the chain. */
  take(dur?: number, resource?: string, link?: Link): void
}

/** Keeps one reason's evidence, in tables from `history.evidence`, and answers from it. */
export interface Witness {
  readonly onEvent?: EventHandlers
  onRecord?(record: TraceRecord): void
  /** The thread has left the CPU. */
  onRunEnd?(cpu: CpuView, thread: ThreadView, end: number): void
  /** The next time after `ts` at which the reason starts or stops to hold, so that the segment is cut there. */
  nextChange?(segment: Segment, ts: number): number | undefined
  claim(part: Part): void
}

/** All the time of one stall that has one reason, thread and resource. */
export interface Share {
  readonly reason: Reason
  readonly thread: ThreadView | undefined
  readonly resource: string | undefined
  readonly segments: Segment[]
  dur: number
}

/** A share, with all that its words may need. */
export interface Story extends Share {
  readonly stalled: Who
  /** The thread on the path that this happened to, in its usual span. */
  readonly subject: Link
  /** The phrases that name the subject. There are none for the stalled thread, which the headline names. */
  readonly subjectName: string[]
  /** Whether the stall is the subject's own span, so that the headline has said where it was. */
  readonly isInHeadline: boolean
  /** Whether the stall has not ended. */
  readonly isOpen: boolean
  readonly isDoubtful: boolean
  readonly cpu: number | undefined
  readonly place: Place
  readonly history: History
  readonly machine: Machine
  readonly cpuSpeeds: CpuSpeeds
}

export interface Words {
  /** What happened. A line may be broken between two phrases. */
  readonly phrases: string[]
  /** Sentences on who is not to blame, and on what else it can be. */
  readonly notes?: readonly (string | false | undefined)[]
  /** One sentence. There is none where the evidence supports none. */
  readonly advice?: string | false | undefined
  /** Events that would decide or say more. Those that the trace has are left out later. */
  readonly events?: readonly (string | false)[]
}

export interface Reason {
  /** The value of `reason` in records. */
  readonly name: string
  /** For a legend or a column. */
  readonly label: string
  readonly color: string
  /** Whether a limit kept the thread from running. A picture marks such time on the thread. */
  readonly isThrottling?: true
  /** The kinds of segment that it is asked about. */
  readonly causes: readonly CauseKind[]
  /** `subject` is the thread that it happened to, and `other` the one that had the subject's CPU. */
  readonly charges: 'subject' | 'other' | 'nobody'
  watch(history: History, machine: Machine): Witness
  /** Whether the trace leaves room for another reason. */
  isDoubtful?(share: Share, history: History, machine: Machine): boolean
  /** What happened to the subject, to follow its name: "was throttled by its CPU quota". */
  phrase(record: Pick<StallReasonRecord, 'resource'>, other: string | undefined): string
  describe(story: Story): Words
}

/** The thread that waited for the segment's CPU, if one did. */
export function queuedIn({ link }: Pick<Segment, 'link'>): Link | undefined {
  if (link.facts?.state_class === 'runnable') return link
  return link.waiter?.facts?.state_class === 'runnable' ? link.waiter : undefined
}

/** For a reason that needs no evidence but the segment, and takes all that is left where `holds` is true. */
export function whenever(holds: (part: Part) => boolean = () => true): Witness {
  return {
    claim(part) {
      if (holds(part)) part.take()
    },
  }
}
