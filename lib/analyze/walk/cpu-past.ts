// Who had one CPU. The runs themselves are the tracker's. This keeps only the digests that replace the oldest of them.
import type { RunsView, ThreadView } from '../../track/view.js'
import { condense, Digest } from './digest.js'
import type { Past, ReadonlyPast } from './digest.js'
import { Timeline } from './timeline.js'

/** The thread that had a CPU, idle included, or undefined where that is unknown. A run's number is its priority. */
export type Run = ThreadView | undefined

/** A run that is still open ends at Infinity. */
export interface KnownRun {
  readonly thread: ThreadView
  readonly prio: number
  readonly start: number
  readonly end: number
}

/** A digest adds up the runs of each thread. */
export const runKey = (thread: Run): unknown => thread

export class CpuPast {
  /** The digests that stand for the runs before `neededFrom`. */
  readonly condensed: Past<Run> = new Timeline()
  readonly runs: RunsView
  /** The start of the first of `runs` that is in use here. The tracker keeps that run, and all later ones. */
  neededFrom: number = -Infinity

  constructor(runs: RunsView) {
    this.runs = runs
    runs.keepFor(this)
  }

  /** The index of the first of `runs` that is in use here. */
  get firstRun(): number {
    return this.runs.firstAfter(this.neededFrom)
  }

  /** Undefined if the run is unknown, or is in a digest. */
  runAt(ts: number): KnownRun | undefined {
    const runs: ReadonlyPast<Run> = ts < this.neededFrom ? this.condensed : this.runs
    const index = runs.firstAfter(ts)
    const thread = index < runs.length && runs.start(index) <= ts ? runs.value(index) : undefined
    if (!thread || thread instanceof Digest) return undefined
    return { thread, prio: runs.number(index), start: runs.start(index), end: runs.end(index) }
  }

  dropUpTo(ts: number): void {
    this.condensed.dropFirst(this.condensed.firstAfter(ts))
    const index = Math.min(this.runs.firstAfter(ts), this.runs.length - 1)
    if (index >= 0) this.neededFrom = Math.max(this.neededFrom, this.runs.start(index))
  }

  condense(borders: readonly number[]): void {
    const { runs, condensed } = this
    for (let index = this.firstRun; index < runs.length - 1 && runs.start(index) < borders.at(-1)!; index++) {
      this.neededFrom = runs.end(index)
      if (runs.end(index) > runs.start(index))
        condensed.add(runs.start(index), runs.end(index), runs.number(index), runs.value(index))
    }
    condense(condensed, runKey, borders)
  }
}
