// A frame, a start-up or a hold is walked in legs: each is a stretch of its time in one thread's hands.
import { elapsed } from '../../model/time.js'
import type { FramePart, ThreadView } from '../../track/view.js'
import { ON_GPU } from '../reasons/gpu.js'
import type { SpanFacts } from '../walk/facts.js'
import type { History } from '../walk/history.js'
import { chained } from '../walk/segments.js'
import type { Segment } from '../walk/segments.js'
import { walk } from '../walk/walk.js'

/** `main` is all of a start-up, a hold or an async slice. Without a thread, the trace does not show whose time it was. */
export interface Leg extends Omit<FramePart, 'kind'> {
  readonly kind: FramePart['kind'] | 'main'
}

/** `owner` is the stalled thread. The segments tile the leg. */
export function segmentsOfLeg(history: History, owner: ThreadView, leg: Leg, allowsTotals: boolean): Segment[] {
  const { kind, thread, start, end } = leg
  const whole = { start, end, dur: elapsed(start, end) }
  // The thread that waits for the GPU only watches it, so what that thread does is no cause.
  if (kind === 'gpu') return [unwalked(whole, thread ?? owner, ON_GPU)]
  if (!thread) return [unwalked(whole, owner, undefined)]
  const segments = [...walk(history, thread, start, end, { followCpu: true, allowsTotals })].flat()
  // An idle main thread is no cause either: the frame was then with a thread that the trace does not name.
  return kind === 'whole' ? segments.map(one => (isIdle(one) ? unwalked(one, thread, undefined) : one)) : segments
}

/** Whether the thread of the segment's leg slept outside every slice. */
export function isIdle({ link, stack }: Segment): boolean {
  return (link.root ?? link).facts?.state_class === 'sleeping' && !(link.root ? link.root.stack : stack)
}

function unwalked(
  { start, end, dur }: Pick<Segment, 'start' | 'end' | 'dur'>,
  thread: ThreadView,
  facts: SpanFacts | undefined,
): Segment {
  const link = chained(thread, facts, NaN, undefined, undefined)
  const cause = facts ? 'waiting' : 'unknown'
  return { start, end, dur, link, stack: undefined, cause, cpu: undefined, incomplete: undefined }
}
