// A diagnosis on one screen.
import { wrapped } from '../../output/wrap.js'
import type { Entry, Outline } from './outline.js'
import { MOST_SHOWN } from './outline.js'

const SCREEN_LINES = 40
/** These keep their details even if a later finding then has no room. */
const ALWAYS_DETAILED = 2

/** With `fitsScreen`, later findings lose their details, and then their place. */
export function diagnosisText(outline: Outline, width: number, fitsScreen: boolean): string {
  const { before, after } = outline
  const entries = fitsScreen ? outline.entries.slice(0, MOST_SHOWN) : outline.entries
  const paragraph = (sentences: readonly string[]): string =>
    sentences.map(one => wrapped('', one.split(' '), width, 2)).join('')
  function page(shown: number, detailed: number): string {
    const list = entries.slice(0, shown).map((entry, index) => entryText(entry, index < detailed, width))
    return [paragraph(before), list.join(''), paragraph(after(shown))].filter(Boolean).join(shown > 0 ? '\n' : '')
  }
  if (!fitsScreen) return page(entries.length, entries.length)
  const fits = (shown: number, detailed: number): boolean =>
    page(shown, detailed).split('\n').length - 1 <= SCREEN_LINES
  let shown = entries.length
  while (shown > 1 && !fits(shown, ALWAYS_DETAILED)) shown--
  let detailed = shown
  while (detailed > 0 && !fits(shown, detailed)) detailed--
  return page(shown, detailed)
}

/** A command is never wrapped, so that it can be pasted. */
function entryText({ rank, headline, details, command }: Entry, isDetailed: boolean, width: number): string {
  const lead = `${rank}. `
  const indent = ' '.repeat(lead.length)
  const detail = isDetailed && details.length > 0 ? wrapped(indent, details.join(' ').split(' '), width) : ''
  return wrapped(lead, headline.split(' '), width) + detail + (command ? `${indent}${command}\n` : '')
}
