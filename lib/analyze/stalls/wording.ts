// Stalls and threads in words. Each function gives phrases, between which a line may be broken.
import { threadLabel, timeText } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { appHeadline } from '../frames/text.js'
import { functionName } from '../idle-waits.js'
import { knownDur } from './report.js'
import type { Hop, Place, StallReason, StallReport, Who } from './report.js'

/** The past, and the present perfect for a stall that goes on. */
type Verb = readonly [past: string, ongoing: string]

const WAITED: Verb = ['waited', 'has waited']
const TOOK: Verb = ['took', 'has taken']
const WAIT_VERBS: readonly (readonly [states: RegExp, verb: Verb, object?: string])[] = [
  [/^Running/, ['ran', 'has run']],
  [/^R/, WAITED, 'for a CPU'],
  [/^DK?-IO/, WAITED, 'for I/O'],
  [/^D/, ['was blocked', 'has been blocked']],
  [/^I$/, WAITED, 'for work'],
  [/^[Tt]$/, ['was stopped', 'has been stopped']],
  [/^/, ['slept', 'has slept']],
]

/** What a thread in this state did, and what for. */
export function stateVerb(state: string): [verb: Verb, object?: string] {
  const [, verb, object] = WAIT_VERBS.find(([states]) => states.test(state))!
  return [verb, object]
}

/** "locker (310) slept 325ms" */
export function headline(report: StallReport): string[] {
  const { record, kind, who, place, timeUnit } = report
  const { ongoing, incomplete, state = '' } = record
  const [verb, object] = kind === 'state' ? stateVerb(state) : [kind === 'binder' ? WAITED : TOOK]
  const { duration } = timeText(timeUnit)
  const bound = incomplete !== 'lost' ? '' : kind === 'state' ? `${duration(knownDur(report))} to ` : 'up to '
  const ofApp = appHeadline(report, `${bound}${duration(record.dur)}`)
  if (ofApp) return clause(ofApp, ',', incomplete === 'end' ? ['unfinished at the end'] : [])
  const phrases = [...nameOf(who), `${verb[ongoing ? 1 : 0]} ${bound}${duration(record.dur)}`]
  if (object) phrases.push(object)
  if (ongoing) phrases.push('so far')
  if (kind === 'binder') phrases.push(`for a ${shortened(place.slices[0]!)}`)
  else if (record.state_class !== 'runnable') phrases.push(...placePhrases(place))
  else if (place.slices.length > 0) clause(phrases, ',', placePhrases(place))
  if (incomplete === 'end') clause(phrases, ',', ['unfinished at the end'])
  return phrases
}

/** "locker waited for holder (309)" */
export function describeHop(report: StallReport, hop: Hop, { who }: StallReason): string[] {
  const { waiter, place, waker, lock, waiterFrame, wakerFrame } = hop
  const isInHeadline = report.kind === 'state' && waiter.utid === report.who.utid
  const name = shortName(waiter) === shortName(waker) ? labelOf(waiter) : shortName(waiter)
  const phrases = [`${name} waited for`, ...nameOf(waker, waker.utid === who?.utid ? waker : waiter)]
  if (lock) phrases.push(`on ${lock}`)
  clause(phrases, ',', isInHeadline ? [] : placePhrases(place))
  clause(phrases, ',', waiterFrame ? [`from ${shortened(waiterFrame)}`] : [])
  return clause(phrases, ',', wakerFrame ? ['and was woken', `from ${shortened(wakerFrame)}`] : [])
}

/** "RenderThread (4312)", "of com.example.app". The process is left out if it is that of `known`. */
export function nameOf(who: Who, known?: Who): string[] {
  const { tid, pid, upid, comm, processName } = who
  const isPlain = !processName || tid === pid || processName === comm || (known && upid === known.upid)
  return isPlain ? [labelOf(who)] : [labelOf(who), `of ${shortened(processName)}`]
}

/** A main thread goes by its process's name, of which the kernel keeps only 15 bytes. */
export function shortName({ tid, pid, comm, processName }: Who, unnamed: string = `tid ${tid}`): string {
  return shortened((tid === pid && processName) || comm || unnamed)
}

export function labelOf(who: Who): string {
  return threadLabel(shortName(who, ''), who.tid)
}

export function placePhrases({ slices, blockedFunction }: Place): string[] {
  const phrases = slices.map((name, index) => `${index === 0 ? 'in' : '>'} ${shortened(name)}`)
  if (blockedFunction !== undefined) phrases.push(`at ${shortened(functionName(blockedFunction))}`)
  return phrases
}

/** Adds more phrases after a mark, if there are any. */
export function clause(phrases: string[], mark: string, more: readonly string[]): string[] {
  if (more.length > 0) phrases.push(`${phrases.pop()}${mark}`, ...more)
  return phrases
}
