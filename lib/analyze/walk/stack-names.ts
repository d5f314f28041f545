import type { ThreadView } from '../../track/view.js'
import type { SpanFacts } from './facts.js'
import { framesOf } from './slice-stack.js'
import type { Stack } from './slice-stack.js'

export type StateFacts = Pick<SpanFacts, 'state'> & Partial<Pick<SpanFacts, 'blocked_function' | 'kernel_stack'>>

/** A record's `stack`. Outermost first: process, thread, slices and calls, state, blocked function, kernel frames. */
export function stackNames(thread: ThreadView, stack: Stack, facts: StateFacts | undefined): string[] {
  const name = thread.comm || `tid ${thread.tid}`
  const names = thread.pid === undefined ? [name] : [thread.process?.name || `pid ${thread.pid}`, name]
  if (stack) for (const frame of framesOf(stack)) names.push(frame.name)
  if (!facts) return names
  names.push(facts.state)
  if (facts.blocked_function !== undefined) names.push(facts.blocked_function)
  if (facts.kernel_stack) names.push(...facts.kernel_stack.toReversed())
  return names
}
