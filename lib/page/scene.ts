import type { ScaleLinear } from 'd3-scale'
import type { Clock } from './clock.js'
import type { Theme } from './colors.js'
import type { Focus } from './focus.js'
import type { Hit } from './hits.js'
import type { Extent, Layout } from './layout.js'
import type { Link } from './links.js'
import type { TimeRange } from './rows.js'
import type { Found } from './search.js'
import type { Trace } from './trace.js'

export interface Selected {
  hit: Hit
  /** Undefined while its group is folded, or a search hides it. */
  row: Extent | undefined
  links: readonly Link[]
}

/** All that one frame is drawn from. */
export interface Scene {
  trace: Trace
  clock: Clock
  theme: Theme
  layout: Layout
  range: TimeRange
  /** From time to CSS pixels across the lanes. */
  x: ScaleLinear<number, number>
  scrollTop: number
  focus: Focus | undefined
  found: Found | undefined
  selected: Selected | undefined
  measured: TimeRange | undefined
}

/** Round times, far enough apart for their labels. */
export function ticksOf({ x, clock, range }: Scene): { times: number[]; step: number } {
  const labelWidth = 7 * clock.text(range[1], (range[1] - range[0]) / 10).length + 50
  const times = x.ticks(Math.max(2, x.range()[1]! / labelWidth)).filter(Number.isInteger)
  return { times, step: (times[1] ?? Infinity) - (times[0] ?? 0) }
}
