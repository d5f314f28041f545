// Tables that fit 80 columns and line up, whatever the names in them.
import stringWidth from 'string-width'
import { printable } from './text.js'

export const WIDTH = 80
const GAP = '  '

export interface Column<Row> {
  readonly title: string
  readonly cell: (row: Row) => string
  /** Text is aligned left, and is cut if the table is too wide. Numbers never are. */
  readonly isText?: boolean
}

/** The header, then a line for each row. */
export function formatTable<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string[] {
  const lines = [columns.map(({ title }) => title), ...rows.map(row => columns.map(({ cell }) => printable(cell(row))))]
  const widths = columns.map((_, at) =>
    lines.reduce((widest, line) => Math.max(widest, Math.min(WIDTH, widthOf(line[at]!))), 0),
  )
  const textColumns = columns.flatMap(({ isText }, at) => (isText ? [at] : []))
  let excess = widths.reduce((sum, width) => sum + width, GAP.length * (columns.length - 1)) - WIDTH
  for (; excess > 0 && textColumns.length > 0; excess--) {
    const widest = textColumns.reduce((a, b) => (widths[b]! > widths[a]! ? b : a))
    widths[widest] = Math.max(1, widths[widest]! - 1)
  }
  return lines.map(line =>
    line
      .map((cell, at) => fit(cell, widths[at]!, columns[at]!.isText))
      .join(GAP)
      .trimEnd(),
  )
}

/** The library takes 30 ms over its first character outside ASCII, which would usually be a histogram's bar. */
function widthOf(text: string): number {
  return /^█+$/.test(text) ? text.length : stringWidth(text)
}

function fit(cell: string, width: number, isText: boolean | undefined): string {
  const text = widthOf(cell) > width ? cut(cell, width) : cell
  const padding = ' '.repeat(width - widthOf(text))
  return isText ? text + padding : padding + text
}

function cut(text: string, width: number): string {
  let kept = ''
  for (const { segment } of new Intl.Segmenter().segment(text.slice(0, 8 * width))) {
    if (widthOf(kept + segment) >= width) break
    kept += segment
  }
  return `${kept}…`
}
