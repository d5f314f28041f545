// Judges each finished frame, and writes it.
import type { Whole } from '../../model/record-spec.js'
import { elapsed } from '../../model/time.js'
import { NEVER } from '../model.js'
import { PerThread } from '../own-state.js'
import type { TraceState } from '../trace-state.js'
import { GAPS_OF_A_RATE, LONGEST_REFRESH } from './display.js'
import type { Display } from './display.js'
import { APP_DEADLINE_MISSED, hasStarted, jankTypeOf } from './frame-timeline.js'
import type { Frame, FrameRecord } from './frame.js'

/** A producer that paces itself is late from this share of a refresh over its usual gap. */
const PACE_TOLERANCE = 0.75
const MAX_DOUBTED = 64

/** A frame's times, with FrameTimeline's in place of the markers' where it has them. */
interface Timing {
  readonly frame: Frame
  readonly start: number
  readonly end: number
  /** The end of its thread's previous frame. */
  readonly previousEnd: number
}

export class Verdicts {
  /** Without any buffer in the trace, callbacks are all there is to go by. */
  hasSeenBuffer: boolean = false
  readonly #trace: TraceState
  readonly #display: Display
  readonly #previous: PerThread<{ end: number }>
  /** Frames that are late by what is known of the display so far. The next ticks may show that they had more time. */
  #doubted: { readonly timing: Timing; readonly record: FrameRecord }[] = []

  constructor(trace: TraceState, display: Display) {
    this.#trace = trace
    this.#display = display
    this.#previous = new PerThread(trace, () => ({ end: NEVER }))
  }

  add(frame: Frame): void {
    const { row, thread } = frame
    const isDrawn = frame.handedOver !== undefined || row !== undefined
    if (!isDrawn && !frame.hasReachedDraw && this.hasSeenBuffer)
      return this.#trace.listener?.frameEnded?.(frame, undefined)
    // FrameTimeline does not depend on the kernel's buffers, and loses nothing with them.
    if (row?.openSlices === 0 && !frame.isResynced) frame.incomplete = undefined
    else if (frame.start < this.#trace.holeEnd) frame.incomplete = 'lost'
    const due = row && hasStarted(row, 'expected') && !frame.isResynced ? row.expected.start : frame.start
    const start = Math.min(due, row?.actual.start ?? due)
    const end = Math.max(start, row?.openSlices === 0 ? row.actual.end : frame.end)
    const previous = thread && this.#previous.of(thread)
    const timing = { frame, start, end, previousEnd: previous?.end ?? NEVER }
    if (previous && isDrawn) previous.end = end
    const record = this.#recordOf(timing, isDrawn)
    if (this.#mayHaveHadLonger(frame, record)) this.#doubted.push({ timing, record })
    else this.#write(timing, record)
    if (this.#doubted.length > MAX_DOUBTED) this.settle(Infinity)
  }

  /** Writes the doubted frames that the ticks up to `now` have decided. */
  settle(now: number): void {
    if (this.#doubted.length === 0) return
    const { apps } = this.#display
    this.#doubted = this.#doubted.filter(({ timing, record }) => {
      const hasWaited = now - timing.end > GAPS_OF_A_RATE * LONGEST_REFRESH
      if (!hasWaited && this.#mayHaveHadLonger(timing.frame, record)) return true
      this.#write(timing, apps.changedAt <= timing.start ? this.#recordOf(timing, record.drawn) : record)
      return false
    })
  }

  /** The rate may just have dropped, or the compositor may not yet have shown how long it waits for a buffer. */
  #mayHaveHadLonger({ start, row, vsync, toolkit }: Frame, { late, late_by, dur }: FrameRecord): boolean {
    const { apps, knowsBudget } = this.#display
    if (!late || dur > LONGEST_REFRESH || row || vsync || toolkit === 'surface' || apps.lastTick === NEVER) return false
    return apps.lastTick === start || apps.maySlowDown || (late_by === 1 && !knowsBudget)
  }

  #recordOf(timing: Timing, drawn: boolean): Whole<FrameRecord> {
    const { frame, start, end } = timing
    const { thread, row, vsync, incomplete } = frame
    const display = this.#display
    const dur = elapsed(start, end)
    const refresh = vsync?.refresh ?? display.refresh
    const budget = this.#budgetOf(frame)
    const lateBy = budget === undefined ? 0 : refreshesLate(timing, dur - budget, refresh)
    const isKnown = incomplete === undefined || (incomplete !== 'lost' && lateBy > 0) || (row?.jankMask ?? 0) > 0
    return {
      type: 'frame',
      ts: start,
      dur,
      utid: thread?.utid,
      tid: thread?.tid,
      upid: thread?.upid,
      pid: thread?.pid ?? frame.pid,
      comm: thread?.comm,
      toolkit: frame.toolkit,
      name: frame.name,
      vsync_id: frame.id,
      budget,
      refresh,
      refresh_assumed: (refresh === display.refresh && display.knownRefresh === undefined) || undefined,
      drawn,
      late: isKnown ? lateBy > 0 : undefined,
      late_by: isKnown && lateBy > 0 ? lateBy : undefined,
      jank_type: row && jankTypeOf(row.jankMask),
      incomplete,
    }
  }

  #budgetOf({ row, vsync, toolkit, pace }: Frame): number | undefined {
    if (row && row.expected.end > row.expected.start) return elapsed(row.expected.start, row.expected.end)
    return toolkit === 'surface' ? pace : (vsync?.budget ?? this.#display.budget)
  }

  #write({ frame }: Timing, record: FrameRecord): void {
    const isFrame = record.drawn || record.late
    if (isFrame) this.#trace.write(record)
    this.#trace.listener?.frameEnded?.(frame, isFrame ? record : undefined)
  }
}

/** Zero for a frame that is not late. */
function refreshesLate({ frame, end, previousEnd }: Timing, over: number, refresh: number): number {
  const { row } = frame
  if (frame.toolkit === 'surface') return Math.max(0, Math.floor(over / refresh + 1 - PACE_TOLERANCE))
  const refreshes = Math.ceil(over / refresh)
  if (row && row.jankMask & APP_DEADLINE_MISSED) return Math.max(1, refreshes)
  // FrameTimeline cannot see the time that was lost before a callback took a new id, or whose prediction had expired.
  if (row && hasStarted(row, 'expected') && !frame.isResynced) return 0
  // A frame that ends right after the previous one only queued behind that.
  return over <= 0 || Math.abs(end - previousEnd) < refresh ? 0 : refreshes
}
