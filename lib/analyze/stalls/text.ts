// explain's text, for a person under pressure: each stall in a few lines, and the totals at the end.
import type { StallReasonRecord } from '../../model/stall-records.js'
import { counted, grouped } from '../../model/warnings.js'
import { timeText, wholePercent } from '../../output/text.js'
import { shortened, wrapped } from '../../output/wrap.js'
import type { TextStyle } from '../../output/wrap.js'
import { appNotes, appSentences, delayLines, showsNothing } from '../frames/text.js'
import { reasonNamed, reasonPhrase } from '../reasons/index.js'
import { eventAdvice } from './missing-events.js'
import { SMALLEST_SHARE } from './report.js'
import type { Hop, StallItem, StallReason, StallReport, TotalsReport, Who } from './report.js'
import { DEFAULT_HOLD, DEFAULT_MIN_DUR } from './rules.js'
import type { StallKind } from './rules.js'
import { clause, describeHop, headline, nameOf } from './wording.js'

export interface StallTextStyle extends TextStyle {
  /** The most reasons to show for one stall. */
  readonly top?: number
}

/** `hops` are the waits that lead to the reason, less those that an earlier line has given. */
export type CauseLine = [dur: number, phrases: string[], hops?: string[][], reason?: StallReason]

const DEFAULT_TOP = 3
/** A start-up has many steps. */
const STARTUP_TOP = 6
/** If the reasons that are shown cover less than this, the other runs are summed up on the last line. */
const ENOUGH_SHOWN = 0.6
/** Notes on a smaller share than this would only distract, unless they say that it is in doubt. */
const NOTABLE_SHARE = 0.25
const MAX_HOPS = 4
const TOTALS_SHOWN = 8
/** The totals give advice on this many of the longest reasons. */
const ADVICE_SHOWN = 3
const SMALLEST_TOTAL = 0.01

const STATE_WORDS: Readonly<Record<string, string>> = {
  runnable: 'waits for a CPU',
  blocked: 'blocked waits',
  sleeping: 'sleeps',
  running: 'runs',
}

export function describeItem(item: StallItem, style: StallTextStyle): string {
  return item.type === 'report' ? describeStall(item, style) : item.type === 'totals' ? describeTotals(item, style) : ''
}

function describeStall(report: StallReport, { width, timeOfDay, top }: StallTextStyle): string {
  const { ts, dur } = report.record
  const moment = timeOfDay?.(ts) ?? timeText(report.timeUnit).moment(ts)
  const lines = causeLines(report, top)
  let text = wrapped(`${moment}  `, headline(report), width, 8)
  for (const [part, phrases, hops = []] of lines) {
    text += wrapped(`${wholePercent(part, dur).padStart(6)}  `, phrases, width)
    for (const hop of hops) text += wrapped('        - ', hop, width)
  }
  for (const note of notesOf(report, lines)) text += wrapped(' '.repeat(8), `(${note})`.split(' '), width)
  return text
}

/** What the reader should know besides the lines of causes. */
export function notesOf(report: StallReport, lines: readonly CauseLine[]): string[] {
  const { record, isOfPhone } = report
  const notes = lines.flatMap(([, , , reason]) => {
    const isNotable = reason && (reason.record.doubtful ?? reason.record.dur >= record.dur * NOTABLE_SHARE)
    const { notes = [], events = [] } = (isNotable && reason.words) || {}
    const deciding = events.flatMap(event => eventAdvice(event, isOfPhone)?.name ?? [])
    return notes.length > 0 && deciding.length > 0
      ? notes.with(-1, `${notes.at(-1)}. To tell, record ${deciding.join(' and ')}`)
      : notes
  })
  if (record.began_earlier) notes.push('it was found blocked already, so the wait began earlier')
  notes.push(...appNotes(report))
  if (record.queue_inferred) notes.push('a move to another CPU is inferred: no event shows it')
  const saysLost = lines.some(([, phrases]) => phrases.includes('events were lost'))
  if (record.incomplete === 'lost' && !saysLost) notes.push('events were lost meanwhile, so it may have been shorter')
  if (record.snapshot !== undefined) notes.push(`saved in ${record.snapshot}`)
  return [...new Set(notes)]
}

