// Frames, start-ups and holds in explain's text.
import { counted, grouped } from '../../model/warnings.js'
import { timeText, wholePercent } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { NOWHERE, SMALLEST_SHARE } from '../stalls/report.js'
import type { Hop, StallReason, StallReport, TotalsReport } from '../stalls/report.js'
import type { CauseLine } from '../stalls/text.js'
import { clause, describeHop, nameOf } from '../stalls/wording.js'
import type { AppFrames } from './apps.js'
import { hertz, isCompositorLate } from './counts.js'
import type { FrameFigures } from './counts.js'
import { isExplainedByReasons } from './delay-words.js'
import type { StallDelay } from './delay-words.js'
import { isLockSlice } from './locks.js'
import type { Lock } from './locks.js'

/** The figures that a saved diagnosis has too. */
type Counted = Omit<FrameFigures, 'max' | 'max_ts' | 'refresh_assumed'> & { readonly refresh_assumed?: boolean }

const REASONS_SHOWN = 2
/** A reason is shown under its delay if it has this share of it. */
const NOTABLE_REASON = 0.2
const HOPS_SHOWN = 2
const APPS_SHOWN = 8
/** Apps without a late frame fill the list up to this length. */
const FEWEST_APPS_SHOWN = 2

/** Undefined for a stall that has the usual headline. `length` is its duration in words. */
export function appHeadline(report: StallReport, length: string): string[] | undefined {
  const { kind, who, record, frame, startup, timeUnit } = report
  const where = record.name === undefined ? [] : [`in ${shortened(record.name)}`]
  if (startup)
    return [
      shortened(startup.name),
      `took ${length}`,
      startup.category ? `for a ${startup.category} start` : 'to start',
    ]
  if (kind === 'hold') {
    const held = `${record.ongoing ? 'has been' : 'was'} kept from its loop for ${length}`
    return clause([...nameOf(who), held, ...(record.ongoing ? ['so far'] : [])], ',', where)
  }
  if (!frame) return undefined
  const { late_by, budget, toolkit, vsync_id, drawn } = frame
  const which = vsync_id === undefined ? 'a frame' : `frame ${vsync_id}`
  const phrases = [
    ...nameOf(who),
    `took ${length}`,
    toolkit === 'surface' ? 'from one buffer to the next' : `for ${which}`,
  ]
  const allowed =
    budget && `${toolkit === 'surface' ? 'usually' : 'with a budget of'} ${timeText(timeUnit).duration(budget)}`
  clause(phrases, ',', allowed ? [allowed] : [])
  clause(phrases, ':', late_by ? [`${counted(late_by, 'refresh', 'refreshes')} late`] : [])
  return clause(phrases, ',', drawn ? [] : ['with no buffer seen'])
}

/** The longest delays, each with what lay behind it. */
export function delayLines(report: StallReport, delays: readonly StallDelay[], top: number): CauseLine[] {
  const shown = delays.filter(({ words }) => words).slice(0, top)
  return shown.map(delay => {
    const { phrases, lock, reasons } = delay.words!
    const behind = reasonsBehind(report, delay)
    const namesFirstHop = delay.record.delay !== 'sleep' && delay.record.delay !== 'blocked'
    const lines = [
      ...(behind[0]?.hops ?? [])
        .slice(namesFirstHop ? 1 : 0)
        .slice(0, HOPS_SHOWN)
        .map(hop => hopLine({ ...report, who: delay.who! }, hop, behind[0]!)),
      ...(lock ? lockLines(lock) : []),
      ...behind.map(({ record, words }) => [`${wholePercent(record.dur, report.record.dur)}:`, ...words!.phrases]),
    ]
    // Notes on a reason that is not shown would only puzzle.
    return [delay.record.dur, phrases, lines, behind[0] ?? { ...reasons[0]!, words: undefined }]
  })
}

function reasonsBehind(report: StallReport, { record, words }: StallDelay): StallReason[] {
  const least = Math.max(record.dur * NOTABLE_REASON, report.record.dur * SMALLEST_SHARE)
  const addsToIt = ({ record: { reason }, hops }: StallReason): boolean =>
    isExplainedByReasons(record)
      ? hops.length > 0 || (reason !== 'waiting' && reason !== 'unknown')
      : record.delay === 'work' && reason !== 'work'
  return words!.reasons
    .filter(reason => reason.words && reason.record.dur >= least && addsToIt(reason))
    .slice(0, REASONS_SHOWN)
}

/** The lock gets lines of its own, which have its call sites whole. */
function hopLine(report: StallReport, hop: Hop, reason: StallReason): string[] {
  if (!hop.place.slices.some(isLockSlice)) return describeHop(report, hop, reason)
  return clause(describeHop(report, { ...hop, place: NOWHERE }, reason), ',', ['which held a lock'])
}

