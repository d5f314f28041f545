// The rule that tells a change between two runs from noise. docs/comparing.md states it.

/** Stalls of one kind in one run. */
export interface Sample {
  readonly stalls: number
  readonly dur: number
  readonly max: number
}

/** A sample, with the length of its run or the frames in it. */
export interface Scaled extends Sample {
  readonly scale: number
}

const CHANCE_REASONS = new Set(['competition', 'no_preemption', 'idle_cpu', 'waking', 'unknown'])
const DEVIATIONS = 3
const FACTOR = 2
const LEAST_WAIT_GROWTH = 100e6
const BURSTS = { share: 0.05, dur: 1e9 }
const LONG_STALL = 100e6
const LONG_STALL_FACTOR = 3
const FRAME_DEVIATIONS = 2.5
const FRAME_FACTOR = 1.5
const STARTUP_FACTOR = 1.2
const LEAST_STARTUP_GROWTH = 30e6

/**
 * Whether `high` lost more time than `low`, for the length of its run. Waits `amongNeighbours` are behind threads that
 * both runs have. They come in bursts, whenever the scheduler puts those threads together, and so must grow more.
 */
export function lostMoreTime(high: Scaled, low: Scaled, amongNeighbours: boolean = false): boolean {
  const expected = (low.dur / low.scale) * high.scale
  const forBursts = amongNeighbours ? Math.min(BURSTS.dur, BURSTS.share * high.scale) : 0
  if (high.dur < FACTOR * expected || high.dur - expected < Math.max(LEAST_WAIT_GROWTH, forBursts)) return false
  // If stalls come at random, the variance of their sum is the sum of their squares.
  const squares = ({ dur, stalls }: Sample): number => (stalls > 0 ? (dur * dur) / stalls : 0)
  const variance = ((squares(high) + squares(low)) * high.scale) / low.scale
  return high.dur - expected >= DEVIATIONS * Math.sqrt(variance)
}

/** On a busy machine, such a wait can hit any thread, behind any other. */
export function isOfChance({ reason }: { reason: string }): boolean {
  return CHANCE_REASONS.has(reason)
}

/** How long such waits get in a run, given the longest of each finding. One or two long ones may have real causes. */
export function chanceLevel(longest: readonly number[]): number {
  return longest.toSorted((a, b) => b - a)[2] ?? 0
}

/** Whether one stall is too long to be chance, beside the longest that were usual in the other run. */
export function isOutlier(high: Sample, low: Sample, usualMax: number): boolean {
  return high.max >= Math.max(LONG_STALL, LONG_STALL_FACTOR * usualMax) && high.dur >= FACTOR * low.dur
}

/** Whether a larger share of the frames of `high` was late. */
export function hasMoreLateFrames(high: Pick<Scaled, 'stalls' | 'scale'>, low: typeof high): boolean {
  const [highShare, lowShare] = [high.stalls / high.scale, low.stalls / low.scale]
  const pooled = (high.stalls + low.stalls) / (high.scale + low.scale)
  const deviation = Math.sqrt(pooled * (1 - pooled) * (1 / high.scale + 1 / low.scale))
  return highShare > FRAME_FACTOR * lowShare && highShare - lowShare >= FRAME_DEVIATIONS * deviation
}

export function startsSlower(high: Sample, low: Sample): boolean {
  const [slow, fast] = [high.dur / high.stalls, low.dur / low.stalls]
  return slow >= STARTUP_FACTOR * fast && slow - fast >= LEAST_STARTUP_GROWTH
}
