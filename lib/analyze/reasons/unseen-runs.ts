// A trace can lack events without saying so: it is one CPU's pipe, or one CPU's buffer filled up early. A thread that
// went on where the trace does not show it then seems to wait.
import { usualValue } from '../stalls/majority.js'
import type { Stall } from '../stalls/rules.js'
import { queuedIn } from './reason.js'
import type { Machine, Share } from './reason.js'

export const UNSEEN_RUN = 'events may be missing, so it may have run meanwhile'

/** A wake takes microseconds, and the host of a virtual machine seldom holds one up for this long. */
const LONGEST_WAKE = 100e6
/** A CPU quota, with its usual period of 100 ms, does not leave a thread queued on an idle CPU for this long. */
const LONGEST_IDLE = 250e6

/** Whether the stalled thread's own wait may have been shorter than it seems. */
export function mayHaveRunUnseen(
  { span, thread }: Stall,
  shares: readonly Share[],
  machine: Machine,
  isOpen: boolean,
): boolean {
  if (!span || span.state_class === 'running') return false
  // The threads that a pid filter keeps have no gaps.
  if (machine.lacksCpus || (machine.lacksSwitches && thread.gaps > 0)) return true
  return isOpen && shares.some(({ reason, dur }) => reason.name === 'idle_cpu' && dur >= LONGEST_IDLE)
}

/** These are what is left when no event shows a throttle, an interrupt or a run elsewhere. The others have evidence. */
export function restsOnAbsence(reason: string): boolean {
  return ['competition', 'no_preemption', 'idle_cpu', 'waking'].includes(reason)
}

export function mayHideRun({ reason: { name }, segments }: Share, machine: Machine): boolean {
  if (name === 'waking') return segments.some(({ dur }) => dur >= LONGEST_WAKE)
  if (name !== 'competition' && name !== 'idle_cpu') return false
  // A trace that has the moves would show this one, unless events are missing.
  const showsMoves = machine.hasSeen('sched_migrate_task')
  return showsMoves && usualValue(segments, segment => queuedIn(segment)?.facts?.queueing?.isInferred === true) === true
}
