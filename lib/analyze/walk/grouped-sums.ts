// Adds up any stretch of a timeline in a few steps. Aligned groups of 16, 64, 256 and more intervals are each added up
// once, and a long stretch is a few groups with some single intervals at each end:
//
//   |- singles -|- 16 -|------ 64 ------|------ 64 ------|- 16 -|- singles -|
import type { ReadonlyTimeline } from './timeline.js'

const SMALLEST_GROUP = 16
const PARTS_OF_A_GROUP = 4
/** The record of a span can still change after it has closed, so the latest intervals are in no group. */
const UNSETTLED = 2

/** Adds up single intervals, given by their indexes, and the sums of groups. Together they take the time `length`. */
export type AddUp<Sum> = (singles: readonly number[], sums: readonly Sum[], length: number) => Sum

interface Group<Sum> {
  readonly size: number
  readonly sum: Sum
  /** The length of its longest interval. */
  readonly longest: number
}

export class GroupedSums<Sum> {
  readonly #timeline: ReadonlyTimeline<unknown>
  readonly #addUp: AddUp<Sum>
  /** By the position of the group's middle, which no group of another size has. */
  readonly #groups = new Map<number, Group<Sum>>()

  constructor(timeline: ReadonlyTimeline<unknown>, addUp: AddUp<Sum>) {
    this.#timeline = timeline
    this.#addUp = addUp
  }

  /** Adds up the intervals from index `first` to before `next`. That is `last`, or else the first longer than `longest`. */
  sum(first: number, last: number, longest: number = Infinity): { sum: Sum; next: number } | undefined {
    const singles: number[] = []
    const sums: Sum[] = []
    let next = first
    while (next < last && this.#lengthOf(next, next + 1) <= longest) {
      const group = this.#largestAt(next, Math.min(last, this.#timeline.length - UNSETTLED), longest)
      if (group) sums.push(group.sum)
      else singles.push(next)
      next += group?.size ?? 1
    }
    return next === first ? undefined : { sum: this.#addUp(singles, sums, this.#lengthOf(first, next)), next }
  }

  #largestAt(first: number, last: number, longest: number): Group<Sum> | undefined {
    const position = this.#positionOf(first)
    let largest: Group<Sum> | undefined
    for (let size = SMALLEST_GROUP; position % size === 0 && first + size <= last; size *= PARTS_OF_A_GROUP) {
      const group = this.#group(first, size)
      if (group.longest > longest) break
      largest = group
    }
    return largest
  }

  #group(first: number, size: number): Group<Sum> {
    const key = this.#positionOf(first) + size / 2
    let group = this.#groups.get(key)
    if (group) return group
    const singles: number[] = []
    const parts: Group<Sum>[] = []
    const partSize = size / PARTS_OF_A_GROUP
    if (size === SMALLEST_GROUP) for (let index = first; index < first + size; index++) singles.push(index)
    else for (let index = first; index < first + size; index += partSize) parts.push(this.#group(index, partSize))
    const sums = parts.map(({ sum }) => sum)
    const lengths = [...singles.map(index => this.#lengthOf(index, index + 1)), ...parts.map(part => part.longest)]
    group = {
      size,
      sum: this.#addUp(singles, sums, this.#lengthOf(first, first + size)),
      longest: Math.max(...lengths),
    }
    this.#groups.set(key, group)
    return group
  }

  /** Unlike an index, it stays the same when the oldest intervals are dropped. */
  #positionOf(index: number): number {
    return index + this.#timeline.dropped
  }

  #lengthOf(first: number, last: number): number {
    return this.#timeline.end(last - 1) - this.#timeline.start(first)
  }
}
