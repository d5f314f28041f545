// A frame, a start-up or a hold is walked in legs: each is a stretch of its time in one thread's hands.
import { elapsed } from '../../model/time.js'
import type { FramePart, ThreadView } from '../../track/view.js'
import { ON_GPU } from '../reasons/gpu.js'
import type { SpanFacts } from '../walk/facts.js'
import type { History } from '../walk/history.js'
import { chained, plainSegment } from '../walk/segments.js'
import type { Segment } from '../walk/segments.js'
import { boundedWalk } from '../walk/walk.js'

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
  // In a `build` leg, the slices of the thread that it waits for are the leg's own.
  const along = (walked: ThreadView, from: number, to: number = end): Segment[] =>
    boundedWalk(history, walked, from, to, allowsTotals, kind === 'build' ? 1 : 0)
  const segments = along(thread, start)
  const idleFrom = kind === 'whole' ? segments.find(isIdle)?.start : undefined
  if (idleFrom === undefined) return segments
  // Without markers, a frame is the main thread's until that rests, and then the render thread's.
  // The time in which that one rests too is unknown.
  const rest = { start: idleFrom, end, dur: elapsed(idleFrom, end) }
  const { renderer } = leg
  return [
    along(thread, start, idleFrom),
    renderer
      ? along(renderer, idleFrom).map(one => (isIdle(one) ? unwalked(one, renderer, undefined) : one))
      : [unwalked(rest, thread, undefined)],
  ].flat()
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
  return plainSegment(link, start, end, dur, facts ? 'waiting' : 'unknown')
}
