// The analysis behind `convert`: it gives the tracker's own records, filtered.
import type { Analysis } from '../analyze/analysis.js'
import { MAX_BATCH } from '../model/limits.js'
import type { RecordType, TraceRecord } from '../model/records.js'
import type { Filters } from '../model/settings.js'
import type { Warnings } from '../model/warnings.js'
import { CounterCarry } from './counter-carry.js'
import { escapesFilters, overlapping, RecordFilter } from './filter.js'

/** The record types that only an analysis writes. */
export const COMMAND_FOR_TYPE: Partial<Record<RecordType, string>> = {
  critical_path: 'critical-path',
  stall: 'explain --json',
  stall_totals: 'explain --json',
  finding: 'diagnose --json',
  diagnosis: 'diagnose --json',
}

export class Conversion implements Analysis<TraceRecord> {
  readonly types: readonly RecordType[] | undefined
  readonly readsSavedRecords: boolean = true
  readonly dueAt: number = Infinity
  readonly #filters: Filters
  readonly #warnings: Warnings
  readonly #alwaysKept: readonly RecordType[]
  /** Leaves out `time`, because a counter's sample from before the window may still be needed. */
  readonly #filter: RecordFilter
  readonly #window: { readonly start: number; readonly has: (record: TraceRecord) => boolean } | undefined
  readonly #carry: CounterCarry | undefined

  /** Records of the types `alwaysKept` pass every filter. */
  constructor(filters: Filters, warnings: Warnings, alwaysKept: readonly RecordType[] = []) {
    const { type, time, process } = filters
    this.types = type && [...type, ...alwaysKept, ...(process ? (['process'] as const) : [])]
    this.#alwaysKept = alwaysKept
    this.#filters = filters
    this.#warnings = warnings
    this.#filter = new RecordFilter(filters, true)
    this.#window = time && { start: time[0], has: overlapping(time) }
    this.#carry = time && new CounterCarry(time[0], warnings)
  }

  /** Warns of a `type` that no tracker writes. This does not run for saved records, which may hold any type. */
  start(): undefined {
    const type = this.#filters.type?.find(wanted => wanted in COMMAND_FOR_TYPE)
    if (type) this.#warnings.once('IGNORED_OPTION', `${type} records come only from "${COMMAND_FOR_TYPE[type]}"`)
  }

  advance(records: TraceRecord[], isLast: boolean = false): TraceRecord[][] {
    if (this.#filter.passesAll) return [records]
    const kept: TraceRecord[] = []
    for (const record of this.#filter.read(records, isLast)) {
      if (this.#carry?.isDueBefore(record)) for (const sample of this.#carriedSamples()) kept.push(sample)
      const isKept = this.#alwaysKept.includes(record.type) || this.#filter.note(record, this.#keeps(record))
      if (isKept) kept.push(record)
    }
    return [kept]
  }

  /** Each live thread has records at the end. Written as one batch, their text would double the peak of memory. */
  *end(records: TraceRecord[]): Iterable<TraceRecord[]> {
    const last = [...this.advance(records, true), this.#carriedSamples()].flat()
    this.#filter.warnIfNoMatch(this.#warnings)
    for (let at = 0; at < last.length; at += MAX_BATCH) yield last.slice(at, at + MAX_BATCH)
  }

  #carriedSamples(): TraceRecord[] {
    return this.#carry?.take().filter(sample => this.#filter.note(sample, true)) ?? []
  }

  #keeps(record: TraceRecord): boolean {
    if (!this.#filter.passes(record)) return false
    if (!this.#window || escapesFilters(record) || this.#window.has(record)) return true
    if (record.type === 'counter' && record.ts < this.#window.start) this.#carry?.keep(record)
    return false
  }
}
