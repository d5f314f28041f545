// Shares a stretch of a root thread's time out among the threads that it depended on.
//
// 1. Go through the thread's spans in the stretch.
// 2. A wait that a task ended is, up to the waking, that task's time: go to 1 with it, a level deeper.
// 3. With `followCpu`, a runnable span is the time of the threads that had the CPUs it was queued on, a level deeper.
// 4. All else stays with the thread, and time in which a waker's state is unknown goes back to its waiter.
import type { Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import type { ThreadView } from '../../track/view.js'
import { Digest } from './digest.js'
import { isWait, pendingWake, RUNNING } from './facts.js'
import type { SpanFacts } from './facts.js'
import type { History } from './history.js'
import { QueueTime } from './queue-time.js'
import { chained, SegmentMaker } from './segments.js'
import type { Link, Segment } from './segments.js'

export interface WalkOptions {
  readonly self?: boolean
  readonly followCpu?: boolean
  /** The caller only adds segments up, so totals will do. They reach into old history, and bound the work in a crowd. */
  readonly allowsTotals?: boolean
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

/** A visit yields the visits that it would call, so a chain of any depth needs no call stack. */
type Visit = Generator<Visit | undefined, void>

const SEGMENTS_IN_BATCH = 512
/** Digests are followed by recursion. */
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

class Walk {
  readonly #history: History
  readonly #options: WalkOptions
  readonly #maker: SegmentMaker
  readonly #queueTime: QueueTime
  /** No thread can wait for itself, so meeting one of these again means a damaged trace. */
  readonly #chain = new Set<ThreadView>()

  constructor(history: History, options: WalkOptions) {
    this.#history = history
    this.#options = options
    this.#maker = new SegmentMaker(history)
    this.#queueTime = new QueueTime(history, this.#maker, options.allowsTotals ?? false)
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
      const start = Math.max(at, spans.start(index))
      this.#chargeGap(thread, at, start, waiter)
      at = Math.min(spans.end(index), to)
      const facts = spans.value(index)
      if (facts instanceof Digest) {
        const outside = elapsed(spans.start(index), spans.end(index)) - elapsed(start, at)
        this.#threadDigest(thread, facts, outside, start, at, waiter)
      } else {
        const span = spanOf(facts, spans.number(index), spans.start(index), spans.end(index))
        yield this.#span(thread, span, start, at, waiter)
      }
    }

    const open = at < to && thread.since < to ? this.#openSpan(thread) : undefined
    const start = open ? Math.max(at, open.start) : to
    this.#chargeGap(thread, at, start, waiter)
    if (open) yield this.#span(thread, open, start, to, waiter)
    this.#chain.delete(thread)
  }

  /** A waker's run is usually still open, and so is a hang. */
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
    // The softirq thread's work counts back from the waking itself, which may lie past `to`.
    if (isSoftirqThread) followFrom = Math.min(this.#awakeSince(waker!, followFrom, wakingTs), wokenAt)
    this.#maker.charge(link, from, followFrom, 'waiting')
    if (followFrom < wokenAt) yield this.#visit(waker!, followFrom, wokenAt, link)
    // Without wakeup events, an open wait goes on after its waking, though the thread is by then in some CPU's queue.
    this.#maker.charge(link, wokenAt, to, this.#history.view?.hasSeen('sched_wakeup') === false ? 'unknown' : 'waking')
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

  // A digest does not say when each of its totals was spent. If only a part of its time is asked for, each total could
  // lie in the time `outside` that part first. So each is cut by that much: a thread is charged only what is certain.

  #threadDigest(
    thread: ThreadView,
    digest: Digest<SpanFacts>,
    outside: number,
    from: number,
    to: number,
    waiter: Link | undefined,
  ): void {
    let left = elapsed(from, to)
    for (const { value: facts, prio, dur } of this.#options.allowsTotals ? digest.totals : []) {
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
    const link = waiter && !this.#options.allowsTotals ? waiter : chained(thread, undefined, NaN, undefined, waiter)
    this.#maker.addTotal(link, from, to, left, 'unknown', undefined, 'evicted')
  }

  /**
   * The link's thread spent `dur` of this time waiting for one thread or CPU. Walks that one through the whole time,
   * and cuts each segment by the time in which the link's thread may have done something else. Returns what is left.
   */
  #followTotal(link: Link, digest: Digest<SpanFacts>, dur: number, from: number, to: number): number {
    const { waker, cpu } = link.facts!
    const outer = this.#maker.segments
    this.#maker.segments = []
    let slack = elapsed(from, to) - dur
    if (cpu !== undefined) {
      // While it ran on that CPU itself, nobody else did. Whole digests only: of a part, that time is not known.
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

  /** The thread's state is not known. */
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
