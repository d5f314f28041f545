// Rows of spans in time order, and how a row becomes one line of pixels.
import type { PageRecord } from '../output/page/data.js'
import type { Color } from './colors.js'
import type { Owner } from './trace.js'

export interface Span {
  start: number
  end: number
  name: string
  color: Color
  /** A segment of a stall's path has none. */
  record?: PageRecord
  /** For a segment of a stall's path, the thread that it is charged to. */
  charged?: Owner
}

/** Spans that do not overlap, in time order. */
export type Row = Span[]

export type TimeRange = readonly [start: number, end: number]

/** True for a hole, and for a span that may have ended unseen in one. */
export function isLost({ record }: Span): boolean {
  return record !== undefined && (record.type === 'lost' || ('incomplete' in record && record.incomplete === 'lost'))
}

/** Puts each span in the first row that has room, which puts a nested slice right under its parent. */
export function packRows(spans: Span[]): Row[] {
  const depthOf = ({ record }: Span): number => (record?.type === 'slice' ? record.depth : 0)
  // An empty state or CPU slice goes before the one that starts at the same time, and an empty slice inside it.
  const isEmptyStep = (span: Span): number => Number(span.start === span.end && depthOf(span) === 0)
  spans.sort((a, b) => a.start - b.start || isEmptyStep(b) - isEmptyStep(a) || b.end - a.end || depthOf(a) - depthOf(b))
  const rows: Row[] = []
  const ends: number[] = []
  for (const span of spans) {
    let at = 0
    while (at < ends.length && ends[at]! > span.start) at++
    ends[at] = span.end
    ;(rows[at] ??= []).push(span)
  }
  return rows
}

/** The index of the first span that ends at `time` or later. */
export function firstReaching(row: readonly { end: number }[], time: number): number {
  let [low, high] = [0, row.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (row[middle]!.end < time) low = middle + 1
    else high = middle
  }
  return low
}

/** Whether a span of the row is under way at some time strictly inside the range. */
export function hasSpanIn(row: Row, [start, end]: TimeRange): boolean {
  return (row[firstReaching(row, start + 1)]?.start ?? Infinity) < end
}

/** The span at `time`. A span that is narrower than twice `slack` wins if it is within `slack`, or it could not be hit. */
export function spanNear(row: Row, time: number, slack: number): Span | undefined {
  let under: Span | undefined
  let narrow: Span | undefined
  const distance = (span: Span): number => Math.max(0, span.start - time, time - span.end)
  for (let at = firstReaching(row, time - slack); at < row.length && row[at]!.start <= time + slack; at++) {
    const span = row[at]!
    if (span.end - span.start >= 2 * slack) under = distance(span) === 0 ? span : under
    else if (span.color.alpha > 0 && (!narrow || distance(span) < distance(narrow))) narrow = span
  }
  return narrow ?? under
}

/** Even the shortest span is this strong, so that it can be seen. */
const FAINTEST = 0.5
const FADED = 0.18

function pixelOf({ rgb, alpha }: Color, strength: number): number {
  return (rgb | (Math.round(255 * alpha * strength) << 24)) >>> 0
}

/**
 * Draws a row into `pixels`, and returns the spans that are at least `wide` pixels wide.
 * A span of a pixel or more always gets a pixel of its own. Shorter ones merge: the longest in a pixel gives it its
 * colour, and the time that they cover its strength. Sleep and idle give way to anything else in a pixel.
 */
export function rasterize(
  row: Row,
  [from, to]: TimeRange,
  pixels: Uint32Array,
  wide: number,
  isFaded?: (span: Span) => boolean,
): Span[] {
  const scale = pixels.length / (to - from)
  const wideSpans: Span[] = []
  /** The first pixel of the last solid span, which nothing may paint over. */
  let reserved = -1
  let merging = -1
  let covered = 0
  let best = 0
  pixels.fill(0)
  for (let at = firstReaching(row, from); at < row.length; at++) {
    const span = row[at]!
    if (span.start > to) break
    const left = Math.max(0, (span.start - from) * scale)
    const right = Math.min(pixels.length, (span.end - from) * scale)
    const width = right - left
    const isSolid = span.color.alpha === 1
    const strength = isFaded?.(span) ? FADED : 1
    if (width >= 1) {
      const first = Math.round(left)
      pixels.fill(pixelOf(span.color, strength), first === merging && !isSolid ? first + 1 : first, Math.round(right))
      if (isSolid) reserved = Math.round(right) - first === 1 ? first : -1
      if (width >= wide) wideSpans.push(span)
      continue
    }
    if (span.color.alpha === 0 || (width === 0 && span.start < from)) continue
    const x = Math.min(pixels.length - 1, Math.max(Math.floor(left), reserved + 1))
    if (x === reserved) continue
    if (!isSolid) {
      pixels[x] ||= pixelOf(span.color, strength)
      continue
    }
    if (x !== merging) [merging, covered, best] = [x, 0, -1]
    covered = Math.min(1, covered + width)
    // What a search found outranks whatever else is in the pixel.
    const rank = strength === 1 ? 1 + width : width
    const rgb = rank > best ? span.color.rgb : pixels[x]! & 0xffffff
    best = Math.max(best, rank)
    const alpha = best < 1 ? FADED : isFaded ? 1 : FAINTEST + (1 - FAINTEST) * covered
    pixels[x] = (rgb | (Math.round(255 * alpha) << 24)) >>> 0
  }
  return wideSpans
}

/** How many of the spans are under way in each of `columns` equal parts of the range, on average. */
export function loadOf(spans: readonly Span[], [from, to]: TimeRange, columns: number): Float32Array {
  const load = new Float32Array(columns)
  const scale = columns / (to - from)
  for (const { start, end } of spans) {
    if (end <= from || start >= to) continue
    const left = Math.max(0, (start - from) * scale)
    const right = Math.min(columns, (end - from) * scale)
    for (let x = Math.floor(left); x < right; x++) load[x]! += Math.min(right, x + 1) - Math.max(left, x)
  }
  return load
}
