// A group of stalls as a `finding` record, with its words.
import type { FindingRecord } from '../../model/finding-records.js'
import { counted, grouped } from '../../model/warnings.js'
import { timeText } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { isExplainedByReasons } from '../frames/delay-words.js'
import { lockLines } from '../frames/text.js'
import { reasonNamed } from '../reasons/index.js'
import type { StallReport, Who } from '../stalls/report.js'
import { notesOf } from '../stalls/text.js'
import { shortName } from '../stalls/wording.js'
import { activitiesOf, activityPhrase } from './activities.js'
import type { FirstReason } from './first-reason.js'
import type { Group } from './groups.js'

/** A lesser cause of the worst stall is shown if it has this share of it. */
const NOTABLE_SHARE = 0.15
const OTHERS_SHOWN = 3
const NEARLY_ALL = 0.9

export function findingOf(group: Group, rank: number, isRoutine: boolean, explainArgs: string[]): FindingRecord {
  const { identity, worst, stalls, dur, max, reasonDur, doubtfulDur, hasManyCgroups } = group
  const { report, first } = worst
  const { resource, culprit_comm, place, name, reason, delay, category, ...victim } = identity
  const doubtful = doubtfulDur > dur / 2 || undefined
  const notes = notesFor(group)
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
    change: undefined,
    headline: headlineOf(group, doubtful ? ' (not certain)' : ''),
    notes: notes.length > 0 ? notes : undefined,
    advice: adviceFor(worst),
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

function headlineOf(group: Group, doubt: string): string {
  const { identity, worst, stalls, dur, max, hasManyThreads } = group
  const { category, process, name } = identity
  const { who, timeUnit, record } = worst.report
  const { duration } = timeText(timeUnit)
  const longest = `${record.incomplete ? 'at least ' : ''}${duration(max)}`
  const length = stalls > 1 ? `${duration(dur)} in all, up to ${duration(max)}` : longest
  const cause = causeOf(group) + doubt
  const app = process === undefined ? shortName(who) : shortened(process)
  if (category === 'frames')
    return `${counted(stalls, group.hasFramesInTime ? 'frame' : 'late frame')} of ${app}, ${stalls > 1 ? `up to ${duration(max)}` : longest}: ${cause}`
  if (category === 'startup') {
    const starts = name ? `${name} start` : 'start-up'
    return `${stalls > 1 ? counted(stalls, starts) : `A ${starts}`} of ${app} took ${length}: ${cause}`
  }
  const times = stalls > 1 ? `${grouped(stalls)} times, ${length}` : length
  if (category === 'hold') return `${nameOf(who)} was kept from its loop ${stalls > 1 ? '' : 'for '}${times}: ${cause}`
  const victim = `${nameOf(who)}${hasManyThreads ? ' (several threads)' : ''}`
  return `${victim}${name ? `, in ${name},` : ''} ${cause}: ${times}`
}

/** "waited at futex_wait for holder, which waited for a CPU that spinner had" */
function causeOf({ identity, worst: { report, first } }: Group): string {
  const { entry, culprit, activity } = first
  const delay = activity?.delays[0]
  const actor = delay?.who ?? report.who
  const { subject = actor, record } = entry
  const reason = reasonNamed(record.reason)
  const phrase = reason.phrase(record, reason.charges === 'other' ? culprit && nameOf(culprit, actor) : undefined)
  const isOwn = subject.utid === actor.utid
  if (!activity || !delay) {
    const place = identity.place && ` ${first.place.slices.length > 0 ? 'in' : 'at'} ${identity.place}`
    return isOwn
      ? phrase + (place ? `,${place}` : '')
      : `waited${place ?? ''} for ${nameOf(subject, actor)}, which ${phrase}`
  }
  const isSilent = record.reason === 'waiting' || record.reason === 'unknown'
  if (!isExplainedByReasons(delay.record) || (isOwn && isSilent)) return activityPhrase(activity)
  if (isOwn) return activityPhrase(activity, phrase)
  // The delay's words have named the thread or its process, and that it worked goes without saying.
  const isSaid = record.reason === 'work' && delay.record.resource !== undefined && entry.hops.length <= 1
  return activityPhrase(activity) + (isSaid ? '' : `, while ${nameOf(subject, actor)} ${phrase}`)
}

function notesFor({ worst: { report, first }, stalls, dur, reasonDur, lateFrames }: Group): string[] {
  const delay = first.activity?.delays[0]
  const isExplained = !delay || isExplainedByReasons(delay.record)
  const lock = delay?.words?.lock
  const share =
    reasonDur < dur * NEARLY_ALL && `That was ${shareText(reasonDur, dur)} of ${stalls > 1 ? 'their' : 'its'} time`
  const others = otherShares(report, first)
  return [
    share,
    others.length > 0 && `${stalls > 1 ? 'In the worst' : 'Also'}: ${others.join('; ')}`,
    lock !== undefined &&
      lockLines(lock).length > 0 &&
      capitalised(
        lockLines(lock)
          .map(line => line.join(' '))
          .join('; '),
      ),
    ...notesOf(report, isExplained ? [[first.dur, [], [], first.entry]] : []).map(capitalised),
    report.record.incomplete === 'end' && `${stalls > 1 ? 'The worst' : 'It'} had not ended when the trace did`,
    lateFrames > 0 && `This includes ${counted(lateFrames, 'late frame')}`,
  ].filter(note => note !== false)
}

/** For an app's stall: the slices among which the first activity is spread, and the next activities. */
function otherShares({ record, delays = [] }: StallReport, { activity }: FirstReason): string[] {
  const isNotable = (dur: number): boolean => dur >= record.dur * NOTABLE_SHARE
  const place = activity?.slices.at(-1)
  const inside = (activity?.delays ?? []).filter(
    ({ record: part }) => part.delay !== 'cpu' && part.place && part.place !== place && isNotable(part.dur),
  )
  const next = activitiesOf(delays)
    .slice(1)
    .filter(({ dur }) => isNotable(dur))
  return [
    ...inside.map(({ record: part }) => `${shareText(part.dur, record.dur)} in ${shortened(part.place!)}`),
    ...next.map(other => `${shareText(other.dur, record.dur)} ${activityPhrase(other)}`),
  ].slice(0, OTHERS_SHOWN)
}

/** Work cannot be moved off a thread that is not the app's own, such as RenderThread. */
function adviceFor({ report, first }: Group['worst']): string | undefined {
  const delay = first.activity?.delays[0]
  const isOthersWork = delay?.record.delay === 'work' && delay.who?.utid !== report.who.utid
  return delay && !isOthersWork ? delay.words?.advice : first.entry.words?.advice
}

function shareText(part: number, whole: number): string {
  return `${Math.round((100 * part) / whole)}%`
}

/** A note may begin with a thread's name, which keeps its case. */
function capitalised(note: string): string {
  return note.replace(/^(?:the|this|an?|its?|events) /, word => word[0]!.toUpperCase() + word.slice(1))
}
