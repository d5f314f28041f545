// Options as the stages get them: checked, with every list a list and every pattern compiled. Times are nanoseconds.
import type { LiveTrace } from './live.js'
import type { RecordType } from './records.js'
import type { Warning } from './warnings.js'

export interface Filters {
  readonly type?: readonly RecordType[]
  readonly event?: readonly string[]
  readonly tid?: readonly number[]
  readonly pid?: readonly number[]
  readonly comm?: RegExp
  readonly process?: RegExp
  readonly cgroup?: RegExp
  readonly name?: RegExp
  readonly cpu?: readonly number[]
  readonly state?: readonly string[]
  readonly minDur?: number
  readonly time?: readonly [start: number, end: number]
  readonly idle?: boolean
  readonly live?: LiveTrace
}

/** What every run has, whatever it writes. */
export interface RunSettings {
  readonly runnableFrom?: 'wakeup' | 'waking'
  readonly binderRunnable?: boolean
  readonly reorder?: number
  readonly strict?: boolean
  readonly live?: LiveTrace
  /** Aborted a short while after a signal. An analysis then leaves out what it has not yet worked out. */
  readonly outOfTime?: AbortSignal
  readonly onWarning?: (warning: Warning) => void
}

export const PATH_FORMATS = ['ndjson', 'text', 'folded', 'pprof'] as const
export type PathFormat = (typeof PATH_FORMATS)[number]

/** The filters choose the root threads here. */
export interface PathSettings extends Filters, Pick<RunSettings, 'outOfTime'> {
  readonly slice?: RegExp
  readonly self?: boolean
  readonly followCpu?: boolean
}

/** The filters choose the threads here. `state`, `slice` and the switches each add a kind of stall. */
export interface StallSettings extends Filters, Pick<RunSettings, 'outOfTime'> {
  readonly slice?: RegExp
  readonly binder?: boolean
  readonly frames?: boolean
  readonly startups?: boolean
  readonly holds?: boolean
  readonly ongoing?: number
}
