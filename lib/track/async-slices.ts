// Slices that any thread may end. They are found by a key, and are on no thread's stack.
import { BoundedMap } from '../model/bounded-map.js'
import type { Context, MarkerArgs } from '../model/events.js'
import type { Incomplete } from '../model/records.js'
import { weightOf } from './eviction.js'
import type { Thread } from './model.js'
import { sliceRecord } from './slice-record.js'
import type { SliceStart } from './slice-record.js'
import type { TraceState } from './trace-state.js'

interface AsyncSlice extends SliceStart {
  /** The open slices of the same key just around it and just inside it. */
  outer: AsyncSlice | undefined
  inner: AsyncSlice | undefined
}

export class AsyncSlices {
  readonly #trace: TraceState
  /** Each open slice, with its key. */
  readonly #open: BoundedMap<AsyncSlice, string>
  readonly #innermost = new Map<string, AsyncSlice>()

  constructor(trace: TraceState) {
    this.#trace = trace
    this.#open = new BoundedMap(trace.limits.openSpans, {
      weigh: (key, { name }) => weightOf(name, key),
      onEvict: (key, slice) => {
        trace.count('evicted')
        if (slice.inner) slice.inner.outer = undefined
        else this.#innermost.delete(key)
        this.#write(slice, trace.lastTs, 'evicted')
      },
    })
  }

  /** A repeated `S` is dropped, since one `F` ends both. A repeated `G` nests. */
  begin(thread: Thread, ts: number, key: string, marker: MarkerArgs, context: Context | undefined): void {
    const trace = this.#trace
    const outer = this.#innermost.get(key)
    if (outer && marker.phase === 'S') {
      // After a hole, the repeat shows that the first one's end was lost.
      if (outer.ts >= trace.holeEnd) return trace.count('repeated_async_begins')
      this.end(ts, key)
      return this.begin(thread, ts, key, marker, context)
    }
    const name = marker.name ?? ''
    const depth = outer ? outer.depth + 1 : 0
    const order = trace.nextOrder()
    const slice: AsyncSlice = {
      thread,
      ts,
      order,
      category: 'async',
      name,
      depth,
      marker,
      context,
      outer,
      inner: undefined,
    }
    if (outer) outer.inner = slice
    this.#innermost.set(key, slice)
    trace.listener?.asyncBegan?.(slice)
    this.#open.set(slice, key)
  }

  end(ts: number, key: string, ender?: Thread): void {
    const slice = this.#innermost.get(key)
    if (!slice) return this.#trace.count('unmatched_async_ends')
    this.#open.delete(slice)
    if (slice.outer) {
      slice.outer.inner = undefined
      this.#innermost.set(key, slice.outer)
    } else this.#innermost.delete(key)
    this.#write(slice, ts, undefined, ender)
  }

  /** The slices of one key are written together, outermost first. */
  endAll(ts: number, incomplete: Incomplete): void {
    for (const outermost of [...this.#open.keys()].filter(({ outer }) => !outer))
      for (let slice: AsyncSlice | undefined = outermost; slice; slice = slice.inner) this.#write(slice, ts, incomplete)
    this.#open.clear()
    this.#innermost.clear()
  }

  #write(slice: AsyncSlice, end: number, incomplete: Incomplete | undefined, ender?: Thread): void {
    const record = sliceRecord(slice, end, slice.ts < this.#trace.holeEnd ? 'lost' : incomplete)
    this.#trace.write(record)
    this.#trace.listener?.asyncEnded?.(slice, end, ender, record.incomplete)
  }
}
