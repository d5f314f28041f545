// What a diagnosis says to a person, in order. Text and Markdown only lay this out.
import type { FindingRecord } from '../../model/finding-records.js'
import { counted, grouped } from '../../model/warnings.js'
import { printable } from '../../output/text.js'
import type { Diagnosed } from './diagnosed.js'
import { asSentence, closing, opening } from './sentences.js'

export interface OutlineStyle {
  /** The most findings to show. With it, routine ones are shown too. */
  readonly top?: number
  /** The files for the commands to paste. Undefined if the trace was not kept. */
  readonly files: readonly string[] | undefined
  readonly timeOfDay?: (ts: number) => string | undefined
}

export interface Entry {
  readonly rank: number
  readonly headline: string
  /** Sentences. */
  readonly details: readonly string[]
  readonly command: string | undefined
}

export interface Outline {
  readonly before: readonly string[]
  /** All that may be shown. A layout shows as many of the first as fit. */
  readonly entries: readonly Entry[]
  readonly after: (shown: number) => string[]
}

/** Without `top`, a layout shows at most this many entries. */
export const MOST_SHOWN = 10
const CHANGES_LISTED = 3
/** Stands for the file in a command, since a saved diagnosis does not say which trace it is of. */
const UNKNOWN_TRACE = 'TRACE'
const LIMIT_WORDS = { passed: 'passed', exceeded: 'EXCEEDED', unmeasured: 'CANNOT BE MEASURED' }
const CHANGE_WORDS = { new: 'New', worse: 'Worse', better: 'Better', gone: 'Gone' }

export function outlineOf(diagnosed: Diagnosed, style: OutlineStyle): Outline {
  const { findings, diagnosis, isSaved } = diagnosed
  const { changes, not_compared = [], limits = [], verdict, gaps } = diagnosis
  const isNotable = ({ routine, change }: FindingRecord): boolean =>
    changes ? change === 'new' || change === 'worse' : !routine
  const chosen = style.top === undefined ? findings.filter(isNotable) : findings.slice(0, style.top)
  const advised = new Set<string>()
  const entries = chosen.map((finding): Entry => {
    const { rank, headline, notes = [], advice, change, max_ts } = finding
    const own = changes?.find(one => one.rank === rank && one.change === change)?.headline
    const before = own?.startsWith(headline) ? own.slice(headline.length).replace(/^\. /, '') : own
    const time = style.timeOfDay?.(max_ts)
    const isNewAdvice = advice !== undefined && advised.size < advised.add(advice).size
    const label = change && change !== 'none' ? `${CHANGE_WORDS[change]}: ` : ''
    return {
      rank,
      headline: `${label}${headline}${time ? `, at ${time}` : ''}${before ? `. ${before}` : ''}`,
      details: [...notes, ...(isNewAdvice ? [advice] : [])].map(asSentence),
      command: style.files && commandOf(finding, isSaved ? [UNKNOWN_TRACE] : style.files),
    }
  })

  function after(shown: number): string[] {
    const hidden = findings.slice(shown).filter(finding => !finding.routine)
    const rest = changes ? hidden.filter(isNotable) : hidden
    const unchanged = changes ? hidden.filter(({ change }) => change === 'none').length : 0
    const more = [
      rest.length > 0 && counted(rest.length, changes ? 'more new or worse finding' : 'more finding'),
      unchanged > 0 && `${counted(unchanged, 'finding')} within noise`,
      changes &&
        hidden.some(({ change }) => !change) &&
        `${counted(hidden.filter(({ change }) => !change).length, 'finding')} not compared`,
    ].filter(Boolean)
    const advice = `See ${hidden.length === 1 ? 'it' : 'them'} with --top ${shown + hidden.length}.`
    return [
      ...otherChanges(diagnosed),
      ...(more.length > 0 ? [`Not shown: ${more.join(', ')}. ${advice}`] : []),
      ...not_compared,
      ...(shown > 0 && !style.files ? ['To look closer with explain, keep the trace in a file (live: --save).'] : []),
      ...(changes ? gaps.map(gap => gap.headline) : closing(diagnosed, shown)),
      ...limits.map(({ limit, result, headline }) => `Limit ${limit} ${LIMIT_WORDS[result]}. ${headline}`),
    ]
  }
  const before = !changes
    ? opening(diagnosed)
    : [changeSentence(diagnosed), ...(verdict === 'problems' ? opening(diagnosed) : [])]
  return { before, entries, after }
}

function changeSentence({ diagnosis: { changes = [], gaps, not_compared = [], looked_at } }: Diagnosed): string {
  const counts = Object.keys(CHANGE_WORDS).flatMap(kind => {
    const count = changes.filter(({ change }) => change === kind).length
    return count > 0 ? [`${grouped(count)} ${kind}`] : []
  })
  if (counts.length > 0) return `Against the baseline: ${counts.join(', ')}.`
  if (looked_at.length === 0 || gaps.some(({ code }) => code === 'no_match'))
    return 'Nothing in this trace could be compared with the baseline.'
  const isPartial = gaps.length + not_compared.length > 0
  return `No change against the baseline, beyond noise${isPartial ? ', in what both traces can show' : ''}.`
}

/** The changes that no entry shows. */
function otherChanges({ diagnosis: { changes = [] } }: Diagnosed): string[] {
  const others = changes.filter(({ change, rank }) => rank === undefined || change === 'better')
  const sentences = others
    .slice(0, CHANGES_LISTED)
    .map(({ change, headline }) => asSentence(`${CHANGE_WORDS[change]}: ${headline}`))
  const rest = others.length - CHANGES_LISTED
  return rest > 0 ? [...sentences, `--json lists ${counted(rest, 'more change')}.`] : sentences
}

function commandOf({ explain_args }: FindingRecord, files: readonly string[]): string {
  const paths = files.map(file => (file.startsWith('-') ? `./${file}` : file))
  return ['ftrace-stream', 'explain', ...explain_args, ...paths].map(quoted).join(' ')
}

/** One word for a POSIX shell. A control character is written as an escape, which bash and zsh read back. */
function quoted(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word
  if (printable(word) === word) return `'${word.replaceAll("'", String.raw`'\''`)}'`
  return `$'${printable(word.replace(/['\\]/g, '\\$&'))}'`
}
