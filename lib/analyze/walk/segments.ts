// What a walk gives: stretches of time, each charged to one thread in a chain of waits.
import type { CauseKind, Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import type { ThreadView } from '../../track/view.js'
import { Digest } from './digest.js'
import type { SpanFacts } from './facts.js'
import type { Stack } from './frames.js'
import type { History } from './history.js'

export interface Extent {
  readonly start: number
  readonly end: number
}

const NO_EXTENT: Extent = { start: NaN, end: NaN }

/** One thread in a chain of waits, in one span. */
export interface Link {
  readonly thread: ThreadView
  /** Undefined where the root's own state is unknown. */
  readonly facts: SpanFacts | undefined
  /** While it runs or is runnable. NaN if unknown. */
  readonly prio: number
  /** Its stack at the start, which is its stack throughout unless it runs. */
  readonly stack: Stack
  /** The whole span, of which the walk may use only a part. They are NaN for a thread in the way, and for totals. */
  readonly since: number
  readonly until: number
  readonly depth: number
  readonly waiter: Link | undefined
  /** The first link of the chain, unless this is it. */
  readonly root: Link | undefined
}

export interface Segment {
  readonly start: number
  readonly end: number
  /** From `start` to `end`, unless the segment is a total: then it is so much time somewhere between them. */
  readonly dur: number
  readonly link: Link
  readonly stack: Stack
  /** With `running` on a runnable link, it is the sum of threads that each ran too little to be kept apart. */
  readonly cause: CauseKind
  /** The CPU that was used, or waited for. */
  readonly cpu: number | undefined
  readonly incomplete: Incomplete | undefined
}

/** Makes a walk's segments, and holds them until they are taken. */
export class SegmentMaker {
  segments: Segment[] = []
  readonly #history: History

  constructor(history: History) {
    this.#history = history
  }

  link(
    thread: ThreadView,
    facts: SpanFacts | undefined,
    prio: number,
    ts: number,
    waiter: Link | undefined,
    span?: Extent,
  ): Link {
    const stack = this.#history.thread(thread)?.stackAt(ts)
    return chained(thread, facts, prio, stack instanceof Digest ? undefined : stack, waiter, span)
  }

  /** Splits where the thread's stack changes. */
  charge(
    link: Link,
    from: number,
    to: number,
    cause: CauseKind,
    cpu: number | undefined = link.facts?.cpu,
    incomplete: Incomplete | undefined = link.facts?.incomplete,
  ): void {
    const past = from < to ? this.#history.thread(link.thread) : undefined
    for (let start = from; start < to;) {
      const stack = past?.stackAt(start)
      const end = past ? Math.min(to, past.nextStackChange(start)) : to
      const isEvicted = stack instanceof Digest
      this.segments.push({
        start,
        end,
        dur: elapsed(start, end),
        link,
        stack: isEvicted ? undefined : stack,
        cause,
        cpu,
        incomplete: isEvicted ? 'evicted' : incomplete,
      })
      start = end
    }
  }

  /** Returns the time that it has charged. */
  addTotal(
    link: Link,
    start: number,
    end: number,
    dur: number,
    cause: CauseKind,
    cpu: number | undefined,
    incomplete?: Incomplete,
  ): number {
    if (dur <= 0) return 0
    this.segments.push({ start, end, dur, link, stack: link.stack, cause, cpu, incomplete })
    return dur
  }
}

export function chained(
  thread: ThreadView,
  facts: SpanFacts | undefined,
  prio: number,
  stack: Stack,
  waiter: Link | undefined,
  { start: since, end: until }: Extent = NO_EXTENT,
): Link {
  const depth = waiter ? waiter.depth + 1 : 0
  return { thread, facts, prio, stack, since, until, depth, waiter, root: waiter?.root ?? waiter }
}
