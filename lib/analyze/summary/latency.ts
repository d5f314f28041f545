import { DDSketch } from '@datadog/sketches-js'
import type { LatencyReport } from './report.js'

/** A sketch takes kilobytes, and most threads are woken only a few times. So up to this many values are kept as they are. */
const MAX_EXACT_VALUES = 32

/** Percentiles to within 1%, in bounded memory. The maximum is exact. */
export class Latency {
  #values: number[] = []
  #sketch: DDSketch | undefined
  #max: number = -1
  #maxTs: number = 0

  add(dur: number, ts: number): void {
    this.#accept(dur)
    this.#noteMax(dur, ts)
  }

  merge(other: Latency): void {
    if (other.#sketch) this.#toSketch().merge(other.#sketch)
    for (const value of other.#values) this.#accept(value)
    this.#noteMax(other.#max, other.#maxTs)
  }

  report(): LatencyReport | undefined {
    const count = this.#sketch?.count ?? this.#values.length
    if (count === 0) return undefined
    this.#values.sort((a, b) => a - b)
    return {
      count,
      p50: this.#percentile(0.5, count),
      p99: this.#percentile(0.99, count),
      max: this.#max,
      max_ts: this.#maxTs,
    }
  }

  /** Call this after `report`. */
  percentile(share: number): number {
    return this.#percentile(share, this.#sketch?.count ?? this.#values.length)
  }

  /** By nearest rank. The library rounds ranks down, which would make the p99 of two values the smaller one. */
  #percentile(share: number, count: number): number {
    const index = Math.ceil(share * count) - 1
    if (index === count - 1) return this.#max
    if (!this.#sketch) return this.#values[index]!
    return Math.min(this.#max, Math.round(this.#sketch.getValueAtQuantile((index + 0.5) / (count - 1))))
  }

  #accept(value: number): void {
    if (this.#sketch) this.#sketch.accept(value)
    else if (this.#values.push(value) > MAX_EXACT_VALUES) this.#toSketch()
  }

  #toSketch(): DDSketch {
    this.#sketch ??= new DDSketch({ relativeAccuracy: 0.01 })
    for (const value of this.#values) this.#sketch.accept(value)
    this.#values = []
    return this.#sketch
  }

  #noteMax(dur: number, ts: number): void {
    if (dur <= this.#max) return
    this.#max = dur
    this.#maxTs = ts
  }
}
