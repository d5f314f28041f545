// The calls of the function_graph tracer, as slices. An exit seldom names its function, but its depth shows the entry.
//
// A line's timestamp is cut to microseconds, while its duration has nanoseconds. So the duration gives a slice's end
// where it can, and if the next call would then begin before that end, `Slices` moves its begin.
import type { KernelEvent } from '../../model/events.js'
import { later } from '../../model/time.js'
import type { Core, FamilyTracker, ThreadHandlers } from '../family.js'
import type { Thread } from '../model.js'
import type { OpenSlice, Slices } from '../slices.js'
import type { TraceState } from '../trace-state.js'

type GraphLine = KernelEvent<'funcgraph' | 'funcgraph_entry' | 'funcgraph_exit'>

/** How much later than its timestamp a line can really be. */
const ROUNDING_NS = 999

export class Functions implements FamilyTracker {
  static readonly records = [] as const
  static readonly affects = ['slice'] as const
  static readonly anomalies = ['unmatched_function_exits'] as const
  static readonly tracepoints = {}

  readonly #trace: TraceState
  readonly #slices: Slices

  constructor({ trace, slices }: Core) {
    this.#trace = trace
    this.#slices = slices
  }

  readonly onThread: ThreadHandlers = {
    funcgraph: (event, thread) => this.#onLine(event, thread),
    funcgraph_entry: (event, thread) => this.#onLine(event, thread),
    funcgraph_exit: (event, thread) => this.#onLine(event, thread),
  }

  #onLine(event: GraphLine, thread: Thread): void {
    const { ts, args } = event
    if (args.step === 'exit') return this.#onExit(event, thread)
    if (args.function === undefined) return
    if (args.depth !== undefined) this.#abandonFrom(thread, args.depth, ts)
    this.#slices.begin(thread, ts, 'function', args.function, args.depth?.toString(), args.arguments)
    if (args.step === 'entry' || thread.goneAt !== undefined) return

    const leaf = this.#slices.find(thread, 'function')
    if (!leaf) return
    const { duration, ret } = args
    this.#slices.closeSlice(leaf, later(leaf.ts, duration ?? 0), duration === undefined ? 'lost' : undefined, ret)
  }

  #onExit({ ts, args }: GraphLine, thread: Thread): void {
    const { depth, duration } = args
    if (depth !== undefined) this.#abandonFrom(thread, depth + 1, ts)
    const slice = this.#slices.find(thread, 'function')
    const isAtDepth = slice && (depth === undefined || depthOf(slice) === depth)
    if (!isAtDepth || (args.function ?? slice.name) !== slice.name) {
      if (isAtDepth) this.#slices.closeSlice(slice, ts, 'lost')
      return this.#trace.count('unmatched_function_exits')
    }
    // With the `nosleep-time` option, the duration leaves out the time off the CPU.
    const hasLeftCpu = thread.switchedInAt > slice.ts
    const end = duration === undefined || hasLeftCpu ? ts : Math.min(later(slice.ts, duration), ts + ROUNDING_NS)
    this.#slices.closeSlice(slice, end, undefined, args.ret)
  }

  /** Closes the calls at this depth or deeper, whose exits are missing. */
  #abandonFrom(thread: Thread, depth: number, ts: number): void {
    let slice: OpenSlice | undefined
    while ((slice = this.#slices.find(thread, 'function')) && depthOf(slice) >= depth)
      this.#slices.closeSlice(slice, ts, 'lost')
  }
}

/** The kernel's depth, which also counts the calls that began before the trace. NaN if it was not printed. */
function depthOf({ key }: OpenSlice): number {
  return Number(key)
}