function lockLines({ owner = 'its owner', heldAt, wantedAt, name }: Lock): string[][] {
  const lines = [
    heldAt && `${owner} took the lock in ${callSite(heldAt)}`,
    wantedAt && `it was wanted in ${callSite(wantedAt)}`,
    name && name !== 'monitor lock' && `the lock is the runtime's ${name}`,
  ]
  return lines.flatMap(line => (line ? [line.split(' ')] : []))
}

/** "void a.B.save(int)(B.java:52)" gives "void a.B.save(int) at B.java:52", so that a line can break before the file. */
function callSite(method: string): string {
  return method.replace(/\)\(([^()]*:-?\d+)\)$/, ') at $1')
}

export function appNotes({ frame, kind, record }: StallReport): string[] {
  if (kind === 'slice' && /^launching(?:: |Activity#)/.test(record.name!))
    return ["this thread only ends the launch. To follow the app's own, use --startups"]
  if (frame?.jank_type === undefined) return []
  return [
    `FrameTimeline: ${frame.jank_type}${isCompositorLate(frame) ? '. The compositor was late, and not the app' : ''}`,
  ]
}

export function appName({ name, who }: AppFrames): string {
  return name ?? `pid ${who.pid ?? who.tid}`
}

/** "9 of 120 frames were late in com.example.app (60 Hz; p50 6.10ms, p90 14.0ms, p99 41.0ms)" */
export function appSentence(name: string, app: Counted): string {
  const { frames, drawn, late, p50 = 0, p90 = 0, p99 = 0, refresh_assumed } = app
  const { duration } = timeText('ns')
  const where = `in ${shortened(name)}`
  const rate = `${hertz(app)} Hz${refresh_assumed ? ' assumed' : ''}`
  if (drawn === 0)
    return `${counted(late, 'frame callback')} overran ${where} (${rate}). The trace shows no buffer of it, so its frames cannot be counted`
  const figures = `${rate}; p50 ${duration(p50)}, p90 ${duration(p90)}, p99 ${duration(p99)}`
  return `${grouped(late)} of ${counted(frames, 'frame')} ${late === 1 ? 'was' : 'were'} late ${where} (${figures})`
}

/** Empty if there was none. */
export function compositorSentence({ compositor_late: count }: Counted): string {
  if (count === 0) return ''
  return `The compositor, and not the app, was late with ${counted(count, 'other frame')}`
}

const NO_FRAMES =
  'The trace shows no frames, so it cannot say whether any was late. ' +
  "Record atrace's gfx and view categories, Perfetto's FrameTimeline, or hitrace's ace and graphic tags."
const NO_REQUESTS =
  'The trace does not show when frames were asked for, so time lost before a callback is not seen. ' +
  'Add --holds to find long work between frames.'
const NO_UI_THREADS =
  "The trace shows no thread that ran a frame or an activity, so it cannot show a hold. Record atrace's view and am categories."
const NO_STARTUPS =
  "The trace shows no start-up. To see one, record atrace's am and wm categories while an app is launched."

/** What the totals say of each app's frames, and of what the trace cannot show. */
export function appSentences({ apps, kinds, startups, hasUiThreads, record }: TotalsReport): string[] {
  const troubled = apps.findLastIndex(app => app.late + app.compositor_late > 0) + 1
  const shown = Math.min(APPS_SHOWN, Math.max(FEWEST_APPS_SHOWN, troubled))
  const sentences = apps
    .slice(0, shown)
    .map(app =>
      [appSentence(appName(app), app), ...app.differences.map(capitalised), compositorSentence(app)].filter(Boolean),
    )
    .map(parts => `${parts.join('. ')}.`)
  const rest = apps.slice(shown)
  const sum = (key: 'late' | 'frames'): number => rest.reduce((total, app) => total + app[key], 0)
  if (rest.length > 0)
    sentences.push(
      `In ${counted(rest.length, 'more app')}, ${grouped(sum('late'))} of ${grouped(sum('frames'))} were late.`,
    )
  if (kinds.includes('frame') && apps.length === 0 && record.doubtful_stalls === 0) sentences.push(NO_FRAMES)
  if (apps.some(app => app.hidesEarlyTime && app.late === 0) && !apps[0]!.late && !kinds.includes('hold'))
    sentences.push(NO_REQUESTS)
  if (kinds.includes('startup') && startups === 0) sentences.push(NO_STARTUPS)
  if (kinds.includes('hold') && !hasUiThreads) sentences.push(NO_UI_THREADS)
  return sentences
}

/** Whether the trace has none of what was looked for, so that "No stalls" would mislead. */
export function showsNothing({ states, kinds, apps, startups, hasUiThreads }: TotalsReport): boolean {
  const absent: Partial<Record<string, boolean>> = {
    frame: apps.length === 0,
    startup: startups === 0,
    hold: !hasUiThreads,
  }
  return states.length === 0 && kinds.every(kind => absent[kind])
}

export function capitalised(sentence: string): string {
  return sentence.charAt(0).toUpperCase() + sentence.slice(1)
}
