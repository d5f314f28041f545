// How much a finding matters. What a person sees comes first, and then the time lost, weighted by who lost it.
import { isRealTimePriority } from '../priorities.js'
import type { StallReport } from '../stalls/report.js'
import { isVisible } from './diagnosed.js'
import type { FirstReason } from './first-reason.js'
import type { Group } from './groups.js'
import { isKernelWorker } from './names.js'

/** The priority of nice 10. Such a thread has asked to wait for others. */
const BACKGROUND = 130
/** The priority of nice -16, which Android gives to audio. */
const AUDIO = 104
const WEIGHTS = { realTime: 3, usual: 1, takingTurns: 0.1, background: 0.05 }
/** No machine that is set up well has these. */
const NEVER_ROUTINE = new Set(['cpu_quota', 'rt_throttling', 'io_throttling', 'reclaim'])
const LONG_WAIT = 50e6
const LONG_WAIT_ON_PHONE = 100e6
/** Longer than a usual audio buffer. */
const LONG_URGENT_WAIT = 25e6
const HANG = 1e9
/** No thread waits for work in one of these. */
const LOCK_FUNCTION = /mutex_lock|rwsem_down|^_*down_(?:read|write)|folio_lock|lock_page/
const REAL_TIME_HANG = 250e6
/** Short waits matter once they add up to this share of the trace, and to `LEAST_SUM`. */
const NOTABLE_SHARE = 0.01
const LEAST_SUM = 30e6

export type Standing = keyof typeof WEIGHTS

export function standingOf({ record, prio, wasPreempted }: StallReport, { entry }: FirstReason): Standing {
  if (record.state_class !== 'runnable') return 'usual'
  const { reason, doubtful } = entry.record
  // A real-time thread has agreed to give way to a stronger one, and a deadline task to stop at its budget.
  const isAgreed = reason === 'deadline_throttling' || (wasPreempted && reason === 'competition')
  if (prio !== undefined && isRealTimePriority(prio)) return isAgreed ? 'usual' : 'realTime'
  if (prio !== undefined && prio >= BACKGROUND) return 'background'
  const isFair = reason === 'competition' && !doubtful && !isRealTimePriority(entry.prio ?? NaN)
  return wasPreempted && isFair ? 'takingTurns' : 'usual'
}

export function harmOf(dur: number, standing: Standing): number {
  return dur * WEIGHTS[standing]
}

export function byHarm(a: Group, b: Group): number {
  return Number(isVisible(b.identity.category)) - Number(isVisible(a.identity.category)) || b.harm - a.harm
}

/** A kernel thread that is kept from its CPU, its disk, memory or a lock for so long holds up work that no trace shows. */
export function isStarved({ record, place, prio = NaN }: StallReport): boolean {
  const { reason, doubtful } = record.reasons![0]!
  if (record.incomplete === 'lost') return false
  if (record.state_class !== 'runnable') {
    const isKept =
      ['io', 'io_throttling', 'reclaim'].includes(reason) || LOCK_FUNCTION.test(place.blockedFunction ?? '')
    return record.dur >= HANG && isKept
  }
  if (doubtful && reason !== 'competition' && reason !== 'no_preemption') return false
  return record.dur >= (isRealTimePriority(prio) ? REAL_TIME_HANG : HANG)
}

/**
 * For a kernel thread's wait that is not `isStarved`. Some drivers' threads wait for work in `D`, which looks like a
 * hang. A phone has many of them, so there only the kernel's own workers count.
 */
export function mayBeHung({ record, who, isOfPhone }: StallReport): boolean {
  if (record.state_class !== 'blocked' || record.incomplete === 'lost' || record.dur < HANG) return false
  return !isOfPhone || isKernelWorker(who)
}

/** Whether any working machine has such waits. */
export function isRoutine(group: Group, traceDur: number, isOfPhone: boolean): boolean {
  const { identity, dur, max, standing } = group
  if (isVisible(identity.category) || standing === 'realTime' || max >= HANG) return false
  if (standing === 'background') return identity.reason !== 'cpu_quota'
  const { prio = NaN, record } = group.worst.report
  // A thread with such a priority has deadlines. A display's threads are blocked for a refresh or two by design.
  if (prio <= AUDIO && identity.reason !== 'deadline_throttling')
    if (max >= (record.state_class === 'runnable' ? LONG_URGENT_WAIT : LONG_WAIT)) return false
  // A phone's display and background threads wait all the time. The waits that hold up an app are in its frames.
  if (isOfPhone) return max < LONG_WAIT_ON_PHONE
  if (max >= LONG_WAIT || NEVER_ROUTINE.has(identity.reason)) return false
  return dur < Math.max(LEAST_SUM, Math.min(HANG, traceDur * NOTABLE_SHARE))
}
