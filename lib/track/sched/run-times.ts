// Adds up run time by thread, to find who ran longest. It is emptied and used again for each wait.
import type { SchedThread, Thread } from '../model.js'

export interface Share {
  readonly thread: Thread
  /** The thread's priority in the first of its runs that was added. */
  prio: number | undefined
  dur: number
}

/** Many runs in a row, added up once. */
export interface RunGroup {
  readonly length: number
  readonly shares: ReadonlyMap<Thread, Share>
  /** The threads that ran longest in the group, the longest first. */
  readonly leaders: readonly Share[]
  /** Whether the CPU idled, or ran its migration thread. */
  readonly hasSignOfMove: boolean
}

/** With no more threads than this in a group, the longest runner is certain to be found. */
export const LEADERS_OF_A_GROUP = 32
/** Adding up only each group's leaders gives estimates. The exact time is then worked out for this many of the best. */
const FINALISTS = 3

export class RunTimes {
  /** A thread's `runTimesIndex` is valid only if the thread is at that index here, so none is ever reset. A Map is ten times slower. */
  readonly #threads: Thread[] = []
  readonly #prios: (number | undefined)[] = []
  /** Each thread's time in the runs that were added one by one, not in a group. */
  readonly #durs: number[] = []
  #size: number = 0
  #groups: RunGroup[] = []

  clear(): void {
    this.#size = 0
    if (this.#groups.length > 0) this.#groups = []
  }

  addRun(thread: SchedThread, prio: number | undefined, dur: number): void {
    if (this.#has(thread)) return void (this.#durs[thread.runTimesIndex]! += dur)
    const index = (thread.runTimesIndex = this.#size++)
    this.#threads[index] = thread
    this.#prios[index] = prio
    this.#durs[index] = dur
  }

  addGroup(group: RunGroup): void {
    this.#groups.push(group)
    for (const { thread, prio } of group.leaders) this.addRun(thread, prio, 0)
  }

  timeOf(thread: Thread): number {
    let dur = this.#has(thread) ? this.#durs[thread.runTimesIndex]! : 0
    for (const { shares } of this.#groups) dur += shares.get(thread)?.dur ?? 0
    return dur
  }

  /** The thread that ran longest, other than idle and `waiter`, with its exact time. */
  longestRunner(waiter: Thread): Share | undefined {
    const estimates = this.#durs.slice(0, this.#size)
    for (const { leaders } of this.#groups)
      for (const { thread, dur } of leaders) estimates[thread.runTimesIndex]! += dur
    let longest: Share | undefined
    for (let turn = this.#groups.length > 0 ? FINALISTS : 1; turn > 0; turn--) {
      const index = this.#indexOfLargest(estimates, waiter)
      if (index < 0) break
      estimates[index] = 0
      const thread = this.#threads[index]!
      const dur = this.timeOf(thread)
      if (dur > (longest?.dur ?? 0)) longest = { thread, prio: this.#prios[index], dur }
    }
    return longest
  }

  #indexOfLargest(estimates: readonly number[], waiter: Thread): number {
    let best = -1
    let largest = 0
    for (let index = 0; index < estimates.length; index++) {
      if (estimates[index]! <= largest || this.#threads[index] === waiter || this.#threads[index]!.utid === 0) continue
      best = index
      largest = estimates[index]!
    }
    return best
  }

  #has(thread: Thread): boolean {
    return thread.runTimesIndex < this.#size && this.#threads[thread.runTimesIndex] === thread
  }
}
