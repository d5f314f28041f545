// In a lock convoy, each thread is woken by the one ahead of it, so a chain of waits is as long as the queue.
// A walk can skip the middle of such a chain, where each thread had only a short turn:
//
//   a  |------ waits ------|- turn -|
//   b    |-------- waits -----------|- turn -|          b's wait is a's wait, and then a's turn
//   c      |------------ waits --------------|- turn -|
//
// Each wait points to the wait ahead of it, and to one far ahead. The far pointers are those of a skew-binary list
// (Myers, 1983), so a skip of any length takes a number of steps that grows with its logarithm.
import { elapsed } from '../../model/time.js'
import type { ThreadView } from '../../track/view.js'
import { FEW } from './budget.js'
import { Digest } from './digest.js'
import { isWait } from './facts.js'
import type { SpanFacts } from './facts.js'
import type { History } from './history.js'

/** A wait that another thread ended. */
export interface ConvoyWait {
  readonly thread: ThreadView
  readonly facts: SpanFacts
  readonly start: number
  readonly end: number
  readonly wakingTs: number
  /** How many waits are ahead of it. */
  place: number
  /** How long the threads ahead of it ran in their turns. */
  ranAhead: number
  near: Leap | undefined
  far: Leap | undefined
}

interface Leap {
  readonly to: ConvoyWait
  /** Of the waits that it passes or reaches. */
  readonly latestStart: number
  readonly longestTurn: number
}

/** The reasons of a stall look at the few waits above a segment, so a skip ends this far short of where it could. */
const WAITS_ALWAYS_WALKED = 7

export class Convoys {
  readonly #history: History
  /** By thread and start. */
  readonly #waits = new Map<ThreadView, Map<number, ConvoyWait>>()

  constructor(history: History) {
    this.#history = history
  }

  /**
   * For the time from `from` to `to` in the thread's wait that began at `start`: a wait far ahead of it that accounts
   * for all this time up to its own waking, and how long the threads in between ran in the rest. It passes no turn
   * that is longer than `longestTurn`.
   */
  skip(
    thread: ThreadView,
    start: number,
    from: number,
    to: number,
    longestTurn: number,
  ): { wait: ConvoyWait; ranDur: number } | undefined {
    const spans = this.#history.thread(thread)?.spans
    const index = spans?.firstAfter(start) ?? 0
    const own = spans && index < spans.length && spans.start(index) === start && this.#waitAt(thread, index)
    if (!own) return undefined
    this.#findPlace(own)
    // A sum does not say when its time was spent, so the skipped turns must lie all before `to`, or all after it.
    const [earliest, longest] = own.wakingTs <= to ? [from, longestTurn] : [to, Infinity]
    const isAllowed = (leap: Leap): boolean =>
      leap.latestStart <= from && leap.to.wakingTs >= earliest && leap.longestTurn <= longest
    const place = farthest(own, isAllowed).place + WAITS_ALWAYS_WALKED
    const wait = farthest(own, leap => leap.to.place >= place)
    return wait === own ? undefined : { wait, ranDur: wait.wakingTs < to ? own.ranAhead - wait.ranAhead : 0 }
  }

  /** Undefined unless the span is a wait that a walk would follow through its whole time. */
  #waitAt(thread: ThreadView, index: number): ConvoyWait | undefined {
    const { spans } = this.#history.thread(thread)!
    const facts = spans.value(index)
    if (facts instanceof Digest || !isWait(facts) || !facts.waker || facts.isSoftirqThread || facts.incomplete)
      return undefined
    const [start, end] = [spans.start(index), spans.end(index)]
    const wakingTs = spans.number(index) < end ? spans.number(index) : end
    if (this.#history.kills.signalOf(thread, facts.waker, wakingTs)) return undefined
    let byStart = this.#waits.get(thread)
    if (!byStart) this.#waits.set(thread, (byStart = new Map()))
    if (!byStart.has(start))
      byStart.set(start, {
        thread,
        facts,
        start,
        end,
        wakingTs,
        place: NaN,
        ranAhead: 0,
        near: undefined,
        far: undefined,
      })
    return byStart.get(start)
  }

  /** Links the wait, and all those ahead of it that have no place yet. */
  #findPlace(wait: ConvoyWait): void {
    const unplaced: [behind: ConvoyWait, ahead: ConvoyWait, ranDur: number][] = []
    while (Number.isNaN(wait.place)) {
      const ahead = this.#aheadOf(wait)
      if (!ahead) wait.place = 0
      else {
        unplaced.push([wait, ahead.wait, ahead.ranDur])
        wait = ahead.wait
      }
    }
    for (const [behind, ahead, ranDur] of unplaced.reverse()) {
      behind.place = ahead.place + 1
      behind.ranAhead = ahead.ranAhead + ranDur
      const near = { to: ahead, latestStart: ahead.start, longestTurn: behind.wakingTs - ahead.wakingTs }
      const [second, third] = [ahead.far, ahead.far?.to.far]
      const areAlike = second && third && ahead.place - second.to.place === second.to.place - third.to.place
      behind.near = near
      behind.far = areAlike ? joined(joined(near, second), third) : near
    }
  }

  /** The longest wait among the waker's last few spans, and how long the waker ran after it. */
  #aheadOf({ facts, wakingTs }: ConvoyWait): { wait: ConvoyWait; ranDur: number } | undefined {
    const waker = facts.waker!
    const spans = this.#history.thread(waker)?.spans
    if (!spans) return undefined
    const last = Math.min(spans.firstAfter(wakingTs), spans.length - 1)
    let longest: { wait: ConvoyWait; ranDur: number } | undefined
    let ranDur = 0
    for (let index = last; index >= 0 && index > last - FEW; index--) {
      const [start, end, span] = [spans.start(index), spans.end(index), spans.value(index)]
      if (span instanceof Digest || span.incomplete === 'lost') break
      if (span.state_class === 'running' && start < wakingTs) ranDur += elapsed(start, Math.min(end, wakingTs))
      if (end > wakingTs || (longest && end - start <= longest.wait.end - longest.wait.start)) continue
      const wait = this.#waitAt(waker, index)
      if (wait && wait.wakingTs < wakingTs) longest = { wait, ranDur }
    }
    return longest
  }
}

function joined(first: Leap, second: Leap): Leap {
  return {
    to: second.to,
    latestStart: Math.max(first.latestStart, second.latestStart),
    longestTurn: Math.max(first.longestTurn, second.longestTurn),
  }
}

function farthest(wait: ConvoyWait, isAllowed: (leap: Leap) => boolean): ConvoyWait {
  while (wait.near && isAllowed(wait.near)) wait = (isAllowed(wait.far!) ? wait.far! : wait.near).to
  return wait
}
