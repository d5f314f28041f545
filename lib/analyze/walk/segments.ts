// What a walk gives: stretches of time, each charged to one thread in a chain of waits.
import { MAX_VIA } from '../../model/limits.js'
import type { CauseKind, Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import type { ThreadView } from '../../track/view.js'
import { FEW } from './budget.js'
import type { Budget } from './budget.js'
import { Digest } from './digest.js'
import type { SpanFacts } from './facts.js'
import { sharedFrames } from './slice-stack.js'
import type { Stack } from './slice-stack.js'
import type { History } from './history.js'
import type { StackTimes } from './stack-times.js'

export interface Extent {
  readonly start: number
  readonly end: number
}

/** A stretch with more stacks than this is one segment, if the walk allows that. */
const MANY_STACKS = 256

const NO_EXTENT: Extent = { start: NaN, end: NaN }

/** One thread in a chain of waits, in one span. */
export interface Link {
  readonly thread: ThreadView
  /** Undefined where the thread's state is unknown. */
  readonly facts: SpanFacts | undefined
  /** Its priority, while it runs or is runnable. NaN if unknown. */
  readonly prio: number
  /** Its stack at the start, which is its stack throughout unless it runs. */
  readonly stack: Stack
  /** The whole span, of which the walk may use only a part. Both are NaN for a total, and for a thread that only had the CPU. */
  readonly since: number
  readonly until: number
  readonly depth: number
  readonly waiter: Link | undefined
  /** The first link of the chain. Undefined for that link itself. */
  readonly root: Link | undefined
  /** In a chain that is deeper than `via` can list, the link at the last depth that it lists. */
  readonly lastListed: Link | undefined
}

export interface Segment {
  readonly start: number
  readonly end: number
  /** From `start` to `end`, unless the segment is a total: then it is so much time somewhere between them. */
  readonly dur: number
  readonly link: Link
  readonly stack: Stack
  /** Only if the stack changed too often to split the segment there. `stack` is then the part that never changed. */
  readonly stackTimes: StackTimes | undefined
  /** `running` on a link that waits stands for many other threads, which each ran too briefly to be named. */
  readonly cause: CauseKind
  /** The CPU that was used, or waited for. */
  readonly cpu: number | undefined
  readonly incomplete: Incomplete | undefined
  /** Whether its cause is `unknown` only because the walk was cut short. */
  readonly isUnwalked: boolean
}

/** Makes a walk's segments, and holds them until they are taken. */
export class SegmentMaker {
  segments: Segment[] = []
  readonly #history: History
  readonly #budget: Budget
  readonly #splitDepth: number

  /** Below `splitDepth`, a stack that changes often does not split a segment. */
  constructor(history: History, budget: Budget, splitDepth: number) {
    this.#history = history
    this.#budget = budget
    this.#splitDepth = splitDepth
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
      let stack = past?.stackAt(start)
      let end = past ? Math.min(to, past.nextStackChange(start)) : to
      const isEvicted = stack instanceof Digest
      if (stack instanceof Digest) stack = undefined
      let stackTimes: StackTimes | undefined
      const mayJoin = end < to && link.depth > this.#splitDepth && start >= this.#history.condensedUntil
      if (mayJoin) this.#budget.spend(1)
      if (mayJoin && past!.hasMoreStacks(this.#budget.isSpent ? FEW : MANY_STACKS, start, to)) {
        stack = sharedFrames(stack, past!.stackAt(to) as Stack)
        stackTimes = this.#history.sums.stackTimesOf(past!)
        end = to
      }
      this.segments.push({
        start,
        end,
        dur: elapsed(start, end),
        link,
        stack,
        stackTimes,
        cause,
        cpu,
        incomplete: isEvicted ? 'evicted' : incomplete,
        isUnwalked: false,
      })
      start = end
    }
  }

  /** Charges so much time somewhere from `start` to `end`. Returns the time that it has charged. */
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
    this.segments.push(plainSegment(link, start, end, dur, cause, cpu, incomplete))
    return dur
  }

  /** Leaves so much time unknown, although the history could say more. */
  addUnwalked(link: Link, start: number, end: number, dur: number = elapsed(start, end), cpu?: number): void {
    if (dur > 0) this.segments.push({ ...plainSegment(link, start, end, dur, 'unknown', cpu), isUnwalked: true })
  }
}

/** A segment in the link's own stack. */
export function plainSegment(
  link: Link,
  start: number,
  end: number,
  dur: number,
  cause: CauseKind,
  cpu?: number,
  incomplete?: Incomplete,
): Segment {
  return { start, end, dur, link, stack: link.stack, stackTimes: undefined, cause, cpu, incomplete, isUnwalked: false }
}

/** A part of the segment's time. It names each key, because spreading an object is several times slower. */
export function pieceOf(segment: Segment, start: number, end: number, dur: number): Segment {
  const { link, stack, stackTimes, cause, cpu, incomplete, isUnwalked } = segment
  return { start, end, dur, link, stack, stackTimes, cause, cpu, incomplete, isUnwalked }
}

/** The link itself or, if it is too deep for `via` to list, the last link above it that is listed. */
export function listed(link: Link): Link {
  return link.lastListed ?? link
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
  const lastListed = depth > MAX_VIA ? listed(waiter!) : undefined
  return { thread, facts, prio, stack, since, until, depth, waiter, root: waiter?.root ?? waiter, lastListed }
}
