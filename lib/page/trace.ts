// The records, sorted into groups, owners and lanes.
import type { ProcessRecord, ThreadKeys, TraceRecord } from '../model/records.js'
import { CPU_LANES, marksOf, THREAD_LANES } from '../output/lanes.js'
import type { Place } from '../output/lanes.js'
import { unpackRecords } from '../output/page/data.js'
import type { PageData, PageRecord, ThrottledRecord } from '../output/page/data.js'
import { threadLabel } from '../output/text.js'
import { colorOf, Reasons } from './colors.js'
import type { Hit } from './hits.js'
import { packRows } from './rows.js'
import type { Row, Span, TimeRange } from './rows.js'

export interface Lane {
  name: string
  rows: Row[]
  /** For a counter: the values at the bottom and at the top of its chart. Each span lasts until the next sample. */
  values?: readonly [low: number, high: number]
}

/** A CPU, a thread, or a lane that stands alone. Its first lane carries its name. */
export interface Owner {
  name: string
  thread?: ThreadKeys
  /** What a thread was called before its last name. */
  otherNames?: string[]
  cpu?: number
  /** Whether it holds an app's frames or start-ups. Those lead their process. */
  isOfApp?: boolean
  lanes: Lane[]
  /** When it ran, or for a thread without states, its outermost slices. */
  runs: Span[]
  /** The time in `runs`, within the range that was last given to `sortByBusy`. */
  busy: number
}

export interface Group {
  /** Names the group in the URL. */
  id: string
  name: string
  owners: Owner[]
  lateFrames: Span[]
  /** When its threads ran, in no order. */
  runs: Span[]
  busy: number
}

export interface Trace {
  /** In the order that `sortByBusy` gives. */
  groups: Group[]
  threads: Map<number, Owner>
  cpus: Map<number, Owner>
  /** Block requests by `io_id`. */
  requests: Map<number, Hit>
  /** By a waker's utid, the spans that name it. */
  wokenBy: Map<number, Hit[]>
  /** False if the trace has no scheduler events, or the filters cut them. */
  showsRuns: boolean
  reasons: Reasons
  records: PageRecord[]
  range: TimeRange
  spanCount: number
}

export const CPUS_ID = 'cpus'
const BY_NAME = new Intl.Collator('en', { numeric: true })
const LANE_ORDER: readonly string[] = [...CPU_LANES, 'states', 'throttled', ...THREAD_LANES]

export function buildTrace(data: PageData): Trace {
  return new TraceBuilder(unpackRecords(data)).build(data)
}

export function laneOf(owner: Owner | undefined, name: string): Lane | undefined {
  return owner?.lanes.find(lane => lane.name === name)
}

class TraceBuilder {
  readonly #records: PageRecord[]
  readonly #processes: Map<number, ProcessRecord> = new Map()
  readonly #processesOfPid: Map<number, ProcessRecord[]> = new Map()
  /** The last that was known of each thread. */
  readonly #identities: Map<number, ThreadKeys & { ts: number }> = new Map()
  readonly #names: Map<number, Set<string>> = new Map()
  readonly #requests: Map<number, Hit> = new Map()
  readonly #wokenBy: Map<number, Hit[]> = new Map()
  readonly #groups: Map<string, Group> = new Map()
  readonly #threads: Map<number, Owner> = new Map()
  readonly #cpus: Map<number, Owner> = new Map()
  readonly #loneLanes: Map<string, Owner> = new Map()

