// Evidence for the reasons of stalls: when a CPU was in a handler, a cgroup was throttled, and the like.
import { elapsed } from '../../model/time.js'
import { Timeline } from './timeline.js'

/** What a set of intervals needs from its store. */
interface Owner {
  /** The end of the latest stretch with missing events. */
  holeEnd(): number
  noteAdded(): void
}

/**
 * The times at which one thing was so. Each interval is kept with the sum of all up to it, so a question about any
 * stretch costs two binary searches, however many intervals the stretch holds.
 */
export class Intervals {
  #openedAt: number = Infinity
  readonly #past = new Timeline<undefined>()
  #droppedSum: number = 0
  readonly #owner: Owner

  constructor(owner: Owner) {
    this.#owner = owner
  }

  get length(): number {
    return this.#past.length
  }

  /** An interval that overlaps the latest ones is joined with them. */
  add(start: number, end: number): void {
    const past = this.#past
    if (end <= start || (past.length > 0 && end < past.start(past.length - 1))) return
    while (past.length > 0 && past.end(past.length - 1) > start) {
      past.length--
      start = Math.min(start, past.start(past.length))
      end = Math.max(end, past.end(past.length))
    }
    past.add(start, end, this.#sumBefore(past.length) + elapsed(start, end), undefined)
    this.#owner.noteAdded()
  }

  /** The start of the open interval, or Infinity. One that began before a hole does not count: it may have ended there. */
  get openSince(): number {
    return this.#openedAt < this.#owner.holeEnd() ? Infinity : this.#openedAt
  }

  set openSince(ts: number) {
    this.#openedAt = ts
  }

  close(end: number): void {
    this.add(Math.max(this.#openedAt, this.#owner.holeEnd()), end)
    this.#openedAt = Infinity
  }

  /** How much of the time from `from` to `to` lies in the intervals. */
  within(from: number, to: number): number {
    const past = this.#past
    const open = this.#openedAt < to && this.openSince < to ? elapsed(Math.max(from, this.#openedAt), to) : 0
    if (past.length === 0 || past.end(past.length - 1) <= from || from >= to) return Math.max(0, open)
    const first = past.firstAfter(from)
    if (past.start(first) >= to) return open
    const last = Math.min(past.firstAfter(to), past.length - 1)
    const ends = this.#partOf(first, from, to) + (last > first ? this.#partOf(last, from, to) : 0)
    return open + ends + (last > first ? this.#sumBefore(last) - past.number(first) : 0)
  }

  /** The start of the interval that holds `ts`, or Infinity. */
  startOf(ts: number): number {
    if (this.openSince <= ts) return this.openSince
    const index = this.#past.firstAfter(ts)
    return index < this.length && this.#past.start(index) <= ts ? this.#past.start(index) : Infinity
  }

  /** The first start or end after `ts`, or Infinity. */
  nextEdge(ts: number): number {
    const past = this.#past
    const index = past.firstAfter(ts)
    if (index === past.length) return this.openSince > ts ? this.openSince : Infinity
    return past.start(index) > ts ? past.start(index) : past.end(index)
  }

  dropUpTo(ts: number): void {
    const count = this.#past.firstAfter(ts)
    this.#droppedSum = this.#sumBefore(count)
    this.#past.dropFirst(count)
    this.#past.trim()
  }

  /** Joins the older half of the intervals in pairs. A pair keeps its sum, but not where in it the gap was. */
  coarsen(): void {
    const past = this.#past
    const pairs = new Timeline<undefined>()
    for (let index = 0; index + 1 < past.length && index < past.length / 2; index += 2)
      pairs.add(past.start(index), past.end(index + 1), past.number(index + 1), undefined)
    past.replaceFirst(2 * pairs.length, pairs)
  }

  #sumBefore(index: number): number {
    return index === 0 ? this.#droppedSum : this.#past.number(index - 1)
  }

  /** The interval's time between `from` and `to`. For a joined pair, it is only the time that must lie there, wherever the gap was. */
  #partOf(index: number, from: number, to: number): number {
    const [start, end] = [this.#past.start(index), this.#past.end(index)]
    if (start >= to) return 0
    const outside = elapsed(start, end) - elapsed(Math.max(start, from), Math.min(end, to))
    return Math.max(0, this.#past.number(index) - this.#sumBefore(index) - outside)
  }
}

/** Intervals by thread, device or any other key. A key goes when its last interval does. */
export class IntervalTable<Key> extends Map<Key, Intervals> {
  readonly #owner: Owner

  constructor(owner: Owner) {
    super()
    this.#owner = owner
  }

  of(key: Key): Intervals {
    let intervals = this.get(key)
    if (intervals) return intervals
    this.set(key, (intervals = new Intervals(this.#owner)))
    this.#owner.noteAdded()
    return intervals
  }
}

/** A key counts as this many intervals, for the memory that it takes. */
const INTERVALS_PER_KEY = 16
const MIN_GROWTH = 8192

/** All the tables of one history, under one cap. */
export class IntervalStore {
  readonly #tables: IntervalTable<unknown>[] = []
  readonly #cap: number
  readonly #owner: Owner
  #size: number = 0
  #pruneAt: number

  constructor(cap: number, holeEnd: () => number) {
    this.#owner = { holeEnd, noteAdded: () => this.#size++ }
    this.#cap = cap
    this.#pruneAt = Math.min(cap, MIN_GROWTH)
  }

  get needsPruning(): boolean {
    return this.#size >= this.#pruneAt
  }

  table<Key>(): IntervalTable<Key> {
    const table = new IntervalTable<Key>(this.#owner)
    this.#tables.push(table)
    return table
  }

  /** Forgets what ended by `needed`. If too much is left, it coarsens the older part, and at last gives up whole keys. */
  prune(needed: number): void {
    const room = 0.75 * this.#cap
    this.#sweep(intervals => intervals.dropUpTo(needed))
    for (let before = Infinity; this.#size > room && this.#size < 0.95 * before;) {
      before = this.#size
      this.#sweep(intervals => intervals.coarsen())
    }
    for (const table of this.#size > room ? this.#tables.toSorted((a, b) => b.size - a.size) : []) {
      for (const [key, intervals] of table) {
        if (this.#size <= room) break
        this.#size -= INTERVALS_PER_KEY + intervals.length
        table.delete(key)
      }
    }
    this.#pruneAt = Math.min(this.#cap, this.#size + Math.max(MIN_GROWTH, this.#size))
  }

  #sweep(change: (intervals: Intervals) => void): void {
    this.#size = 0
    for (const table of this.#tables) {
      for (const [key, intervals] of table) {
        change(intervals)
        if (intervals.length === 0 && intervals.openSince === Infinity) table.delete(key)
        else this.#size += INTERVALS_PER_KEY + intervals.length
      }
    }
  }
}
