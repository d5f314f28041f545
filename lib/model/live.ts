import type { TraceEvent } from './events.js'

/** A thread, a record or an event. */
export interface TaskIds {
  readonly tid?: number | undefined
  readonly pid?: number | undefined
}

/** What is known only while this machine is being traced. */
export interface LiveTrace {
  /** How far the analysis is behind the kernel. */
  readonly lagSeconds: number
  /** With --children: whether this is the traced command or a descendant, at `ts` or else now. */
  readonly isChild?: (task: TaskIds, ts?: number) => boolean
  /** Such as "14:03:07.123", in the local time zone. Undefined for a clock in ticks. */
  timeOfDay(ts: number): string | undefined
  /** The pipeline calls this with each batch, before any analysis sees it. */
  observe(events: readonly TraceEvent[]): void
}
