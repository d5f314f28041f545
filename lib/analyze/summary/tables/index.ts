import { binder } from './binder.js'
import { blockedFunctions, worstBlockedWaits } from './blocked.js'
import { cgroups } from './cgroups.js'
import { histogram, worstWaits } from './cpu-waits.js'
import { cpus } from './cpus.js'
import { frames, startups } from './frames.js'
import { io } from './io.js'
import { irqs } from './irqs.js'
import { functions, slices, syscalls } from './slices.js'
import { usage } from './usage.js'

/** In the order in which they are printed. A live screen shows only the first few. */
export const TABLES = [
  cpus,
  frames,
  startups,
  worstWaits,
  worstBlockedWaits,
  cgroups,
  usage,
  histogram,
  blockedFunctions,
  binder,
  slices,
  syscalls,
  io,
  functions,
  irqs,
] as const

/** The JSON keys of all the tables together. */
export type TableParts = (typeof TABLES)[number]['print'] extends (report: infer All, page: never) => void ? All : never
