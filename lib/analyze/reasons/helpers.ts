// Kernel threads that only pass on what a device or a timer has done. Their waits are those of the thread that they serve.
import { isHarmonyOsIrqThread } from '../../model/harmony-os.js'
import { isIdleWait } from '../idle-waits.js'
import { isWait } from '../walk/facts.js'
import type { Link } from '../walk/segments.js'

/** Chains of waits can be thousands long, and the wait that a helper serves is never far above it. */
const MAX_HELPERS = 6
const HANDLER_THREAD = /^(?:irq\/\d|napi\/|kworker\/|ksoftirqd\/|ktimers)/

/** The outermost wait that passes the test, among the link and the few above it. */
export function waitAbove(link: Link, passes: (wait: Link) => boolean): Link | undefined {
  let found: Link | undefined
  for (let at: Link | undefined = link; at && at.depth >= link.depth - MAX_HELPERS; at = at.waiter)
    if (at.facts && isWait(at.facts) && passes(at)) found = at
  return found
}

/** The link itself, or, if it is a kernel thread that had nothing to do yet, the thread that waited for it. */
export function servedWait(link: Link): Link {
  let served = link
  while (served.waiter?.facts && isWait(served.waiter.facts) && isIdleHelper(served)) served = served.waiter
  return served
}

function isHandlerThread(comm: string): boolean {
  return HANDLER_THREAD.test(comm) || isHarmonyOsIrqThread(comm)
}

function isIdleHelper({ facts, thread }: Link): boolean {
  return facts !== undefined && (isIdleWait(facts) || (facts.state === 'S' && isHandlerThread(thread.comm ?? '')))
}
