// SurfaceFlinger's own account of each frame, from Android 12 on: a slice for when it was expected and one for what
// happened, for each layer. A cookie joins a slice's start to its end.
import { BoundedMap } from '../../model/bounded-map.js'
import { FRAME_LIMITS } from '../../model/limits.js'
import type { TimelineRow } from './frame.js'

export const APP_DEADLINE_MISSED = 64

/** By bit, in Perfetto's words. */
const JANK_TYPES = [
  'None',
  'SurfaceFlinger Scheduling',
  'Prediction Error',
  'Display HAL',
  'SurfaceFlinger CPU Deadline Missed',
  'SurfaceFlinger GPU Deadline Missed',
  'App Deadline Missed',
  'Buffer Stuffing',
  'Unknown Jank',
  'SurfaceFlinger Stuffing',
  'Dropped Frame',
]

export function jankTypeOf(mask: number): string | undefined {
  const names = JANK_TYPES.filter((_, bit) => bit > 0 && mask & (1 << bit))
  if (mask >= 2 ** JANK_TYPES.length) names.push('Other')
  return names.length > 0 ? names.join(', ') : mask === 0 ? undefined : JANK_TYPES[0]
}

export interface SurfaceSlice {
  readonly cookie: number
  readonly token: number
  readonly pid: number
  readonly layer?: string
  readonly jank_type?: number
  readonly is_buffer?: number
}

type Side = 'expected' | 'actual'

export function hasStarted(row: TimelineRow, side: Side): boolean {
  return row[side].start !== Infinity
}

export function isWhole(row: TimelineRow): boolean {
  return row.openSlices === 0 && hasStarted(row, 'actual')
}

export class FrameTimeline {
  readonly #rows: BoundedMap<string, TimelineRow>
  /** By cookie. */
  readonly #open = new BoundedMap<number, { readonly row: TimelineRow; readonly side: Side }>(
    FRAME_LIMITS.timelineSlices,
  )

  constructor(onEvict: (row: TimelineRow) => void) {
    this.#rows = new BoundedMap(FRAME_LIMITS.timelineSlices, { onEvict })
  }

  rows(): Iterable<TimelineRow> {
    return this.#rows.values()
  }

  find(pid: number, id: number | undefined): TimelineRow | undefined {
    return this.#rows.size === 0 ? undefined : this.#rows.get(`${pid} ${id}`)
  }

  begin(side: Side, ts: number, { cookie, token: id, pid, layer, jank_type = 0, is_buffer }: SurfaceSlice): void {
    // A window's animation is a transaction, and draws no buffer.
    if (is_buffer === 0 || layer?.includes('animation-leash') || id < 0 || pid === 0) return
    let row = this.find(pid, id)
    if (!row) {
      const [expected, actual] = [
        { start: Infinity, end: ts },
        { start: Infinity, end: ts },
      ]
      this.#rows.set(`${pid} ${id}`, (row = { pid, id, expected, actual, jankMask: 0, openSlices: 0 }))
    }
    row[side].start = Math.min(row[side].start, ts)
    row.jankMask |= jank_type
    row.openSlices++
    this.#open.set(cookie, { row, side })
  }

  /** Returns the row, if that was its last open slice. */
  end(ts: number, cookie: number): TimelineRow | undefined {
    const slice = this.#open.get(cookie)
    if (!slice) return undefined
    const { row, side } = slice
    this.#open.delete(cookie)
    row[side].end = Math.max(row[side].end, ts)
    row.openSlices--
    return isWhole(row) && this.find(row.pid, row.id) === row ? row : undefined
  }

  remove(row: TimelineRow): void {
    this.#rows.delete(`${row.pid} ${row.id}`)
  }
}
