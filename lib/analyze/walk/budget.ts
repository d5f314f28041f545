// A thousand threads can wait through the same stretch of history, and to walk all of it for each would take too long.
// So reading the trace earns steps, and walking spends them. A walk that has none left uses sums that all walks share.
import { WALK_LIMITS } from '../../model/limits.js'
import type { ReadonlyTimeline } from './timeline.js'

/** Up to this many intervals in a row are always walked one by one. */
export const FEW = 16

/** A step is one span, one run on a CPU or one change of stack, other than the root thread's own. */
export class Budget {
  #steps: number
  #entriesEarnedFrom: number = 0

  constructor(steps: number = Infinity) {
    this.#steps = steps
  }

  get isSpent(): boolean {
    return this.#steps <= 0
  }

  /** Whether even the shared sums have cost too much. What is left of the root's span is then unknown. */
  get isOverdrawn(): boolean {
    return this.#steps < -WALK_LIMITS.overdraft
  }

  /** `entries` counts all that the history has ever been given. */
  earn(entries: number): void {
    const earned = (entries - this.#entriesEarnedFrom) * WALK_LIMITS.stepsPerEntry
    this.#entriesEarnedFrom = entries
    this.#steps = Math.min(Math.max(0, this.#steps) + earned, WALK_LIMITS.savedSteps)
  }

  spend(steps: number): void {
    this.#steps -= steps
  }

  forgiveDebt(): void {
    if (this.#steps < 0) this.#steps = 0
  }

  /** Whether there are steps for the intervals from index `first` until the time `to`. */
  covers(timeline: ReadonlyTimeline<unknown>, first: number, to: number): boolean {
    const beyond = first + Math.max(FEW, Math.ceil(this.#steps))
    return beyond >= timeline.length || timeline.end(beyond) > to
  }
}
