// The delays of a frame, a start-up or a hold, as records and in words.
import { MAX_CAUSES } from '../../model/limits.js'
import type { DelayKind, StallDelayRecord } from '../../model/stall-records.js'
import { frequency } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { usualValue } from '../stalls/majority.js'
import { reasonsOf } from '../stalls/reasons.js'
import type { Scene } from '../stalls/reasons.js'
import { SMALLEST_SHARE, whoIs } from '../stalls/report.js'
import type { StallReason, Who } from '../stalls/report.js'
import type { Stall } from '../stalls/rules.js'
import { clause, labelOf } from '../stalls/wording.js'
import type { Link, Segment } from '../walk/segments.js'
import type { Delay } from './delays.js'
import { runtimeLockOf, lockSliceOf } from './locks.js'
import type { Lock } from './locks.js'

/** One that is not the first, and under 5%, has no words. */
export interface StallDelay {
  readonly record: StallDelayRecord
  readonly who: Who | undefined
  /** Those that it lies in, outermost first. */
  readonly slices: readonly string[]
  readonly words?: {
    /** "before the frame, the main thread waited for a binder call to system_server, in bindView" */
    readonly phrases: string[]
    /** The lock that most of its time was spent on, also one inside a binder call's server. */
    readonly lock: Lock | undefined
    /** What its time went into, longest first. */
    readonly reasons: readonly StallReason[]
    readonly advice: string | undefined
  }
}

interface Wording {
  /** What the thread did. */
  did(resource: string | undefined): string
  /** Whether the reasons add to that. Behind a free buffer or the GPU, they only lead to the display's idle threads. */
  readonly isExplainedByReasons?: true
  readonly advice?: string
}

const WORDINGS: Readonly<Record<DelayKind, Wording>> = {
  work: { did: () => 'ran', advice: 'Do less there, or do it on another thread' },
  cpu: { did: () => 'waited for a CPU', isExplainedByReasons: true },
  binder: {
    did: server => `waited for a binder call${server === undefined ? '' : ` to ${shortened(server)}`}`,
    isExplainedByReasons: true,
    advice: 'Make the call on another thread, or keep its answer',
  },
  lock: {
    did: owner => `waited for a lock${owner === undefined ? '' : ` that ${shortened(owner)} held`}`,
    isExplainedByReasons: true,
    advice: 'Hold the lock for less time, or do not take it on this thread',
  },
  previous_frame: {
    did: () => 'waited for the render thread to finish the previous frame',
    isExplainedByReasons: true,
  },
  buffer: { did: () => 'waited for a free buffer' },
  gpu: { did: () => 'waited for the GPU' },
  blocked: { did: () => 'was blocked in the kernel', isExplainedByReasons: true },
  sleep: { did: () => 'slept', isExplainedByReasons: true },
  launch: { did: () => 'waited for its process to start' },
  unknown: { did: () => 'spent time' },
}

const SLICES_NAMED = 2

/** To follow an app's name: "waited for a binder call to system_server". */
export function delayPhrase({ delay, resource }: Pick<StallDelayRecord, 'delay' | 'resource'>): string {
  return WORDINGS[delay].did(resource)
}

/** Whether a delay's reasons say more than its own words do. */
export function isExplainedByReasons({ delay }: StallDelayRecord): boolean {
  return WORDINGS[delay].isExplainedByReasons === true
}

