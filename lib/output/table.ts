// Tables that fit a given width and line up, whatever the names in them.
import { printable } from './text.js'
import { widthOf } from './wrap.js'

export const WIDTH = 80
const GAP = '  '
/** Optional columns are given up before a name is cut shorter than this. */
const READABLE_WIDTH = 20
/** The id that ends a label such as "RenderThread (7591)". */
const TRAILING_ID = / \(\d{1,10}\)$/
const MIN_WIDTH_BESIDE_ID = 6

export interface Column<Row> {
  readonly title: string
  readonly cell: (row: Row) => string
  /** Text is aligned left, and is cut if the table is too wide. Numbers never are. */
  readonly isText?: boolean
  /** Left out, the last one first, if the table is too wide. */
  readonly isOptional?: boolean
  /** If text must be cut, this column gets two thirds of the width of the other text columns. */
  readonly isSecondary?: boolean
}

interface FilledColumn extends Pick<Column<never>, 'isText' | 'isOptional' | 'isSecondary'> {
  readonly cells: readonly string[]
  width: number
}

/** The header, then a line for each row. */
export function formatTable<Row>(
  columns: readonly Column<Row>[],
  rows: readonly Row[],
  width: number = WIDTH,
): string[] {
  const filled = columns.map(({ title, cell, ...traits }): FilledColumn => {
    const cells = [title, ...rows.map(row => printable(cell(row)))]
    return {
      cells,
      ...traits,
      width: cells.reduce((widest, text) => Math.max(widest, Math.min(width, widthOf(text))), 0),
    }
  })
  const shown = withoutOptionalColumns(filled, width)
  const texts = shown.filter(({ isText }) => isText)
  const weightedWidth = ({ width, isSecondary }: FilledColumn): number => (isSecondary ? 1.5 * width : width)
  for (let excess = totalWidth(shown) - width; excess > 0 && texts.length > 0; excess--) {
    const widest = texts.reduce((a, b) => (weightedWidth(b) > weightedWidth(a) ? b : a))
    widest.width = Math.max(1, widest.width - 1)
  }
  return Array.from({ length: rows.length + 1 }, (_, line) =>
    shown
      .map(column => padded(column.cells[line]!, column))
      .join(GAP)
      .trimEnd(),
  )
}

function withoutOptionalColumns(columns: readonly FilledColumn[], width: number): readonly FilledColumn[] {
  const last = columns.findLastIndex(({ isOptional }) => isOptional)
  if (last < 0 || totalWidth(columns, READABLE_WIDTH) <= width) return columns
  return withoutOptionalColumns(columns.toSpliced(last, 1), width)
}

function totalWidth(columns: readonly FilledColumn[], maxText: number = Infinity): number {
  return columns.reduce(
    (sum, { width, isText }) => sum + GAP.length + (isText ? Math.min(width, maxText) : width),
    -GAP.length,
  )
}

function padded(cell: string, { width, isText }: FilledColumn): string {
  const text = cutInMiddle(cell, width)
  const padding = ' '.repeat(Math.max(0, width - widthOf(text)))
  return isText ? text + padding : padding + text
}

/**
 * Cuts the middle out of text that is too wide. Packages and methods often differ only at the end, as in
 * com.android.systemui, and an id in brackets stays whole.
 */
export function cutInMiddle(text: string, width: number): string {
  if (widthOf(text) <= width) return text
  const id = TRAILING_ID.exec(text)?.[0]
  if (id && width - id.length >= MIN_WIDTH_BESIDE_ID)
    return cutInMiddle(text.slice(0, -id.length), width - id.length) + id
  const tail = takeWidth(charactersOf(text.slice(-8 * width)).reverse(), (width - 1) >> 1)
    .reverse()
    .join('')
  const head = takeWidth(charactersOf(text.slice(0, 8 * width)), width - 1 - widthOf(tail)).join('')
  return `${head}…${tail}`
}

/** Intl.Segmenter is slow to start, and ASCII has no need of it. */
function charactersOf(text: string): string[] {
  return /^[ -~]*$/.test(text)
    ? text.split('')
    : Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment)
}

function takeWidth(characters: readonly string[], width: number): string[] {
  let used = 0
  return characters.filter(character => (used += widthOf(character)) <= width)
}
