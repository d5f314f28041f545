import type { RecordType, TraceRecord } from '../model/records.js'
import type { TraceView, TrackListener } from '../track/view.js'

/** As `dueAt`: before every time, so `advance` runs right after the present event. */
export const AT_ONCE = -Infinity
/** As `dueAt`: no call of `advance` but the one after each batch. */
export const NOT_DUE = Infinity

/** Turns what the tracker finds into the items of some output. Any number of analyses can share one tracker. */
export interface Analysis<Item> {
  /** The record types that it reads. The tracker skips the work that no analysis needs. Undefined is all. */
  readonly types?: readonly RecordType[]
  /** Whether it can work from saved records, where there is no view and nothing to listen to. */
  readonly readsSavedRecords: boolean
  /** `advance` runs after each batch of events, and also after any event that takes the trace's time to this or later. */
  readonly dueAt: number
  /** Runs before the first event. What it returns hears of each change. */
  start?(view: TraceView): TrackListener | readonly TrackListener[] | undefined
  /**
   * Gets the records that have become final since the last call. They are shared, and must not be changed.
   * Long work that gives no items should give empty batches, since signals are seen only between batches.
   */
  advance(records: TraceRecord[]): Iterable<Item[]>
  /** Gets the last records: the spans that were still open, and `stats`. */
  end(records: TraceRecord[]): Iterable<Item[]>
}
