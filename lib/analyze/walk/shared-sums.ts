// What walks work out once about a history, and share. It is made on demand, and forgotten when the history is pruned.
import { FEW } from './budget.js'
import { Convoys } from './convoys.js'
import { DigestMaker, SMALLEST_SHARE } from './digest.js'
import type { Digest, KeyOf, ReadonlyPast } from './digest.js'
import { GroupedSums } from './grouped-sums.js'
import type { History } from './history.js'
import type { Link } from './segments.js'
import { StackTimes } from './stack-times.js'
import type { ThreadPast } from './thread-past.js'

export class SharedSums {
  readonly convoys: Convoys
  readonly #history: History
  readonly #stackTimes = new Map<ThreadPast, StackTimes>()
  readonly #digests = new Map<object, unknown>()

  constructor(history: History) {
    this.#history = history
    this.convoys = new Convoys(history)
  }

  stackTimesOf(past: ThreadPast): StackTimes {
    if (!this.#stackTimes.has(past)) this.#stackTimes.set(past, new StackTimes(past))
    return this.#stackTimes.get(past)!
  }

  /**
   * A digest of a thread's spans, or a CPU's runs, from index `first` to before `next`, for a walk from `from` to `to`.
   * It ends before an interval that is long enough to matter alone, and where the evidence about the link changes.
   */
  digestFrom<Value>(
    past: ReadonlyPast<Value>,
    keyOf: KeyOf<Value>,
    first: number,
    link: Link,
    cpu: number | undefined,
    from: number,
    to: number,
  ): { sum: Digest<Value>; next: number } | undefined {
    const last = past.firstAfter(Math.min(to, this.#history.nextEvidenceEdge(link, cpu, past.start(first), to)))
    if (last - first < FEW) return undefined
    const digest = this.#groupsOf(past, keyOf).sum(first, last, (to - from) * SMALLEST_SHARE)
    return digest && digest.next - first >= FEW ? digest : undefined
  }

  #groupsOf<Value>(past: ReadonlyPast<Value>, keyOf: KeyOf<Value>): GroupedSums<Digest<Value>> {
    if (!this.#digests.has(past)) {
      const groups = new GroupedSums<Digest<Value>>(past, (singles, sums, length) => {
        const maker = new DigestMaker(keyOf)
        for (const index of singles) maker.addInterval(past, index, -Infinity, Infinity)
        for (const digest of sums) maker.addDigest(digest)
        return maker.finish(length)
      })
      this.#digests.set(past, groups)
    }
    return this.#digests.get(past) as GroupedSums<Digest<Value>>
  }
}
