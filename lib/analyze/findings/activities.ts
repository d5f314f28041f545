// The delays of an app's stall, added up over their slices: "RenderThread ran", "the main thread waited for a lock".
import { shortened } from '../../output/wrap.js'
import { delayPhrase } from '../frames/delay-words.js'
import type { StallDelay } from '../frames/delay-words.js'
import { shortName } from '../stalls/wording.js'

export interface Activity {
  /** Longest first. */
  readonly delays: readonly [StallDelay, ...StallDelay[]]
  readonly dur: number
  /** The innermost slice that holds most of its time, and the one around that. */
  readonly slices: readonly string[]
  /** The part of `dur` that was inside those. */
  readonly durInSlices: number
}

const SLICES_NAMED = 2

/** Longest first. One whose delays are all too short to have words is left out. */
export function activitiesOf(delays: readonly StallDelay[]): Activity[] {
  const alike = new Map<string, [StallDelay, ...StallDelay[]]>()
  for (const delay of delays) {
    const { delay: kind, part, tid, resource } = delay.record
    const key = `${kind} ${part === 'before'} ${tid} ${resource}`
    if (!alike.get(key)?.push(delay)) alike.set(key, [delay])
  }
  return [...alike.values()]
    .filter(([longest]) => longest.words)
    .map(some => {
      const path = some[0].record.delay === 'cpu' ? [] : usualPath(some)
      return { delays: some, dur: durOf(some), slices: path.slice(-SLICES_NAMED), durInSlices: durInside(some, path) }
    })
    .sort((a, b) => b.dur - a.dur)
}

/** Whether the trace shows neither what the thread did nor where. */
export function isBlank({ delays: [{ record }], slices }: Activity): boolean {
  return record.delay === 'unknown' && slices.length === 0
}

/** "before the frame, the main thread waited for a binder call to system_server". `did` replaces the delay's own words. */
export function activityPhrase({ delays: [{ record, who }], slices }: Activity, did?: string): string {
  if (record.part === 'gpu') return 'the GPU drew for too long'
  if (record.delay === 'launch') return "the system was starting the app's process"
  const when = record.part === 'before' ? 'before the frame, ' : ''
  const thread = !who ? 'it' : who.tid === who.pid ? 'the main thread' : shortName(who)
  const place = slices.length > 0 ? `in ${slices.map(shortened).join(' > ')}` : ''
  if (record.delay === 'unknown')
    return place
      ? `${when}${thread} was ${place}`
      : `the trace does not show what ${when ? `${thread} did before the frame` : 'took the time'}`
  return `${when}${thread} ${did ?? delayPhrase(record)}${place && `, ${place}`}`
}

/** The deepest nesting of slices that holds most of the delays' time, outermost first. */
function usualPath(delays: readonly StallDelay[]): string[] {
  const isUsual = (path: readonly string[]): boolean => durInside(delays, path) > durOf(delays) / 2
  const paths = delays.flatMap(({ slices }) => slices.map((_name, depth) => slices.slice(0, depth + 1)))
  return paths.sort((a, b) => b.length - a.length).find(isUsual) ?? []
}

function durInside(delays: readonly StallDelay[], path: readonly string[]): number {
  return durOf(delays.filter(({ slices }) => path.every((name, depth) => slices[depth] === name)))
}

function durOf(delays: readonly StallDelay[]): number {
  return delays.reduce((sum, { record }) => sum + record.dur, 0)
}
