// The record types that more than one tracker or analysis makes. A family of trackers defines its own.
// A value that is not known is left out. docs/records.md says what each key means.
import type { FamilyAnomaly, FamilyRecord } from '../track/families/index.js'
import { DIAGNOSIS, FINDING } from './finding-records.js'
import { HOST_KEYS } from './notes.js'
import { context, INCOMPLETE, SPAN, stateClass, THREAD } from './record-keys.js'
import { boolean, count, defineRecord, listOf, number, oneOf, optional, text } from './record-spec.js'
import type { Key, RecordOf, RecordSpec, ValuesOf } from './record-spec.js'
import { STALL, STALL_TOTALS } from './stall-records.js'

const SCHED_SLICE = defineRecord(
  'sched_slice',
  'One stay of a thread, or of idle, on a CPU.',
  { ...SPAN, cpu: count, ...THREAD, prio: number, end_state: optional(text), ...INCOMPLETE },
  ['ts', 'dur', 'cpu', 'utid', 'tid'],
)

/** Innermost first. Records share one frozen array for each distinct stack. */
const FRAMES: Key<readonly string[]> = listOf(text)

const THREAD_STATE = defineRecord('thread_state', 'One stay of a thread in one state.', {
  ...SPAN,
  ...THREAD,
  state: text,
  state_class: stateClass,
  /** Running: where. Runnable: the CPU that it then got. */
  cpu: optional(count),
  next_info: optional(text),
  prio: optional(number),
  waker_tid: optional(count),
  waker_utid: optional(count),
  waker_comm: optional(text),
  waker_context: optional(context),
  waker_irq: optional(text),
  waking_ts: optional(count),
  preempted_by_tid: optional(count),
  preempted_by_comm: optional(text),
  iowait: optional(boolean),
  blocked_function: optional(text),
  blocked_delay: optional(number),
  binder_id: optional(number),
  io_id: optional(count),
  kernel_stack: optional(FRAMES),
  user_stack: optional(FRAMES),
  waker_stack: optional(FRAMES),
  waker_user_stack: optional(FRAMES),
  /** Runnable: the CPU in whose queue it began. */
  queued_cpu: optional(count),
  /** Runnable for 1 ms or more: the thread that ran longest in its way. */
  behind_tid: optional(count),
  behind_utid: optional(count),
  behind_comm: optional(text),
  behind_prio: optional(number),
  behind_dur: optional(count),
  idle_dur: optional(count),
  queue_inferred: optional(boolean),
  /** A live run found the thread in this state. `ts` is then the trace's start, and `dur` a lower bound. */
  began_earlier: optional(boolean),
  ...INCOMPLETE,
})

/** Only on a marker that was written in an interrupt. The thread is then the one that was interrupted. */
const WRITTEN_IN = { context: optional(context) }

const SLICE = defineRecord(
  'slice',
  'A named stretch of work.',
  {
    ...SPAN,
    ...THREAD,
    category: oneOf('marker', 'async', 'workqueue', 'binder_lock', 'suspend', 'regulator', 'syscall', 'function'),
    name: text,
    depth: count,
    cookie: optional(text),
    track: optional(text),
    running_dur: optional(number),
    runnable_dur: optional(count),
    sleeping_dur: optional(count),
    blocked_dur: optional(count),
    level: optional(text),
    tag: optional(text),
    chain_id: optional(text),
    span_id: optional(text),
    parent_span_id: optional(text),
    arguments: optional(text),
    ret: optional(number),
    ...WRITTEN_IN,
    ...INCOMPLETE,
  },
  ['ts', 'dur', 'category', 'name'],
)

const COUNTER = defineRecord(
  'counter',
  'One sample of a value.',
  {
    ts: count,
    category: oneOf('cpu', 'clock_rate', 'clock_state', 'regulator', 'marker'),
    name: text,
    value: number,
    cpu: optional(count),
    pid: optional(count),
    /** The real process of a marker's writer, if the marker names another. */
    writer_pid: optional(count),
  },
  ['ts'],
)

const INSTANT = defineRecord(
  'instant',
  'A marker without a duration.',
  {
    ts: count,
    ...THREAD,
    category: oneOf('marker', 'text', 'clock_sync'),
    name: text,
    track: optional(text),
    ...WRITTEN_IN,
  },
  ['ts'],
)

const LIFE = { start_ts: optional(count), end_ts: optional(count), final: boolean }

const THREAD_RECORD = defineRecord(
  'thread',
  'Written when a thread is first seen, on each change, and once with `final: true`.',
  { ts: count, ...THREAD, cgroup: optional(text), ...LIFE },
  ['ts', 'utid', 'tid'],
)

const PROCESS = defineRecord(
  'process',
  'Written when a process is first seen, on each change, and once with `final: true`.',
  { ts: count, upid: count, pid: count, name: optional(text), parent_upid: optional(count), ...LIFE },
  ['ts', 'upid', 'pid'],
)

