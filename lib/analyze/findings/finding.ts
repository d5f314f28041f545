// A group of stalls as a `finding` record, with its words.
import type { FindingRecord } from '../../model/finding-records.js'
import { counted, grouped } from '../../model/warnings.js'
import { timeText } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { delayPhrase, isExplainedByReasons } from '../frames/delay-words.js'
import { reasonNamed } from '../reasons/index.js'
import type { StallReport, Who } from '../stalls/report.js'
import { causeLines, notesOf } from '../stalls/text.js'
import { shortName } from '../stalls/wording.js'
import { isVisible } from './diagnosed.js'
import type { Group } from './groups.js'

/** A lesser cause of the worst stall is shown if it has this share of it. */
const NOTABLE_SHARE = 0.15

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
    advice: first.delay?.words?.advice ?? first.entry.words?.advice,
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

/** "waited for holder, which waited for a CPU that spinner had, at futex_wait" */
function causeOf({ identity, worst: { report, first } }: Group): string {
  const { entry, culprit, delay } = first
  const actor = delay?.who ?? report.who
  const { subject = actor, record } = entry
  const reason = reasonNamed(record.reason)
  const other = reason.charges === 'other' ? culprit && nameOf(culprit, actor) : undefined
  const phrase = reason.phrase(record, other)
  const isOwn = subject.utid === actor.utid
  const isInSlice = first.place.slices.length > 0
  const place = identity.place === undefined ? '' : `, ${isInSlice ? 'in' : 'at'} ${identity.place}`
  if (!isVisible(identity.category))
    return isOwn ? phrase + place : `waited${place.slice(1)} for ${nameOf(subject, actor)}, which ${phrase}`

  const thread = actor.tid === actor.pid ? 'the main thread' : shortName(actor)
  const when = delay?.record.part === 'before' ? 'before the frame, ' : ''
  if (record.reason === 'unknown')
    return place ? `${when}${thread} was${place.slice(1)}` : 'the trace does not show why'
  if (!delay) return `${isOwn ? thread : nameOf(subject, actor)} ${phrase}${place}`
  const did = `${when}${thread} ${delayPhrase(delay.record)}${place}`
  if (isOwn)
    return isExplainedByReasons(delay.record) && record.reason === 'waiting'
      ? did
      : `${when}${thread} ${phrase}${place}`
  return isExplainedByReasons(delay.record) ? `${did}, while ${shortName(subject)} ${phrase}` : did
}

function notesFor(group: Group): string[] {
  const { identity, worst, stalls, dur, reasonDur, lateFrames } = group
  const { report, first } = worst
  const share = Math.round((100 * reasonDur) / dur)
  const isOfApp = isVisible(identity.category)
  return [
    !isOfApp && share < 90 && `That was ${share}% of ${stalls > 1 ? 'their' : 'its'} time`,
    ...(isOfApp ? causesOfWorst(report, stalls) : []),
    ...notesOf(report, [[first.dur, [], [], first.entry]]).map(capitalised),
    report.record.incomplete === 'end' && `${stalls > 1 ? 'The worst' : 'It'} had not ended when the trace did`,
    lateFrames > 0 && `This includes ${counted(lateFrames, 'late frame')}`,
  ].filter(note => note !== false)
}

/** A note may begin with a thread's name, which keeps its case. */
function capitalised(note: string): string {
  return note.replace(/^(?:the|this|an?|its?|events) /, word => word[0]!.toUpperCase() + word.slice(1))
}

/** "In the worst: 73% the main thread ran, in measure; 21% the GPU drew it" */
function causesOfWorst(report: StallReport, stalls: number): string[] {
  const { dur } = report.record
  const lines = causeLines(report).filter(([part], index) => index === 0 || part >= dur * NOTABLE_SHARE)
  const parts = lines.map(([part, phrases]) => `${Math.round((100 * part) / dur)}% ${phrases.join(' ')}`)
  return [`${stalls > 1 ? 'In the worst' : 'Of that'}: ${parts.join('; ')}`]
}
