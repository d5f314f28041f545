// Who ran on one CPU lately. The `behind_` keys come from it, and so do the walks of the analyses.
//
// A wait can hold any number of runs, and the work for one must stay bounded. So aligned groups of 128, 512 and more
// runs are added up once, and a long wait is a few groups with some single runs at each end:
//
//   |- single runs -|-- 128 --|---------- 512 ----------|-- 128 --|- single runs -|
import { elapsed } from '../../model/time.js'
import type { Thread } from '../model.js'
import type { RunsView } from '../view.js'
import { LEADERS_OF_A_GROUP } from './run-times.js'
import type { RunGroup, Share, RunTimes } from './run-times.js'

const SMALLEST_GROUP = 128
const GROUP_SIZES: readonly number[] = [64, 16, 4, 1].map(times => times * SMALLEST_GROUP)

export class RunLog implements RunsView {
  /** Each run lasts until the next starts, and the last is still open. A thread is undefined where it is unknown. */
  readonly #starts: number[] = []
  readonly #threads: (Thread | undefined)[] = []
  readonly #prios: (number | undefined)[] = []
  /** How many runs have been dropped from the front. Groups are aligned as if none had been. */
  dropped: number = 0
  readonly #readers: { readonly neededFrom: number }[] = []
  /** For each size, by the group's first run. */
  readonly #groups: Map<number, RunGroup>[] = GROUP_SIZES.map(() => new Map())

  get length(): number {
    return this.#starts.length
  }

  start(index: number): number {
    return this.#starts[index]!
  }

  end(index: number): number {
    return index + 1 < this.#starts.length ? this.#starts[index + 1]! : Infinity
  }

  value(index: number): Thread | undefined {
    return this.#threads[index]
  }

  number(index: number): number {
    return this.#prios[index] ?? NaN
  }

  firstAfter(ts: number): number {
    return Math.max(0, this.#indexAt(ts))
  }

  keepFor(reader: { readonly neededFrom: number }): void {
    this.#readers.push(reader)
  }

  add(start: number, thread: Thread | undefined, prio: number | undefined): void {
    this.#starts.push(start)
    this.#threads.push(thread)
    this.#prios.push(prio)
  }

  /** Changes whose the open run is. */
  correctLast(thread: Thread | undefined, prio: number | undefined): void {
    const last = this.length - 1
    if (last < 0) return
    this.#threads[last] = thread
    this.#prios[last] = prio
  }

  /**
   * Drops the runs that ended by `ts`, but keeps at least `least` runs, and drops more to keep at most `most`.
   * The runs that a reader needs always stay.
   */
  dropUpTo(ts: number, least: number, most: number): void {
    let count = Math.max(this.length - most, Math.min(this.#indexAt(ts), this.length - least))
    for (const { neededFrom } of this.#readers) count = Math.min(count, this.#indexAt(neededFrom))
    if (count <= 0) return
    for (const column of [this.#starts, this.#threads, this.#prios]) column.splice(0, count)
    this.dropped += count
    for (const groups of this.#groups) for (const first of groups.keys()) if (first < this.dropped) groups.delete(first)
  }

  addUp(from: number, to: number, runTimes: RunTimes): void {
    const [first, last] = [this.firstAfter(from), this.#indexAt(to)]
    for (let at = first; at <= last;) {
      const group = this.#groupAt(at, first, last)
      const thread = this.#threads[at]
      if (group) runTimes.addGroup(group)
      else if (thread) runTimes.addRun(thread, this.#prios[at], this.#timeIn(at, from, to))
      at += group ? group.length : 1
    }
  }

  /** When the CPU first idled or ran its migration thread. A thread that was queued there has left by then. */
  firstSignOfMove(from: number, to: number): number | undefined {
    const [first, last] = [this.firstAfter(from), this.#indexAt(to)]
    for (let at = first; at <= last;) {
      if (isSignOfMove(this.#threads[at]) && this.#timeIn(at, from, to) > 0) return Math.max(from, this.#starts[at]!)
      const group = this.#groupAt(at, first, last)
      at += group && !group.hasSignOfMove ? group.length : 1
    }
    return undefined
  }

  #timeIn(at: number, from: number, to: number): number {
    const start = Math.max(from, this.#starts[at]!)
    const end = Math.min(to, this.end(at))
    return end > start ? elapsed(start, end) : 0
  }

  /** The largest group that starts at run `at`, and holds neither `first` nor `last`: those may lie partly outside the wait. */
  #groupAt(at: number, first: number, last: number): RunGroup | undefined {
    const place = at + this.dropped
    if (place % SMALLEST_GROUP !== 0 || at === first) return undefined
    const level = GROUP_SIZES.findIndex(size => at + size <= last && place % size === 0)
    const groups = this.#groups[level]
    if (groups && !groups.has(place)) groups.set(place, this.#makeGroup(at, GROUP_SIZES[level]!))
    return groups?.get(place)
  }

  #makeGroup(first: number, length: number): RunGroup {
    const shares = new Map<Thread, Share>()
    for (let at = first; at < first + length; at++) {
      const thread = this.#threads[at]
      if (!thread) continue
      let share = shares.get(thread)
      if (!share) shares.set(thread, (share = { thread, prio: undefined, dur: 0 }))
      share.prio ??= this.#prios[at]
      share.dur += this.#timeIn(at, 0, Infinity)
    }
    const leaders = [...shares.values()].sort((a, b) => b.dur - a.dur).slice(0, LEADERS_OF_A_GROUP)
    return { length, shares, leaders, hasSignOfMove: [...shares.keys()].some(isSignOfMove) }
  }

  /** The last run that starts by `ts`, or -1. */
  #indexAt(ts: number): number {
    let low = 0
    for (let high = this.length; low < high;) {
      const middle = (low + high) >> 1
      if (this.#starts[middle]! > ts) high = middle
      else low = middle + 1
    }
    return low - 1
  }
}

/** A CPU does not idle while a thread is queued on it, and its migration thread runs to move threads away. */
function isSignOfMove(thread: Thread | undefined): boolean {
  return thread !== undefined && (thread.utid === 0 || thread.comm?.startsWith('migration/') === true)
}
