// When a UI thread's next frame is due, from what it asked of the display and what it got.
import { NEVER } from '../model.js'
import type { Display, Tick } from './display.js'
import type { Frame } from './frame.js'
import type { Announced } from './toolkits.js'

/** A request goes through a binder call and another thread, so one made this soon before a tick can miss it. */
const REQUEST_DELAY = 1e6

export class UiThread {
  /** The frame whose callback is open. */
  frame: Frame | undefined = undefined
  #request: { readonly ts: number; readonly tick: Tick } | undefined = undefined
  /** The tick that `onVsync` received. */
  #received: number | undefined = undefined
  #previousEnd: number = NEVER
  #tickBeforePreviousEnd: number = NEVER

  get isPending(): boolean {
    return this.#request !== undefined
  }

  onRequest(ts: number, display: Display): void {
    this.#request = { ts, tick: display.nextTick }
    this.#received = undefined
  }

  onVsync(ts: number, display: Display): void {
    this.#received = display.tickBefore(ts)
  }

  onCallbackEnd(ts: number, display: Display): void {
    this.#previousEnd = ts
    this.#tickBeforePreviousEnd = display.tickBefore(ts)
  }

  /** The tick that the thread asked for and has not answered. The answer to an earlier request may be in a hole. */
  unanswered(holeEnd: number): number | undefined {
    const due = this.#request && this.#request.ts >= holeEnd ? this.#request.tick.ts : undefined
    return due === undefined ? undefined : this.#afterPreviousCallback(due)
  }

  /** The start of the frame whose callback begins at `ts`. */
  takeStart(ts: number, { vsync }: Announced, display: Display, holeEnd: number): number {
    if (vsync) {
      const refreshesLost = Math.max(0, Math.floor((this.#previousEnd - vsync.ts) / vsync.refresh))
      return Math.min(ts, vsync.ts + refreshesLost * vsync.refresh)
    }
    const latest = this.#received ?? display.tickBefore(ts)
    const asked = this.#hasMissedTick(latest, display) ? undefined : this.unanswered(holeEnd)
    this.#request = this.#received = undefined
    return Math.min(ts, asked ?? this.#afterPreviousCallback(latest))
  }

  forget(): void {
    this.#request = this.#received = undefined
    this.#previousEnd = NEVER
  }

  /** The refreshes that the previous callback took are charged to its own frame, and not again to this one. */
  #afterPreviousCallback(due: number): number {
    return due < this.#previousEnd ? Math.max(due, this.#tickBeforePreviousEnd) : due
  }

  #hasMissedTick(answered: number, { refresh, apps }: Display): boolean {
    const first = this.#request?.tick.ts
    if (first === undefined || first - this.#request!.ts >= REQUEST_DELAY) return false
    return answered === apps.lastTick && answered - first < 1.5 * refresh
  }
}
