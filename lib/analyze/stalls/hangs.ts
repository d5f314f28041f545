// Finds the stalls that are still open after a set time, and again at each doubling, without scanning all threads.
import TinyQueue from 'tinyqueue'
import type { ThreadView } from '../../track/view.js'
import type { Stall } from './rules.js'

interface Alarm {
  readonly thread: ThreadView
  readonly at: number
}

/** So many changed threads are looked at early, so that a long `--ongoing` does not keep dead ones. */
const MAX_CHANGED = 4096

export class Hangs {
  readonly #after: number
  readonly #openStalls: (thread: ThreadView) => Stall[]
  /** Threads that may have begun a stall since the last sweep. Such a stall is not due before the next. */
  readonly #changed = new Set<ThreadView>()
  #sweepAt: number = -Infinity
  /** All that was due by this time has been reported. */
  #checkedAt: number = -Infinity
  /** The alarm in force for each thread with an open stall. The queue also holds ones that were replaced. */
  readonly #alarms = new Map<ThreadView, Alarm>()
  #queue = queueOf([])

  constructor(after: number, openStalls: (thread: ThreadView) => Stall[]) {
    this.#after = after
    this.#openStalls = openStalls
  }

  get dueAt(): number {
    return Math.min(this.#sweepAt, this.#queue.peek()?.at ?? Infinity)
  }

  noteChange(thread: ThreadView): void {
    if (this.#changed.add(thread).size >= MAX_CHANGED) this.#sweepAt = -Infinity
  }

  /** The stalls that have come due since the last call. */
  *takeDue(now: number): Iterable<Stall> {
    if (now < this.dueAt) return
    if (now >= this.#sweepAt) this.#sweep(now)
    while ((this.#queue.peek()?.at ?? Infinity) <= now) {
      const alarm = this.#queue.pop()!
      const { thread } = alarm
      if (this.#alarms.get(thread) !== alarm) continue
      this.#alarms.delete(thread)
      const stalls = this.#openStalls(thread)
      for (const stall of stalls) if (this.#nextReport(stall, this.#checkedAt) <= now) yield stall
      this.#setAlarm(thread, stalls, now)
    }
    this.#checkedAt = now
  }

  /** All the stalls that have come due and are still open. */
  open(now: number): Stall[] {
    return [...this.#alarms.keys()].flatMap(this.#openStalls).filter(({ start }) => start + this.#after <= now)
  }

  /** For a clock that starts again. */
  reset(): void {
    this.#sweepAt = -Infinity
    this.#checkedAt = -Infinity
    this.#alarms.clear()
    this.#queue = queueOf([])
  }

  #sweep(now: number): void {
    for (const thread of this.#changed) this.#setAlarm(thread, this.#openStalls(thread), this.#checkedAt)
    this.#changed.clear()
    this.#sweepAt = now + this.#after
    if (this.#queue.length > 2 * this.#alarms.size + MAX_CHANGED) this.#queue = queueOf([...this.#alarms.values()])
  }

  #setAlarm(thread: ThreadView, stalls: readonly Stall[], after: number): void {
    const at = stalls.reduce((first, stall) => Math.min(first, this.#nextReport(stall, after)), Infinity)
    if (at === Infinity) return void this.#alarms.delete(thread)
    const alarm = { thread, at }
    this.#alarms.set(thread, alarm)
    this.#queue.push(alarm)
  }

  #nextReport({ start }: Stall, after: number): number {
    let length = this.#after
    while (start + length <= after) length *= 2
    return start + length
  }
}

function queueOf(alarms: Alarm[]): TinyQueue<Alarm> {
  return new TinyQueue(alarms, (a, b) => a.at - b.at || a.thread.utid - b.thread.utid)
}
