// The records of diagnose. People commit them as baselines, so each later release must still read and compare them.
import { OPTIONAL_THREAD, SPAN } from './record-keys.js'
import { boolean, count, defineRecord, listOf, number, objectOf, oneOf, optional, text } from './record-spec.js'
import type { RecordOf } from './record-spec.js'

/** It goes up only if a key changes its meaning. New keys and values leave it as it is. */
export const DIAGNOSIS_VERSION = 1

export const LIMIT_NAMES = ['late-frames', 'frame-p99', 'startup', 'stall', 'latency-p99'] as const

/** One entry of `--limit`, such as `startup=+10%`. */
export interface Limit {
  readonly text: string
  readonly name: (typeof LIMIT_NAMES)[number]
  /** A share from 0 if it was given in percent, and otherwise nanoseconds. */
  readonly amount: number
  readonly isPercent: boolean
  /** Whether the amount is the growth that is allowed over the baseline. */
  readonly isRelative: boolean
}

/** The last four are looked for only on request. */
const category = oneOf('frames', 'startup', 'hold', 'cpu_wait', 'blocked', 'sleep', 'run', 'slice', 'binder')

export const FINDING = defineRecord(
  'finding',
  'Stalls with one victim, first reason, culprit or resource, and place. The thread is that of the worst one.',
  {
    rank: count,
    category,
    /** The start of its first stall. */
    ts: count,
    ...OPTIONAL_THREAD,
    process: optional(text),
    cgroup: optional(text),
    /** `cold`, `warm` or `hot` for a start-up, and the name for a slice or a call. */
    name: optional(text),
    reason: text,
    /** For an app's stall: what its thread was doing, as in a stall's `delays`. */
    delay: optional(text),
    resource: optional(text),
    culprit_tid: optional(count),
    culprit_comm: optional(text),
    place: optional(text),
    doubtful: optional(boolean),
    stalls: count,
    dur: count,
    /** The part of `dur` that has this reason. */
    reason_dur: count,
    max: count,
    max_ts: count,
    /** Waits that any working machine has. */
    routine: optional(boolean),
    /** The victim is a kernel thread that was starved. Its shorter waits are in no finding. */
    kernel_thread: optional(boolean),
    /** With a baseline that could have shown it. */
    change: optional(oneOf('new', 'worse', 'better', 'none')),
    headline: text,
    notes: optional(listOf(text)),
    advice: optional(text),
    /** The arguments with which `explain` or `timeline` shows the worst stall. */
    explain_args: listOf(text),
  },
)

const APP = {
  process: text,
  frames: count,
  /** With none drawn, the trace shows only the callbacks that overran. */
  drawn: count,
  late: count,
  compositor_late: count,
  p50: optional(count),
  p90: optional(count),
  p99: optional(count),
  refresh: count,
  refresh_assumed: optional(boolean),
  /** What differs between the late frames and the others. */
  notes: optional(listOf(text)),
}

/** The start-ups of one package and kind. */
const LAUNCHES = {
  process: text,
  name: optional(text),
  stalls: count,
  dur: count,
  max: count,
  /** One of them had not ended, or lost events. */
  doubtful: optional(boolean),
}

const CHANGE = {
  change: oneOf('new', 'worse', 'better', 'gone'),
  category,
  headline: text,
  /** That of the finding that shows it best. */
  rank: optional(count),
}

const LIMIT = {
  limit: text,
  result: oneOf('passed', 'exceeded', 'unmeasured'),
  /** In nanoseconds, or a share from 0 to 1. */
  value: optional(number),
  allowed: optional(number),
  headline: text,
}

export const DIAGNOSIS = defineRecord('diagnosis', 'Follows the findings: the verdict, and the figures for limits.', {
  version: count,
  ...SPAN,
  verdict: oneOf('problems', 'healthy', 'inconclusive'),
  /** The categories that were asked for, and that the trace could show. */
  looked_at: listOf(category),
  min_dur: count,
  /** The flags that narrowed the search. */
  narrowed_by: optional(listOf(text)),
  /** What the trace could not show. */
  gaps: listOf(objectOf({ code: text, headline: text })),
  findings: count,
  apps: listOf(objectOf(APP)),
  launches: listOf(objectOf(LAUNCHES)),
  /** The longest stall that is no start-up and no kernel thread's. */
  longest_stall: optional(objectOf({ dur: count, comm: text, doubtful: optional(boolean) })),
  latency_p99: optional(count),
  /** The waits of kernel threads to which no other stall leads. */
  kernel_waits: optional(objectOf({ stalls: count, dur: count, max: count, comm: text })),
  /** Stalls in findings that were dropped at the cap. */
  dropped_stalls: optional(count),
  /** With a baseline: all that is beyond noise, and what could not be compared. */
  changes: optional(listOf(objectOf(CHANGE))),
  not_compared: optional(listOf(text)),
  limits: optional(listOf(objectOf(LIMIT))),
})

export type FindingRecord = RecordOf<typeof FINDING>
export type DiagnosisRecord = RecordOf<typeof DIAGNOSIS>
export type FindingCategory = FindingRecord['category']
