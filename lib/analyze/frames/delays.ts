// An app's stall as its developer sees it: what the thread of each leg was doing, and in which of its slices.
// The reasons of a stall then say why a wait took so long.
import type { DelayKind } from '../../model/stall-records.js'
import type { ThreadView } from '../../track/view.js'
import { withoutSerials } from '../slice-names.js'
import type { Stall } from '../stalls/rules.js'
import { Digest } from '../walk/digest.js'
import { framesOf } from '../walk/slice-stack.js'
import type { Frame, Stack } from '../walk/slice-stack.js'
import type { Link, Segment } from '../walk/segments.js'
import { isIdle } from './legs.js'
import type { Leg } from './legs.js'
import { runtimeLockOf, lockSliceOf } from './locks.js'

/** All the time of one stall that has one leg, thread, kind, resource and place. */
export interface Delay {
  readonly kind: DelayKind
  readonly leg: Leg
  readonly thread: ThreadView | undefined
  /** A binder call's server, or a lock's owner. */
  readonly resource: string | undefined
  /** Its slices, outermost first, without serial numbers. */
  readonly place: readonly string[]
  readonly segments: readonly Segment[]
  readonly dur: number
}

interface Activity extends Pick<Delay, 'kind' | 'thread'> {
  readonly resource?: string | undefined
  /** The slice around the call, the lock or the work. */
  readonly stack: Stack
}

interface Piece {
  readonly segment: Segment
  readonly path: readonly string[]
}

/** A slice with less than this share of the stall is counted with the slice around it. */
const NOTABLE_SLICE = 0.1
const BUFFER_WAIT = /^(?:dequeueBuffer|waitForBufferRelease|H:RequestBuffer)/
/** A driver holds the render thread back until the GPU has finished an earlier frame. */
const GPU_WAIT = /^(?:Throttling EGL Production|waitForever|waiting for GPU completion)/
const DRAW = /^(?:draw$|draw-|postAndWait|syncAndDrawFrame)/

/** Longest first. They add up to the stall. */
export function delaysOf(stall: Stall, walked: readonly (readonly [Leg, readonly Segment[]])[]): Delay[] {
  const notable = NOTABLE_SLICE * (stall.end - stall.start)
  const paths = new Map<Stack, string[]>()
  function pathOf(stack: Stack): string[] {
    if (!paths.has(stack)) paths.set(stack, placeOf(stack, stall))
    return paths.get(stack)!
  }
  const delays = walked.flatMap(([leg, segments]) => {
    const groups = new Map<string, { activity: Activity; pieces: Piece[] }>()
    for (const segment of segments) {
      const activity = activityOf(segment, leg, stall)
      const key = `${activity.kind} ${activity.thread?.utid} ${activity.resource}`
      if (!groups.has(key)) groups.set(key, { activity, pieces: [] })
      groups.get(key)!.pieces.push({ segment, path: pathOf(activity.stack) })
    }
    return [...groups.values()].flatMap(({ activity: { kind, thread, resource }, pieces }) =>
      bySlice(pieces, [], notable).map(part => ({ kind, leg, thread, resource, ...part })),
    )
  })
  return delays.sort((a, b) => b.dur - a.dur)
}

/** Each notable slice gets its own time, and what is left stays with `place`. */
function bySlice(pieces: Piece[], place: string[], notable: number): Pick<Delay, 'place' | 'segments' | 'dur'>[] {
  const inner = new Map<string | undefined, Piece[]>()
  for (const piece of pieces) {
    const name = piece.path[place.length]
    if (!inner.has(name)) inner.set(name, [])
    inner.get(name)!.push(piece)
  }
  const parts: ReturnType<typeof bySlice> = []
  const rest: Piece[][] = []
  for (const [name, some] of inner) {
    const isNamed = name !== undefined && (inner.size === 1 || durOf(some) >= notable)
    if (isNamed) parts.push(...bySlice(some, [...place, name], notable))
    else rest.push(some)
  }
  const own = rest.flat()
  if (own.length > 0) parts.push({ place, segments: own.map(({ segment }) => segment), dur: durOf(own) })
  return parts
}

function durOf(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, { segment }) => sum + segment.dur, 0)
}

/** Leaves out the callback that is the frame, and the slices around that. */
function placeOf(stack: Stack, { name }: Stall): string[] {
  const frames = framesOf(stack).filter(({ category }) => category !== 'binder')
  const inside = frames.slice(frames.findLastIndex(frame => frame.name === name || isResync(frame)) + 1)
  return inside.map(frame => withoutSerials(frame.name))
}

function isResync({ name }: Frame): boolean {
  return name.startsWith('Choreographer#doFrame - ')
}

function activityOf(segment: Segment, leg: Leg, stall: Stall): Activity {
  if (leg.kind === 'gpu') return { kind: 'gpu', thread: undefined, stack: undefined }
  const actor = actorOf(segment, leg)
  const { thread, facts } = actor
  const stack = actor === segment.link ? segment.stack : actor.stack
  const state = facts?.state_class
  if (state === 'running') return { kind: 'work', thread, stack }

  const call = stack?.call
  // A server often takes its caller's CPU, and then works for the caller.
  if (state === 'runnable' && !(call && call.server === segment.link.thread)) return { kind: 'cpu', thread, stack }
  const buffer = outermost(stack, BUFFER_WAIT)
  // A new buffer is allocated, which is no wait for a free one.
  if (buffer && !outermost(stack, /alloc/i)) return { kind: 'buffer', thread, stack: buffer }
  const lock = lockSliceOf(stack)
  if (lock) return { kind: 'lock', thread, stack: lock.outer, resource: runtimeLockOf(lock.name).owner }
  if (call) return { kind: 'binder', thread, stack, resource: call.server?.process?.name ?? call.server?.comm }
  if (outermost(stack, GPU_WAIT)) return { kind: 'gpu', thread, stack }
  if (leg.kind === 'ui' && waitsForPreviousFrame(actor, stack, segment.start, stall))
    return { kind: 'previous_frame', thread, stack: undefined }
  if (state !== undefined) return { kind: state === 'blocked' ? 'blocked' : 'sleep', thread, stack }
  const isUnborn = stall.startup?.category === 'cold' && segment.start < thread.firstSeen
  return isUnborn
    ? { kind: 'launch', thread: undefined, stack }
    : { kind: 'unknown', thread: leg.thread && thread, stack }
}

/** Flutter's raster thread is idle until its UI thread has built the frame, so that time is the UI thread's. */
function actorOf(segment: Segment, leg: Leg): Link {
  let { link } = segment
  if (leg.kind !== 'build' || !isIdle(segment)) return link.root ?? link
  while (link.depth > 1) link = link.waiter!
  return link
}

function outermost(stack: Stack, name: RegExp): Stack {
  let found: Stack
  for (let frame = stack; frame; frame = frame.outer) if (name.test(frame.name)) found = frame
  return found
}

/** The UI thread waits in `draw` until the render thread can take the frame from it. */
function waitsForPreviousFrame({ facts }: Link, stack: Stack, ts: number, { legs, history }: Stall): boolean {
  // Without the thread's states, only `postAndWait` shows that it waited.
  if (!stack || !(facts ? DRAW.test(stack.name) : stack.name === 'postAndWait')) return false
  const renderer = legs?.find(({ kind }) => kind === 'render')?.thread
  const rendering = renderer && history.thread(renderer)?.stackAt(ts)
  const drawFrame = rendering instanceof Digest ? undefined : outermost(rendering, /^DrawFrame/)
  return drawFrame !== undefined && drawFrame.order < outermost(stack, DRAW)!.order
}
