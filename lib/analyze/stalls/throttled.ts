// The times at which a thread was throttled, for a picture. They are found in any wait for a CPU, stall or not.
import type { ThreadStateRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { isRealTimePriority } from '../priorities.js'
import { queuedIn } from '../reasons/reason.js'
import type { Machine } from '../reasons/reason.js'
import { Witnesses } from '../reasons/witnesses.js'
import { wholeWalk } from '../walk/walk.js'
import type { Stall } from './rules.js'

export interface ThrottledTime {
  readonly utid: number
  readonly ts: number
  dur: number
  readonly reason: string
  readonly resource: string | undefined
}

const SHORTEST = 1e6

/** A quick test, so that nearly all waits need no walk. */
export function mayBeThrottled({ state_class, dur, prio = NaN }: ThreadStateRecord, machine: Machine): boolean {
  return state_class === 'runnable' && dur >= SHORTEST && (isRealTimePriority(prio) || machine.hasSeen('cfs_throttle'))
}

export function throttledTimes({ history, thread, span, end }: Stall, machine: Machine): ThrottledTime[] {
  const times: ThrottledTime[] = []
  const options = { followCpu: true, allowsTotals: true, splitDepth: 0, budget: history.budgetFor('path') }
  const segments = wholeWalk(history, thread, span!.ts, end, options)
  Witnesses.of(history, machine).split(segments, (piece, { name: reason, isThrottling }, resource) => {
    if (!isThrottling || queuedIn(piece)?.thread !== thread) return
    const last = times.at(-1)
    if (last?.reason === reason && piece.start <= last.ts + last.dur) last.dur += piece.dur
    else
      times.push({
        utid: thread.utid,
        ts: piece.start,
        dur: Math.min(piece.dur, elapsed(piece.start, piece.end)),
        reason,
        resource,
      })
  })
  return times
}
