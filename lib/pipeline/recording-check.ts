// Merging is for the per-CPU files of one recording. This notices files that plainly are not that.
import { MAX_DISORDER_NS } from '../model/limits.js'
import type { Warnings } from '../model/warnings.js'

export class RecordingCheck {
  readonly #names: readonly (string | undefined)[]
  readonly #warnings: Warnings
  /** By CPU: the input that showed it first. */
  readonly #inputOfCpu: (number | undefined)[] = []
  /** The inputs that have begun and not ended. */
  readonly #running = new Set<number>()
  #lastInput: number = -1
  #lastTs: number = Infinity
  #hasWarned: boolean = false

  constructor(names: readonly (string | undefined)[], warnings: Warnings) {
    this.#names = names
    this.#warnings = warnings
  }

  /** Takes each timed event, in the order of the merge. */
  note(input: number, ts: number, cpu: number): void {
    if (this.#hasWarned) return
    const owner = (this.#inputOfCpu[cpu] ??= input)
    // The files of two quiet CPUs may not overlap even in one recording, so only a long gap counts.
    if (this.#running.size === 0 && ts > this.#lastTs + MAX_DISORDER_NS)
      this.#warn(this.#lastInput, input, 'their times do not overlap')
    else if (owner !== input) this.#warn(owner, input, `both have events of CPU ${cpu}`)
    this.#running.add(input)
    this.#lastInput = input
    this.#lastTs = ts
  }

  noteEnd(input: number): void {
    this.#running.delete(input)
  }

  #warn(first: number, second: number, reason: string): void {
    this.#hasWarned = true
    this.#warnings.once(
      'NOT_ONE_RECORDING',
      `${this.#names[first]} and ${this.#names[second]} do not look like one recording: ${reason}. ` +
        'They are merged as if they were, which can give false spans. To compare two runs, use: diagnose --baseline OLD NEW',
    )
  }
}
