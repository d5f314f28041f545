// A stack is printed, and written by `events`, as a heading and then a line for each frame. Inside it is one event.
// No line ends a stack, so one that is the last event so far must wait for whatever comes next.
import type { KernelEvent, TraceEvent } from '../model/events.js'

type StackEvent = KernelEvent<'kernel_stack' | 'user_stack'>

/** Far more than any tracer prints. Further frames stay events of their own. */
const MAX_FRAMES = 4096

/** Adds an event to the list or, if it is a frame, to the stack that it follows. Returns whether the list grew. */
export function addOrFold(events: TraceEvent[], event: TraceEvent): boolean {
  if (event.event === 'stack_frame') {
    const stack = events[indexOfOpenStack(events)] as StackEvent | undefined
    if (stack?.ts === event.ts && stack.cpu === event.cpu && (stack.frames ??= []).length < MAX_FRAMES) {
      stack.frames.push(event.args.frame)
      return false
    }
  }
  events.push(event)
  return true
}

/** Removes a stack that may still gain frames from the end of the list, and returns it as the start of the next. */
export function takeOpenStack(events: TraceEvent[]): TraceEvent[] {
  return events.splice(indexOfOpenStack(events))
}

/** A live run can put its notes between any two lines. */
const MAX_NOTES_INSIDE = 64

/** The length of the list if there is none. */
function indexOfOpenStack(events: readonly TraceEvent[]): number {
  let at = events.length - 1
  while (at > 0 && events[at]!.event === 'note' && events.length - at <= MAX_NOTES_INSIDE) at--
  const name = at < 0 ? undefined : events[at]!.event
  return name === 'kernel_stack' || name === 'user_stack' ? at : events.length
}
