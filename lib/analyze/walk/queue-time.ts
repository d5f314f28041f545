// Charges the time in which a thread was runnable to whatever had the CPUs on which it was queued.
import { elapsed } from '../../model/time.js'
import { CROWD, thinOut } from './crowd.js'
import { Digest } from './digest.js'
import type { Past, Total } from './digest.js'
import { RUNNING } from './facts.js'
import type { SpanFacts } from './facts.js'
import type { History, Run } from './history.js'
import { chained } from './segments.js'
import type { SegmentMaker, Link } from './segments.js'

export class QueueTime {
  readonly #history: History
  readonly #maker: SegmentMaker
  readonly #allowsTotals: boolean

  constructor(history: History, maker: SegmentMaker, allowsTotals: boolean) {
    this.#history = history
    this.#maker = maker
    this.#allowsTotals = allowsTotals
  }

  /** The link's thread is runnable. */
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

  /** The link's thread is in the queue of one CPU. */
  stay(link: Link, cpu: number, from: number, to: number): void {
    const runs = this.#history.runsOn(cpu)
    let at = from
    for (let index = runs?.firstAfter(from) ?? 0; runs && index < runs.length && runs.start(index) < to; index++) {
      const start = Math.max(at, runs.start(index))
      this.#chargeUnknownRun(link, cpu, at, start)
      // Only runs that lie wholly in the stay can be thinned out.
      const mayBeCrowd = this.#allowsTotals && start === runs.start(index) && index + CROWD < runs.length
      if (mayBeCrowd && runs.end(index + CROWD) <= to) {
        const last = runs.firstAfter(to)
        this.#crowd(link, cpu, runs, index, last)
        index = last - 1
      } else this.#pastRun(link, cpu, runs, index, start, Math.min(runs.end(index), to))
      at = Math.min(runs.end(index), to)
    }
    const open = at < to ? this.#history.view?.cpu(cpu) : undefined
    const thread = open?.thread ?? open?.presumedThread
    const start = open && thread && open.since > -Infinity ? Math.min(Math.max(at, open.since), to) : to
    this.#chargeUnknownRun(link, cpu, at, start)
    if (start < to) this.#run(link, cpu, thread, open!.thread ? open!.prio : NaN, start, to)
  }

  #crowd(link: Link, cpu: number, runs: Past<Run>, first: number, last: number): void {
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

  #pastRun(link: Link, cpu: number, runs: Past<Run>, index: number, from: number, to: number): void {
    const run = runs.value(index)
    if (!(run instanceof Digest)) return this.#run(link, cpu, run, runs.number(index), from, to)
    this.#cpuDigest(link, cpu, run, elapsed(runs.start(index), runs.end(index)) - elapsed(from, to), from, to)
  }

  #run(link: Link, cpu: number, thread: Run, prio: number, from: number, to: number): void {
    if (!thread) this.#maker.charge(link, from, to, 'unknown', cpu, 'lost')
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

  /** Each total is cut by the digest's time `outside` the part that is asked for, since it could lie there first. */
  #cpuDigest(link: Link, cpu: number, digest: Digest<Run>, outside: number, from: number, to: number): void {
    let left = elapsed(from, to)
    if (this.#allowsTotals) {
      for (const total of digest.totals) left -= this.#runTotal(link, cpu, total, outside, from, to)
      left -= this.#maker.addTotal(link, from, to, digest.smallDur - outside, 'running', cpu)
    }
    this.#maker.addTotal(link, from, to, left, 'unknown', cpu, 'evicted')
  }

  #runTotal(link: Link, cpu: number, total: Total<Run>, outside: number, from: number, to: number): number {
    const { value: thread, prio, dur } = total
    if (!thread || thread === link.thread) return 0
    if (thread.utid === 0) return this.#maker.addTotal(link, from, to, dur - outside, 'idle', cpu)
    const runner = chained(thread, this.#history.facts.onCpu(RUNNING, cpu), prio, undefined, link)
    return this.#maker.addTotal(runner, from, to, dur - outside, 'running', cpu)
  }
}
