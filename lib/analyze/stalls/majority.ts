// What holds for most of the time of some segments. What holds for less would mislead.
import { framesOf } from '../walk/slice-stack.js'
import type { Frame, Stack } from '../walk/slice-stack.js'
import type { Segment } from '../walk/segments.js'
import type { StackTime } from '../walk/stack-times.js'

const NEARLY_WHOLE = 0.8

interface Timed {
  readonly dur: number
}

interface Group<Item> {
  readonly items: Item[]
  dur: number
}

/** The value of more than half of the time. This is Boyer and Moore's majority vote, which needs no table. */
export function usualValue<Item extends Timed, Value>(
  items: readonly Item[],
  valueOf: (item: Item) => Value,
): Value | undefined {
  let leader: Value | undefined
  let lead = 0
  let isUnanimous = true
  for (const item of items) {
    const value = valueOf(item)
    if (value === leader) lead += item.dur
    else {
      isUnanimous &&= item === items[0]
      if (item.dur > lead) leader = value
      lead = Math.abs(lead - item.dur)
    }
  }
  if (isUnanimous) return leader
  const margin = items.reduce((sum, item) => sum + (valueOf(item) === leader ? item.dur : -item.dur), 0)
  return margin > 0 ? leader : undefined
}

/** The longest of the items with the most common key, for where some answer is needed even without a majority. */
export function typical<Item extends Timed>(items: readonly Item[], keyOf: (item: Item) => unknown): Item {
  const key = keyOf(items[0]!)
  return longest(items.every(item => keyOf(item) === key) ? items : longest(groupsOf(items, keyOf)).items)
}

/** A segment's time in each stack. One that fills only part of its stretch gives just the stack that never changed. */
function stackTimesOf({ stackTimes, stack, start, end, dur }: Segment): readonly StackTime[] {
  const share = dur / (end - start)
  if (!stackTimes || share < NEARLY_WHOLE) return [{ stack, dur }]
  return stackTimes.between(start, end).map(time => ({ stack: time.stack, dur: time.dur * share }))
}

const hasManyStacks = (time: StackTime | Segment): time is Segment => (time as Segment).stackTimes !== undefined

interface Slice {
  readonly frame: Frame
  readonly dur: number
}

/**
 * The deepest slice that was usually open, by its name and those around it, with its time and the slices right inside
 * it, longest first. It goes no deeper than `maxDepth`.
 */
export function usualStack(
  times: readonly (StackTime | Segment)[],
  total: number,
  maxDepth: number = Infinity,
): { stack: Stack; stackDur: number; inner: Slice[] } {
  const segments = times.some(hasManyStacks)
    ? times.flatMap(one => (hasManyStacks(one) ? stackTimesOf(one) : one))
    : times
  const first = segments[0]?.stack
  if (maxDepth === Infinity && segments === times && segments.every(({ stack }) => stack === first))
    return { stack: first, stackDur: total, inner: [] }
  let paths = segments.filter(({ stack }) => stack).map(({ stack, dur }) => ({ frames: framesOf(stack), dur }))
  let stack: Stack
  let stackDur = total
  for (let depth = 0; paths.length > 0; depth++) {
    const groups = groupsOf(paths, ({ frames }) => frames[depth]!.name).sort((a, b) => b.dur - a.dur)
    const inner = groups.map(({ items, dur }) => ({ frame: longest(items).frames[depth]!, dur }))
    if (inner[0]!.dur <= total / 2 || depth === maxDepth) return { stack, stackDur, inner }
    stack = inner[0]!.frame
    stackDur = inner[0]!.dur
    paths = groups[0]!.items.filter(({ frames }) => frames.length > depth + 1)
  }
  return { stack, stackDur, inner: [] }
}

function groupsOf<Item extends Timed>(items: readonly Item[], keyOf: (item: Item) => unknown): Group<Item>[] {
  const groups = new Map<unknown, Group<Item>>()
  for (const item of items) {
    const key = keyOf(item)
    let group = groups.get(key)
    if (!group) groups.set(key, (group = { items: [], dur: 0 }))
    group.items.push(item)
    group.dur += item.dur
  }
  return [...groups.values()]
}

function longest<Item extends Timed>(items: readonly Item[]): Item {
  return items.reduce((best, item) => (item.dur > best.dur ? item : best))
}
