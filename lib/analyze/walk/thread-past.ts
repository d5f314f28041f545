// What one thread did lately: its spans, and the slices that it was in.
import type { Digest, Past } from './digest.js'
import type { SpanFacts } from './facts.js'
import type { Frame, Stack } from './slice-stack.js'
import { Timeline } from './timeline.js'

export class ThreadPast {
  /** The number of a wait is its `waking_ts`. The number of any other span is its priority. */
  readonly spans: Past<SpanFacts> = new Timeline()
  /** The stacks before the present one. Time outside all slices is left out. */
  readonly stacks: Past<Frame> = new Timeline()
  stack: Stack = undefined
  stackSince: number = -Infinity
  /** The priority of its last run. */
  prio: number = NaN
  readonly recentWaits: SpanFacts[] = []

  stackAt(ts: number): Stack | Digest<Frame> {
    return ts >= this.stackSince ? this.stack : this.stacks.at(ts)
  }

  nextStackChange(ts: number): number {
    if (ts >= this.stackSince) return Infinity
    const { stacks } = this
    const index = stacks.firstAfter(ts)
    if (index === stacks.length) return this.stackSince
    return stacks.start(index) > ts ? stacks.start(index) : stacks.end(index)
  }

  /** Whether more than `count` stacks ended between the two times. */
  hasMoreStacks(count: number, from: number, to: number): boolean {
    const beyond = this.stacks.firstAfter(from) + count
    return beyond < this.stacks.length && this.stacks.end(beyond) <= to
  }
}
