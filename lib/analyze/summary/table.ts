// The contract of one table of the summary. Each is a file in tables/, and a line in tables/index.ts.
import type { RecordType, TraceRecord } from '../../model/records.js'
import type { NotesView } from '../../track/view.js'
import type { IdleWaits } from '../idle-waits.js'
import type { Owners } from './owners.js'
import type { Page } from './page.js'
import type { SortKey } from './report.js'
import type { WaitReasons } from './wait-reasons.js'
import type { TimeWindow } from './window.js'

export interface SummaryLimits {
  /** The most rows in one table. */
  readonly rows: number
  /** The most bytes that the names in one table may take. */
  readonly nameBytes: number
}

/** What the tables of one report share. */
export interface TableContext {
  readonly sort: SortKey
  readonly worstWaits: number
  readonly limits: SummaryLimits
  readonly window: TimeWindow
  readonly owners: Owners
  readonly idleWaits: IdleWaits
  /** Undefined for saved records, which hold no evidence. */
  readonly waitReasons: () => WaitReasons | undefined
  readonly isOwn: NotesView['isOwn']
}

/** Adds up one report's records. `Part` is what it adds to the JSON. */
export interface Accumulator<Input, Part> {
  /** Gets the records that pass the filters, except spans marked `lost`. */
  add(record: Input): void
  /** Gets the records that the filters leave out. */
  addUnchosen?(record: Input): void
  /** Called once, after the last record. */
  report(): Part
  /** How many rows were dropped at a cap. Called after `report`. */
  dropped?(): number
}

export interface SummaryTable<Type extends RecordType, Part> {
  readonly reads: readonly Type[]
  count(context: TableContext): Accumulator<Extract<TraceRecord, { type: Type }>, Part>
  print(report: Part, page: Page): void
}

/** Lets TypeScript work out a table's types from its definition. */
export function defineTable<Type extends RecordType, Part>(table: SummaryTable<Type, Part>): SummaryTable<Type, Part> {
  return table
}
