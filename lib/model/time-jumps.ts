// Tells a damaged timestamp from a clock that really jumped. Only the timestamps after the jump can show which it is:
//
//   10.001  100.002  10.003      the time comes back: the line in between is damaged
//   10.001    1.002   1.003      the time goes on from there: the clock has started again
//   10.001  100.002  100.003     the same, forwards: only a pause
import { MAX_DAMAGED_IN_A_ROW, MAX_DISORDER_NS, USUAL_PAUSE_NS } from './limits.js'

/** Whether `ts` is further before `other` than the disorder of a live pipe can explain. */
export function isFarBefore(ts: number, other: number): boolean {
  return ts < other - MAX_DISORDER_NS
}

/**
 * Judges a jump in time by the timestamps that have followed it, of which it needs at most MAX_DAMAGED_IN_A_ROW.
 * `from` is -Infinity for an input's first timestamp.
 */
export function judgeJump(from: number, to: number, later: readonly number[]): 'damaged' | 'real' | 'undecided' {
  const isUsualPause = from === -Infinity || (to > from && to - from <= USUAL_PAUSE_NS)
  for (const [index, ts] of later.entries()) {
    // After the first, a timestamp must be past `from`, or the start of a trace that is given twice would seem damaged.
    const isBack = index === 0 ? !isFarBefore(ts, from) : ts > from
    if (isBack && (to > from ? isFarBefore(ts, to) : isFarBefore(to, ts))) return 'damaged'
    if (index + 1 >= MAX_DAMAGED_IN_A_ROW || (isUsualPause && !isFarBefore(ts, to))) return 'real'
  }
  return 'undecided'
}
