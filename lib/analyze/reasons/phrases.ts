// Wording that several reasons share.
import { frequency, wholePercent } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { usualStack, usualValue } from '../stalls/majority.js'
import { whoIs } from '../stalls/report.js'
import { clause, labelOf, nameOf, placePhrases, shortName, stateVerb } from '../stalls/wording.js'
import { frameLabel } from '../walk/slice-stack.js'
import type { Link } from '../walk/segments.js'
import { priorityName } from '../priorities.js'
import type { Story } from './reason.js'

const NOTABLE_SLICE = 0.15
const SLICES_NAMED = 2
/** A slice that holds this much of the time is named without its share. */
const NEARLY_ALL = 0.9

/** "spinner (311) ran on CPU 1 at 1.80 GHz, real-time priority 50, in measure". The segments are runs of one thread. */
export function ranPhrases(story: Story): string[] {
  const { thread, stalled, cpu, segments, cpuSpeeds, machine } = story
  const ran = cpu === undefined ? 'ran' : `ran on CPU ${cpu}`
  if (!thread) return ['many threads', `${ran},`, 'each briefly']
  const name = thread.utid === stalled.utid ? [] : nameOf(whoIs(thread), stalled)
  const khz = cpuSpeeds.usualFrequency(segments)
  const phrases = [...name, khz === undefined ? ran : `${ran} at ${frequency(khz)}`]
  const priority = machine.hasLinuxPriorities && priorityName(usualValue(segments, ({ link }) => link.prio))
  if (priority && name.length > 0) clause(phrases, ',', [priority])
  return clause(phrases, ',', slicePhrases(story))
}

/** "in measure", or "52% in measure, 48% in layout": a slice gets only its own share. */
function slicePhrases({ segments, dur, place }: Story): string[] {
  const { stack, stackDur, inner } = usualStack(segments, dur)
  const percent = (part: number, name: string): string => `${wholePercent(part, dur)} in ${shortened(name)}`
  if (place.slices.length > 0 && stackDur >= dur * NEARLY_ALL) return placePhrases(place)
  const slices = place.slices.length > 0 ? usualStack(segments, dur, stack!.depth - 1).inner : inner
  return slices
    .filter(slice => slice.dur >= dur * NOTABLE_SLICE)
    .slice(0, SLICES_NAMED)
    .reduce<string[]>((all, { frame, dur }) => {
      const phrase = percent(dur, frameLabel(frame))
      return all.length > 0 ? clause(all, ',', [phrase]) : [phrase]
    }, [])
}

/** `ranPhrases` for a thread that had the subject's CPU, with the subject's priority if that is not the usual one. */
export function keptFromPhrases(story: Story): string[] {
  const { subject, stalled, isInHeadline, machine, cpu } = story
  const phrases = ranPhrases(story)
  const who = whoIs(subject.thread)
  const isAlike = usualValue(story.segments, ({ link }) => link.prio) === subject.prio
  const priority = machine.hasLinuxPriorities && !isAlike ? priorityName(subject.prio) : undefined
  if (isInHeadline) return clause(phrases, ',', priority ? [`while ${shortName(who)} had ${priority}`] : [])
  const whom = who.utid === stalled.utid ? shortName(who) : labelOf(who)
  return clause(phrases, ',', [
    `and kept ${whom}${priority ? `, ${priority},` : ''} from ${cpu === undefined ? 'a CPU' : 'it'}`,
  ])
}

/** The subject's name, what it did, and where, unless the headline has said so. */
export function subjectDid({ subjectName, isInHeadline, place }: Story, ...did: string[]): string[] {
  return clause([...subjectName, ...did], ',', isInHeadline ? [] : placePhrases(place))
}

/** "slept" or "was blocked", by the subject's usual state. */
export function waitVerb({ segments }: Story): string {
  const state = usualValue(segments, ({ link }) => link.facts?.state)
  const isBlocked = usualValue(segments, ({ link }) => link.facts?.state_class) === 'blocked'
  const [[verb], object] = stateVerb(state ?? (isBlocked ? 'D' : 'S'))
  return object ? `${verb} ${object}` : verb
}

/** "batch (130) ran during the throttling, and is not to blame for that", if one thread had the CPU for most of the time. */
export function bystanderNote(
  { segments, subject }: Story,
  did: string = 'ran during the throttling',
): string | undefined {
  const runner = (link: Link): Link['thread'] | undefined =>
    link.facts?.state_class === 'running' ? link.thread : undefined
  const thread = usualValue(segments, ({ link }) => runner(link))
  return thread && thread !== subject.thread
    ? `${labelOf(whoIs(thread))} ${did}, and is not to blame for that`
    : undefined
}
