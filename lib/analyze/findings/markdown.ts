// A diagnosis for a pull request. Whatever a name from the trace holds, it stays text.
import { printable } from '../../output/text.js'
import type { Entry, Outline } from './outline.js'
import { MOST_SHOWN } from './outline.js'

/** A word joiner shows as nothing, and keeps GitHub from making a mention, a reference, a link or an emoji. */
const JOINER = '&#8288;'

export function diagnosisMarkdown({ before, entries, after }: Outline, showsAll: boolean): string {
  const shown = showsAll ? entries : entries.slice(0, MOST_SHOWN)
  const blocks = [
    '### ftrace-stream diagnose',
    ...before.map(escaped),
    ...shown.map(item),
    ...after(shown.length).map(escaped),
  ]
  return `${blocks.join('\n\n')}\n`
}

function item({ rank, headline, details, command }: Entry): string {
  const lead = `${rank}. `
  const fence = '`'.repeat(Math.max(2, ...(command?.match(/`+/g) ?? []).map(run => run.length)) + 1)
  const lines = [
    `**${escaped(headline.trim())}**`,
    ...(details.length > 0 ? ['', escaped(details.join(' '))] : []),
    ...(command ? ['', `${fence}sh`, command, fence] : []),
  ]
  return lead + lines.map((line, index) => (index > 0 && line ? ' '.repeat(lead.length) + line : line)).join('\n')
}

function escaped(text: string): string {
  return printable(text.trimStart())
    .replace(/[\\`*_[\]<>&|~$]|^[-+=#]|(?<=^\d+)[.)](?= )/g, '\\$&')
    .replace(/@|#(?=\d)|:(?=\S)(?!\d)|www(?=\.)/gi, `$&${JOINER}`)
}
