// The tool's own NDJSON as input: events, or finished records.
import { createRequire } from 'node:module'
import type { Transform } from 'node:stream'
import type ndjson from 'ndjson'
import { checkEvent, isObject } from './check-event.js'
import { isRecord } from './check-record.js'
import type { InputItem } from './events.js'
import { isString } from './fields.js'

export class JsonRowReader {
  // Loaded on first use, since most runs read text. Strict mode would lose good rows along with a bad one.
  readonly #parser: Transform = (createRequire(import.meta.url)('ndjson') as typeof ndjson).parse({ strict: false })

  /** `line` must start with a brace: the row `null` would end ndjson's stream. */
  read(line: string): InputItem | undefined {
    this.#parser.write(`${line}\n`)
    const row: unknown = this.#parser.read()
    if (!isObject(row)) return undefined
    if (!isString(row.type) || 'event' in row) return checkEvent(row)
    return isRecord(row.type, row) ? { event: 'saved_record', record: row } : undefined
  }
}