/** Past the cap, the shortest become one entry of unknown kind. */
export function describeDelays(stall: Stall, delays: readonly Delay[], scene: Scene): StallDelay[] {
  const described = delays.slice(0, MAX_CAUSES).map((delay, index): StallDelay => {
    const { kind, leg, thread, resource, place, dur } = delay
    const record: StallDelayRecord = {
      delay: kind,
      dur,
      part: leg.kind === 'main' || leg.kind === 'whole' ? undefined : leg.kind,
      tid: thread?.tid,
      comm: thread?.comm,
      resource,
      place: place.at(-1),
    }
    const who = thread && whoIs(thread)
    if (index > 0 && dur < SMALLEST_SHARE * (stall.end - stall.start)) return { record, who, slices: place }
    const reasons = reasonsOf({ ...stall, thread: thread ?? stall.thread }, delay.segments, scene)
    const lockSlice = usualValue(delay.segments, lockBehind)
    const lock = lockSlice === undefined ? undefined : runtimeLockOf(lockSlice)
    const advice = WORDINGS[kind].advice ?? (kind === 'buffer' ? undefined : reasons[0]?.words?.advice)
    return { record, who, slices: place, words: { phrases: phrasesOf(delay, who, scene), lock, reasons, advice } }
  })
  const rest = delays.slice(MAX_CAUSES).reduce((sum, { dur }) => sum + dur, 0)
  return rest > 0 ? [...described, { record: { delay: 'unknown', dur: rest }, who: undefined, slices: [] }] : described
}

function phrasesOf({ kind, leg, resource, place, segments }: Delay, who: Who | undefined, scene: Scene): string[] {
  if (kind === 'launch') return ["the system prepared the launch, and started the app's process"]
  if (leg.kind === 'gpu') return ['the GPU drew it, after the hand-over']
  const when = leg.kind === 'before' ? ['before the frame,'] : []
  const subject = !who ? 'it' : who.tid === who.pid ? 'the main thread' : labelOf(who)
  const slices = place.slice(-SLICES_NAMED).map((name, index) => `${index === 0 ? 'in' : '>'} ${shortened(name)}`)
  if (kind === 'unknown') {
    const isLost = usualValue(segments, ({ incomplete }) => incomplete) === 'lost'
    if (slices.length > 0)
      return clause([...when, `${subject} was`, ...slices], ',', isLost ? ['and events were lost'] : [])
    if (leg.kind === 'ui' && !isLost) return [`${subject} was`, 'in the callback itself']
    const what = leg.kind === 'whole' || leg.kind === 'build' ? 'where this time went' : `what ${subject} did`
    return [...when, 'unknown:', isLost ? 'events were lost' : `the trace does not show ${what}`]
  }
  const phrases = [...when, `${subject} ${WORDINGS[kind].did(resource)}`]
  if (kind === 'work') phrases.push(...cpuPhrases(segments, scene))
  if (slices.length > 0) return clause(phrases, ',', slices)
  if (leg.kind === 'ui' && kind === 'work' && !isSpread(segments))
    return clause(phrases, ',', ['in the callback itself'])
  const isOutside = (kind === 'sleep' || leg.kind === 'before') && segments.every(one => !(one.link.root ?? one).stack)
  return clause(phrases, ',', isOutside ? ['outside any slice'] : [])
}

/** Whether most of the time is in slices inside the callback, each too short to be named. */
function isSpread(segments: readonly Segment[]): boolean {
  const depth = segments.reduce((least, { stack }) => Math.min(least, stack?.depth ?? 0), Infinity)
  return usualValue(segments, ({ stack }) => (stack?.depth ?? 0) > depth) === true
}

/** "on CPU 1 at 576 MHz" */
function cpuPhrases(segments: readonly Segment[], { cpuSpeeds }: Scene): string[] {
  const cpu = usualValue(segments, segment => segment.cpu)
  const khz = cpuSpeeds.usualFrequency(segments)
  return [cpu !== undefined && `on CPU ${cpu}`, khz !== undefined && `at ${frequency(khz)}`].filter(
    one => one !== false,
  )
}

/** The name of the slice of the first lock in the segment's chain of waits. */
function lockBehind(segment: Segment): string | undefined {
  let name: string | undefined
  for (let link: Link | undefined = segment.link; link; link = link.waiter) {
    const isWaiting = link.facts?.state_class !== 'running' && link.facts?.state_class !== 'runnable'
    if (isWaiting) name = lockSliceOf(link === segment.link ? segment.stack : link.stack)?.name ?? name
  }
  return name
}
