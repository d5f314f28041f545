// The warnings about a trace as a whole: events that it lacks, and damage.
import type { RecordType } from '../model/records.js'
import { counted } from '../model/warnings.js'
import type { Core } from './family.js'
import { NEVER } from './model.js'

/** A live pipe has no end to wait for, so missing events are also pointed out after this many. */
export const EVENTS_BEFORE_ADVICE = 50_000

/** `types` are the record types that the run needs. */
export function warnOfMissingEvents({ trace, sched }: Core, types: readonly RecordType[] | undefined): void {
  const needs = (type: RecordType): boolean => !types || types.includes(type)
  const { warnings } = trace
  if (trace.lastTs === NEVER) {
    warnings.once('NO_EVENTS', 'the input has no events. Enable some, such as sched:sched_switch, and turn tracing_on')
  } else if (!sched.sawSwitch && (needs('sched_slice') || needs('thread_state'))) {
    warnings.once(
      'NO_SCHED_SWITCH',
      'no sched_switch events, so there are no sched slices or run times. Enable sched:sched_switch',
    )
  } else if (!sched.wakes.sawWaking && !sched.wakes.sawWakeup && needs('thread_state')) {
    warnings.once(
      'NO_WAKE_EVENTS',
      'no wake events, so there are no wakers, and time spent runnable after a wake counts as waiting. ' +
        'Enable sched:sched_waking and sched:sched_wakeup',
    )
  } else if (!sched.wakes.sawContext && needs('thread_state')) {
    warnings.once(
      'NO_WAKE_CONTEXT',
      'nothing in this trace shows which wakes came from interrupts, so some name a thread that was only interrupted. ' +
        'Enable the irq events, or in text keep the flags column (the irq-info option; trace-cmd report -N -l)',
    )
  }
  const { missingCpu } = sched.wakes
  if (missingCpu !== undefined && !trace.hasEventsOf(missingCpu) && needs('thread_state')) {
    warnings.unseenCpu(
      `threads ran on CPU ${missingCpu}, which has no events here, so their runs there count as waiting`,
    )
  }
}

export function warnOfDamage({ trace: { stats, warnings } }: Core): void {
  const { events, out_of_order, mismatched_switches, evicted } = stats
  if (out_of_order > 20 + events / 10) {
    warnings.once(
      'TIME_JUMP',
      `${counted(out_of_order, 'event')} came out of order, so some spans are wrong. ` +
        'If this is several CPUs or traces joined together, give them as separate files, or try --reorder 1s',
    )
  }
  if (mismatched_switches > 0) {
    warnings.once(
      'MISMATCHED_SWITCHES',
      `${counted(mismatched_switches, 'switch', 'switches')} did not follow from the one before, so events are missing ` +
        '(a pid filter, a full buffer or a cut); see the "lost" records',
    )
  }
  if (evicted > 0) {
    warnings.once(
      'EVICTED',
      `${counted(evicted, 'open entry', 'open entries')} passed a cap and had to be written early, as "evicted"`,
    )
  }
}
