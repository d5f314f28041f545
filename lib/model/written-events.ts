// Events as `events` writes them and as the library hands them out. `parse/check-event.ts` reads them back.
//
// An event that 0.1.0 had no parser for is written as `other`, because programs match on that.
// Its typed values are then in `fields`.
import type { FieldEventName, KernelArgs, KernelEventName } from '../parse/events/index.js'
import { timedEvent } from './events.js'
import type { EventPrefix, TimedEvent, TraceEvent, UntimedEvent } from './events.js'

/** An event that is written under its own name. `KernelEvent<'sched_switch'>` is one kind, and `KernelEvent` is any. */
export type WrittenKernelEvent<Name extends KernelEventName = KernelEventName> = {
  [Key in Name]: EventPrefix & { event: Key; args: KernelArgs<Key> }
}[Name]

export interface OtherEvent extends EventPrefix {
  event: 'other'
  name: string
  text: string
  args: Record<string, string>
  /** Typed values, if the event has a parser and its payload parses. */
  fields?: object
}

export type EventFields<Name extends FieldEventName> = KernelArgs<Name>

/** An `other` event with typed values. `FieldEvent<'sched_migrate_task'>` is one kind, and `FieldEvent` is any. */
export type FieldEvent<Name extends FieldEventName = FieldEventName> = {
  [Key in Name]: OtherEvent & { name: Key; fields: EventFields<Key> }
}[Name]

export type WrittenEvent = WrittenKernelEvent | OtherEvent | UntimedEvent

const STACK_FRAME = { event: 'stack_frame' } as const

/** Each frame of a stack is written as an event of its own, after the heading. */
export function withFramesApart(events: readonly TraceEvent[]): TraceEvent[] {
  const lines: TraceEvent[] = []
  for (const event of events) {
    lines.push(event)
    if (event.event !== 'kernel_stack' && event.event !== 'user_stack') continue
    for (const frame of event.frames ?? []) {
      const printed = { name: STACK_FRAME.event, text: frame, args: {} }
      const line = timedEvent(STACK_FRAME, event.ts, event.cpu, event, event.context, { frame }, printed)
      lines.push(event.time_unit ? { ...line, time_unit: event.time_unit } : line)
    }
  }
  return lines
}

export function writtenEvent(event: TraceEvent): WrittenEvent {
  const { printed } = event as TimedEvent
  if (!printed) return event as WrittenEvent
  const { ts, cpu, tid, pid, comm, context, args: fields, time_unit } = event as TimedEvent
  const { name, text, args } = printed
  return { event: 'other', ts, cpu, tid, pid, comm, context, name, text, args, fields, time_unit }
}
