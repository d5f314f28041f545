import type { Context, MarkerArgs } from '../model/events.js'
import type { Whole } from '../model/record-spec.js'
import type { Incomplete, SliceCategory, SliceRecord } from '../model/records.js'
import { elapsed } from '../model/time.js'
import type { Thread } from './model.js'

/** What is known of any slice at its begin. */
export interface SliceStart {
  readonly thread: Thread
  readonly ts: number
  /** Counts up with each begin, and so orders slices that have the same `ts`. */
  readonly order: number
  readonly category: SliceCategory
  readonly name: string
  readonly depth: number
  readonly marker: MarkerArgs | undefined
  /** Of a syscall or a function, as printed. */
  readonly arguments?: string
  /** Only for a marker that was written in an interrupt. */
  readonly context: Context | undefined
}

export function sliceRecord(slice: SliceStart, end: number, incomplete: Incomplete | undefined): Whole<SliceRecord> {
  const { thread, ts, marker } = slice
  return {
    type: 'slice',
    ts,
    dur: end > ts ? elapsed(ts, end) : 0,
    utid: thread.utid,
    tid: thread.tid,
    upid: thread.upid,
    pid: thread.pid,
    comm: thread.comm,
    category: slice.category,
    name: slice.name,
    depth: slice.depth,
    cookie: marker?.cookie,
    track: marker?.track,
    running_dur: undefined,
    runnable_dur: undefined,
    sleeping_dur: undefined,
    blocked_dur: undefined,
    level: marker?.level,
    tag: marker?.tag,
    chain_id: marker?.chain_id,
    span_id: marker?.span_id,
    parent_span_id: marker?.parent_span_id,
    arguments: slice.arguments,
    ret: undefined,
    context: slice.context,
    incomplete,
  }
}
