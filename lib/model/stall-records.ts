// The records of explain.
import { INCOMPLETE, OPTIONAL_THREAD, SPAN, stateClass, THREAD } from './record-keys.js'
import { boolean, count, defineRecord, listOf, number, objectOf, oneOf, optional, text } from './record-spec.js'
import type { RecordOf } from './record-spec.js'

export const CAUSE_KINDS = ['running', 'waiting', 'idle', 'waking', 'unknown'] as const

/** The thread is the one that is charged. An idle CPU has none, and nor has the sum of many small causes. */
const CAUSE = { cause: oneOf(...CAUSE_KINDS), dur: count, ...OPTIONAL_THREAD }

/** The thread is the one that is charged. The names of the reasons are those of `REASONS`, in analyze/reasons. */
const REASON = {
  reason: text,
  dur: count,
  utid: optional(count),
  tid: optional(count),
  comm: optional(text),
  /** A cgroup, a device or an interrupt handler. */
  resource: optional(text),
  /** The trace leaves room for another reason. */
  doubtful: optional(boolean),
}

/** What a thread of a frame, a start-up or a hold was doing, as an app's developer sees it. */
const DELAY = {
  delay: oneOf(
    'work',
    'cpu',
    'binder',
    'lock',
    'previous_frame',
    'buffer',
    'gpu',
    'blocked',
    'sleep',
    'launch',
    'unknown',
  ),
  dur: count,
  part: optional(oneOf('before', 'ui', 'build', 'render', 'gpu')),
  tid: optional(count),
  comm: optional(text),
  /** A binder call's server, or a lock's owner. */
  resource: optional(text),
  /** The slice that it was in. */
  place: optional(text),
}

export const STALL = defineRecord('stall', "A long stretch of one thread's time, and what caused it.", {
  ...SPAN,
  ...THREAD,
  cgroup: optional(text),
  state: optional(text),
  state_class: optional(stateClass),
  name: optional(text),
  category: optional(oneOf('frame', 'startup', 'hold')),
  binder_id: optional(number),
  /** It has not ended, and will be reported again. */
  ongoing: optional(boolean),
  /** A live run found the thread blocked already, so `dur` is a lower bound. */
  began_earlier: optional(boolean),
  queue_inferred: optional(boolean),
  /** Longest first. They add up to `dur`. */
  causes: listOf(
    objectOf({
      ...CAUSE,
      /** The tids between the stalled thread and this one. */
      via: optional(listOf(count)),
      cpu: optional(count),
      prio: optional(number),
      khz: optional(number),
      stack: optional(listOf(text)),
      waker_irq: optional(text),
      io_id: optional(count),
    }),
  ),
  /** Longest first. They add up to `dur`. Releases before 0.3.0 wrote none. */
  reasons: optional(listOf(objectOf(REASON))),
  /** For a live trace: the machine's name, and the time of day at `ts`. */
  hostname: optional(text),
  time: optional(text),
  /** With `category`. Longest first, and they add up to `dur`. */
  delays: optional(listOf(objectOf(DELAY))),
  /** The file in which `--snapshots` saves it. */
  snapshot: optional(text),
  ...INCOMPLETE,
})

export const STALL_TOTALS = defineRecord(
  'stall_totals',
  'All the stalls that ended, added up by cause and by reason.',
  {
    /** The time that the trace covers. */
    ...SPAN,
    stalls: count,
    stalled_dur: count,
    /** Stretches that were long enough, but are not reported because events were lost in them. */
    doubtful_stalls: count,
    /** Stalls that were written as sure, and then proved to overlap missing events. */
    stalls_in_holes: optional(count),
    frames: optional(count),
    slow_frames: optional(count),
    causes: listOf(objectOf({ ...CAUSE, stalls: optional(count) })),
    reasons: optional(listOf(objectOf({ ...REASON, stalls: optional(count) }))),
    /** Events that the trace lacks, and that would have said more. */
    missing_events: optional(listOf(text)),
  },
)

export type StallRecord = RecordOf<typeof STALL>
export type StallTotalsRecord = RecordOf<typeof STALL_TOTALS>
export type StallDelayRecord = NonNullable<StallRecord['delays']>[number]
export type DelayKind = StallDelayRecord['delay']
export type StallCause = StallRecord['causes'][number]
export type StallReasonRecord = NonNullable<StallRecord['reasons']>[number]
export type CauseKind = StallCause['cause']