  constructor(records: PageRecord[]) {
    this.#records = records
    for (const record of records) {
      if (record.type === 'process') keepLatest(this.#processes, record.upid, record)
      else if (record.type === 'thread') {
        keepLatest(this.#identities, record.utid, record)
        if (record.comm)
          this.#names.set(record.utid, (this.#names.get(record.utid) ?? new Set<string>()).add(record.comm))
      }
    }
    for (const process of [...this.#processes.values()].sort((a, b) => a.upid - b.upid)) {
      const namesakes = this.#processesOfPid.get(process.pid) ?? []
      namesakes.push(process)
      this.#processesOfPid.set(process.pid, namesakes)
    }
  }

  build({ window, stalls, reasons: styles }: PageData): Trace {
    const reasons = new Reasons(styles)
    let [first, last, spanCount] = [Infinity, -Infinity, 0]
    for (const record of this.#records) {
      if (record.type === 'throttled') continue
      const marks = marksOf(record)
      if (marks.length > 0) spanCount++
      for (const { place, name, ts, dur } of marks) {
        const owner = this.#owner(place, ts, record.type)
        // A hole is drawn where the CPU's slices are missing.
        const lane = this.#lane(owner, place.lane === 'lost' && place.owner === 'cpu' ? 'threads' : place.lane)
        const span = { start: ts, end: ts + dur, name, color: colorOf(record, name), record }
        lane.rows[0]!.push(span)
        this.#index(record, owner, span)
        first = Math.min(first, ts)
        last = Math.max(last, ts + dur)
      }
    }
    for (const record of this.#records) if (record.type === 'throttled') this.#addThrottled(record, reasons)
    for (const { ts, dur } of stalls) [first, last] = [Math.min(first, ts), Math.max(last, ts + dur)]
    first = Math.max(first, window[0] ?? first)
    last = Math.min(last, window[1] ?? last)
    const range: TimeRange = first <= last ? [first, Math.max(last, first + 1000)] : [0, 1e9]
    const groups = [...this.#groups.values()]
    for (const group of groups) finishGroup(group, range[1])
    shareScale([...this.#cpus.values()].flatMap(cpu => laneOf(cpu, 'frequency') ?? []))
    return {
      groups,
      threads: this.#threads,
      cpus: this.#cpus,
      requests: this.#requests,
      wokenBy: this.#wokenBy,
      showsRuns: this.#records.some(({ type }) => type === 'sched_slice' || type === 'thread_state'),
      reasons,
      records: this.#records,
      range,
      spanCount,
    }
  }

  #addThrottled(record: ThrottledRecord, reasons: Reasons): void {
    const { ts, dur, utid, reason } = record
    const span = { start: ts, end: ts + dur, name: reasons.text(record), color: reasons.color(reason), record }
    this.#lane(this.#threads.get(utid)!, 'throttled').rows[0]!.push(span)
  }

  #index(record: TraceRecord, owner: Owner, span: Span): void {
    if (record.type === 'io') this.#requests.set(record.io_id, { owner, span })
    if (record.type !== 'thread_state' || record.waker_utid === undefined) return
    const woken = this.#wokenBy.get(record.waker_utid)
    if (woken) woken.push({ owner, span })
    else this.#wokenBy.set(record.waker_utid, [{ owner, span }])
  }

  #lane(owner: Owner, name: string): Lane {
    let lane = laneOf(owner, name)
    if (!lane) owner.lanes.push((lane = { name, rows: [[]] }))
    return lane
  }

  #owner(place: Place, ts: number, type: string): Owner {
    switch (place.owner) {
      case 'cpu': {
        const { cpu } = place
        return (
          this.#cpus.get(cpu) ?? addOwner(this.#cpus, cpu, this.#group(CPUS_ID, 'CPUs'), { name: `CPU ${cpu}`, cpu })
        )
      }
      case 'thread': {
        const known = this.#threads.get(place.thread.utid)
        if (known) return known
        const thread = this.#identities.get(place.thread.utid) ?? place.thread
        const name = thread.utid === 0 ? 'idle' : threadLabel(this.#nameOf(thread), thread.tid)
        const otherNames = [...(this.#names.get(thread.utid) ?? [])].filter(comm => comm !== thread.comm)
        return addOwner(this.#threads, thread.utid, this.#processGroup(thread), { name, thread, otherNames })
      }
      case 'process':
        return this.#loneLane(
          this.#processGroup(this.#identities.get(place.thread.utid) ?? place.thread),
          place.lane,
          type,
        )
      case 'pid': {
        const process = this.#processesOfPid.get(place.pid)?.find(({ end_ts: end = Infinity }) => end >= ts)
        return this.#loneLane(this.#processGroup(process ?? { pid: place.pid }), place.lane, type)
      }
      case 'system':
        return this.#loneLane(this.#group(place.group === 'Disks' ? 'disks' : 'power', place.group), place.lane, type)
    }
  }

  /** The kernel keeps 15 bytes of a name. A main thread's whole name is its process's. */
  #nameOf({ tid, pid, upid, comm }: ThreadKeys): string | undefined {
    const whole = tid === pid && upid !== undefined ? this.#processes.get(upid)?.name : undefined
    return comm?.length === 15 && whole?.includes(comm) ? whole : comm
  }

  #loneLane(group: Group, name: string, type: string): Owner {
    const key = `${group.id} ${type} ${name}`
    const isOfApp = type === 'frame' || type === 'startup'
    return this.#loneLanes.get(key) ?? addOwner(this.#loneLanes, key, group, { name, isOfApp })
  }

  #processGroup({ upid, pid }: { upid?: number; pid?: number }): Group {
    if (pid === undefined) return this.#group('unknown', 'Process not known')
    if (upid === undefined) return this.#group(`pid${pid}`, threadLabel('Process', pid))
    return this.#group(`p${upid}`, threadLabel(this.#processes.get(upid)?.name ?? 'Process', pid))
  }

  #group(id: string, name: string): Group {
    let group = this.#groups.get(id)
    if (!group) this.#groups.set(id, (group = { id, name, owners: [], lateFrames: [], runs: [], busy: 0 }))
    return group
  }
}

function keepLatest<Row extends { ts: number; final?: boolean }>(rows: Map<number, Row>, id: number, row: Row): void {
  const known = rows.get(id)
  if (!known || row.final || (!known.final && row.ts >= known.ts)) rows.set(id, row)
}

function addOwner<Key>(
  owners: Map<Key, Owner>,
  key: Key,
  group: Group,
  keys: Omit<Owner, 'lanes' | 'runs' | 'busy'>,
): Owner {
  const owner: Owner = { ...keys, lanes: [], runs: [], busy: 0 }
  owners.set(key, owner)
  group.owners.push(owner)
  return owner
}

function rankOf({ id }: Group): number {
  return id === CPUS_ID ? 0 : id === 'disks' ? 1 : id === 'power' ? 3 : 2
}

/** A run in which events were lost does not count, since it may have ended long before. */
export function isRun({ record }: Span): boolean {
  if (record?.type === 'sched_slice') return record.tid !== 0 && record.incomplete !== 'lost'
  return record?.type === 'thread_state' && record.state_class === 'running' && record.incomplete !== 'lost'
}

function isLateFrame({ record }: Span): boolean {
  return record?.type === 'frame' && record.late === true
}

function finishGroup(group: Group, traceEnd: number): void {
  for (const owner of group.owners) {
    owner.lanes.sort((a, b) => LANE_ORDER.indexOf(a.name) - LANE_ORDER.indexOf(b.name))
    for (const lane of owner.lanes) finishLane(lane, traceEnd)
    const { name, rows } = owner.lanes[0]!
    if (name === 'states' || name === 'threads') owner.runs = rows.flatMap(row => row.filter(isRun))
    else if (owner.thread) owner.runs = rows[0]!
    for (const run of owner.runs) group.runs.push(run)
    if (owner.isOfApp) for (const span of rows.flat()) if (isLateFrame(span)) group.lateFrames.push(span)
  }
}

/** Puts first the processes and threads that ran most in the range. A main thread that ran at all leads its process. */
export function sortByBusy({ groups }: Trace, [first, last]: TimeRange): void {
  const leads = ({ thread, busy }: Owner): number =>
    Number(busy > 0 && thread !== undefined && thread.tid === thread.pid)
  for (const group of groups) {
    group.busy = 0
    for (const owner of group.owners) {
      owner.busy = 0
      for (const { start, end } of owner.runs) owner.busy += Math.max(0, Math.min(end, last) - Math.max(start, first))
      group.busy += owner.busy
    }
    group.owners.sort(
      (a, b) =>
        (a.cpu ?? 0) - (b.cpu ?? 0) ||
        Number(b.isOfApp === true) - Number(a.isOfApp === true) ||
        leads(b) - leads(a) ||
        b.busy - a.busy ||
        Number(!a.thread) - Number(!b.thread) ||
        BY_NAME.compare(a.name, b.name),
    )
  }
  groups.sort(
    (a, b) => rankOf(a) - rankOf(b) || b.busy - a.busy || b.runs.length - a.runs.length || BY_NAME.compare(a.id, b.id),
  )
}

function finishLane(lane: Lane, traceEnd: number): void {
  const spans = lane.rows[0]!
  if (spans[0]?.record?.type !== 'counter') {
    lane.rows = packRows(spans)
    return
  }
  spans.sort((a, b) => a.start - b.start)
  let [low, high] = [0, 0]
  for (const [at, span] of spans.entries()) {
    span.end = spans[at + 1]?.start ?? Math.max(traceEnd, span.start)
    low = Math.min(low, valueOf(span))
    high = Math.max(high, valueOf(span))
  }
  lane.values = [low, high]
}

/** So that a slow CPU looks slow beside a fast one. */
function shareScale(lanes: Lane[]): void {
  const high = lanes.reduce((highest, { values }) => Math.max(highest, values?.[1] ?? 0), 0)
  for (const lane of lanes) lane.values = [0, high]
}

export function valueOf({ record }: Span): number {
  return record?.type === 'counter' ? record.value : 0
}
