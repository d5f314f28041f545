// Where each record is drawn, and under what name. The page and the trace-event export both follow this.
import { isClockSyncRecord } from '../model/records.js'
import type {
  BinderRecord,
  CounterRecord,
  RecordOfType,
  SliceRecord,
  ThreadKeys,
  TraceRecord,
} from '../model/records.js'
import { elapsed } from '../model/time.js'
import { BYTES, scaled, threadLabel } from './text.js'

/** The lanes of a CPU, from the top. */
export const CPU_LANES = ['threads', 'lost', 'interrupts', 'frequency'] as const

/** The lanes of a thread, from the top. Spans of different kinds can partly overlap, so each kind has its own. */
export const THREAD_LANES = [
  'states',
  'markers',
  'workqueue',
  'binder_lock',
  'suspend',
  'regulator',
  'binder',
  'syscall',
  'function',
  'in interrupts',
  'instants',
  'other',
] as const

export const FRAMES_LANE = 'frames'
const STARTUPS_LANE = 'start-ups'

export type CpuLane = (typeof CPU_LANES)[number]
export type ThreadLane = (typeof THREAD_LANES)[number]

export type Place =
  | { owner: 'cpu'; cpu: number; lane: CpuLane }
  | { owner: 'thread'; thread: ThreadKeys; lane: ThreadLane }
  /** The process of `thread`. */
  | { owner: 'process'; thread: ThreadKeys; lane: string }
  /** A counter marker, or a frame of FrameTimeline, names its process by pid alone. */
  | { owner: 'pid'; pid: number; lane: string }
  | { owner: 'system'; group: 'Power and clocks' | 'Disks'; lane: string }

/** One thing to draw: a span, an instant or a counter's sample. */
export interface Mark {
  place: Place
  name: string
  ts: number
  dur: number
  /** Whether it may partly overlap another mark of its lane. If not, marks only follow or contain each other. */
  mayCross: boolean
}

/** A binder call has a mark on the caller and one on the server. Records that are not drawn have none. */
export function marksOf(record: TraceRecord): Mark[] {
  switch (record.type) {
    case 'sched_slice': {
      const name = record.tid === 0 ? 'idle' : threadLabel(record.comm, record.tid)
      return [mark(record, { owner: 'cpu', cpu: record.cpu, lane: 'threads' }, name)]
    }
    case 'irq':
      return [mark(record, { owner: 'cpu', cpu: record.cpu, lane: 'interrupts' }, record.name)]
    case 'lost':
      return [mark(record, { owner: 'cpu', cpu: record.cpu, lane: 'lost' }, 'Events lost', true)]
    case 'thread_state':
      return [mark(record, onThread(record, 'states'), stateName(record.state))]
    case 'slice':
      return [sliceMark(record)]
    case 'instant':
      return isClockSyncRecord(record) ? [] : [mark(record, onThread(record, 'instants'), record.name)]
    case 'binder':
      return binderMarks(record)
    case 'io': {
      const name = record.bytes > 0 ? `${record.rwbs} ${scaled(record.bytes, BYTES)}` : record.rwbs
      return [mark(record, { owner: 'system', group: 'Disks', lane: `disk ${record.device}` }, name, true)]
    }
    case 'frame':
      return appMarks(record, FRAMES_LANE, record.late ? 'late frame' : 'frame')
    case 'startup':
      return appMarks(record, STARTUPS_LANE, record.category ? `${record.category} start` : 'start-up')
    case 'counter':
      return [mark(record, counterPlace(record), record.name)]
    default:
      return []
  }
}

function mark(span: { ts: number; dur?: number }, place: Place, name: string, mayCross: boolean = false): Mark {
  return { place, name, ts: span.ts, dur: span.dur ?? 0, mayCross }
}

function onThread(thread: ThreadKeys, lane: ThreadLane): Place {
  return { owner: 'thread', thread, lane }
}

/** Frames overlap, since one begins before the last is shown. A frame that names no process is not drawn. */
function appMarks(record: RecordOfType<'frame' | 'startup'>, lane: string, name: string): Mark[] {
  const { utid, tid, pid } = record
  if (utid !== undefined && tid !== undefined)
    return [mark(record, { owner: 'process', thread: { ...record, utid, tid }, lane }, name, true)]
  return pid === undefined ? [] : [mark(record, { owner: 'pid', pid, lane }, name, true)]
}

function sliceMark(slice: SliceRecord): Mark {
  const { category, name } = slice
  if (category === 'async')
    return mark(slice, { owner: 'process', thread: slice, lane: slice.track ?? name }, name, true)
  if (slice.context !== undefined) return mark(slice, onThread(slice, 'in interrupts'), name, true)
  const lane = category === 'marker' ? 'markers' : (THREAD_LANES.find(known => known === category) ?? 'other')
  // Idle is one thread that runs on every CPU at once.
  return mark(slice, onThread(slice, lane), name, slice.utid === 0 || lane === 'other')
}

function binderMarks(call: BinderRecord): Mark[] {
  const { server_utid: utid, server_tid: tid, server_comm: comm, received_ts: received, reply_ts: replied } = call
  const kind = call.oneway ? 'one-way call' : 'call'
  const hasServer = utid !== undefined && tid !== undefined && received !== undefined
  // The caller of a one-way call goes on at once.
  const sent = mark(
    call.oneway ? { ts: call.ts } : call,
    onThread(call, 'binder'),
    hasServer ? `${kind} to ${threadLabel(comm, tid)}` : kind,
  )
  if (!hasServer) return [sent]
  const served = mark(
    { ts: received, dur: replied === undefined ? 0 : Math.max(0, elapsed(received, replied)) },
    onThread({ utid, tid, comm, pid: call.server_pid }, 'binder'),
    `${kind} from ${threadLabel(call.comm, call.tid)}`,
  )
  return [sent, served]
}

function counterPlace({ name, category, cpu, pid }: CounterRecord): Place {
  if (pid !== undefined) return { owner: 'pid', pid, lane: name }
  if (cpu !== undefined && name === 'cpu_frequency') return { owner: 'cpu', cpu, lane: 'frequency' }
  const lane =
    cpu === undefined ? `${name} ${category.replace('clock_', '')}` : `CPU ${cpu} ${name.replace('cpu_', '')}`
  return { owner: 'system', group: 'Power and clocks', lane }
}

const STATE_NAMES: ReadonlyMap<string, string> = new Map([
  ['R', 'Runnable'],
  ['R+', 'Runnable (preempted)'],
  ['R-B', 'Runnable (binder)'],
  ['S', 'Sleeping'],
  ['I', 'Idle'],
  ['T', 'Stopped'],
  ['t', 'Traced'],
  ['P', 'Parked'],
  ['D', 'Blocked'],
  ['D-IO', 'Blocked on I/O'],
  ['D-NIO', 'Blocked (not I/O)'],
  ['X', 'Dead'],
  ['Z', 'Zombie'],
])

/** A killable wait, `DK`, is named like `D`. */
function stateName(state: string): string {
  return STATE_NAMES.get(state.replace('DK', 'D')) ?? state
}
