// How long a thread was in each stack, over a stretch in which its stack changed many times.
import { elapsed } from '../../model/time.js'
import { Digest } from './digest.js'
import type { Frame, Stack } from './slice-stack.js'
import { GroupedSums } from './grouped-sums.js'
import type { ThreadPast } from './thread-past.js'

export interface StackTime {
  readonly stack: Stack
  readonly dur: number
}

/** A slice with less than this share of a sum is counted with the slice around it, which bounds the size of the sum. */
const SMALLEST_SHARE = 1 / 128

export class StackTimes {
  readonly #past: ThreadPast
  readonly #groups: GroupedSums<StackTime[]>

  constructor(past: ThreadPast) {
    this.#past = past
    this.#groups = new GroupedSums(past.stacks, (singles, sums, length) =>
      joinedByNames([singles.map(index => this.#timeOf(index, -Infinity, Infinity)), ...sums], length),
    )
  }

  /** Time outside all slices may be left out. */
  between(from: number, to: number): StackTime[] {
    const { stacks, stack, stackSince } = this.#past
    const [first, last] = [stacks.firstAfter(from), stacks.firstAfter(to)]
    const times = this.#groups.sum(first + 1, last)?.sum ?? []
    for (const index of first < last ? [first, last] : [first])
      if (index < stacks.length && stacks.start(index) < to) times.push(this.#timeOf(index, from, to))
    if (stackSince < to) times.push({ stack, dur: elapsed(Math.max(from, stackSince), to) })
    return times
  }

  #timeOf(index: number, from: number, to: number): StackTime {
    const { stacks } = this.#past
    const stack = stacks.value(index)
    const dur = elapsed(Math.max(from, stacks.start(index)), Math.min(to, stacks.end(index)))
    return { stack: stack instanceof Digest ? undefined : stack, dur }
  }
}

/** All the stacks that have the same names. */
interface Node {
  readonly stack: Stack
  inner: Map<string, Node> | undefined
  dur: number
}

function joinedByNames(lists: readonly (readonly StackTime[])[], length: number): StackTime[] {
  const outside: Node = { stack: undefined, inner: undefined, dur: 0 }
  function nodeOf(frame: Frame | undefined): Node {
    if (!frame) return outside
    const siblings = (nodeOf(frame.outer).inner ??= new Map<string, Node>())
    let node = siblings.get(frame.name)
    if (!node) siblings.set(frame.name, (node = { stack: frame, inner: undefined, dur: 0 }))
    return node
  }
  for (const times of lists) for (const { stack, dur } of times) nodeOf(stack).dur += dur

  const joined: StackTime[] = []
  /** Returns the time that is too short to keep under the node's own name. */
  function keep({ stack, inner, dur }: Node): number {
    if (inner) for (const node of inner.values()) dur += keep(node)
    if (!stack || dur < length * SMALLEST_SHARE) return dur
    joined.push({ stack, dur })
    return 0
  }
  keep(outside)
  return joined
}
