// A thread that draws frames, hands them over, or waits for the GPU to finish them.
import { elapsed } from '../../model/time.js'
import { NEVER } from '../model.js'
import type { Frame } from './frame.js'
import { Recent } from './recent.js'

/** A longer time between two buffers is a pause, and no frame. */
export const PAUSE = 500e6
const GAPS_KEPT = 15
const GAPS_OF_A_PACE = 3
/** The gaps of 24 or 25 frames a second. A longer one is a dropped frame. */
const FILM = { leastMean: 38.5e6, mostMean: 44.5e6, longestGap: 55e6 }

export class Producer {
  /** The frame whose `DrawFrame` is open, or for which the thread has taken a buffer. */
  frame: Frame | undefined = undefined
  /** When it began to draw `frame`. */
  renderingSince: number = NEVER
  /** Whether it has run a `DrawFrame`. */
  isRenderThread: boolean = false
  /** The frame whose outermost hand-over is open. */
  handingOver: Frame | undefined = undefined
  awaitingGpu: Frame | undefined = undefined
  /** When it first took a buffer after its last hand-over. */
  dequeuedAt: number | undefined = undefined
  /** When it last drew for a callback. */
  followedVsyncAt: number = NEVER
  lastHandOver: number = NEVER
  readonly #gaps = new Recent(GAPS_KEPT)

  /** The usual time between its buffers. */
  get pace(): number | undefined {
    const { length, median } = this.#gaps
    if (length < GAPS_OF_A_PACE) return undefined
    // Film on a 60 Hz display takes two and three refreshes in turn, so neither gap is its pace.
    const all = this.#gaps.last(length)
    const gaps = all.filter(gap => gap < FILM.longestGap)
    const mean = Math.round(gaps.reduce((sum, gap) => sum + gap, 0) / gaps.length)
    // A game that drops frames can have the same mean, but film never has two of its longer gaps in a row.
    const isLonger = (gap: number = 0): boolean => gap > mean && gap < FILM.longestGap
    const isFilm =
      mean > FILM.leastMean && mean < FILM.mostMean && !all.some((gap, at) => isLonger(gap) && isLonger(all[at + 1]))
    return isFilm ? Math.max(mean, median!) : median
  }

  /** Whether a buffer at `ts` goes on from the last one. */
  continuesAt(ts: number): boolean {
    return ts >= this.lastHandOver && ts - this.lastHandOver <= PAUSE
  }

  onHandedOver(ts: number): void {
    if (this.continuesAt(ts)) this.#gaps.add(elapsed(this.lastHandOver, ts))
    this.lastHandOver = ts
    this.handingOver = this.dequeuedAt = undefined
  }

  forget(): void {
    this.handingOver = this.dequeuedAt = undefined
    this.lastHandOver = this.followedVsyncAt = NEVER
  }
}
