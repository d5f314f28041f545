// The shape of `summary --json`. Each file in tables/ adds its own keys, and docs/summary.md describes them all.
import type { TimeUnit } from '../../model/events.js'
import type { TableParts } from './tables/index.js'

export interface LatencyReport {
  count: number
  p50: number
  p99: number
  max: number
  max_ts: number
}

export interface UsageReport {
  running_dur: number
  runnable_dur: number
  sleeping_dur: number
  blocked_dur: number
  switches: number
  preemptions: number
  latency?: LatencyReport
}

export interface ThreadReport extends UsageReport {
  utid: number
  tid: number
  upid?: number
  pid?: number
  comm?: string
}

export interface ProcessReport extends UsageReport {
  upid: number
  pid?: number
  name?: string
  threads: number
}

/** What a report covers, and what is missing from it. */
export interface Heading {
  scope: 'total' | 'interval'
  ts?: number
  dur: number
  time_unit?: TimeUnit
  events?: number
  bad_lines?: number
  lost_events: number
  holes: number
  /** How many of `holes` were made by a jump in time. */
  time_jump_holes: number
  mismatched_switches: number
  lost_spans: number
  dropped_rows: number
}

export type Report = Heading & TableParts

export const SORT_KEYS = {
  running: (row: UsageReport): number => row.running_dur,
  runnable: (row: UsageReport): number => row.runnable_dur,
  sleeping: (row: UsageReport): number => row.sleeping_dur,
  blocked: (row: UsageReport): number => row.blocked_dur,
  switches: (row: UsageReport): number => row.switches,
  preemptions: (row: UsageReport): number => row.preemptions,
  p50: (row: UsageReport): number => row.latency?.p50 ?? -1,
  p99: (row: UsageReport): number => row.latency?.p99 ?? -1,
  max: (row: UsageReport): number => row.latency?.max ?? -1,
}

export type SortKey = keyof typeof SORT_KEYS

export function largestFirst<Row>(rows: Iterable<Row>, size: (row: Row) => number): Row[] {
  return [...rows].sort((a, b) => size(b) - size(a))
}
