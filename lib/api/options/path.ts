// The options of the critical path.
import { threadFilter } from '../../filter/filter.js'
import { usageError } from '../../model/errors.js'
import { PATH_FORMATS } from '../../model/settings.js'
import type { PathFormat, PathSettings } from '../../model/settings.js'
import { choice, duration, group, ids, onSwitch, pattern, timeRange } from './kinds.js'
import type { OptionsOf } from './kinds.js'
import { RUN_OPTIONS, TRACKING_OPTIONS } from './shared.js'

export const PATH_OPTIONS = {
  ...group('Root threads (give at least one):', {
    tid: ids('thread ids, comma-separated', 't'),
    pid: ids('process ids, comma-separated', 'p'),
    comm: pattern('a regular expression for thread names'),
    process: pattern('a regular expression for process names'),
    cgroup: pattern('a regular expression for cgroup paths'),
  }),
  ...group('Path:', {
    format: choice(PATH_FORMATS, 'ndjson (default), text, folded or pprof'),
    /** Keeps only the time inside the root's slices whose names match. */
    slice: pattern("only the time in the root's slices whose names match this regular expression"),
    /** In nanoseconds. It applies to whole waits or slices. */
    minDur: duration('only waits, or chosen slices, at least so long'),
    /** Clips to this start and end, in nanoseconds on the trace's clock. */
    time: timeRange("clip to START,END in the trace's own seconds"),
    /** Also replaces runnable time by the threads that had the CPU. */
    followCpu: onSwitch('charge runnable time to the threads that had the CPU'),
    /** Gives the root's own states, without following anyone. */
    self: onSwitch("only the root's own states and stacks"),
  }),
  ...TRACKING_OPTIONS,
  ...RUN_OPTIONS,
}

/** `tid`, `pid`, `comm` and `process` choose the root threads. */
export interface PathOptions extends Omit<OptionsOf<typeof PATH_OPTIONS>, 'format'> {}

export interface PathOutputOptions extends PathOptions {
  /** The default is `ndjson`. */
  format?: PathFormat
}

const SPELLINGS = {
  flags: { roots: 'with -t TID, -p PID, --comm REGEX or --process REGEX', opposites: '--self and --follow-cpu' },
  options: { roots: 'by tid, pid, comm or process', opposites: 'self and followCpu' },
}

/** The rules that involve several options. Its messages name the command's flags or the library's options. */
export function checkPathSettings(settings: PathSettings, spelling: keyof typeof SPELLINGS): void {
  const { roots, opposites } = SPELLINGS[spelling]
  if (!threadFilter(settings)) throw usageError(`choose the root threads ${roots}`)
  if (settings.self && settings.followCpu) throw usageError(`${opposites} cannot be used together`)
}
