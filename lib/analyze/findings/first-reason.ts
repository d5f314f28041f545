// What one stall says of its finding: the victim, the first reason, the culprit or resource, and the place.
import type { FindingCategory, FindingRecord } from '../../model/finding-records.js'
import { shortened } from '../../output/wrap.js'
import type { StallDelay } from '../frames/delay-words.js'
import { functionName } from '../idle-waits.js'
import { withoutSerials } from '../slice-names.js'
import type { Place, StallReason, StallReport, Who } from '../stalls/report.js'
import { threadKind } from './names.js'
import type { Identity } from './names.js'

export interface FirstReason {
  /** The longest entry of those that make it up. */
  readonly entry: StallReason
  readonly dur: number
  /** The thread that is charged, unless that is the victim or one of a crowd. */
  readonly culprit: Who | undefined
  readonly place: Place
  /** For an app's stall: what its thread was doing in most of that time. */
  readonly delay?: StallDelay
}

const NOWHERE: Place = { slices: [] }
const OF_STATE_CLASS: Readonly<Record<string, FindingCategory>> = {
  runnable: 'cpu_wait',
  blocked: 'blocked',
  sleeping: 'sleep',
  running: 'run',
}

export function categoryOfState(stateClass: string): FindingCategory {
  return OF_STATE_CLASS[stateClass] ?? 'sleep'
}

export function categoryOf({ kind, record }: StallReport): FindingCategory {
  return kind === 'state' ? categoryOfState(record.state_class!) : kind === 'frame' ? 'frames' : kind
}

export function firstReasonOf(report: StallReport): FirstReason {
  const first = longestReason(report)
  const { reason, utid } = first.entry.record
  const delay = report.delays?.find(({ words }) => {
    const behind = words?.reasons[0]?.record
    return behind?.reason === reason && (behind.utid === utid || reason === 'competition')
  })
  if (!delay) return first
  const { place, delay: kind } = delay.record
  const culprit = first.culprit?.utid === delay.who?.utid ? undefined : first.culprit
  return { ...first, delay, culprit, place: place === undefined || kind === 'cpu' ? NOWHERE : { slices: [place] } }
}

function longestReason(report: StallReport): FirstReason {
  const { reasons, who } = report
  const entry = reasons[0]!
  const rivals = reasons.filter(({ record }) => record.reason === 'competition')
  // Competition has an entry for each rival. Taken singly, a crowd would give a finding for each of its members.
  if (rivals[0]?.words && sum(rivals) >= entry.record.dur) {
    const kind = threadKind(rivals[0].who?.comm)
    const isOneKind = sum(rivals.filter(rival => threadKind(rival.who?.comm) === kind)) > sum(rivals) / 2
    return { entry: rivals[0], dur: sum(rivals), culprit: isOneKind ? rivals[0].who : undefined, place: NOWHERE }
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
    delay: first.delay?.record.delay,
    resource: first.entry.record.resource,
    culprit_comm: first.culprit?.comm,
    place: place && shortened(place),
  }
}

function sum(reasons: readonly StallReason[]): number {
  return reasons.reduce((total, { record }) => total + record.dur, 0)
}
