// Events that would say more about a stall, and how to record them on the machine that the trace comes from.
import type { StallReport } from './report.js'

interface MissingEvent {
  /** As a user would enable it. */
  readonly name: string
  /** What it would show. */
  readonly shows: string
  readonly liveFlag?: string
  /** Its name on a phone, if that differs. `false` if a phone has no use for it. */
  readonly onPhone?: string | false
  /** Events that do as well. */
  readonly alsoShownBy?: readonly string[]
}

const EVENTS: Readonly<Record<string, MissingEvent>> = {
  sched_waking: { name: 'sched:sched_waking', shows: 'who woke a thread' },
  sched_wakeup: { name: 'sched:sched_wakeup', shows: 'where a thread was queued' },
  sched_migrate_task: { name: 'sched:sched_migrate_task', shows: 'when a thread was moved' },
  sched_blocked_reason: {
    name: 'kernel stacks',
    shows: 'where a thread blocked',
    liveFlag: '--stacks',
    onPhone: 'sched:sched_blocked_reason',
    alsoShownBy: ['kernel_stack'],
  },
  irq_handler_entry: {
    name: 'irq:* and irq_vectors:*',
    shows: 'which interrupt woke a thread',
    liveFlag: '--events irq',
    onPhone: 'irq:*',
    alsoShownBy: ['local_timer_entry'],
  },
  softirq_entry: { name: 'irq:*', shows: 'the time in interrupt handlers', liveFlag: '--events irq' },
  block_rq_issue: { name: 'block:block_rq_*', shows: 'which request a thread waited for', liveFlag: '--events block' },
  cfs_throttle: {
    name: 'kprobes on throttle_cfs_rq and unthrottle_cfs_rq',
    shows: 'when a CPU quota was spent',
    liveFlag: '"explain --live" sets them',
    onPhone: false,
  },
  cgroup_attach_task: {
    name: 'cgroup:cgroup_attach_task',
    shows: "a thread's cgroup",
    liveFlag: 'it is read from /proc',
  },
  signal_generate: { name: 'signal:signal_generate', shows: 'which wakes were kills' },
}

/** Undefined if the event is of no use on this machine. The trace has it if it has any event of `shownBy`. */
export function eventAdvice(
  event: string,
  isPhone: boolean,
): { name: string; line: string; shownBy: string[] } | undefined {
  const { name: usualName, shows, liveFlag, onPhone = usualName, alsoShownBy = [] } = EVENTS[event] ?? { name: event }
  const name = isPhone ? onPhone : usualName
  if (name === false) return undefined
  const line = `${name}${shows ? ` (${shows})` : ''}${liveFlag && !isPhone ? `; live: ${liveFlag}` : ''}`
  return { name, line, shownBy: [event, ...alsoShownBy] }
}

/** The list may name events that the trace has. Those are taken out at its end. */
export function eventsThatWouldHelp({ record, reasons }: StallReport): string[] {
  const events: string[] = []
  for (const { words } of reasons) if (words) events.push(...words.events)
  if (record.state_class === 'runnable') events.push('sched_wakeup')
  if (record.queue_inferred) events.push('sched_migrate_task')
  if (record.state_class === 'blocked') events.push('sched_blocked_reason')
  return events
}
