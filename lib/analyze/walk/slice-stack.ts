// A thread's open slices and binder calls. Each frame points to the one around it, so a change of stack costs one object.
import { MAX_PATH_FRAMES } from '../../model/limits.js'
import type { Activity, CallActivity } from '../../track/view.js'

export interface Frame {
  readonly name: string
  readonly category: Activity['category']
  readonly call: CallActivity | undefined
  /** The `order` of its activity. */
  readonly order: number
  readonly outer: Frame | undefined
  readonly depth: number
}

/** The innermost frame, or undefined outside all slices. */
export type Stack = Frame | undefined

export function pushed(outer: Stack, activity: Activity): Stack {
  const depth = outer ? outer.depth + 1 : 1
  if (depth > MAX_PATH_FRAMES) return outer
  const { category, order } = activity
  if (activity.category !== 'binder') return { name: activity.name, category, call: undefined, order, outer, depth }
  const { server_pid, code } = activity.record
  const name = `binder call${server_pid === undefined ? '' : ` to pid ${server_pid}`}, code ${code}`
  return { name, category, call: activity, order, outer, depth }
}

export function stackOf(activities: readonly Activity[]): Stack {
  return activities.slice(0, MAX_PATH_FRAMES).reduce(pushed, undefined)
}

/** Outermost first. */
export function framesOf(stack: Stack): Frame[] {
  const frames: Frame[] = []
  for (let frame = stack; frame; frame = frame.outer) frames.push(frame)
  return frames.reverse()
}

/** The frames that both stacks of one thread have. They were open for all the time between the two. */
export function sharedFrames(a: Stack, b: Stack): Stack {
  while (a && b && a.order !== b.order) {
    if (a.order > b.order) a = a.outer
    else b = b.outer
  }
  return b && a
}

export function haveSameNames(a: Stack, b: Stack): boolean {
  for (; a !== b; a = a.outer, b = b.outer) if (!a || !b || a.name !== b.name) return false
  return true
}

/** A frame for people, who know a binder server by its name. */
export function frameLabel({ name, call }: Frame): string {
  return call ? callLabel(call) : name
}

export function callLabel({ server, record: { server_pid, code } }: CallActivity): string {
  const pid = server_pid === undefined ? undefined : `pid ${server_pid}`
  const name = server?.process?.name || server?.comm || pid
  return `binder call${name === undefined ? '' : ` to ${name}`}, code ${code}`
}
