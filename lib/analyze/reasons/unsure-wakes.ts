// Without the flags of a line, or the events of interrupts, a wake that an interrupt made looks like the work of the
// thread that it interrupted. All that the walk then finds behind that thread is in doubt.
import { usualValue } from '../stalls/majority.js'
import type { Link } from '../walk/segments.js'
import { waitAbove } from './helpers.js'
import type { Machine, Share } from './reason.js'

export const UNSURE_WAKE = {
  notes: ['the thread that seems to have woken it may only have been under an interrupt, and is then not to blame'],
  advice: undefined,
  events: ['irq_handler_entry'],
}

const KERNEL_HELPER = /^(?:irq\/|kworker\/|udk-irq-)/

/** A binder call, a lock's slice, a shared process or a kernel helper makes the wake likely enough. */
function isUnsure({ thread, facts, stack }: Link): boolean {
  const waker = facts!.waker
  if (!waker || facts!.waker_context !== undefined || stack?.call || stack?.name.includes('contention')) return false
  return (waker.pid === undefined || waker.pid !== thread.pid) && !KERNEL_HELPER.test(waker.comm ?? '')
}

export function restsOnUnsureWake({ segments }: Share, machine: Machine): boolean {
  if (machine.showsContexts || machine.hasSeen('irq_handler_entry')) return false
  return usualValue(segments, ({ link }) => link.waiter && waitAbove(link.waiter, isUnsure) !== undefined) === true
}