/** The longest reasons. If those say too little, as in a crowd, one line sums up the other threads that ran. */
export function causeLines(report: StallReport, top: number = report.startup ? STARTUP_TOP : DEFAULT_TOP): CauseLine[] {
  const { reasons, record, delays } = report
  if (delays) return delayLines(report, delays, top)
  const sum = (some: readonly StallReason[]): number => some.reduce((total, one) => total + one.record.dur, 0)
  const said = new Set<string>()
  function lineOf(reason: StallReason): CauseLine {
    const isNew = ({ waiter, waker }: Hop): boolean => said.size < said.add(`${waiter.utid} ${waker.utid}`).size
    const hops = reason.hops.filter(isNew).map(hop => describeHop(report, hop, reason))
    const skipped = hops.length - MAX_HOPS + 1
    if (skipped > 1) hops.splice(MAX_HOPS - 2, skipped, [`and so on, through ${grouped(skipped)} more waits`])
    return [reason.record.dur, reason.words!.phrases, hops, reason]
  }
  const shown = reasons
    .filter(({ words, record: { dur } }) => words && dur >= record.dur * SMALLEST_SHARE)
    .slice(0, top)
  const isRun = ({ record: { reason } }: StallReason): boolean => reason === 'work' || reason === 'competition'
  const isCrowd = (reason: StallReason): boolean => !reason.who && isRun(reason)
  const isEnough = sum(shown) >= record.dur * ENOUGH_SHOWN || (top === 1 && shown.length > 0)
  if (isEnough && !shown.some(isCrowd)) return shown.map(lineOf)

  const kept = shown.filter(reason => !isCrowd(reason)).slice(0, top - 1)
  const runs = reasons.filter(reason => isRun(reason) && !kept.includes(reason))
  const displaced = shown.filter(reason => !kept.includes(reason) && !runs.includes(reason))
  if ((runs.length < 2 && !runs.some(isCrowd)) || sum(runs) < Math.max(record.dur * SMALLEST_SHARE, sum(displaced)))
    return shown.length > 0 ? shown.map(lineOf) : [[record.dur, ['many causes,', 'each under 5%']]]
  const count = runs.every(({ who }) => who) ? grouped(new Set(runs.map(({ who }) => who!.utid)).size) : 'many'
  const { cpu } = runs[0]!
  const where = cpu !== undefined && runs.every(run => run.cpu === cpu) ? ` on CPU ${cpu}` : ''
  const example = runs.find(({ who }) => who && who.utid !== report.who.utid)?.who
  const place = kept.filter(reason => reason.record.dur >= sum(runs)).length
  const crowd = [`${count}${place > 0 ? ' other' : ''} threads`, `took turns${where}`]
  clause(crowd, ',', example ? ['such as', ...nameOf(example, report.who)] : [])
  return kept.map(lineOf).toSpliced(place, 0, [sum(runs), crowd, [], runs[0]])
}

