// A thread that draws frames can be kept from its loop by work that has no slice, while no vsync is asked for. That is
// no hold that the trace proves, since many short messages look the same. But neither is it a sign of health.
import { BoundedMap } from '../../model/bounded-map.js'
import { FRAME_LIMITS } from '../../model/limits.js'
import type { ThreadView } from '../../track/view.js'

/** Shorter runs add little, and are passed over to save time. */
export const SHORTEST_RUN = 1e6
/** A sleep of this share of the run after it ends a stretch. */
const PAUSE = 0.2

/** Runs of one thread, with no frame and no pause between them. */
export interface BusyStretch {
  readonly thread: ThreadView
  readonly start: number
  end: number
  ran: number
}

interface Watched {
  /** Time before this belongs to a frame or a stall. */
  from: number
  /** The thread's `sleepingTotal` at its last run. */
  slept: number
  current?: BusyStretch | undefined
  longest?: BusyStretch
}

export class BusyThreads {
  readonly #threads = new BoundedMap<ThreadView, Watched>(FRAME_LIMITS.processes)

  get longest(): BusyStretch | undefined {
    return [...this.#threads.values()].flatMap(({ longest }) => longest ?? []).sort((a, b) => b.ran - a.ran)[0]
  }

  noteFrame(thread: ThreadView, now: number): void {
    this.#threads.set(thread, { slept: 0, ...this.#threads.get(thread), from: now, current: undefined })
  }

  noteRun(thread: ThreadView, ts: number, end: number): void {
    const watched = this.#threads.get(thread)
    if (!watched || end <= watched.from) return
    const start = Math.max(ts, watched.from)
    if (thread.sleepingTotal - watched.slept > (end - start) * PAUSE) watched.current = undefined
    watched.slept = thread.sleepingTotal
    const stretch = (watched.current ??= { thread, start, end, ran: 0 })
    stretch.end = end
    stretch.ran += end - start
    if (stretch.ran > (watched.longest?.ran ?? 0)) watched.longest = stretch
  }

  /** Takes out the time of a late frame, a start-up or a hold, which a finding tells. */
  noteStall(thread: ThreadView, start: number, end: number): void {
    const watched = this.#threads.get(thread)
    if (!watched) return
    watched.from = Math.max(watched.from, end)
    for (const stretch of new Set([watched.current, watched.longest]))
      if (stretch) stretch.ran -= Math.max(0, Math.min(end, stretch.end) - Math.max(start, stretch.start))
  }
}
