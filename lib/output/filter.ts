// The filters act on what is written, never on what the trackers see.
import type { Filters } from '../options.js'
import type { TraceEvent } from '../parse/events.js'
import type { TraceRecord } from '../track/records.js'

/** The keys that filters look at. Each record and event has some of them. */
interface Filterable {
  ts?: number
  dur?: number
  tid?: number
  pid?: number
  comm?: string
  cpu?: number
  state?: string
  state_class?: string
  incomplete?: string
}

type Test = (row: Filterable) => boolean

function oneOf(key: 'tid' | 'pid' | 'cpu', values: readonly number[]): Test {
  const wanted = new Set<number | undefined>(values)
  return row => wanted.has(row[key])
}

function inStates(states: readonly string[]): Test {
  // `D` is still `D` once its reason is known.
  const wanted = new Set<string | undefined>(states.flatMap(state => [state, `${state}-IO`, `${state}-NIO`]))
  return row => wanted.has(row.state) || wanted.has(row.state_class)
}

function overlapping([start, end]: readonly [number, number]): Test {
  return ({ ts, dur = 0 }) => ts !== undefined && ts <= end && (ts >= start || ts + dur > start)
}

function allOf({ tid, pid, comm, cpu, state, minDur, time, idle }: Filters): Test | undefined {
  const tests: Test[] = []
  if (tid) tests.push(oneOf('tid', tid))
  if (pid) tests.push(oneOf('pid', pid))
  if (cpu) tests.push(oneOf('cpu', cpu))
  if (state) tests.push(inStates(state))
  if (minDur !== undefined) tests.push(row => row.dur !== undefined && row.dur >= minDur && row.incomplete !== 'lost')
  if (time) tests.push(overlapping(time))
  if (idle === false) tests.push(row => row.tid !== 0)
  if (comm) tests.push(row => row.comm !== undefined && comm.test(row.comm))
  return tests.length === 0 ? undefined : row => tests.every(test => test(row))
}

/** Undefined if every record passes. Only `type` can drop `lost` and `stats`. */
export function recordFilter(filters: Filters): ((record: TraceRecord) => boolean) | undefined {
  const test = allOf(filters)
  const types = filters.type && new Set<string>(filters.type)
  if (!test && !types) return undefined
  return record =>
    (types?.has(record.type) ?? true) && (record.type === 'lost' || record.type === 'stats' || (test?.(record) ?? true))
}

/** An event without a parser is chosen by its own name, or as `other`. */
export function eventFilter(filters: Filters): (event: TraceEvent) => boolean {
  const test = allOf(filters)
  const names = filters.event && new Set(filters.event)
  return event => {
    if (names && !names.has(event.event) && !(event.event === 'other' && names.has(event.name))) return false
    return !('ts' in event) || (test?.(event) ?? true)
  }
}
