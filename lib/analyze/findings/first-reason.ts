// What one stall says of its finding: the victim, the first reason, the culprit or resource, and the place.
import type { FindingCategory, FindingRecord } from '../../model/finding-records.js'
import { shortened } from '../../output/wrap.js'
import { isExplainedByReasons } from '../frames/delay-words.js'
import { functionName } from '../idle-waits.js'
import { withoutSerials } from '../slice-names.js'
import { NOWHERE } from '../stalls/report.js'
import type { Place, StallReason, StallReport, Who } from '../stalls/report.js'
import { activitiesOf, isBlank } from './activities.js'
import type { Activity } from './activities.js'
import { threadKind } from './names.js'
import type { Identity } from './names.js'

export interface FirstReason {
  /** The longest entry of those that make it up. */
  readonly entry: StallReason
  readonly dur: number
  /** The thread that is charged, unless that is the victim or one of a crowd. */
  readonly culprit: Who | undefined
  /** Whether the culprit has most of the time only together with others of its pool. */
  readonly isOfPool?: boolean
  readonly place: Place
  /** For an app's stall: what its thread was doing in most of that time. */
  readonly activity?: Activity
}

const OF_STATE_CLASS: Readonly<Record<string, FindingCategory>> = {
  runnable: 'cpu_wait',
  blocked: 'blocked',
  sleeping: 'sleep',
  running: 'run',
}

export function categoryOfState(stateClass: string): FindingCategory {
  return OF_STATE_CLASS[stateClass] ?? 'sleep'
}

function categoryOf({ kind, record }: StallReport): FindingCategory {
  return kind === 'state' ? categoryOfState(record.state_class!) : kind === 'frame' ? 'frames' : kind
}

/** An app's stall goes by its longest activity, as `explain` shows it, and then by the first reason for that. */
export function firstReasonOf(report: StallReport): FirstReason {
  const activities = activitiesOf(report.delays ?? [])
  // That the trace shows nothing is the finding only if it is so for most of the stall.
  const activity = activities.find(one => !isBlank(one) || one.dur > report.record.dur / 2) ?? activities[0]
  if (!activity) return longestReason(report, report.reasons, report.who)
  const { record, who = report.who, words } = activity.delays[0]
  const first = longestReason(report, words!.reasons, who)
  // The threads behind a free buffer or the GPU only pass on what the display did.
  const culprit = isExplainedByReasons(record) ? first.culprit : undefined
  return { ...first, dur: activity.dur, culprit, place: { slices: activity.slices.slice(-1) }, activity }
}

function longestReason(report: StallReport, reasons: readonly StallReason[], who: Who): FirstReason {
  const entry = reasons[0]!
  const rivals = reasons.filter(({ record }) => record.reason === 'competition')
  // Competition has an entry for each rival. Taken singly, a crowd would give a finding for each of its members.
  if (rivals[0]?.words && sum(rivals) >= entry.record.dur) {
    const kind = threadKind(rivals[0].who?.comm)
    const isOneKind = sum(rivals.filter(rival => threadKind(rival.who?.comm) === kind)) > sum(rivals) / 2
    const isOfPool = rivals[0].record.dur <= sum(rivals) / 2
    return {
      entry: rivals[0],
      isOfPool,
      dur: sum(rivals),
      culprit: isOneKind ? rivals[0].who : undefined,
      place: NOWHERE,
    }
  }
  const culprit = entry.who?.utid === who.utid ? undefined : entry.who
  return { entry, dur: entry.record.dur, culprit, place: placeOf(report, entry) }
}

/** Where the victim was. A thread loses its CPU at any place, so that of a wait for a CPU says nothing. */
function placeOf({ kind, record, place }: StallReport, entry: StallReason): Place {
  if (kind === 'state') return record.state_class === 'runnable' ? NOWHERE : place
  return entry.hops[0]?.place ?? (entry.who && entry.who.utid === entry.subject?.utid ? entry.place : NOWHERE)
}

export function identityOf(report: StallReport, first: FirstReason): Identity & Pick<FindingRecord, 'utid' | 'upid'> {
  const { who, kind, record, startup } = report
  const { utid, tid, upid, pid, comm, processName } = who
  const delay = first.activity?.delays[0].record
  const { slices, blockedFunction } = first.place
  const place = slices.map(withoutSerials).join(' > ') || (blockedFunction && functionName(blockedFunction))
  const name = kind === 'slice' || kind === 'binder' ? withoutSerials(record.name!) : startup?.category
  return {
    category: categoryOf(report),
    utid,
    tid,
    upid,
    pid,
    comm,
    process: startup?.name ?? processName,
    name: name && shortened(name),
    reason: first.entry.record.reason,
    delay: delay?.delay,
    resource: first.entry.record.resource ?? delay?.resource,
    culprit_comm: first.culprit?.comm,
    place: place && shortened(place),
  }
}

function sum(reasons: readonly StallReason[]): number {
  return reasons.reduce((total, { record }) => total + record.dur, 0)
}
