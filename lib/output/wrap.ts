// Sentences that fit a terminal, whatever the names in them.
import stringWidth from 'string-width'
import { printable } from './text.js'

/** How to lay out text for people. */
export interface TextStyle {
  /** In columns. */
  readonly width: number
  /** A live run shows this in place of the trace's clock. */
  readonly timeOfDay?: (ts: number) => string | undefined
}

const MAX_NAME_LENGTH = 120
const MIN_ROOM = 20
/** One column for each character, and nothing to escape. */
const NARROW_AND_PRINTABLE = /^[ -~█…]*$/

/** A name from the trace, cut to a length that a sentence can hold. */
export function shortened(name: string): string {
  return name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH - 1).replace(/[\ud800-\udbff]$/, '')}…` : name
}

/**
 * `lead` and the phrases, with a space between each two, as lines of at most `width` columns. Later lines start at
 * column `indent`. A phrase is broken only if it is too long for a line of its own.
 */
export function wrapped(lead: string, phrases: readonly string[], width: number, indent: number = lead.length): string {
  const whole = lead + phrases.join(' ')
  if (whole.length <= width && NARROW_AND_PRINTABLE.test(whole)) return `${whole}\n`
  // string-width is slow to start, so first see if the line fits with two columns for each character outside ASCII.
  const escaped = printable(whole)
  if (escaped.replace(/[^ -~]/g, '..').length <= width) return `${escaped}\n`
  const room = Math.max(MIN_ROOM, width - indent)
  let text = lead
  let left = indent + room - lead.length
  let isLineEmpty = true
  function put(piece: string, gap: string): void {
    const needed = widthOf(piece)
    if (needed > room) {
      const words = piece.split(' ')
      const parts = words.length > 1 ? words : Array.from(piece)
      return parts.forEach((part, index) => put(part, index === 0 ? gap : words.length > 1 ? ' ' : ''))
    }
    if (isLineEmpty) gap = ''
    else if (gap.length + needed > left) [gap, left] = [`\n${' '.repeat(indent)}`, room + indent + 1]
    text += gap + piece
    left -= gap.length + needed
    isLineEmpty = false
  }
  for (const phrase of phrases) put(printable(phrase), ' ')
  return `${text}\n`
}

/** string-width takes 30 ms on its first character outside ASCII, so our own bar and ellipsis are counted here. */
export function widthOf(text: string): number {
  return NARROW_AND_PRINTABLE.test(text) ? text.length : stringWidth(text)
}
