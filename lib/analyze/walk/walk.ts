// Divides a stretch of a root thread's time among the threads that it depended on.
//
// 1. Go through the thread's spans in the stretch.
// 2. A wait that a task ended is, up to the waking, that task's time: go to 1 with it, a level deeper.
// 3. With `followCpu`, a runnable span is the time of the threads that had the CPUs it was queued on, a level deeper.
// 4. All else stays with the thread, and time in which a waker's state is unknown goes back to its waiter.
//
// With a budget, the work for each span of the root is bounded. Where its steps do not reach, many short spans or runs
// are taken as one digest, and the middle of a long chain is skipped. Time that these do not account for is unknown.
import { MAX_VIA } from '../../model/limits.js'
import type { Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import type { ThreadView } from '../../track/view.js'
import { Budget } from './budget.js'
import type { ConvoyWait } from './convoys.js'
import { CROWD } from './crowd.js'
import { Digest } from './digest.js'
import type { Past } from './digest.js'
import { digestKey, isWait, pendingWake, RUNNING } from './facts.js'
import type { SpanFacts } from './facts.js'
import type { History } from './history.js'
import { QueueTime } from './queue-time.js'
import { chained, SegmentMaker } from './segments.js'
import type { Link, Segment } from './segments.js'

export interface WalkOptions {
  readonly self?: boolean
  readonly followCpu?: boolean
  /** For a caller that only adds segments up. It may get totals, which are all that is left of old history and of a crowd. */
  readonly allowsTotals?: boolean
  /** Bounds the work, and may then give totals too. Without one, the walk takes every step. */
  readonly budget?: Budget
  /** Threads deeper than this may get one segment for many stacks. By default, all split at each change of stack. */
  readonly splitDepth?: number
}

/** One whole span of a thread, of which a visit may want only a part. */
interface Span {
  readonly facts: SpanFacts
  /** NaN for a wait, and if it is unknown. */
  readonly prio: number
  /** Only a wait has one. Otherwise NaN. */
  readonly wakingTs: number
  readonly start: number
  readonly end: number
}

/** A visit to a thread yields the next visit in place of calling it, so no chain is too deep for the call stack. */
type Visit = Generator<Visit | undefined, void>

const SEGMENTS_IN_BATCH = 512
/** The waits in a digest are followed by recursion, and so only to this depth. */
const MAX_DIGEST_DEPTH = 64

/** The segments come in batches, in order, and tile `from` to `to`. The history must not change meanwhile. */
export function walk(
  history: History,
  root: ThreadView,
  from: number,
  to: number,
  options: WalkOptions,
): Iterable<Segment[]> {
  return new Walk(history, options).batches(root, from, to)
}

export function wholeWalk(
  history: History,
  root: ThreadView,
  from: number,
  to: number,
  options: WalkOptions,
): Segment[] {
  return new Walk(history, options).all(root, from, to)
}

/** All the segments of a stall, with the CPU followed. A report allows totals, and a path does not. */
export function boundedWalk(
  history: History,
  root: ThreadView,
  from: number,
  to: number,
  allowsTotals: boolean,
  splitDepth: number = 0,
): Segment[] {
  const budget = history.budgetFor(allowsTotals ? 'report' : 'path')
  return wholeWalk(history, root, from, to, { followCpu: true, allowsTotals, budget, splitDepth })
}

class Walk {
  readonly #history: History
  readonly #options: WalkOptions
  readonly #budget: Budget
  readonly #maker: SegmentMaker
  readonly #queueTime: QueueTime
  /** No thread can wait for itself, so meeting one of these again means a damaged trace. */
  readonly #chain = new Set<ThreadView>()

  constructor(history: History, options: WalkOptions) {
    this.#history = history
    this.#options = options
    this.#budget = options.budget ?? new Budget()
    this.#maker = new SegmentMaker(history, this.#budget, options.splitDepth ?? Infinity)
    this.#queueTime = new QueueTime(history, this.#maker, this.#budget, options.allowsTotals ?? false)
  }

  all(root: ThreadView, from: number, to: number): Segment[] {
    for (const visits = [this.#visit(root, from, to, undefined)]; visits.length > 0;) step(visits)
    return this.#maker.segments
  }

  *batches(root: ThreadView, from: number, to: number): Iterable<Segment[]> {
    for (const visits = [this.#visit(root, from, to, undefined)]; visits.length > 0;) {
      step(visits)
      if (this.#maker.segments.length < SEGMENTS_IN_BATCH) continue
      // One span can give a segment for every run or slice in the history.
      const made = this.#maker.segments.splice(0)
      for (let at = 0; at < made.length; at += SEGMENTS_IN_BATCH) yield made.slice(at, at + SEGMENTS_IN_BATCH)
    }
    yield this.#maker.segments
  }

  *#visit(thread: ThreadView, from: number, to: number, waiter: Link | undefined): Visit {
    this.#chain.add(thread)
    const spans = this.#history.thread(thread)?.spans
    let at = from
    for (let index = spans?.firstAfter(from) ?? 0; spans && index < spans.length && spans.start(index) < to; index++) {
      if (!waiter) this.#budget.forgiveDebt()
      else if (this.#budget.isOverdrawn) {
        this.#maker.addUnwalked(waiter, at, to)
        at = to
        break
      } else this.#budget.spend(1)
      const start = Math.max(at, spans.start(index))
      this.#chargeGap(thread, at, start, waiter)
      const isTooMany = waiter && start === spans.start(index) && !this.#budget.covers(spans, index, to)
      const next = isTooMany ? this.#manySpans(thread, spans, index, from, to, waiter) : index
      if (next > index) {
        index = next - 1
        at = spans.end(index)
        continue
      }
      at = Math.min(spans.end(index), to)
      const facts = spans.value(index)
      if (facts instanceof Digest)
        this.#oldSpans(thread, facts, elapsed(spans.start(index), spans.end(index)), start, at, waiter)
      else {
        const span = spanOf(facts, spans.number(index), spans.start(index), spans.end(index))
        const visit = this.#span(thread, span, start, at, waiter)
        if (visit || this.#maker.segments.length >= SEGMENTS_IN_BATCH) yield visit
      }
    }

    if (!waiter) this.#budget.forgiveDebt()
    const open = at < to && thread.since < to ? this.#openSpan(thread) : undefined
    const start = open ? Math.max(at, open.start) : to
    this.#chargeGap(thread, at, start, waiter)
    if (open) yield this.#span(thread, open, start, to, waiter)
    this.#chain.delete(thread)
  }

  /** The span that has not ended. A walk usually needs one: a waker still runs, and a hang still waits. */
  #openSpan(thread: ThreadView): Span | undefined {
    const { view, facts } = this.#history
    if (!view) return undefined
    const { since: start, runningOn } = thread
    const end = view.now
    if (runningOn) return spanOf(facts.onCpu(RUNNING, runningOn.id), runningOn.prio, start, end)
    const record = view.openSpanOf(thread)
    if (!record) return undefined
    if (!isWait(record))
      return spanOf(facts.of(record, undefined, view.queueingOf(thread)), record.prio ?? NaN, start, end)
    const wake = pendingWake(view, thread)
    return spanOf(facts.of(record, wake, undefined), wake.wakingTs ?? NaN, start, end)
  }

  /** Charges the part of a span from `from` to `to` at once, or returns the visit that will. */
  #span(thread: ThreadView, span: Span, from: number, to: number, waiter: Link | undefined): Visit | undefined {
    const { facts, prio, wakingTs } = span
    const link = this.#maker.link(thread, facts, prio, from, waiter, span)
    if (facts.incomplete === 'lost') {
      const { holeEnd } = this.#history
      const sureFrom = facts.endedAsUsual && holeEnd > span.start ? Math.min(Math.max(from, holeEnd), to) : to
      this.#maker.charge(link, from, sureFrom, 'unknown')
      from = sureFrom
    }
    if (from >= to) return undefined
    if (isWait(facts)) return this.#wait(link, facts, wakingTs < span.end ? wakingTs : span.end, from, to)
    if (facts.state_class === 'running') this.#maker.charge(link, from, to, 'running')
    else if (!this.#options.followCpu) this.#maker.charge(link, from, to, 'unknown')
    else this.#queueTime.charge(link, facts, from, to)
    return undefined
  }

  *#wait(link: Link, { waker, isSoftirqThread }: SpanFacts, wakingTs: number, from: number, to: number): Visit {
    const wokenAt = Math.min(Math.max(from, wakingTs), to)
    const isFollowed = waker && !this.#options.self && !this.#chain.has(waker)
    let followFrom = isFollowed && !this.#history.kills.signalOf(link.thread, waker, wakingTs) ? from : wokenAt
    // A softirq thread is followed only through the stretch of work that ends at the waking, which may lie after `to`.
    if (isSoftirqThread) followFrom = Math.min(this.#awakeSince(waker!, followFrom, wakingTs), wokenAt)
    this.#maker.charge(link, from, followFrom, 'waiting')
    if (followFrom < wokenAt) yield this.#follow(link, waker!, followFrom, wokenAt)
    // In a trace without wakeup events, an open wait seems to go on after its waking. The thread is really in some queue.
    this.#maker.charge(link, wokenAt, to, this.#history.view?.hasSeen('sched_wakeup') === false ? 'unknown' : 'waking')
  }

  /** Charges this part of the link's wait to its waker. */
  #follow(link: Link, waker: ThreadView, from: number, to: number): Visit | undefined {
    if (this.#budget.isOverdrawn) {
      this.#maker.addUnwalked(link, from, to)
      return undefined
    }
    this.#budget.spend(1)
    const { thread, since, depth } = link
    // A skip links two threads that never waited for each other. So it is made only below the waiters that `via` lists.
    const maySkip = depth > MAX_VIA && this.#budget.isSpent
    const skip = maySkip && this.#history.sums.convoys.skip(thread, since, from, to, (to - from) / CROWD)
    return skip ? this.#skipTo(skip.wait, skip.ranDur, link, from, to) : this.#visit(waker, from, to, link)
  }

  *#skipTo(wait: ConvoyWait, ranDur: number, link: Link, from: number, to: number): Visit {
    const wokenAt = Math.min(wait.wakingTs, to)
    if (from < wokenAt)
      yield this.#span(wait.thread, spanOf(wait.facts, wait.wakingTs, wait.start, wait.end), from, wokenAt, link)
    this.#maker.addTotal(link, wokenAt, to, ranDur, 'running', undefined)
    this.#maker.addUnwalked(link, wokenAt, to, elapsed(wokenAt, to) - ranDur)
  }

  /** The earliest time, back to `limit`, from which the thread ran or was runnable until `ts`. */
  #awakeSince(thread: ThreadView, limit: number, ts: number): number {
    let since = thread.state && thread.since < ts ? thread.since : ts
    const spans = this.#history.thread(thread)?.spans
    for (let index = spans ? Math.min(spans.firstAfter(since), spans.length - 1) : -1; index >= 0; index--) {
      if (spans!.start(index) >= since) continue
      const facts = spans!.value(index)
      if (since <= limit || spans!.end(index) < since || facts instanceof Digest || isWait(facts)) break
      since = spans!.start(index)
    }
    return Math.max(since, limit)
  }

  /** Charges many short spans from index `first` on as one digest. Returns the next index. */
  #manySpans(
    thread: ThreadView,
    spans: Past<SpanFacts>,
    first: number,
    from: number,
    to: number,
    waiter: Link,
  ): number {
    const link = chained(thread, undefined, NaN, undefined, waiter)
    const digest = this.#history.sums.digestFrom(spans, digestKey, first, link, undefined, from, to)
    if (!digest) return first
    const [start, end] = [spans.start(first), spans.end(digest.next - 1)]
    this.#budget.spend(digest.sum.totals.length)
    this.#maker.addUnwalked(link, start, end, this.#threadDigest(thread, digest.sum, 0, start, end, waiter))
    return digest.next
  }

  /** Charges a part of the digest that has replaced old spans. `length` is the time of the whole digest. */
  #oldSpans(
    thread: ThreadView,
    digest: Digest<SpanFacts>,
    length: number,
    from: number,
    to: number,
    waiter: Link | undefined,
  ): void {
    const { allowsTotals } = this.#options
    const dur = elapsed(from, to)
    const left = allowsTotals ? this.#threadDigest(thread, digest, length - dur, from, to, waiter) : dur
    const link = waiter && !allowsTotals ? waiter : chained(thread, undefined, NaN, undefined, waiter)
    this.#maker.addTotal(link, from, to, left, 'unknown', undefined, 'evicted')
  }

  /**
   * Charges only what is certain, and returns the rest. A digest does not say when each of its totals was spent. So each
   * is cut by the digest's time `outside` the part that is asked for, since that much of it could have been spent there.
   */
  #threadDigest(
    thread: ThreadView,
    digest: Digest<SpanFacts>,
    outside: number,
    from: number,
    to: number,
    waiter: Link | undefined,
  ): number {
    let left = elapsed(from, to)
    for (const { value: facts, prio, dur } of digest.totals) {
      const sure = dur - outside
      const link = chained(
        thread,
        facts.io_id === undefined ? facts : facts.with({ io_id: undefined }),
        isWait(facts) ? NaN : prio,
        undefined,
        waiter,
      )
      if (facts.state_class === 'running') left -= this.#maker.addTotal(link, from, to, sure, 'running', facts.cpu)
      else if (isWait(facts) && (!facts.waker || facts.isSoftirqThread))
        left -= this.#maker.addTotal(link, from, to, sure, 'waiting', undefined)
      else if (sure > elapsed(from, to) / 4) left -= this.#followTotal(link, digest, sure, from, to)
    }
    return left
  }

  /**
   * The link's thread spent `dur` of this time waiting for one thread or CPU. Walks that one through the whole time,
   * and cuts each segment by the time in which the link's thread may have done something else. Returns the time charged.
   */
  #followTotal(link: Link, digest: Digest<SpanFacts>, dur: number, from: number, to: number): number {
    const { waker, cpu } = link.facts!
    const outer = this.#maker.segments
    this.#maker.segments = []
    let slack = elapsed(from, to) - dur
    if (cpu !== undefined) {
      // No other thread had the CPU while this one ran on it. How long that was is known only for a whole digest.
      const whole = digest.totals.reduce((sum, total) => sum + total.dur, digest.smallDur) <= elapsed(from, to)
      const own = digest.totals.find(({ value }) => value.state_class === 'running' && value.cpu === cpu)
      if (whole) slack -= own?.dur ?? 0
      this.#queueTime.stay(link, cpu, from, to)
    } else if (waker && !this.#chain.has(waker) && link.depth < MAX_DIGEST_DEPTH)
      for (const visits = [this.#visit(waker, from, to, link)]; visits.length > 0;) step(visits)
    const inner = this.#maker.segments
    this.#maker.segments = outer

    let left = dur
    for (const segment of inner) {
      if (segment.cause === 'unknown') continue
      const sure = Math.min(left, segment.dur - slack)
      left -= this.#maker.addTotal(segment.link, from, to, sure, segment.cause, segment.cpu)
    }
    return dur - left
  }

  /** Charges time in which the thread's state is not known. */
  #chargeGap(thread: ThreadView, from: number, to: number, waiter: Link | undefined): void {
    if (from >= to) return
    let missing: Incomplete | undefined
    if (from < this.#history.evictedUntil) missing = 'evicted'
    else if (thread.gaps > 0 && to > thread.firstSeen) missing = 'lost'
    const link = waiter ?? this.#maker.link(thread, undefined, NaN, from, undefined)
    this.#maker.charge(link, from, to, waiter && !missing ? 'waiting' : 'unknown', undefined, missing)
  }
}

/** The history keeps one number for each span: the time of a wait's waking, or the priority of any other span. */
function spanOf(facts: SpanFacts, number: number, start: number, end: number): Span {
  return isWait(facts)
    ? { facts, prio: NaN, wakingTs: number, start, end }
    : { facts, prio: number, wakingTs: NaN, start, end }
}

function step(visits: Visit[]): void {
  const next = visits.at(-1)!.next()
  if (next.done) visits.pop()
  else if (next.value) visits.push(next.value)
}
