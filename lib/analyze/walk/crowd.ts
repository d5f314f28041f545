// When a thousand threads are woken at once, each waits behind hundreds of runs. Making a segment of every one would
// take far longer than reading the trace, so the runs of threads that hardly matter are only added up.
import { elapsed } from '../../model/time.js'
import type { Run } from './cpu-past.js'
import type { Digest, ReadonlyPast, Total } from './digest.js'

/** A wait behind more runs than this is in a crowd. A thread is then named only if it ran for 1/64 of the wait or more. */
export const CROWD = 64
/** Behind more runs than this, it is not worked out which slices they were in. */
const MAX_DETAILED = 2048
const BUCKETS = 4096

/** Run time by utid, hashed. A collision only makes a thread be named although it ran briefly. */
const runTimes = new Float64Array(BUCKETS)

export interface ThinnedRuns {
  /** The indexes of the runs to take one by one. */
  readonly notable: number[]
  /** The threads that ran long enough to be named, where there are too many runs to take theirs one by one. */
  readonly totals: Iterable<Total<Run>>
  /** The time of all other threads. */
  readonly restDur: number
}

/** Picks the runs of the threads that are to be named, from index `first` to before `last`. */
export function thinOut(runs: ReadonlyPast<Run>, first: number, last: number): ThinnedRuns {
  for (let index = first; index < last; index++)
    runTimes[bucketOf(runs.value(index))]! += runs.end(index) - runs.start(index)
  runTimes[0] = Infinity
  const least = (runs.end(last - 1) - runs.start(first)) / CROWD
  const notable: number[] = []
  const totals = new Map<Run, Total<Run>>()
  let restDur = 0
  for (let index = first; index < last; index++) {
    const run = runs.value(index)
    const dur = elapsed(runs.start(index), runs.end(index))
    if (dur === 0) continue
    if (runTimes[bucketOf(run)]! < least) restDur += dur
    else if (last - first <= MAX_DETAILED || !run || !('utid' in run)) notable.push(index)
    else {
      const total = totals.get(run)
      if (total) total.dur += dur
      else totals.set(run, { value: run, prio: runs.number(index), dur })
    }
  }
  runTimes.fill(0)
  return { notable, totals: totals.values(), restDur }
}

/** Idle, lost time and digests fall in bucket 0, whose runs are always taken one by one. */
function bucketOf(run: Run | Digest<Run>): number {
  return run && 'utid' in run ? run.utid & (BUCKETS - 1) : 0
}
