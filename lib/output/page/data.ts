// What the command hands to the page. The page runs this file too, so it uses nothing of Node's.
import type { TimeUnit } from '../../model/events.js'
import type { ThreadKeys, TraceRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'

/** All times in here count from `origin`, so that they stay exact on any clock. */
export interface PageData extends PackedRecords {
  title: string
  /** A whole second of the trace's clock, in nanoseconds. */
  origin: number
  timeUnit: TimeUnit
  /** What makes the page less than the whole truth: the run's warnings, and an error that ended it early. */
  warnings: string[]
  /** The filters that cut the page. */
  filters: string
  /** The part that `--time` chose. A side that it left open is null. */
  window: [start: number | null, end: number | null]
  /** The worst stalls, the worst first, and after them the other stalls of the findings. */
  stalls: PageStall[]
  list: SideList
  /** By a reason's name, what the page calls it and its colour as #rrggbb. */
  reasons: Readonly<Record<string, { label: string; color: string }>>
}

export interface SideList {
  /** Flags that choose stalls open the list on those. */
  opensOn: 'findings' | 'worst'
  /** In the order of `diagnose`. */
  findings: PageFinding[]
  /** The sentences before and after the findings. */
  opening: string[]
  closing: string[]
  /** How many of `stalls` are the worst ones. */
  worstCount: number
  /** What was looked for and how many stalls were found, or why there is no list. */
  worstNote: string
}

export interface PageFinding {
  headline: string
  notes: readonly string[]
  advice: string | undefined
  /** Whether any working machine has such waits. */
  isRoutine: boolean
  /** Its worst stalls, as indexes into `stalls`. */
  stalls: number[]
  stallCount: number
}

/** A time in which a limit kept a thread from running. Only a page has such records. */
export interface ThrottledRecord {
  type: 'throttled'
  ts: number
  dur: number
  utid: number
  reason: string
  resource: string | undefined
}

export type PageRecord = TraceRecord | ThrottledRecord

/** The time of a stall that has one reason. `utid` is the thread that is charged. */
export interface StallPart {
  dur: number
  reason: string | undefined
  utid: number | undefined
}

export interface PageStall {
  ts: number
  dur: number
  /** Less than `dur` if events were lost meanwhile: the time that the remaining events vouch for. */
  sureDur: number
  headline: string
  /** The main ones, longest first. `hops` are the waits that lead to one. */
  causes: (StallPart & { text: string; hops: string[] })[]
  /** All but the smallest, longest first. */
  parts: StallPart[]
  /** What makes the causes less sure. */
  notes: string[]
  /** The stalled thread, and then those that its causes name, under the names that its text uses. The filters may have cut their lanes. */
  threads: ThreadKeys[]
  /** In time order. */
  path: PathSegment[]
}

/** A stretch of a stall, and what it is charged to. */
export interface PathSegment {
  ts: number
  dur: number
  reason: string
  resource?: string
  /** The CPU that the time was spent on, or waited for. */
  cpu?: number
  /** By utid: the stalled thread, each thread that the one before it waited for, and last the one that the time went to. */
  chain: readonly number[]
}

export interface PackedRecords {
  tables: Table[]
  /** Each distinct value that is not a number, once. */
  values: unknown[]
}

/** The records that have the same keys, a column for each key. Columns compress better than rows. */
export interface Table {
  keys: string[]
  codings: Coding[]
  columns: number[][]
}

/**
 * `step`: the time since the row before. `offset`: the time since the row's own `ts`.
 * `number`: the value itself. `index`: its place in `values`.
 */
type Coding = 'step' | 'offset' | 'number' | 'index'

function codingOf(key: string, value: unknown): Coding {
  if (typeof value !== 'number') return 'index'
  return key === 'ts' ? 'step' : isTimeKey(key) ? 'offset' : 'number'
}

export function isTimeKey(key: string): boolean {
  return key === 'ts' || key.endsWith('_ts')
}

/** Like `elapsed`, but either time may be the later one. */
export function timeBetween(from: number, to: number): number {
  return to >= from ? elapsed(from, to) : -elapsed(to, from)
}

export class RecordPacker {
  /** About how much memory the packed records take. */
  bytes: number = 0
  readonly #tables: Map<string, { table: Table; lastTs: number }> = new Map()
  readonly #indexOfJson: Map<string, number> = new Map()

  add(record: PageRecord & { ts: number }, origin: number): void {
    const entries: [string, unknown][] = Object.entries(record).filter(([, value]) => value !== undefined)
    const open = this.#tableFor(record.type, entries)
    const { codings, columns } = open.table
    const ts = timeBetween(origin, record.ts)
    for (const [at, [, value]] of entries.entries()) {
      const column = columns[at]!
      if (typeof value !== 'number') column.push(this.#indexOf(value))
      else if (codings[at] === 'step') column.push(ts - open.lastTs)
      else column.push(codings[at] === 'offset' ? timeBetween(record.ts, value) : value)
    }
    open.lastTs = ts
    this.bytes += 8 * entries.length
  }

  packed(): PackedRecords {
    return {
      tables: Array.from(this.#tables.values(), ({ table }) => table),
      values: Array.from(this.#indexOfJson.keys(), (json): unknown => JSON.parse(json)),
    }
  }

  #tableFor(type: string, entries: [string, unknown][]): { table: Table; lastTs: number } {
    let shape = type
    for (const [key, value] of entries) shape += (typeof value === 'number' ? '\0' : '\x01') + key
    let open = this.#tables.get(shape)
    if (!open) {
      const keys = entries.map(([key]) => key)
      const codings = entries.map(([key, value]) => codingOf(key, value))
      open = { table: { keys, codings, columns: keys.map(() => []) }, lastTs: 0 }
      this.#tables.set(shape, open)
      this.bytes += 4 * shape.length + 200 * keys.length
    }
    return open
  }

  #indexOf(value: unknown): number {
    const json = JSON.stringify(value)
    let index = this.#indexOfJson.get(json)
    if (index === undefined) {
      this.#indexOfJson.set(json, (index = this.#indexOfJson.size))
      this.bytes += 2 * json.length + 64
    }
    return index
  }
}

/** The records, table by table, with their times counted from the origin. */
export function unpackRecords({ tables, values }: PackedRecords): PageRecord[] {
  const records: PageRecord[] = []
  for (const { keys, codings, columns } of tables) {
    const blank: Record<string, unknown> = Object.fromEntries(keys.map(key => [key, undefined]))
    const steps = columns[codings.indexOf('step')]!
    for (let row = 0, ts = 0; row < steps.length; row++) {
      ts += steps[row]!
      const record = { ...blank }
      for (let at = 0; at < keys.length; at++) {
        const cell = columns[at]![row]!
        const coding = codings[at]
        record[keys[at]!] =
          coding === 'number' ? cell : coding === 'index' ? values[cell] : coding === 'step' ? ts : ts + cell
      }
      records.push(record as unknown as PageRecord)
    }
  }
  return records
}
