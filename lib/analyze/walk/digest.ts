// Old history, made small. Many short intervals give way to one digest, which keeps their totals but not their order.
import { elapsed } from '../../model/time.js'
import { Timeline } from './timeline.js'
import type { ReadonlyTimeline } from './timeline.js'

export interface Total<Value> {
  /** The first of the values that were added up, with the priority that it had. */
  readonly value: Value
  readonly prio: number
  dur: number
}

/** Values with the same key are added up. Time with an undefined key is forgotten. */
export type KeyOf<Value> = (value: Value) => unknown

/** A total with less than this share of its digest's time goes into `smallDur`. This bounds the size of a digest. */
export const SMALLEST_SHARE = 1 / 32

export class Digest<Value> {
  readonly totals: readonly Total<Value>[]
  /** The sum of the totals that were too small to keep. */
  readonly smallDur: number

  constructor(totals: readonly Total<Value>[], smallDur: number) {
    this.totals = totals
    this.smallDur = smallDur
  }
}

export type Past<Value> = Timeline<Value | Digest<Value>>
export type ReadonlyPast<Value> = ReadonlyTimeline<Value | Digest<Value>>

export class DigestMaker<Value> {
  readonly #keyOf: KeyOf<Value>
  readonly #byKey = new Map<unknown, Total<Value>>()
  #smallDur: number = 0

  constructor(keyOf: KeyOf<Value>) {
    this.#keyOf = keyOf
  }

  /** Adds the part of the interval that lies between two times. One that is a digest is added whole. */
  addInterval(past: ReadonlyPast<Value>, index: number, from: number, to: number): void {
    const value = past.value(index)
    if (value instanceof Digest) return this.addDigest(value)
    this.#add(value, past.number(index), elapsed(Math.max(from, past.start(index)), Math.min(to, past.end(index))))
  }

  addDigest({ totals, smallDur }: Digest<Value>): void {
    this.#smallDur += smallDur
    for (const { value, prio, dur } of totals) this.#add(value, prio, dur)
  }

  /** `length` is the time that the digest stands for. */
  finish(length: number): Digest<Value> {
    const totals: Total<Value>[] = []
    let smallDur = this.#smallDur
    for (const total of this.#byKey.values()) {
      if (total.dur >= length * SMALLEST_SHARE) totals.push(total)
      else smallDur += total.dur
    }
    return new Digest(totals, smallDur)
  }

  #add(value: Value, prio: number, dur: number): void {
    const key = this.#keyOf(value)
    if (key === undefined) return
    const total = this.#byKey.get(key)
    if (total) total.dur += dur
    else this.#byKey.set(key, { value, prio, dur })
  }
}

/**
 * The borders of the cells into which the time from `from` to about `to` is cut, in order. A cell is no longer than
 * `share` of its age, so their number grows with the logarithm of the time. Each is a power of two of microseconds and
 * starts at a multiple of that, so each cell fits whole into one of the longer cells that a later call makes.
 */
export function cellBorders(from: number, to: number, now: number, share: number): number[] {
  const longest = (micros: number): number => 2 ** Math.floor(Math.log2(Math.max(1, (now / 1000 - micros) * share)))
  let micros = Math.floor(to / 1000)
  micros -= micros % longest(micros)
  const borders = [micros * 1000]
  while (micros * 1000 > from) {
    let size = longest(micros)
    while (micros % size !== 0) size /= 2
    micros -= size
    borders.push(micros * 1000)
  }
  return borders.reverse()
}

/** Puts one digest in place of the short intervals of each cell. An interval as long as its cell stays as it is. */
export function condense<Value>(past: Past<Value>, keyOf: KeyOf<Value>, borders: readonly number[]): void {
  const lastBorder = borders.at(-1)!
  if (past.length < 2 || past.start(1) >= lastBorder) return
  const result: Past<Value> = new Timeline()
  let cell = 0
  let at = -Infinity
  let first = 0
  while (first < past.length && past.start(first) < lastBorder) {
    const start = Math.max(at, past.start(first))
    let last = first
    if (start < lastBorder) {
      while (borders[cell + 1]! <= start) cell++
      while (last < past.length && isShortIn(past, last, borders[cell]!, borders[cell + 1]!)) last++
    }
    if (last - first < 2) {
      result.add(start, past.end(first), past.number(first), past.value(first))
      first++
      continue
    }
    at = Math.min(past.end(last - 1), borders[cell + 1]!)
    const maker = new DigestMaker(keyOf)
    for (let index = first; index < last; index++) maker.addInterval(past, index, start, at)
    result.add(start, at, NaN, maker.finish(at - start))
    // The rest of an interval that crosses the border belongs to the next cell.
    first = past.end(last - 1) > at ? last - 1 : last
  }
  past.replaceFirst(first, result)
}

function isShortIn<Value>(past: Past<Value>, index: number, cellStart: number, cellEnd: number): boolean {
  const start = past.start(index)
  const end = past.end(index)
  if (start >= cellEnd || end - start >= cellEnd - cellStart) return false
  return end <= cellEnd || !(past.value(index) instanceof Digest)
}
