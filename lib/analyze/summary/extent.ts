import { elapsed, later } from '../../model/time.js'
import type { TimeWindow } from './window.js'

/** The time that a trace covers, inside a window. If its clock starts again, the time before and after is added up. */
export class TraceExtent {
  /** The latest timestamp since the clock last started. */
  last: number = -Infinity
  #first: number = Infinity
  /** What only FrameTimeline covers. It can begin long before the kernel's events, and counts only without those. */
  #offCpu = { first: Infinity, last: -Infinity }
  #earlier: Covered = { dur: 0 }
  readonly #window: TimeWindow

  constructor(window: TimeWindow) {
    this.#window = window
  }

  get isOffCpuOnly(): boolean {
    return this.#first === Infinity && this.#offCpu.first !== Infinity
  }

  add(ts: number, dur: number): void {
    if (ts < this.#first) this.#first = ts
    if (ts + dur > this.last) this.last = later(ts, dur)
  }

  addOffCpu(ts: number, dur: number): void {
    this.#offCpu = { first: Math.min(this.#offCpu.first, ts), last: Math.max(this.#offCpu.last, later(ts, dur)) }
  }

  restart(): void {
    this.#earlier = this.covered()
    this.#offCpu = { first: Infinity, last: -Infinity }
    this.#first = Infinity
    this.last = -Infinity
  }

  covered(): Covered {
    const { first, last } = this.isOffCpuOnly ? this.#offCpu : { first: this.#first, last: this.last }
    const { ts, dur } = coveredOf(this.#window, first, last)
    return { ts: this.#earlier.ts ?? ts, dur: this.#earlier.dur + dur }
  }
}

/** `ts` is left out if nothing is covered. */
export interface Covered {
  ts?: number
  dur: number
}

/** The part of the time from `first` to `last` that lies inside a window. */
export function coveredOf(window: TimeWindow, first: number, last: number): Covered {
  const { from, to } = window.narrowedTo(first, last)
  return from <= to ? { ts: from, dur: elapsed(from, to) } : { dur: 0 }
}
