// The notes and the advice under a finding's headline.
import { counted } from '../../model/warnings.js'
import { wholePercent } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { isExplainedByReasons } from '../frames/delay-words.js'
import type { Lock } from '../frames/locks.js'
import { eventAdvice, eventsThatWouldHelp } from '../stalls/missing-events.js'
import { notesOf } from '../stalls/text.js'
import { activitiesOf, activityPhrase } from './activities.js'
import type { Activity } from './activities.js'
import type { Group } from './groups.js'
import { listed } from './sentences.js'

/** A lesser part of the worst stall is named if it has this share of it. */
const NOTABLE_SHARE = 0.15
const PARTS_NAMED = 2
const NEARLY_ALL = 0.9

export function notesFor(group: Group): string[] {
  const { worst, stalls, lateFrames } = group
  const { report, first } = worst
  const delay = first.activity?.delays[0]
  const isExplained = (!delay || isExplainedByReasons(delay.record)) && (!isCrowd(first) || first.entry.record.doubtful)
  // An inferred move puts only the choice of a rival in doubt.
  const queue_inferred =
    report.record.queue_inferred && first.entry.record.reason === 'competition' && first.culprit !== undefined
  const notes = notesOf(
    { ...report, record: { ...report.record, queue_inferred } },
    isExplained ? [[first.dur, [], [], first.entry]] : [],
  )
  return [
    ...shareNotes(group),
    lockNote(delay?.words?.lock),
    ...notes.map(capitalised),
    report.record.incomplete === 'end' && `${stalls > 1 ? 'The worst' : 'It'} had not ended when the trace did`,
    lateFrames > 0 && `This includes ${counted(lateFrames, 'late frame')}`,
  ].filter(note => note !== false)
}

/** `missingEvents` are those that the trace lacks. */
export function adviceFor({ report, first }: Group['worst'], missingEvents: readonly string[]): string | undefined {
  const delay = first.activity?.delays[0]
  if (isCrowd(first) && (!delay || delay.record.delay === 'cpu'))
    return 'See in "summary" which threads use the CPUs most'
  // Work cannot be moved off a thread that is not the app's own, such as RenderThread.
  const isOthersWork = delay?.record.delay === 'work' && delay.who?.utid !== report.who.utid
  const advice = delay && !isOthersWork ? delay.words?.advice : first.entry.words?.advice
  if (advice !== undefined || first.entry.record.reason !== 'waiting' || first.entry.record.doubtful) return advice
  const events = eventsThatWouldHelp({ ...report, reasons: [first.entry] }).filter(event =>
    missingEvents.includes(event),
  )
  const names = [...new Set(events)].flatMap(event => eventAdvice(event, report.isOfPhone)?.name ?? [])
  return names.length > 0 ? `To see what it waited for, record ${listed(names)}` : undefined
}

/** The words of its entry are then about only one of the many rivals. */
function isCrowd({ entry, culprit }: Group['worst']['first']): boolean {
  return entry.record.reason === 'competition' && !culprit
}

/** "That was 80% of their time (in the worst, 26% in flush)", "For 31% of the worst, the main thread waited" */
function shareNotes({ worst: { report, first }, stalls, dur, reasonDur }: Group): string[] {
  const whole = report.record.dur
  const [own, ofWorst, inWorst] = stalls > 1 ? ['their', ' of the worst', 'in the worst, '] : ['its', '', '']
  const slices = slicesInside(first.activity, whole)
  const spread = slices.length > 0 ? ` (${inWorst}${listed(slices)})` : ''
  const next = activitiesOf(report.delays ?? []).find(({ delays }) => delays[0] !== first.activity?.delays[0])
  return [
    (spread !== '' || reasonDur < dur * NEARLY_ALL) &&
      `That was ${wholePercent(reasonDur, dur)} of ${own} time${spread}`,
    next !== undefined &&
      next.dur >= whole * NOTABLE_SHARE &&
      `For ${wholePercent(next.dur, whole)}${ofWorst}, ${activityPhrase(next)}`,
  ].filter(note => note !== false)
}

/** The slices among which the activity is spread. The headline's is one of them if it did not hold nearly all. */
function slicesInside(activity: Activity | undefined, whole: number): string[] {
  if (!activity) return []
  const named = { place: activity.slices.at(-1), dur: activity.durInSlices }
  const others = activity.delays
    .map(({ record }) => record)
    .filter(
      ({ delay, place, dur }) => delay !== 'cpu' && place && place !== named.place && dur >= whole * NOTABLE_SHARE,
    )
  return [...(named.dur < activity.dur * NEARLY_ALL ? [named] : []), ...others]
    .slice(0, PARTS_NAMED)
    .map(({ dur, place }) => `${wholePercent(dur, whole)} in ${shortened(place!)}`)
}

function lockNote(lock: Lock | undefined): string | false {
  const { owner = 'Its owner', heldAt, wantedAt } = lock ?? {}
  if (!heldAt) return false
  return `${shortened(owner)} took the lock in ${callSite(heldAt)}${wantedAt ? `, and it was wanted in ${callSite(wantedAt)}` : ''}`
}

/** "void com.app.Cache.put(java.lang.String)(Cache.java:88)" gives "put (Cache.java:88)". `explain` has it whole. */
function callSite(site: string): string {
  const [method = '', ...rest] = site.split('(')
  return shortened(rest.length === 2 ? `${method.split('.').at(-1)} (${rest[1]}` : site)
}

/** A note may begin with a thread's name, which keeps its case. */
function capitalised(note: string): string {
  return note.replace(/^(?:the|this|an?|its?|events) /, word => word[0]!.toUpperCase() + word.slice(1))
}
