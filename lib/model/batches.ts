import type { TimeUnit, TraceEvent } from './events.js'
import type { TraceRecord } from './records.js'

/** The whole lines that were read since the last batch, with one character for each byte. */
export interface SourceText {
  readonly text: string
  /** In the order of the text. */
  readonly events: readonly TraceEvent[]
  /** For each event, the offset of its first line. The final `input_stats` has none. */
  readonly starts: readonly number[]
}

/** What a reader makes of one chunk. One input holds either events or the records that an earlier run saved. */
export type InputBatch =
  | {
      readonly kind: 'events'
      readonly events: TraceEvent[]
      /** Known from the first event on. */
      readonly timeUnit?: TimeUnit
      /** Only if `keepsText` asked for it, and the input is text. */
      readonly source?: SourceText | undefined
    }
  | { readonly kind: 'records'; readonly records: TraceRecord[] }

export type EventsBatch = Extract<InputBatch, { kind: 'events' }>
