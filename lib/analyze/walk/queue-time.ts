// Charges the time in which a thread was runnable to whatever had the CPUs on which it was queued.
import { elapsed } from '../../model/time.js'
import type { Budget } from './budget.js'
import { runKey } from './cpu-past.js'
import type { Run } from './cpu-past.js'
import { CROWD, thinOut } from './crowd.js'
import { Digest } from './digest.js'
import type { ReadonlyPast, Total } from './digest.js'
import { RUNNING } from './facts.js'
import type { SpanFacts } from './facts.js'
import type { History } from './history.js'
import { chained } from './segments.js'
import type { SegmentMaker, Link } from './segments.js'

/** To look at a run in a crowd costs this share of a step. */
const STEPS_TO_THIN_OUT = 1 / 8

export class QueueTime {
  readonly #history: History
  readonly #maker: SegmentMaker
  readonly #budget: Budget
  readonly #allowsTotals: boolean

  constructor(history: History, maker: SegmentMaker, budget: Budget, allowsTotals: boolean) {
    this.#history = history
    this.#maker = maker
    this.#budget = budget
    this.#allowsTotals = allowsTotals
  }

  /** Charges time in which the link's thread was runnable. */
  charge(link: Link, { cpu, queueing }: SpanFacts, from: number, to: number): void {
    if (cpu !== undefined) return this.stay(link, cpu, from, to)
    let at = from
    for (const stay of queueing?.stays ?? []) {
      const start = Math.max(at, stay.start)
      const end = Math.min(stay.end, to)
      if (start >= end) continue
      this.#maker.charge(link, at, start, 'unknown')
      this.stay(link, stay.cpu, start, end)
      at = end
    }
    this.#maker.charge(link, at, to, 'unknown')
  }

  /** Charges time in which the link's thread was in the queue of one CPU. */
  stay(link: Link, cpu: number, from: number, to: number): void {
    const past = this.#history.cpu(cpu)
    const exactFrom = past ? Math.min(Math.max(from, past.neededFrom), to) : to
    if (from < exactFrom) this.#runs(link, cpu, past?.condensed, from, exactFrom)
    if (exactFrom < to) this.#runs(link, cpu, past!.runs, exactFrom, to)
  }

  #runs(link: Link, cpu: number, runs: ReadonlyPast<Run> | undefined, from: number, to: number): void {
    let at = from
    for (let index = runs?.firstAfter(from) ?? 0; runs && index < runs.length && runs.start(index) < to;) {
      if (this.#budget.isOverdrawn) return this.#maker.addUnwalked(link, at, to, elapsed(at, to), cpu)
      const start = Math.max(at, runs.start(index))
      this.#chargeUnknownRun(link, cpu, at, start)
      // Only runs that lie wholly in the stay can be added up.
      const next = start === runs.start(index) ? this.#manyRuns(link, cpu, runs, index, from, to) : index
      if (next === index) this.#pastRun(link, cpu, runs, index, start, Math.min(runs.end(index), to))
      index = Math.max(next, index + 1)
      at = Math.min(runs.end(index - 1), to)
    }
    this.#chargeUnknownRun(link, cpu, at, to)
  }

  /** Charges many runs from index `first` on at once, if they are too many to take one by one. Returns the next index. */
  #manyRuns(link: Link, cpu: number, runs: ReadonlyPast<Run>, first: number, from: number, to: number): number {
    if (this.#budget.covers(runs, first, to)) {
      if (!this.#allowsTotals || first + CROWD >= runs.length || runs.end(first + CROWD) > to) return first
      const last = runs.firstAfter(to)
      this.#crowd(link, cpu, runs, first, last)
      return last
    }
    const digest = this.#history.sums.digestFrom(runs, runKey, first, link, cpu, from, to)
    if (!digest) return first
    const [start, end] = [runs.start(first), runs.end(digest.next - 1)]
    this.#budget.spend(1 + digest.sum.totals.length)
    this.#maker.addUnwalked(link, start, end, this.#cpuDigest(link, cpu, digest.sum, 0, start, end), cpu)
    return digest.next
  }

  #crowd(link: Link, cpu: number, runs: ReadonlyPast<Run>, first: number, last: number): void {
    this.#budget.spend((last - first) * STEPS_TO_THIN_OUT)
    const [from, to] = [runs.start(first), runs.end(last - 1)]
    const { notable, totals, restDur } = thinOut(runs, first, last)
    let gaps = elapsed(from, to) - this.#maker.addTotal(link, from, to, restDur, 'running', cpu)
    for (const total of totals) gaps -= this.#runTotal(link, cpu, total, 0, from, to)
    for (const index of notable) {
      this.#pastRun(link, cpu, runs, index, runs.start(index), runs.end(index))
      gaps -= elapsed(runs.start(index), runs.end(index))
    }
    this.#maker.addTotal(link, from, to, gaps, 'unknown', cpu, 'lost')
  }

  #pastRun(link: Link, cpu: number, runs: ReadonlyPast<Run>, index: number, from: number, to: number): void {
    this.#budget.spend(1)
    if (from >= to) return
    const run = runs.value(index)
    if (!(run instanceof Digest)) return this.#run(link, cpu, run, runs.number(index), from, to)
    const outside = elapsed(runs.start(index), runs.end(index)) - elapsed(from, to)
    const left = this.#allowsTotals ? this.#cpuDigest(link, cpu, run, outside, from, to) : elapsed(from, to)
    this.#maker.addTotal(link, from, to, left, 'unknown', cpu, 'evicted')
  }

  #run(link: Link, cpu: number, thread: Run, prio: number, from: number, to: number): void {
    if (!thread) this.#chargeUnknownRun(link, cpu, from, to)
    else if (thread.utid === 0) this.#maker.charge(link, from, to, 'idle', cpu)
    else if (thread === link.thread) this.#maker.charge(link, from, to, 'unknown', cpu)
    else
      this.#maker.charge(
        this.#maker.link(thread, this.#history.facts.onCpu(RUNNING, cpu), prio, from, link),
        from,
        to,
        'running',
      )
  }

  #chargeUnknownRun(link: Link, cpu: number, from: number, to: number): void {
    if (from >= to) return
    const { evictedUntil, holeEnd } = this.#history
    const incomplete = from < evictedUntil ? 'evicted' : from < holeEnd ? 'lost' : link.facts?.incomplete
    this.#maker.charge(link, from, to, 'unknown', cpu, incomplete)
  }

  /**
   * Returns the time that it could not charge. Each total is cut by the digest's time `outside` the part that is asked
   * for, since that much of it could have been spent there.
   */
  #cpuDigest(link: Link, cpu: number, digest: Digest<Run>, outside: number, from: number, to: number): number {
    let left = elapsed(from, to)
    for (const total of digest.totals) left -= this.#runTotal(link, cpu, total, outside, from, to)
    return left - this.#maker.addTotal(link, from, to, digest.smallDur - outside, 'running', cpu)
  }

  #runTotal(link: Link, cpu: number, total: Total<Run>, outside: number, from: number, to: number): number {
    const { value: thread, prio, dur } = total
    if (!thread || thread === link.thread) return 0
    if (thread.utid === 0) return this.#maker.addTotal(link, from, to, dur - outside, 'idle', cpu)
    const runner = chained(thread, this.#history.facts.onCpu(RUNNING, cpu), prio, undefined, link)
    return this.#maker.addTotal(runner, from, to, dur - outside, 'running', cpu)
  }
}
