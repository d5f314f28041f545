// The sentences around the findings: the verdict, each app's frames, and what was left out or could not be seen.
import type { FindingCategory, FindingRecord } from '../../model/finding-records.js'
import { counted, grouped } from '../../model/warnings.js'
import { shortened } from '../../output/wrap.js'
import { appSentence, capitalised, compositorSentence } from '../frames/text.js'
import { durationText } from './diagnosed.js'
import type { App, Diagnosed } from './diagnosed.js'

export const CATEGORY_WORDS: Readonly<Record<FindingCategory, string>> = {
  frames: 'frames',
  startup: 'start-ups',
  hold: 'holds',
  cpu_wait: 'CPU waits',
  blocked: 'blocked waits',
  sleep: 'sleeps',
  run: 'runs',
  slice: 'slices',
  binder: 'binder calls',
}

const APPS_SHOWN = 3
/** A longer name would take a healthy trace's first line past 80 columns. */
const SHORT_NAME = 20
const NAMES_LISTED = 4

/** "a, b and c" */
export function listed(names: readonly string[]): string {
  const rest = names.length - NAMES_LISTED
  const shown = rest > 1 ? [...names.slice(0, NAMES_LISTED), `${grouped(rest)} more`] : names
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : (shown[0] ?? '')
}

export function asSentence(text: string): string {
  return /[.…]$/.test(text) ? text : `${text}.`
}

/** What comes before the findings. */
export function opening(diagnosed: Diagnosed): string[] {
  const { verdict, apps, dur, gaps, looked_at } = diagnosed.diagnosis
  const length = `${durationText(diagnosed)(dur)} of trace`
  if (verdict === 'healthy') return [`Nothing wrong in ${length}${smoothFrames(apps)}.`, lookedAtSentence(diagnosed)]
  if (verdict === 'inconclusive') {
    const saw = looked_at.length > 0 && !gaps.some(({ code }) => ['ticks', 'no_match', 'too_short'].includes(code))
    const found = `No finding in ${length}${smoothFrames(apps)}. ${lookedAtSentence(diagnosed)}`
    return ['This trace cannot show that all is well.', ...gaps.map(gap => gap.headline), ...(saw ? [found] : [])]
  }
  const troubled = apps.filter(app => app.late + app.compositor_late > 0)
  const shown = troubled.slice(0, APPS_SHOWN)
  const rest = apps.filter(app => !shown.includes(app))
  const [late, frames] = [sum(rest, 'late'), sum(rest, 'frames')]
  const where = appsName(rest, shown.length > 0)
  const others =
    late > 0
      ? `${grouped(late)} of ${counted(frames, 'frame')} of ${where} came late.`
      : `${counted(frames, 'frame')} of ${where} came in time.`
  return [...shown.map(framesSentence), ...(frames > 0 ? [others] : [])]
}

/** What comes after them. `shown` is the number of findings that are in view. */
export function closing(diagnosed: Diagnosed, shown: number = Infinity): string[] {
  const { verdict, gaps, kernel_waits: kernel, dropped_stalls } = diagnosed.diagnosis
  const duration = durationText(diagnosed)
  const routine = diagnosed.findings.slice(shown).filter(finding => finding.routine)
  const [longest] = routine.toSorted((a, b) => b.max - a.max)
  const nameOf = ({ comm, tid }: FindingRecord): string => comm ?? `tid ${tid}`
  // A healthy trace gets three lines at most.
  if (verdict === 'healthy' && longest && kernel && !dropped_stalls) {
    const [max, name] = kernel.max > longest.max ? [kernel.max, kernel.comm] : [longest.max, nameOf(longest)]
    return [
      `Left out: ${grouped(sum(routine, 'stalls') + kernel.stalls)} routine and kernel waits, up to ${duration(max)} (${name}).`,
    ]
  }
  const leftOut = [
    longest !== undefined &&
      `${counted(sum(routine, 'stalls'), 'routine wait')}, up to ${duration(longest.max)} (${nameOf(longest)})`,
    dropped_stalls !== undefined && `${counted(dropped_stalls, 'stall')} of lesser findings`,
    kernel !== undefined &&
      `${counted(kernel.stalls, 'wait')} of kernel threads, up to ${duration(kernel.max)} (${kernel.comm})`,
  ].filter(part => part !== false)
  return [
    ...(verdict === 'problems' ? gaps.map(gap => gap.headline) : []),
    ...(leftOut.length > 0 ? [`Left out: ${leftOut.join('; ')}.`] : []),
  ]
}

function lookedAtSentence(diagnosed: Diagnosed): string {
  const { looked_at, min_dur, narrowed_by, verdict } = diagnosed.diagnosis
  const words = looked_at.map(category => CATEGORY_WORDS[category] ?? category)
  const isOfWaits = looked_at.includes('cpu_wait') || looked_at.includes('blocked')
  const what = `Looked at ${listed(words)}${isOfWaits ? ` of ${durationText(diagnosed)(min_dur)} or more` : ''}`
  if (narrowed_by) return `${what}, with ${shortened(narrowed_by.join(' '))}.`
  return looked_at.includes('frames') || verdict !== 'healthy' ? `${what}.` : `${what}. It has no frames.`
}

function smoothFrames(apps: readonly App[]): string {
  const frames = sum(apps, 'frames')
  const name = appsName(apps, false)
  return frames > 0 ? `: ${counted(frames, 'frame')}${name.length <= SHORT_NAME ? ` of ${name}` : ''}, none late` : ''
}

function appsName(apps: readonly App[], areOthers: boolean): string {
  return apps.length === 1 ? shortened(apps[0]!.process) : counted(apps.length, areOthers ? 'other app' : 'app')
}

function framesSentence(app: App): string {
  const { process, notes = [] } = app
  const differences = notes.map(capitalised)
  const parts = [appSentence(process, app), ...differences, compositorSentence(app)]
  return parts.filter(Boolean).map(asSentence).join(' ')
}

function sum<Key extends string>(rows: readonly Record<Key, number>[], key: Key): number {
  return rows.reduce((total, row) => total + row[key], 0)
}
