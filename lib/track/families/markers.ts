// What programs write to trace_marker: slices, async slices, counters and instants.
import type { KernelEvent, MarkerArgs } from '../../model/events.js'
import type { Incomplete } from '../../model/records.js'
import { AsyncSlices } from '../async-slices.js'
import type { Core, FamilyTracker, ThreadHandlers } from '../family.js'
import { MarkerNesting } from '../marker-nesting.js'
import { Evidence } from '../model.js'
import type { Cpu, Thread } from '../model.js'
import type { Slices, SliceStack } from '../slices.js'
import type { TraceState } from '../trace-state.js'

export class Markers implements FamilyTracker {
  static readonly records = [] as const
  static readonly affects = ['slice', 'instant', 'counter', 'frame'] as const
  static readonly anomalies = [
    'malformed_markers',
    'unmatched_slice_ends',
    'unmatched_async_ends',
    'repeated_async_begins',
  ] as const
  static readonly tracepoints = {}

  readonly #trace: TraceState
  readonly #slices: Slices
  readonly #nesting: MarkerNesting
  readonly #async: AsyncSlices

  constructor({ trace, slices }: Core) {
    this.#trace = trace
    this.#slices = slices
    this.#nesting = new MarkerNesting(trace, slices)
    this.#async = new AsyncSlices(trace)
  }

  readonly onThread: ThreadHandlers = { tracing_mark_write: (event, thread, cpu) => this.#onMarker(event, thread, cpu) }

  endAll(ts: number, incomplete: Incomplete): void {
    this.#async.endAll(ts, incomplete)
  }

  #onMarker({ ts, context, args }: KernelEvent<'tracing_mark_write'>, thread: Thread, cpu: Cpu): void {
    const name = args.name ?? ''
    const interrupt = context === 'task' ? undefined : context
    switch (args.phase) {
      case 'B':
        return this.#nesting.begin(this.#slices.stackFor(thread, cpu, interrupt), thread, ts, name, args)
      case 'E':
        return this.#nesting.end(this.#slices.stackFor(thread, cpu, interrupt), ts, args.name)
      case 'C':
        return this.#writeCounter(ts, args, interrupt ? undefined : thread)
      case 'S':
      case 'G':
        return this.#async.begin(thread, ts, asyncKey(args), args, interrupt)
      case 'F':
      case 'H':
        return this.#async.end(ts, asyncKey(args), interrupt ? undefined : thread)
      case 'malformed':
        return this.#onMalformed(name, this.#slices.stackFor(thread, cpu, interrupt))
      default: {
        const { utid, tid, upid, pid, comm } = thread
        const category = args.phase === 'I' || args.phase === 'N' ? 'marker' : args.phase
        const { track } = args
        this.#trace.write({
          type: 'instant',
          ts,
          utid,
          tid,
          upid,
          pid,
          comm,
          category,
          name,
          track,
          context: interrupt,
        })
      }
    }
  }

  /** In a pid namespace, a marker has the inner pid. `writer_pid` is the real one, if more than a marker has shown it. */
  #writeCounter(ts: number, { name = '', value = 0, pid }: MarkerArgs, writer: Thread | undefined): void {
    const writer_pid = writer && writer.pid !== pid && writer.evidence > Evidence.marker ? writer.pid : undefined
    this.#trace.write({ type: 'counter', ts, category: 'marker', name, value, cpu: undefined, pid, writer_pid })
  }

  #onMalformed(text: string, stack: SliceStack): void {
    this.#trace.count('malformed_markers')
    if (text.startsWith('B|')) this.#nesting.beginMalformed(stack)
    else if (text.startsWith('E|')) this.#nesting.endMalformed(stack)
  }
}

function asyncKey({ pid, cookie, track, name }: MarkerArgs): string {
  return track === undefined ? `S${pid}|${cookie}|${name}` : `G${pid}|${cookie}|${track}`
}
