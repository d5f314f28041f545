// Which lanes are shown, and how far down.
import { FRAMES_LANE } from '../output/lanes.js'
import { FOCUS_ID, PATH_LANE } from './focus.js'
import type { Focus } from './focus.js'
import { isMoment } from './hits.js'
import type { Hit } from './hits.js'
import { firstReaching, hasSpanIn } from './rows.js'
import type { Row } from './rows.js'
import { CPUS_ID } from './trace.js'
import type { Group, Lane, Owner, Trace } from './trace.js'
import type { Point } from './wakes.js'

/** A stretch of the page's height, in CSS pixels. */
export interface Extent {
  start: number
  end: number
  group: Group
}

/** A group's heading, or one lane. */
export type Band = Extent &
  (
    | { kind: 'heading'; isOpen: boolean }
    | { kind: 'lane'; owner: Owner; lane: Lane; rowHeight: number; rowsTop: number; isFirst: boolean }
  )
export type Heading = Band & { kind: 'heading' }
export type LaneBand = Band & { kind: 'lane' }

const HEADING_HEIGHT = 24
const OWNER_PADDING = 2
/** Groups start open, the busiest first, until about this many lanes show. */
const LANES_OPEN_AT_FIRST = 80

function rowHeightOf(lane: Lane, isFirst: boolean, group: Group): number {
  if (lane.name === PATH_LANE && group.id === FOCUS_ID) return 24
  if (lane.name === FRAMES_LANE) return 15
  if (lane.values) return isFirst ? 22 : 15
  if (isFirst) return group.id === FOCUS_ID ? 22 : 18
  return lane.name === 'interrupts' || lane.name === 'instants' ? 14 : 16
}

/** A process of one thread with one lane needs no heading. */
export function needsHeading({ owners, name }: Group): boolean {
  return owners.length > 1 || owners[0]!.lanes.length > 1 || owners[0]!.name !== name
}

function openAtFirst(trace: Trace): Set<string> {
  const open = new Set([FOCUS_ID, CPUS_ID])
  let lanes = 0
  for (const { id, owners } of trace.groups) {
    if (id === CPUS_ID || (id === 'power' && trace.groups.length > 2)) continue
    const isFirst = lanes === 0
    for (const owner of owners) lanes += owner.lanes.length
    if (isFirst || lanes <= LANES_OPEN_AT_FIRST) open.add(id)
  }
  return open
}

function byRank({ groups }: Trace, rankOf: ReadonlyMap<Owner, number>): (readonly [Group, Owner[]])[] {
  const compare = (a: Owner, b: Owner): number => rankOf.get(a)! - rankOf.get(b)!
  return groups
    .map(group => [group, group.owners.filter(owner => rankOf.has(owner)).sort(compare)] as const)
    .filter(([, owners]) => owners.length > 0)
    .sort(([, a], [, b]) => compare(a[0]!, b[0]!))
}

export class Layout {
  readonly bands: Band[] = []
  readonly #firstBandOf: Map<Owner, number[]> = new Map()
  readonly #foldedInto: Map<Owner, Band> = new Map()
  height: number = 0

  /** `chosen` says which groups the user has opened or folded. With `only`, just those owners show, by rank. */
  constructor(trace: Trace, chosen: ReadonlyMap<string, boolean>, focus?: Focus, only?: ReadonlyMap<Owner, number>) {
    const open = openAtFirst(trace)
    const groups = focus ? [focus.group, ...trace.groups] : trace.groups
    for (const [group, owners] of only ? byRank(trace, only) : groups.map(group => [group, group.owners] as const)) {
      const isOpen = !needsHeading(group) || (chosen.get(group.id) ?? (only !== undefined || open.has(group.id)))
      if (needsHeading(group)) {
        this.bands.push({ kind: 'heading', group, isOpen, start: this.height, end: (this.height += HEADING_HEIGHT) })
      }
      for (const owner of owners) {
        if (isOpen) this.#addOwner(group, owner, group === focus?.group ? focus : undefined)
        else this.#foldedInto.set(owner, this.bands.at(-1)!)
      }
    }
  }

  #addOwner(group: Group, owner: Owner, focus: Focus | undefined): void {
    this.#firstBandOf.set(owner, [...(this.#firstBandOf.get(owner) ?? []), this.bands.length])
    for (const [at, whole] of owner.lanes.entries()) {
      const lane = focus && at > 0 ? rowsDuring(whole, focus) : whole
      if (lane.rows.length === 0) continue
      const isFirst = at === 0
      const rowHeight = rowHeightOf(lane, isFirst, group)
      const start = this.height
      const rowsTop = start + (isFirst ? OWNER_PADDING + 1 : 0)
      this.height = rowsTop + rowHeight * lane.rows.length
      this.bands.push({ kind: 'lane', group, owner, lane, rowHeight, rowsTop, isFirst, start, end: this.height })
    }
    this.bands.at(-1)!.end = this.height += OWNER_PADDING - 1
  }

  between(top: number, bottom: number): Band[] {
    return this.bands.slice(firstReaching(this.bands, top), firstReaching(this.bands, bottom) + 1)
  }

  /** The rows in which a span is drawn: none if it is hidden, and two if its thread is pinned. */
  rowsOf({ owner, span }: Hit): Extent[] {
    const bands = (this.#firstBandOf.get(owner) ?? []).flatMap(at => this.bands.slice(at, at + owner.lanes.length))
    return [...new Set(bands)].flatMap(band => {
      if (band.kind !== 'lane' || band.owner !== owner) return []
      const holdsSpan = (row: Row): boolean =>
        isMoment(span) ? band.isFirst : row.includes(span, firstReaching(row, span.end))
      const depth = band.lane.rows.findIndex(holdsSpan)
      const start = band.rowsTop + depth * band.rowHeight
      return depth < 0 ? [] : [{ start, end: start + band.rowHeight, group: band.group }]
    })
  }

  /** The band that shows what `other`, of an earlier layout, showed. */
  sameBandAs(other: Band): Band | undefined {
    const laneOf = (band: Band): Lane | undefined => (band.kind === 'lane' ? band.lane : undefined)
    return this.bands.find(band => band.group === other.group && laneOf(band) === laneOf(other))
  }

  /** The band of a point's lane, or the heading that it is folded into. A pinned thread has two: the nearer to `y` wins. */
  bandOf({ owner, lane }: Omit<Point, 'time'>, y: number): Band | undefined {
    if (!owner) return undefined
    const distance = (at: number): number => Math.abs(this.bands[at]!.start - y)
    const first = this.#firstBandOf.get(owner)?.toSorted((a, b) => distance(a) - distance(b))[0]
    if (first === undefined) return this.#foldedInto.get(owner)
    const own = this.bands.slice(first, first + owner.lanes.length)
    return own.find(band => band.kind === 'lane' && band.owner === owner && band.lane.name === lane) ?? own[0]
  }
}

/** Pinned lanes leave out the rows that are empty during the stall, so that more of its threads fit. */
function rowsDuring(lane: Lane, { stall }: Focus): Lane {
  const deepest = lane.rows.findLastIndex(row => hasSpanIn(row, [stall.ts, stall.ts + stall.dur]))
  return { ...lane, rows: lane.rows.slice(0, deepest + 1) }
}
