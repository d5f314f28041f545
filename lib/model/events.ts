// Events as the stages pass them on. written-events.ts has the form that users get.
import type { EventName, KernelArgs } from '../parse/events/index.js'
import type { MarkerArgs } from '../parse/events/markers.js'
import type { NoteEvent } from './notes.js'

export type { EventName, KernelArgs, MarkerArgs }

export type Context = 'task' | 'hardirq' | 'softirq' | 'nmi'
export type TimeUnit = 'ns' | 'ticks'

/** Who was on the CPU, by the prefix of the line. The name and the pid can be stale. */
export interface Task {
  cpu: number
  tid?: number
  pid?: number
  comm?: string
}

export interface EventPrefix extends Task {
  /** Nanoseconds, or ticks for a clock that prints a bare integer. */
  ts: number
  context?: Context
  /** Only on the events that are written out, and only for a clock in ticks. */
  time_unit?: 'ticks'
}

/** An event as its line had it. Only the events that are written as `other` keep this. */
export interface Printed {
  readonly name: string
  /** The payload. It is empty, as are `args`, in a run that writes no events. */
  readonly text: string
  /** The payload's `key=value` pairs. */
  readonly args: Record<string, string>
}

/** A stack holds the frames from the lines under its heading, innermost first. */
type FramesOf<Name> = Name extends 'kernel_stack' | 'user_stack' ? { frames?: string[] } : unknown

/** An event whose payload has been parsed. `KernelEvent<'sched_switch'>` is one kind, and `KernelEvent` is any. */
export type KernelEvent<Name extends EventName = EventName> = {
  [Key in Name]: EventPrefix & { event: Key; args: KernelArgs<Key>; printed?: Printed } & FramesOf<Key>
}[Name]

export interface UnparsedEvent extends EventPrefix {
  event: 'other'
  args: undefined
  printed: Printed
}

/** A LOST, DROPPED or "buffer started" line. It has no time of its own. */
export interface LostEvent {
  event: 'lost'
  cpu: number
  args: {
    reason: 'overrun' | 'buffer_start'
    count?: number
    /** The time up to which the CPU's events are missing, if the input tells it ahead. */
    until?: number
  }
}

/** A row of a systrace PROCESS DUMP. A process row has `name`; a thread row has `tid`. */
export interface ProcessDumpEvent {
  event: 'process_dump'
  args: { pid: number; ppid?: number; name?: string; tid?: number; comm?: string }
}

/** The last event of an input. */
export interface InputStatsEvent {
  event: 'input_stats'
  args: { lines: number; events: number; bad_lines: number; time_unit: TimeUnit }
}

export type TimedEvent = KernelEvent | UnparsedEvent
export type UntimedEvent = LostEvent | ProcessDumpEvent | NoteEvent | InputStatsEvent
export type TraceEvent = TimedEvent | UntimedEvent

export function isTimed(event: TraceEvent): event is TimedEvent {
  return 'ts' in event
}

/** Exporters add a `clock_sync` marker at time zero, or on another clock, so its time is not the trace's. */
export function isClockSync(event: TraceEvent): boolean {
  return event.event === 'tracing_mark_write' && event.args.phase === 'clock_sync'
}

const FRAME_TIMELINE = /^(?:(?:expected|actual)_(?:display|surface)_frame|frame_end)$/

export function isFrameTimeline(name: string): boolean {
  return FRAME_TIMELINE.test(name)
}

/**
 * FrameTimeline's events happen on no CPU, and their `cpu` means nothing. They can lie before and after the time that
 * ftrace covers, so they do not move the trace's time.
 */
export function isOnNoCpu(event: TimedEvent): boolean {
  return event.tid === undefined && event.printed !== undefined && isFrameTimeline(event.event)
}

/** `args` are undefined if the payload did not parse, which only an event with `printed` may be. */
export function timedEvent(
  kind: Pick<TimedEvent, 'event'>,
  ts: number,
  cpu: number,
  task: Omit<Task, 'cpu'>,
  context: Context | undefined,
  args: object | undefined,
  printed?: Printed,
): TimedEvent {
  const { tid, pid, comm } = task
  return { event: args ? kind.event : 'other', ts, cpu, tid, pid, comm, context, args, printed } as TimedEvent
}

/** The counts of several inputs together. */
export function addInputStats(
  sum: InputStatsEvent['args'] | undefined,
  more: InputStatsEvent['args'],
): InputStatsEvent['args'] {
  if (!sum) return more
  return {
    lines: sum.lines + more.lines,
    events: sum.events + more.events,
    bad_lines: sum.bad_lines + more.bad_lines,
    time_unit: sum.events > 0 ? sum.time_unit : more.time_unit,
  }
}
