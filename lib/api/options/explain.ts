// The options of explain.
import { duration, group, ids, onSwitch, pattern, timeRange } from './kinds.js'
import type { OptionsOf } from './kinds.js'
import { RUN_OPTIONS, stateList, TRACKING_OPTIONS } from './shared.js'

const STALLS = 'Stalls:'

/** What a stall is. */
export const STALL_OPTIONS = group(STALLS, {
  /** States, such as `D-IO`, and classes. The default is `runnable` and `blocked`. */
  state: stateList('spans in these states or classes; default runnable,blocked'),
  /** Slices whose names match. */
  slice: pattern('slices whose names match this regular expression'),
  /** Two-way binder calls. */
  binder: onSwitch('two-way binder calls'),
  /** The late frames of Android and OpenHarmony. With `minDur`, the frames of that length. */
  frames: onSwitch("an app's late frames"),
  /** The launches of Android apps. */
  startups: onSwitch("an app's launches"),
  /** The times when an app's UI thread was kept from its loop. */
  holds: onSwitch("an app's UI thread, kept from its loop"),
  /** In nanoseconds. The default is 10 ms, and for holds 100 ms. A late frame may have any length. */
  minDur: duration('the shortest stall; default 10ms, for holds 100ms'),
})

export const EXPLAIN_OPTIONS = {
  ...STALL_OPTIONS,
  ...group(STALLS, {
    /** A stall that is still open after this many nanoseconds is reported, and again at each doubling. 0 is never. */
    ongoing: duration('report one that is still open after this; default 1s, 0 for never'),
    /** Only stalls that overlap this start and end, in nanoseconds on the trace's clock. */
    time: timeRange("only those that overlap START,END in the trace's own seconds"),
  }),
  ...group('Threads (default: all):', {
    tid: ids('thread ids, comma-separated', 't'),
    pid: ids('process ids, comma-separated', 'p'),
    comm: pattern('a regular expression for thread names'),
    process: pattern('a regular expression for process names'),
    cgroup: pattern('a regular expression for cgroup paths'),
  }),
  ...TRACKING_OPTIONS,
  ...RUN_OPTIONS,
}

export interface ExplainOptions extends OptionsOf<typeof EXPLAIN_OPTIONS> {}
