// Which `B` marker an `E` ends. A plain `E` ends the innermost. Drivers name their ends, and get some wrong:
//
//   B commit   B prepare   E power_on   E prepare   E commit      a stray end, which must close nothing
//   B commit   B wait_done   E wiat_done   E commit               a misspelt end, which is the only one
//
// So an end whose name matches no open slice closes nothing, but the innermost slice notes its time. If that slice then
// gets no end of its own, it ends at the noted time.
import type { MarkerArgs } from '../model/events.js'
import type { SliceRecord } from '../model/records.js'
import type { Thread } from './model.js'
import type { OpenSlice, Slices, SliceStack } from './slices.js'
import type { TraceState } from './trace-state.js'

/** What has gone wrong inside one slice. This is rare, so it is kept in a WeakMap and not on every slice. */
interface Oddities {
  notedEnd?: { readonly ts: number; readonly record: SliceRecord }
  /** Malformed begins right inside it that have had no end yet. */
  malformedBegins: number
}

export class MarkerNesting {
  readonly #trace: TraceState
  readonly #slices: Slices
  /** By the innermost slice, or by the stack while that is empty. */
  #oddities: WeakMap<OpenSlice | SliceStack, Oddities> | undefined

  constructor(trace: TraceState, slices: Slices) {
    this.#trace = trace
    this.#slices = slices
  }

  begin(stack: SliceStack, thread: Thread, ts: number, name: string, marker: MarkerArgs): void {
    const innermost = this.#oddities && stack.find('marker')
    if (innermost?.name === name) this.#closeAtNotedEnd(innermost)
    this.#slices.beginOn(stack, thread, ts, 'marker', name, name, marker)
  }

  /** A malformed begin makes no slice, but its end must not close the slice around it. */
  beginMalformed(stack: SliceStack): void {
    this.#odditiesOf(stack.find('marker') ?? stack).malformedBegins++
  }

  /** Returns whether a malformed begin was waiting for this end. */
  endMalformed(stack: SliceStack): boolean {
    const oddities = this.#oddities?.get(stack.find('marker') ?? stack)
    if (!oddities?.malformedBegins) return false
    oddities.malformedBegins--
    return true
  }

  end(stack: SliceStack, ts: number, name: string | undefined): void {
    const named = name === undefined ? undefined : stack.find('marker', name)
    if (named) return this.#closeWithInner(named, ts)
    if (this.endMalformed(stack)) return
    const innermost = stack.find('marker')
    if (innermost && (name === undefined || beforeBar(name) === beforeBar(innermost.name)))
      return this.#slices.closeSlice(innermost, ts)
    this.#trace.count('unmatched_slice_ends')
    if (!innermost) return
    const end = Math.max(ts, stack.latestTs)
    this.#odditiesOf(innermost).notedEnd = { ts: end, record: this.#slices.recordOf(innermost, end) }
  }

  #closeWithInner(slice: OpenSlice, ts: number): void {
    for (let inner = slice.stack.find('marker')!; inner !== slice; inner = slice.stack.find('marker')!) {
      if (!this.#closeAtNotedEnd(inner)) this.#slices.closeSlice(inner, ts, 'lost')
    }
    this.#slices.closeSlice(slice, ts)
  }

  /** Returns false, and leaves the slice open, if it has noted no end. */
  #closeAtNotedEnd(slice: OpenSlice): boolean {
    const noted = this.#oddities?.get(slice)?.notedEnd
    if (noted) this.#slices.closeAs(slice, noted.record, noted.ts)
    return noted !== undefined
  }

  #odditiesOf(owner: OpenSlice | SliceStack): Oddities {
    const all = (this.#oddities ??= new WeakMap())
    if (!all.has(owner)) all.set(owner, { malformedBegins: 0 })
    return all.get(owner)!
  }
}

/** Writers put values after a bar, and those of an end need not be its begin's: "B|11|load|5", "E|11|load|7". */
function beforeBar(name: string): string {
  return name.split('|', 1)[0]!
}