const LOST = defineRecord('lost', "A stretch of one CPU's time whose events are missing.", {
  ...SPAN,
  cpu: count,
  reason: oneOf('overrun', 'buffer_start', 'mismatch', 'time_jump'),
  count: optional(count),
})

const HOST = defineRecord('host', 'The machine of a live trace, and its time of day.', { ts: count, ...HOST_KEYS })

const CRITICAL_PATH = defineRecord(
  'critical_path',
  "A stretch of a root thread's time, charged to the thread that it depended on.",
  {
    ...SPAN,
    ...THREAD,
    state: optional(text),
    state_class: optional(stateClass),
    depth: count,
    /** Outermost first: process, thread, open slices and binder calls, state, blocked function, kernel frames. */
    stack: listOf(text),
    root_tid: count,
    root_utid: count,
    ...INCOMPLETE,
  },
  ['ts'],
)

export const SHARED_RECORDS = [
  SCHED_SLICE,
  THREAD_STATE,
  SLICE,
  COUNTER,
  INSTANT,
  THREAD_RECORD,
  PROCESS,
  LOST,
  HOST,
  CRITICAL_PATH,
  STALL,
  STALL_TOTALS,
  FINDING,
  DIAGNOSIS,
] as const

export const STATS_KEYS = {
  lines: count,
  events: count,
  bad_lines: count,
  out_of_order: count,
  mismatched_switches: count,
  lost_events: count,
  evicted: count,
  time_unit: oneOf('ns', 'ticks'),
}

/** What the tracker's core counts in `stats`. Each family adds counts of its own. */
export const CORE_ANOMALIES = [
  'holes',
  'overlapping_runs',
  'unknown_states',
  'unmatched_blocked_reasons',
  'priming_switches',
  'events_without_thread',
  'exec_tid_swaps',
  'missed_deaths',
  'damaged_timestamps',
  'clock_restarts',
] as const

/** The counts are optional in the schema, since an earlier version wrote fewer of them. */
export function defineStats(anomalies: readonly string[]): RecordSpec {
  const counts = Object.fromEntries(anomalies.map(name => [name, optional(count)]))
  const description = 'The last record: what was read, and how often each anomaly was met.'
  return defineRecord('stats', description, { ...STATS_KEYS, ...counts }, ['events'])
}

export type Anomaly = (typeof CORE_ANOMALIES)[number] | FamilyAnomaly
/** The counts that 0.1.0 wrote. Saved records may lack any later one, so those are optional. */
type FirstAnomaly =
  | 'holes'
  | 'overlapping_runs'
  | 'unknown_states'
  | 'unmatched_blocked_reasons'
  | 'priming_switches'
  | 'events_without_thread'
  | 'exec_tid_swaps'
  | 'missed_deaths'
  | 'malformed_markers'
  | 'unmatched_slice_ends'
  | 'unmatched_async_ends'
  | 'repeated_async_begins'
  | 'unmatched_irq_exits'
  | 'unmatched_binder_receipts'
  | 'unmatched_binder_replies'
  | 'unmatched_binder_failures'
export type StatsRecord = { type: 'stats' } & ValuesOf<typeof STATS_KEYS> &
  Record<FirstAnomaly, number> &
  Partial<Record<Anomaly, number>>

export type TraceRecord = RecordOf<(typeof SHARED_RECORDS)[number]> | FamilyRecord | StatsRecord
export type RecordType = TraceRecord['type']
export type RecordOfType<Type extends RecordType> = Extract<TraceRecord, { type: Type }>

export type SchedSliceRecord = RecordOf<typeof SCHED_SLICE>
export type ThreadStateRecord = RecordOf<typeof THREAD_STATE>
export type SliceRecord = RecordOf<typeof SLICE>
export type CounterRecord = RecordOf<typeof COUNTER>
export type InstantRecord = RecordOf<typeof INSTANT>
export type ThreadRecord = RecordOf<typeof THREAD_RECORD>
export type ProcessRecord = RecordOf<typeof PROCESS>
export type LostRecord = RecordOf<typeof LOST>
export type CriticalPathRecord = RecordOf<typeof CRITICAL_PATH>
export type { CauseKind, StallCause, StallRecord, StallTotalsRecord } from './stall-records.js'
export type { DiagnosisRecord, FindingRecord } from './finding-records.js'
export type BinderRecord = RecordOfType<'binder'>
export type IrqRecord = RecordOfType<'irq'>

export type ThreadKeys = ValuesOf<typeof THREAD>
export type SpanKeys = ValuesOf<typeof SPAN & typeof INCOMPLETE>
export type Incomplete = NonNullable<SpanKeys['incomplete']>
export type StateClass = ThreadStateRecord['state_class']
export type SliceCategory = SliceRecord['category']
export type IrqCategory = IrqRecord['category']

/** Such a record is no part of the trace's extent. Exporters add their marker at time zero, or on another clock. */
export function isClockSyncRecord(record: TraceRecord): boolean {
  return record.type === 'host' || (record.type === 'instant' && record.category === 'clock_sync')
}
