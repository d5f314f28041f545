// The options that several commands and library functions share.
import type { RecordType } from '../../model/records.js'
import type { Warning } from '../../model/warnings.js'
import { COMMAND_FOR_TYPE } from '../../filter/conversion.js'
import { RECORD_TYPES } from '../../pipeline/record-specs.js'
import { choice, duration, group, ids, libraryOnly, list, offSwitch, onSwitch, pattern, timeRange } from './kinds.js'
import type { OptionsOf } from './kinds.js'

const FILTERS = 'Filters (lists are comma-separated):'
export const GENERAL = 'Options:'
const STATE_CLASSES: readonly string[] = ['running', 'runnable', 'sleeping', 'blocked', 'dead']

/** The filters that apply to events and to records. */
const COMMON_FILTERS = group(FILTERS, {
  tid: ids('thread ids', 't'),
  pid: ids('process ids', 'p'),
  /** A pattern for thread names. */
  comm: pattern('a regular expression for thread names'),
  /** A pattern for process names. */
  process: pattern('a regular expression for process names'),
  cpu: ids('CPUs, such as 0,4-7', 'C'),
  /** Start and end, in nanoseconds on the trace's clock. */
  time: timeRange("START,END in the trace's own seconds; either may be empty"),
  /** `false` drops the records of the idle task. */
  idle: offSwitch('leave out the idle task'),
})

export const EVENT_FILTERS = group(FILTERS, {
  /** For `parseEvents`: only these events. */
  event: list('event names, such as sched_switch,lost', 'the name of an event'),
  ...COMMON_FILTERS,
})

export const RECORD_FILTERS = group(FILTERS, {
  /** Only these record types. */
  type: list<RecordType>(
    `record types: ${RECORD_TYPES.filter(type => !COMMAND_FOR_TYPE[type]).join(', ')}`,
    `one of ${RECORD_TYPES.join(', ')}`,
    type => RECORD_TYPES.includes(type as RecordType),
  ),
  ...COMMON_FILTERS,
  /** A pattern for the paths of cgroups. */
  cgroup: pattern('a regular expression for cgroup paths'),
  /** A pattern for the names of slices, counters, instants and interrupts. */
  name: pattern('a regular expression for the names of slices, counters, instants and interrupts'),
  /** States, such as `R+`, and classes, such as `runnable`. */
  state: stateList(`states (R+, D-IO) or classes (${STATE_CLASSES.join(', ')})`),
  /** In nanoseconds. */
  minDur: duration('the shortest span, such as 5ms'),
})

export const TRACKING_OPTIONS = group('Tracking:', {
  /** Where runnable time starts. The default is `wakeup`. */
  runnableFrom: choice(['wakeup', 'waking'], 'where runnable time starts: wakeup (default) or waking'),
  /** `false` leaves `R-B` as `R+`. */
  binderRunnable: offSwitch('leave R-B as R+'),
})

/** Every command and library function has these. */
export const RUN_OPTIONS = group(GENERAL, {
  /** Sorts events within this many nanoseconds first. */
  reorder: duration('first sort events within this window, such as 50ms'),
  /** Ends with a `STRICT` error if input was skipped or events were lost. */
  strict: onSwitch('exit 1 if input was skipped or events were lost'),
  signal: libraryOnly<AbortSignal>('an AbortSignal', value => value instanceof AbortSignal),
  onWarning: libraryOnly<(warning: Warning) => void>('a function', value => typeof value === 'function'),
})

export const OPTIONS = { ...EVENT_FILTERS, ...RECORD_FILTERS, ...TRACKING_OPTIONS, ...RUN_OPTIONS }

export interface Options extends OptionsOf<typeof OPTIONS> {}

export function stateList(help: string): ReturnType<typeof list<string>> {
  return list(
    help,
    `a state such as Running, R+ or D-IO, or one of ${STATE_CLASSES.join(', ')}`,
    // Vendors have state letters of their own, so only a word or a lower-case r, s or d is surely a typo.
    state => state === 'Running' || STATE_CLASSES.includes(state) || !/[a-z]{2}|^[rsd]$/.test(state),
  )
}
