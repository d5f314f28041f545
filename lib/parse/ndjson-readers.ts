// The tool's own NDJSON as input: events, or finished records.
import type { Transform } from 'node:stream'
import { parse } from 'ndjson'
import { isTimed } from '../model/events.js'
import { MAX_JSON_LINE_BYTES, MAX_TEXT_LINE_BYTES } from '../model/limits.js'
import type { TraceRecord } from '../model/records.js'
import { checkEvent, isObject, isShallow } from './check-event.js'
import { isString } from './fields.js'
import type { InputLog } from './input-log.js'
import type { Line } from './line.js'

export type Row = Readonly<Record<string, unknown>>

let parser: Transform | undefined

/** Whether a line is meant as a row, and is within the limit for one. */
export function looksLikeRow({ text, bytes }: Line): boolean {
  return /^\s*\{\s*"/.test(text) && bytes <= (text.startsWith('{') ? MAX_JSON_LINE_BYTES : MAX_TEXT_LINE_BYTES)
}

/** The line must look like a row, because `null` would end ndjson's stream. */
export function parseRow(line: Line): Row | undefined {
  // Strict mode would lose good rows along with a bad one.
  parser ??= parse({ strict: false })
  parser.write(`${line.text.trimStart()}\n`)
  const row: unknown = parser.read()
  return isObject(row) && isShallow(row) ? row : undefined
}

const isMeantAsRecord = (row: Row): boolean => isString(row.type) && !('event' in row)

export class EventReader {
  readonly #log: InputLog

  constructor(log: InputLog) {
    this.#log = log
  }

  /** False if the row is no event. */
  read(row: Row): boolean {
    const event = isMeantAsRecord(row) ? undefined : checkEvent(row)
    if (!event) return false
    this.#log.badLines.accept()
    if (isTimed(event) && ++this.#log.eventCount === 1) this.#log.timeUnit = event.time_unit ?? 'ns'
    this.#log.add(event)
    return true
  }
}

export class RecordReader {
  readonly #log: InputLog
  readonly #isRecord: (row: Row) => boolean
  #records: TraceRecord[] = []

  constructor(log: InputLog, isRecord: (row: Row) => boolean) {
    this.#log = log
    this.#isRecord = isRecord
  }

  /** False if the row is no record. */
  read(row: Row): boolean {
    if (!isMeantAsRecord(row) || !this.#isRecord(row)) return false
    this.#log.badLines.accept()
    this.#log.recordCount++
    this.#records.push(row as unknown as TraceRecord)
    return true
  }

  takeRecords(): TraceRecord[] {
    const records = this.#records
    this.#records = []
    return records
  }
}
