// A group of stalls as a `finding` record, with its words.
import type { FindingRecord } from '../../model/finding-records.js'
import { counted, grouped } from '../../model/warnings.js'
import { timeText } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { isExplainedByReasons } from '../frames/delay-words.js'
import { reasonNamed } from '../reasons/index.js'
import { restsOnAbsence } from '../reasons/unseen-runs.js'
import type { Who } from '../stalls/report.js'
import { shortName } from '../stalls/wording.js'
import { activityPhrase } from './activities.js'
import { adviceFor, notesFor } from './details.js'
import type { Group } from './groups.js'
import { appOfFinding, threadKind } from './names.js'

/** What only the end of the trace decides. */
export interface Outcome {
  readonly rank: number
  readonly isRoutine: boolean
  readonly isOfKernel: boolean
  /** Whether the trace lacks a CPU, or the threads that a pid filter left out. */
  readonly isPartial: boolean
  readonly explainArgs: string[]
  readonly missingEvents: readonly string[]
}

export function findingOf(
  group: Group,
  { rank, isRoutine, isOfKernel, isPartial, explainArgs, missingEvents }: Outcome,
): FindingRecord {
  const { identity, worst, stalls, dur, max, reasonDur, doubtfulDur, holedDur, hasManyCgroups } = group
  const { report, first } = worst
  const { resource, culprit_comm, place, name, reason, delay, category, ...victim } = identity
  // The kernel reports a loss only after it, and a filter never. So the stalls themselves may have been sure.
  const lacksEvents = restsOnAbsence(reason) && (isPartial || holedDur > dur / 2)
  const doubtful = doubtfulDur > dur / 2 || lacksEvents || undefined
  const notes = notesFor(group)
  if (lacksEvents && !first.entry.record.doubtful) notes.push('Events are missing, and they could show another cause')
  return {
    type: 'finding',
    rank,
    category,
    ts: group.ts,
    ...victim,
    cgroup: hasManyCgroups ? undefined : report.record.cgroup,
    name,
    reason,
    delay,
    resource,
    culprit_tid: first.culprit?.tid,
    culprit_comm,
    place,
    doubtful,
    stalls,
    dur,
    reason_dur: reasonDur,
    max,
    max_ts: report.record.ts,
    routine: isRoutine || undefined,
    kernel_thread: isOfKernel || undefined,
    change: undefined,
    headline: headlineOf(group, doubtful ? ' (not certain)' : ''),
    notes: notes.length > 0 ? notes : undefined,
    advice: lacksEvents ? undefined : adviceFor(worst, missingEvents),
    explain_args: explainArgs,
  }
}

/** "RenderThread of com.example.app". The process is left out if it is that of `known`. */
function nameOf(who: Who, known?: Who): string {
  const { tid, pid, upid, comm, processName } = who
  if (known && shortName(who) === shortName(known)) return `another ${shortName(who)}`
  const isPlain = !processName || tid === pid || processName === comm || (known && upid === known.upid)
  return isPlain ? shortName(who) : `${shortName(who)} of ${shortened(processName)}`
}

/** "worker-*", for a finding that has more of the pool's threads than this one. */
function asPool(who: Who): Who {
  const comm = who.comm && threadKind(who.comm)
  return { ...who, comm, processName: who.processName === who.comm ? comm : who.processName }
}

function headlineOf(group: Group, doubt: string): string {
  const { identity, worst, stalls, dur, max, hasManyThreads } = group
  const { category, name } = identity
  const { who, timeUnit, record } = worst.report
  const { duration } = timeText(timeUnit)
  const longest = `${record.incomplete ? 'at least ' : ''}${duration(max)}`
  const length = stalls > 1 ? `${duration(dur)} in all, up to ${duration(max)}` : longest
  const cause = causeOf(group) + doubt
  const app = shortened(appOfFinding(identity))
  if (category === 'frames')
    return `${counted(stalls, group.hasFramesInTime ? 'frame' : 'late frame')} of ${app}, ${stalls > 1 ? `up to ${duration(max)}` : longest}: ${cause}`
  if (category === 'startup') {
    const starts = name ? `${name} start` : 'start-up'
    return `${stalls > 1 ? counted(stalls, starts) : `A ${starts}`} of ${app} took ${length}: ${cause}`
  }
  const times = stalls > 1 ? `${grouped(stalls)} times, ${length}` : length
  if (category === 'hold') return `${nameOf(who)} was kept from its loop ${stalls > 1 ? '' : 'for '}${times}: ${cause}`
  const pool = hasManyThreads ? asPool(who) : who
  const victim = `${nameOf(pool)}${hasManyThreads && pool.comm === who.comm ? ' (several threads)' : ''}`
  return `${victim}${name ? `, in ${name},` : ''} ${cause}: ${times}`
}

/** "waited at futex_wait for holder, which waited for a CPU that spinner had" */
function causeOf({ identity, worst: { report, first }, hasManyCulprits }: Group): string {
  const { entry, activity } = first
  const culprit = first.culprit && hasManyCulprits ? asPool(first.culprit) : first.culprit
  const delay = activity?.delays[0]
  const actor = delay?.who ?? report.who
  const { subject = actor, record } = entry
  const reason = reasonNamed(record.reason)
  const phrase = reason.phrase(record, reason.charges === 'other' ? culprit && nameOf(culprit, actor) : undefined)
  const other = (reason.charges === 'subject' && culprit) || subject
  const isOwn = subject.utid === actor.utid
  if (!activity || !delay) {
    const place = identity.place && ` ${first.place.slices.length > 0 ? 'in' : 'at'} ${identity.place}`
    if (!isOwn) return `waited${place ?? ''} for ${nameOf(other, actor)}, which ${phrase}`
    const isBlocked = record.reason === 'waiting' && identity.category === 'blocked'
    return isBlocked
      ? `was blocked${place ?? ''}, and the trace does not show on what`
      : phrase + (place ? `,${place}` : '')
  }
  const isSilent = record.reason === 'waiting' || record.reason === 'unknown'
  if (!isExplainedByReasons(delay.record) || (isOwn && isSilent)) return activityPhrase(activity)
  if (isOwn) return activityPhrase(activity, phrase)
  // The delay's words have named the thread or its process, and that it worked goes without saying.
  const isSaid = record.reason === 'work' && delay.record.resource !== undefined && entry.hops.length <= 1
  return activityPhrase(activity) + (isSaid ? '' : `, while ${nameOf(other, actor)} ${phrase}`)
}
