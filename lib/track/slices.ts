// The slices that are open on each thread, and in each CPU's interrupts, for the families that make them.
// An end event closes only a slice of its own category.
import type { Context, MarkerArgs } from '../model/events.js'
import type { Incomplete, SliceCategory, SliceRecord } from '../model/records.js'
import { oldestOf, weightOf } from './eviction.js'
import type { Threads } from './identity/threads.js'
import { NEVER } from './model.js'
import type { Cpu, Thread } from './model.js'
import { PerCpu, PerThread } from './own-state.js'
import { RUNNING } from './sched/states.js'
import { sliceRecord } from './slice-record.js'
import type { SliceStart } from './slice-record.js'
import type { TraceState } from './trace-state.js'

export interface OpenSlice extends SliceStart {
  name: string
  arguments: string | undefined
  readonly stack: SliceStack
  /** What an end event must give to close this slice, such as a marker's name or a work item's address. */
  readonly key: string | undefined
  /** The thread's `gaps` at the begin, or -1 if its state was not known. */
  readonly gaps: number
  readonly runnableBefore: number
  readonly sleepingBefore: number
  readonly blockedBefore: number
  /** For the one family that builds on this slice. It runs after the slice's record is written. */
  onEnd: ((end: number, incomplete: Incomplete | undefined) => void) | undefined
}

export class SliceStack {
  /** Outermost first. */
  readonly slices: OpenSlice[] = []
  /** The time of the latest begin or end. An earlier timestamp is moved up to it, so that slices always nest. */
  latestTs: number = NEVER
  /** Whether it is in `Slices`' set of used stacks. That saves a lookup at each begin. */
  isListed: boolean = false
  /** Undefined for a thread's own stack. */
  readonly context: Context | undefined

  constructor(context?: Context) {
    this.context = context
  }

  /** The newest slice of this category, and of this key if one is given. */
  find(category: SliceCategory, key?: string): OpenSlice | undefined {
    for (let index = this.slices.length - 1; index >= 0; index--) {
      const slice = this.slices[index]!
      if (slice.category === category && (key === undefined || slice.key === key)) return slice
    }
    return undefined
  }
}

const NONE: readonly OpenSlice[] = []

export class Slices {
  readonly #trace: TraceState
  readonly #threads: Threads
  readonly #ofThreads: PerThread<SliceStack>
  readonly #ofInterrupts = new PerCpu(() => new Map<Context, SliceStack>())
  /** The stacks that may have slices. Eviction looks only at these, since there can be far more threads than slices. */
  readonly #used = new Set<SliceStack>()
  #weight: number = 0

  constructor(trace: TraceState, threads: Threads) {
    this.#trace = trace
    this.#threads = threads
    this.#ofThreads = new PerThread(trace, () => new SliceStack())
  }

  /** The thread's own slices, outermost first. */
  openOn(thread: Thread): readonly OpenSlice[] {
    return this.#ofThreads.peek(thread)?.slices ?? NONE
  }

  /** Markers that are written in an interrupt go on a stack of the CPU, not on that of the interrupted thread. */
  stackFor(thread: Thread, cpu: Cpu, context: Context | undefined): SliceStack {
    if (context === undefined || context === 'task') return this.#ofThreads.of(thread)
    const stacks = this.#ofInterrupts.of(cpu)
    if (!stacks.has(context)) stacks.set(context, new SliceStack(context))
    return stacks.get(context)!
  }

