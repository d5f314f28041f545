// Spans added up by a key, in bounded memory.
import type { SpanKeys } from '../../model/records.js'
import { Latency } from './latency.js'
import { largestFirst } from './report.js'
import type { SummaryLimits } from './table.js'

export interface TallyReport {
  count: number
  dur: number
  p50: number
  p99: number
  max: number
  max_ts: number
  /** The longest span had not ended, so `max` and `dur` are lower bounds. */
  max_incomplete?: true
}

/** The count, total and percentiles of one row's spans. `Sum` names any other figures that its table adds up. */
export class Tally<Sum extends string> {
  dur: number = 0
  readonly sums: Record<Sum, number>
  readonly #durations = new Latency()
  #longestIncomplete: number = -1

  constructor(sums: readonly Sum[]) {
    this.sums = Object.fromEntries(sums.map(key => [key, 0])) as Record<Sum, number>
  }

  add({ ts, dur, incomplete }: SpanKeys): this {
    this.dur += dur
    this.#durations.add(dur, ts)
    if (incomplete) this.#longestIncomplete = Math.max(this.#longestIncomplete, dur)
    return this
  }

  merge(other: Tally<Sum>): void {
    this.dur += other.dur
    this.#durations.merge(other.#durations)
    this.#longestIncomplete = Math.max(this.#longestIncomplete, other.#longestIncomplete)
    for (const key in this.sums) this.sums[key] += other.sums[key]
  }

  report(): TallyReport & Record<Sum, number> {
    const { count, ...figures } = this.#durations.report()!
    const max_incomplete = this.#longestIncomplete === figures.max || undefined
    return { count, dur: this.dur, ...figures, max_incomplete, ...this.sums }
  }
}

/** An object is an `Owner`. Two are equal only if they are the same object. */
type KeyPart = string | number | object | undefined
type RowKey = readonly [KeyPart, KeyPart, KeyPart]

interface TallyRow<Label, Sum extends string> {
  readonly key: RowKey
  readonly bytes: number
  readonly label: () => Label
  readonly tally: Tally<Sum>
}

/** A tally for each key of up to three parts. A full table shrinks to half, and keeps the rows with the most time. */
export class Tallies<Label extends object, Sum extends string = never> {
  dropped: number = 0
  readonly #limits: SummaryLimits
  readonly #sums: readonly Sum[]
  #rows: TallyRow<Label, Sum>[] = []
  /** Nested, because joining the parts into a string for each span is several times slower. */
  readonly #byKey = new Map<KeyPart, Map<KeyPart, Map<KeyPart, Tally<Sum>>>>()
  #bytes: number = 0

  constructor(limits: SummaryLimits, sums: readonly Sum[] = []) {
    this.#limits = limits
    this.#sums = sums
  }

  get(first: KeyPart, second?: KeyPart, third?: KeyPart): Tally<Sum> | undefined {
    return this.#byKey.get(first)?.get(second)?.get(third)
  }

  /**
   * Starts a row. `label` runs at the end, when all names are known, and rows with equal labels are then merged.
   * Only the key counts against the cap on bytes, so it must hold every name that `label` keeps alive.
   */
  start([first, second, third]: readonly KeyPart[], label: () => Label): Tally<Sum> {
    const key: RowKey = [first, second, third]
    const row = { key, bytes: bytesOf(key), label, tally: new Tally(this.#sums) }
    if (this.#rows.length >= this.#limits.rows || this.#bytes + row.bytes > this.#limits.nameBytes)
      this.#dropSmallRows()
    this.#keep(row)
    return row.tally
  }

  /** Call this once, after the last span. The row with the most time is first. */
  report(): (Label & TallyReport & Record<Sum, number>)[] {
    const merged = new Map<string, [Label, Tally<Sum>]>()
    for (const row of this.#rows) {
      const label = row.label()
      const text = JSON.stringify(label)
      if (merged.has(text)) merged.get(text)![1].merge(row.tally)
      else merged.set(text, [label, row.tally])
    }
    const rows = Array.from(merged.values(), ([label, tally]) => ({ ...label, ...tally.report() }))
    return largestFirst(rows, ({ dur }) => dur)
  }

  #keep(row: TallyRow<Label, Sum>): void {
    const [first, second, third] = row.key
    inner(inner(this.#byKey, first), second).set(third, row.tally)
    this.#rows.push(row)
    this.#bytes += row.bytes
  }

  #dropSmallRows(): void {
    const rows = largestFirst(this.#rows, ({ tally }) => tally.dur)
    this.#rows = []
    this.#byKey.clear()
    this.#bytes = 0
    for (const row of rows.slice(0, this.#limits.rows / 2)) {
      if (this.#bytes + row.bytes > this.#limits.nameBytes / 2) break
      this.#keep(row)
    }
    this.dropped += rows.length - this.#rows.length
  }
}

function inner<Value>(outer: Map<KeyPart, Map<KeyPart, Value>>, part: KeyPart): Map<KeyPart, Value> {
  return outer.get(part) ?? outer.set(part, new Map()).get(part)!
}

/** A string takes at most two bytes a character. */
function bytesOf(key: RowKey): number {
  return key.reduce<number>((sum, part) => sum + (typeof part === 'string' ? 2 * part.length : 0), 0)
}