function describeTotals(totals: TotalsReport, style: StallTextStyle): string {
  const { record, threads, advice, longest, timeUnit, isOfPhone } = totals
  const { stalls, stalled_dur, doubtful_stalls, missing_events = [] } = record
  const { duration } = timeText(timeUnit)
  const sentence = (text: string): string => text && wrapped('', text.split(' '), style.width)
  let text = [...appSentences(totals), doubtSentence(totals), holeSentence(totals)].map(sentence).join('')
  if (stalls === 0) {
    if (showsNothing(totals)) return text
    text = sentence(`No stalls. Looked for ${lookedFor(totals)}.`) + text
    if (isOfPhone && totals.kinds.every(kind => kind === 'state'))
      text += sentence('For late frames and start-ups, add --frames or --startups, or run diagnose.')
    if (longest) return `${text}The longest was:\n${describeStall(longest, style)}`
    return doubtful_stalls > 0 ? text : `${text}It found none of any length.\n`
  }

  text = `\n${text}${sentence(`${counted(stalls, 'stall')}, ${duration(stalled_dur)} in all. By reason:`)}`
  const advised = new Set<string>()
  for (const [index, total] of record.reasons!.slice(0, TOTALS_SHOWN).entries()) {
    const { dur } = total
    if (dur < stalled_dur * SMALLEST_TOTAL) break
    const lead = `${wholePercent(dur, stalled_dur).padStart(6)}  ${duration(dur).padStart(6)}  `
    text += wrapped(lead, totalPhrases(total, threads[index]), style.width)
    const tip = index < ADVICE_SHOWN && dur >= stalled_dur * SMALLEST_SHARE ? advice[index] : undefined
    if (tip && advised.size < advised.add(tip).size)
      text += wrapped(' '.repeat(lead.length), `${tip}.`.split(' '), style.width)
  }
  const missing = missing_events.flatMap(event => eventAdvice(event, isOfPhone)?.line ?? [])
  if (missing.length === 0) return text
  return `${text}\nThese would sharpen the answer, and the trace has none:\n${missing.map(line => wrapped('  ', line.split(' '), style.width, 4)).join('')}`
}

function totalPhrases(total: StallReasonRecord & { stalls?: number }, who: Who | undefined): string[] {
  const { reason, stalls = 0, doubtful } = total
  const name = who && nameOf(who)
  const isOfSubject = reasonNamed(reason).charges === 'subject' && reason !== 'unknown'
  const phrases = isOfSubject
    ? [
        ...(name ?? ['other threads']),
        ...reasonPhrase(total)
          .replace(/^was /, name ? 'was ' : 'were ')
          .split(' '),
      ]
    : reasonPhrase(total, name?.join(' ')).replace(/^was /, '').split(' ')
  clause(phrases, ',', stalls > 1 ? [`in ${grouped(stalls)} stalls`] : [])
  return doubtful ? [...phrases, '(not certain)'] : phrases
}

function holeSentence({ record: { stalls_in_holes: count } }: TotalsReport): string {
  if (!count) return ''
  return `Events proved to be missing in ${counted(count, 'stall')} above, so the reasons given there are not certain.`
}

/** Empty if no stretch was doubtful. */
export function doubtSentence({ record: { doubtful_stalls } }: TotalsReport): string {
  if (doubtful_stalls === 0) return ''
  return `Events were lost in ${counted(doubtful_stalls, 'long stretch', 'long stretches')}, left out as doubtful.`
}

/** "waits for a CPU and blocked waits of 10.0ms or more" */
export function lookedFor({ states, kinds, slice, minDur, timeUnit }: TotalsReport): string {
  const from = (least: number): string => `of ${timeText(timeUnit).duration(minDur ?? least)} or more`
  const ofApps: Partial<Record<StallKind, string>> = {
    frame: minDur === undefined ? 'late frames' : `frames ${from(0)}`,
    startup: minDur === undefined ? 'start-ups' : `start-ups ${from(0)}`,
    hold: `holds of an app's UI thread ${from(DEFAULT_HOLD)}`,
  }
  const ofThreads: Partial<Record<StallKind, string>> = {
    slice: `slices that match ${shortened(String(slice))}`,
    binder: 'two-way binder calls',
  }
  const others = [
    ...states.map(state => STATE_WORDS[state] ?? `spans in state ${state}`),
    ...kinds.flatMap(kind => ofThreads[kind] ?? []),
  ]
  return [
    ...kinds.flatMap(kind => ofApps[kind] ?? []),
    ...(others.length > 0 ? [`${others.join(' and ')} ${from(DEFAULT_MIN_DUR)}`] : []),
  ].join(', and ')
}
