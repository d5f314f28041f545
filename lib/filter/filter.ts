// The filters act on what is written, never on what the trackers see.
import type { Filters } from '../model/settings.js'
import { findEventKind } from '../parse/events/index.js'
import type { TraceEvent } from '../model/events.js'
import type { RecordType, TraceRecord } from '../model/records.js'
import type { Warnings } from '../model/warnings.js'
import { ChosenCgroups } from './cgroups.js'
import { MatchCheck } from './no-match.js'
import { ChosenProcesses } from './processes.js'
import type { InProcess } from './processes.js'

/** The keys that filters look at. Each record, event and thread has some of them. */
interface Filterable extends InProcess {
  type?: string
  ts?: number
  dur?: number
  utid?: number
  comm?: string
  cgroup?: string
  name?: string
  cpu?: number
  state?: string
  state_class?: string
  incomplete?: string
}

type Test = (row: Filterable) => boolean
export type ThreadTest = (thread: Omit<Filterable, 'state'>) => boolean

function oneOf(key: 'tid' | 'cpu', values: readonly number[]): Test {
  const wanted = new Set<number | undefined>(values)
  return row => wanted.has(row[key])
}

/** In a pid namespace, a counter names one pid and is written by another. */
function ofPids(pids: readonly number[]): Test {
  const wanted = new Set<number | undefined>(pids)
  return row => wanted.has(row.pid) || wanted.has(row.writer_pid)
}

function inStates(states: readonly string[]): Test {
  // Asking for `D` also gives `D-IO` and `D-NIO`, which is `D` with a known reason.
  const wanted = new Set<string | undefined>(states.flatMap(state => [state, `${state}-IO`, `${state}-NIO`]))
  return row => wanted.has(row.state) || wanted.has(row.state_class)
}

export function overlapping([start, end]: readonly [number, number]): Test {
  return ({ ts, dur = 0 }) => ts !== undefined && ts <= end && (ts >= start || ts + dur > start)
}

/** Undefined if no filter is given. */
function allOf(filters: Filters, processes: ChosenProcesses | undefined, cgroups?: ChosenCgroups): Test | undefined {
  const { tid, pid, comm, name, cpu, state, minDur, time, idle, live } = filters
  const isChild = live?.isChild
  const tests: Test[] = []
  if (tid) tests.push(oneOf('tid', tid))
  if (pid) tests.push(ofPids(pid))
  if (cpu) tests.push(oneOf('cpu', cpu))
  if (state) tests.push(inStates(state))
  if (minDur !== undefined) tests.push(row => row.dur !== undefined && row.dur >= minDur && row.incomplete !== 'lost')
  if (time) tests.push(overlapping(time))
  if (idle === false) tests.push(row => row.tid !== 0)
  if (comm) tests.push(row => row.comm !== undefined && comm.test(row.comm))
  if (name) tests.push(row => row.name !== undefined && row.type !== 'process' && name.test(row.name))
  if (processes) tests.push(row => processes.has(row))
  if (cgroups) tests.push(row => cgroups.has(row))
  if (isChild) tests.push(row => isChild({ tid: row.tid, pid: row.writer_pid ?? row.pid }, row.ts))
  return tests.length === 0 ? undefined : row => tests.every(test => test(row))
}

/** For analyses, where the filters choose threads. Undefined if they choose all. */
export function threadFilter({ tid, pid, comm, process, cgroup, live }: Filters): ThreadTest | undefined {
  return allOf({ tid, pid, comm, live }, process && new ChosenProcesses(process), cgroup && new ChosenCgroups(cgroup))
}

export class RecordFilter {
  readonly passesAll: boolean
  readonly #matches = new MatchCheck()
  readonly #processes: ChosenProcesses | undefined
  readonly #cgroups: ChosenCgroups | undefined
  readonly #types: ReadonlySet<RecordType> | undefined
  readonly #test: Test | undefined
  readonly #canBeMistaken: boolean

  /** With `leavesOutTime`, the caller applies the time window itself. */
  constructor(filters: Filters, leavesOutTime: boolean = false) {
    const { type, process, cgroup, time } = filters
    this.#cgroups = cgroup && new ChosenCgroups(cgroup)
    this.#processes = process && new ChosenProcesses(process)
    this.#types = type && new Set(type)
    this.#test = allOf(leavesOutTime ? { ...filters, time: undefined } : filters, this.#processes, this.#cgroups)
    this.passesAll = !this.#test && !time && !type
    // A wrong `type` is refused at the start, and an empty `--type lost` is good news.
    this.#canBeMistaken = (this.#test ?? time) !== undefined && !type?.every(one => escapesFilters({ type: one }))
  }

  /** Every batch must pass through here, which learns processes and cgroups. Test each record as it is yielded. */
  read(records: readonly TraceRecord[], isLast: boolean): Iterable<TraceRecord> {
    const named = this.#processes?.learnFromRecords(records, isLast) ?? records
    return this.#cgroups?.learnFromRecords(named) ?? named
  }

  passes(record: TraceRecord): boolean {
    return (this.#types?.has(record.type) ?? true) && (escapesFilters(record) || (this.#test?.(record) ?? true))
  }

  /** Takes the final answer for a record, for `warnIfNoMatch`, and returns it. */
  note(record: TraceRecord, isKept: boolean): boolean {
    return isKept && escapesFilters(record) ? true : this.#matches.note(isKept)
  }

  warnIfNoMatch(warnings: Warnings): void {
    if (this.#canBeMistaken) this.#matches.warnIfNone(warnings, 'no record passed the filters')
  }
}

/** Notices of loss, the host and the final counts pass every filter but `type`. */
export function escapesFilters({ type }: Pick<TraceRecord, 'type'>): boolean {
  return type === 'lost' || type === 'host' || type === 'stats'
}

/** An event without a parser is chosen by its own name, or as `other`. */
export function eventFilter(filters: Filters): (event: TraceEvent) => boolean {
  const processes = filters.process && new ChosenProcesses(filters.process)
  const test = allOf(filters, processes)
  const names = filters.event && new Set(filters.event.map(eventNameOf))
  return event => {
    processes?.learnFromEvent(event)
    const printed = 'ts' in event ? event.printed : undefined
    if (names && !(printed ? names.has('other') || names.has(printed.name) : names.has(event.event))) return false
    return !('ts' in event) || (test?.(event) ?? true)
  }
}

/** Takes tracefs's spellings too: sched:sched_switch, sched/sched_switch, print. */
function eventNameOf(given: string): string {
  const name = given.replace(/^\w+[:/]/, '')
  return findEventKind(name)?.event ?? name
}
