// One app's frames, counted. The summary, explain and diagnose all give these figures.
import type { RecordOfType } from '../../model/records.js'
import { Latency } from '../summary/latency.js'

export interface FrameFigures {
  /** Those that were drawn, and the late callbacks that drew nothing. */
  frames: number
  /** With none drawn, the trace shows only the callbacks that overran. There is then no share and no percentile. */
  drawn: number
  late: number
  /** From 0 to 1. */
  late_share?: number
  /** Those that FrameTimeline says were shown late through no fault of the app. */
  compositor_late: number
  p50?: number
  p90?: number
  p99?: number
  max: number
  max_ts: number
  /** That of the most frames, to a tenth of a millisecond. */
  refresh: number
  refresh_assumed?: true
}

const COMPOSITOR_JANK = /SurfaceFlinger|Display HAL/
const REFRESH_STEP = 1e5
const USUAL_RATES = [60, 90, 120, 144]

/** Whether FrameTimeline says that the compositor, and not the app, was late with this frame. */
export function isCompositorLate({ late, jank_type = '' }: Readonly<RecordOfType<'frame'>>): boolean {
  return !late && COMPOSITOR_JANK.test(jank_type)
}

export class FrameCounts {
  readonly #counts = { frames: 0, drawn: 0, late: 0, compositor_late: 0 }
  readonly #durations = new Latency()
  /** The frames at each refresh that the trace has shown. */
  readonly #refreshes = new Map<number, number>()
  #assumedRefresh: number = 0

  /** Leaves out a frame that has no verdict. */
  add(frame: Readonly<RecordOfType<'frame'>>): void {
    const { ts, dur, drawn, late, refresh, refresh_assumed } = frame
    if (late === undefined) return
    const counts = this.#counts
    counts.frames++
    if (drawn) counts.drawn++
    if (late) counts.late++
    if (isCompositorLate(frame)) counts.compositor_late++
    this.#durations.add(dur, ts)
    // Saved records may have any refresh, and the cap keeps this table small.
    const step = Math.round(Math.min(refresh, 1e8) / REFRESH_STEP) * REFRESH_STEP
    if (refresh_assumed) this.#assumedRefresh = step
    else this.#refreshes.set(step, (this.#refreshes.get(step) ?? 0) + 1)
  }

  report(): FrameFigures | undefined {
    const durations = this.#durations.report()
    if (!durations) return undefined
    const { p50, p99, max, max_ts } = durations
    const { frames, drawn, late } = this.#counts
    const usual = [...this.#refreshes].sort((a, b) => b[1] - a[1])[0]?.[0]
    return {
      ...this.#counts,
      ...(drawn > 0 && { late_share: late / frames, p50, p90: this.#durations.percentile(0.9), p99 }),
      max,
      max_ts,
      refresh: usual ?? this.#assumedRefresh,
      ...(usual === undefined && { refresh_assumed: true }),
    }
  }
}

/** The app with the most late frames is first, and then the one with the most frames. */
export function byLateFrames(a: FrameFigures, b: FrameFigures): number {
  return b.late - a.late || b.frames - a.frames
}

/** A few ticks measure a rate only roughly, so one that is near a display's usual rate is given as that. */
export function hertz({ refresh }: Pick<FrameFigures, 'refresh'>): number {
  const measured = 1e9 / refresh
  return USUAL_RATES.find(rate => Math.abs(measured / rate - 1) < 0.04) ?? Math.round(measured)
}