  begin(thread: Thread, ts: number, category: SliceCategory, name: string, key?: string, args?: string): void {
    this.beginOn(this.#ofThreads.of(thread), thread, ts, category, name, key, undefined, args)
  }

  /** The newest of the thread's own slices of this category. */
  find(thread: Thread, category: SliceCategory): OpenSlice | undefined {
    return this.#ofThreads.peek(thread)?.find(category)
  }

  /** The slice that this marker has just begun on the thread. A marker in an interrupt has begun none there. */
  begunBy(thread: Thread, marker: MarkerArgs): OpenSlice | undefined {
    const slice = this.openOn(thread).at(-1)
    return slice?.marker === marker && !slice.onEnd ? slice : undefined
  }

  /** For a slice that a second event describes better than its begin did. */
  rename(slice: OpenSlice, name: string, args: string | undefined): void {
    this.#weight -= weightOfSlice(slice)
    slice.name = name
    slice.arguments = args
    this.#weight += weightOfSlice(slice)
    this.#keepWithinCap()
  }

  beginOn(
    stack: SliceStack,
    thread: Thread,
    ts: number,
    category: SliceCategory,
    name: string,
    key: string | undefined,
    marker: MarkerArgs | undefined,
    args?: string,
  ): void {
    const trace = this.#trace
    if (ts > stack.latestTs) stack.latestTs = ts
    const { slices, latestTs: start, context } = stack
    const knowsState = !context && thread.state === RUNNING && ts === start && ts >= thread.since
    const slice: OpenSlice = {
      thread,
      ts: start,
      order: trace.nextOrder(),
      category,
      name,
      depth: (stack.find(category)?.depth ?? -1) + 1,
      marker,
      arguments: args,
      context,
      stack,
      key,
      gaps: knowsState ? thread.gaps : -1,
      runnableBefore: thread.runnableTotal,
      sleepingBefore: thread.sleepingTotal,
      blockedBefore: thread.blockedTotal,
      onEnd: undefined,
    }
    slices.push(slice)
    if (!stack.isListed) this.#used.add(stack)
    stack.isListed = true
    this.#weight += weightOfSlice(slice)
    if (!context) trace.listener?.activityBegan?.(slice)

    if (!context && thread.goneAt !== undefined) this.endThread(thread, start, 'end')
    else if (slices.length > trace.limits.sliceDepth) this.#evict(slices[0]!)
    this.#keepWithinCap()
  }

  /** Closes the newest slice of this category, and of this key if one is given. Returns whether there was one. */
  close(thread: Thread, ts: number, category: SliceCategory, key?: string, incomplete?: Incomplete): boolean {
    const slice = this.#ofThreads.peek(thread)?.find(category, key)
    if (slice) this.closeSlice(slice, ts, incomplete)
    return slice !== undefined
  }

  /** Like `close`, for an end event: one without a begin is counted. */
  end(thread: Thread, ts: number, category: SliceCategory, key?: string): void {
    if (!this.close(thread, ts, category, key)) this.#trace.count('unmatched_slice_ends')
  }

  /** `ret` is what a syscall or a function returned. */
  closeSlice(slice: OpenSlice, ts: number, incomplete?: Incomplete, ret?: number): void {
    const { stack } = slice
    if (ts > stack.latestTs) stack.latestTs = ts
    const record = this.recordOf(slice, stack.latestTs, incomplete)
    record.ret = ret
    this.closeAs(slice, record, stack.latestTs)
  }

  /** The record that the slice would be if it ended now, at `end`. */
  recordOf(slice: OpenSlice, end: number, incomplete?: Incomplete): SliceRecord {
    const isLost = slice.context ? slice.ts < this.#trace.holeEnd : this.#trace.isLost(slice.thread, slice.ts)
    const record = sliceRecord(slice, end, isLost ? 'lost' : incomplete)
    if (record.incomplete !== 'lost' && statesCover(slice, end)) splitByState(record, slice)
    return record
  }

  /** Closes the slice with a record that `recordOf` made, now or earlier. */
  closeAs(slice: OpenSlice, record: SliceRecord, end: number): void {
    const { slices } = slice.stack
    if (slices[slices.length - 1] === slice) slices.pop()
    else if (slices[0] === slice) slices.shift()
    else slices.splice(slices.lastIndexOf(slice), 1)
    this.#weight -= weightOfSlice(slice)
    this.#trace.writeWithThread(record, slice.thread)
    if (!slice.context) this.#trace.listener?.activityEnded?.(slice, end, record.incomplete)
    slice.onEnd?.(end, record.incomplete)
  }

  endThread(thread: Thread, ts: number, incomplete: Incomplete): void {
    const stack = this.#ofThreads.peek(thread)
    if (stack) this.#empty(stack, ts, incomplete)
  }

  endCpu(cpu: Cpu, ts: number, incomplete: Incomplete): void {
    for (const stack of this.#ofInterrupts.of(cpu).values()) this.#empty(stack, ts, incomplete)
  }

  restartClock(): void {
    for (const stack of this.#allStacks()) stack.latestTs = NEVER
  }

  #empty(stack: SliceStack, ts: number, incomplete: Incomplete): void {
    while (stack.slices.length > 0) this.closeSlice(stack.slices.at(-1)!, ts, incomplete)
    this.#unlist(stack)
  }

  #unlist(stack: SliceStack): void {
    stack.isListed = false
    this.#used.delete(stack)
  }

  *#allStacks(): Iterable<SliceStack> {
    for (const thread of this.#threads.allWithIdle()) {
      const stack = this.#ofThreads.peek(thread)
      if (stack) yield stack
    }
    for (const cpu of this.#trace.cpus()) yield* this.#ofInterrupts.of(cpu).values()
  }

  #all(): OpenSlice[] {
    for (const stack of this.#used) if (stack.slices.length === 0) this.#unlist(stack)
    return [...this.#used].flatMap(({ slices }) => slices)
  }

  #keepWithinCap(): void {
    while (this.#weight > this.#trace.limits.openSpans)
      for (const old of oldestOf(this.#all(), ({ order }) => order)) this.#evict(old)
  }

  #evict(slice: OpenSlice): void {
    this.#trace.count('evicted')
    this.closeSlice(slice, this.#trace.lastTs, 'evicted')
  }
}

function weightOfSlice({ name, key, arguments: args }: OpenSlice): number {
  return weightOf(name, key) + (args === undefined ? 0 : weightOf(args) - 1)
}

/** Whether the thread's states are known without a break from the slice's begin to `end`. */
function statesCover({ thread, gaps }: OpenSlice, end: number): boolean {
  if (gaps !== thread.gaps) return false
  return thread.state === RUNNING ? end >= thread.since : thread.state === undefined && end === thread.since
}

function splitByState(record: SliceRecord, { thread, runnableBefore, sleepingBefore, blockedBefore }: OpenSlice): void {
  const runnable = thread.runnableTotal - runnableBefore
  const sleeping = thread.sleepingTotal - sleepingBefore
  const blocked = thread.blockedTotal - blockedBefore
  const running = record.dur - runnable - sleeping - blocked
  // The thread left its CPU at a time before the begin, so some of these states lie outside the slice.
  if (running < 0) return
  record.running_dur = running
  record.runnable_dur = runnable
  record.sleeping_dur = sleeping
  record.blocked_dur = blocked
}
