// The display's pace, as the compositor's markers show it: when it ticks, how often, and how long an app has for a frame.
import { elapsed } from '../../model/time.js'
import { NEVER } from '../model.js'
import { Recent } from './recent.js'

const ASSUMED_REFRESH = 16.7e6
/** From 250 Hz to 20 Hz. Ticks also rest while no app draws, which is no refresh. */
const SHORTEST_REFRESH = 4e6
export const LONGEST_REFRESH = 50e6
const GAPS_KEPT = 31
/** So many gaps give a first rate, and so many in a row at another rate replace it. */
export const GAPS_OF_A_RATE = 3
/** Gaps of one rate differ by less than this share. */
const JITTER = 0.15
/** A compositor's tick this far into the refresh is the next one's, come a little early. */
const IN_PHASE = 0.9

/** A tick that may be still to come. All the threads that ask for it share this object. */
export interface Tick {
  ts: number | undefined
}

/** The time between the refreshes of one series of ticks. */
class Rate {
  readonly #gaps = new Recent(GAPS_KEPT)
  lastTick: number = NEVER
  /** The first tick at the present rate, if there was another rate before it. */
  changedAt: number = NEVER

  get refresh(): number | undefined {
    return this.#gaps.length >= GAPS_OF_A_RATE ? this.#gaps.median : undefined
  }

  /** Whether the latest gap was longer than a refresh, as the first ones at a lower rate are. */
  get maySlowDown(): boolean {
    return (this.#gaps.last(1)[0] ?? 0) > (this.refresh ?? Infinity) * (1 + JITTER)
  }

  /** Returns whether this tick shows that the rate has changed. */
  tick(ts: number): boolean {
    const gap = this.lastTick === NEVER ? 0 : elapsed(this.lastTick, ts)
    this.lastTick = ts
    if (!isRefresh(gap)) return false
    this.#gaps.add(gap)
    if (isAlike(gap, this.refresh ?? gap)) return false
    const latest = this.#gaps.last(GAPS_OF_A_RATE)
    if (!latest.every(other => isAlike(other, gap))) return false
    this.#gaps.keepLast(GAPS_OF_A_RATE)
    this.changedAt = latest.reduce((from, other) => from - other, ts)
    return true
  }

  forget(): void {
    this.#gaps.keepLast(0)
  }
}

export class Display {
  /** `VSYNC-app`. */
  readonly apps = new Rate()
  /** The frames that FrameTimeline expected of the compositor. */
  readonly expectedFrames = new Rate()
  nextTick: Tick = { ts: undefined }
  /** What HarmonyOS's `H:VSync` said last: its period, and what takes its `now:` to the trace's clock. */
  harmony: { readonly period: number | undefined; readonly clockOffset: number } | undefined = undefined
  /** From an app's tick to the compositor's. */
  readonly #latchDelays = new Recent(GAPS_KEPT)
  #awaitsLatch: boolean = false
  #period: number | undefined = undefined
  #workDuration: number | undefined = undefined

  /** Undefined while the trace has not shown it. */
  get knownRefresh(): number | undefined {
    return this.apps.refresh ?? this.#period ?? this.expectedFrames.refresh
  }

  get refresh(): number {
    return this.knownRefresh ?? ASSUMED_REFRESH
  }

  /** The time from a frame's tick until the compositor takes its buffer. */
  get budget(): number {
    return this.#workDuration ?? this.refresh + (this.#latchDelays.median ?? 0)
  }

  get knowsBudget(): boolean {
    return this.#workDuration !== undefined || this.#latchDelays.length > 0
  }

  /** The tick that a marker at `ts` answers. Ticks stop when nobody asks for them, so an old one proves nothing. */
  tickBefore(ts: number): number {
    const { lastTick } = this.apps
    return lastTick <= ts && ts - lastTick < this.refresh ? lastTick : ts
  }

  onAppTick(ts: number): void {
    if (this.apps.tick(ts)) this.#latchDelays.keepLast(GAPS_OF_A_RATE)
    this.#awaitsLatch = true
    this.nextTick.ts = ts
    this.nextTick = { ts: undefined }
  }

  onCompositorTick(ts: number): void {
    if (!this.#awaitsLatch || ts < this.apps.lastTick) return
    this.#awaitsLatch = false
    const delay = elapsed(this.apps.lastTick, ts)
    if (delay < this.refresh * (1 + JITTER)) this.#latchDelays.add(delay > this.refresh * IN_PHASE ? 0 : delay)
  }

  onPeriod(period: number): void {
    if (!isRefresh(period)) return
    if (!isAlike(period, this.#period ?? period)) {
      this.apps.forget()
      this.#latchDelays.keepLast(0)
    }
    this.#period = Math.round(period)
  }

  onWorkDuration(dur: number): void {
    this.#workDuration = isRefresh(dur) ? Math.round(dur) : undefined
  }

  /** For a clock that starts again. */
  forgetTicks(): void {
    this.apps.lastTick = this.expectedFrames.lastTick = this.apps.changedAt = NEVER
    this.nextTick = { ts: undefined }
    this.harmony = undefined
    this.#awaitsLatch = false
  }
}

export function isRefresh(dur: number): boolean {
  return dur >= SHORTEST_REFRESH && dur < LONGEST_REFRESH
}

function isAlike(a: number, b: number): boolean {
  return Math.abs(a - b) <= b * JITTER
}
