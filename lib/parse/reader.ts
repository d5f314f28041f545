// Blocks of whole lines in, batches of events or of saved records out.
// The first line that is an event or a record decides which reader gets the rest.
import type { InputBatch } from '../model/batches.js'
import { MAX_TEXT_LINE_BYTES } from '../model/limits.js'
import type { Step } from '../model/step.js'
import type { Warnings } from '../model/warnings.js'
import { withoutColors } from './framing.js'
import { InputLog } from './input-log.js'
import { lineAt } from './line.js'
import type { Line } from './line.js'
import { EventReader, looksLikeRow, parseRow, RecordReader } from './ndjson-readers.js'
import type { Row } from './ndjson-readers.js'
import { createScanner } from './scanner/line-scanner.js'
import type { Scanner } from './scanner/scanner.js'
import { SourceTextKeeper } from './source-text.js'
import { TextReader } from './text-reader.js'

export interface ReaderOptions {
  warnings: Warnings
  /** Starts each warning, as in "trace.txt: ". */
  label?: string
  /** Whether `other` events need their `text` and `args`. The trackers read only their prefix and `fields`. */
  keepsOtherText: boolean
  /** Whether each batch of events carries the lines that it was read from. */
  keepsText?: boolean
  /** Checks a row of NDJSON that has a `type` and no `event`. */
  isRecord: (row: Row) => boolean
  /** Replaces the fast scanner, to test it against the plain one. */
  scanner?: Scanner
}

type Format = 'text' | 'events' | 'records'

export class Reader implements Step<string, InputBatch> {
  readonly #log: InputLog
  readonly #text: TextReader
  readonly #events: EventReader
  readonly #records: RecordReader
  #format: Format | undefined
  /** A loss or a process dump may come before the first event. Records cannot follow those. */
  #mayBeRecords: boolean = true

  constructor(options: ReaderOptions) {
    const { warnings, label = '', isRecord } = options
    this.#log = new InputLog(warnings, label)
    if (options.keepsText) this.#log.source = new SourceTextKeeper()
    this.#text = new TextReader(this.#log, options.scanner ?? createScanner(options.keepsOtherText))
    this.#events = new EventReader(this.#log)
    this.#records = new RecordReader(this.#log, isRecord)
  }

  /** Whether an event or a record has been read. */
  get hasEvents(): boolean {
    return this.#format !== undefined
  }

  /** Takes whole lines, with one character for each byte. */
  push(lines: string): InputBatch[] {
    this.#log.source?.addBlock(lines, this.#log.lineCount + 1)
    const block = withoutColors(lines)
    let start = 0
    while (start < block.length && this.#format !== 'text') {
      const line = lineAt(block, start, ++this.#log.lineCount)
      start += line.bytes + 1
      if (looksLikeRow(line)) this.#readRow(line)
      else this.#readOtherLine(line)
      // An HTML page starts as thousands of blank lines. Before the first event, only the first of a run has an effect.
      if (line.bytes === 0 && !this.#format) for (; block[start] === '\n'; start++) this.#log.lineCount++
    }
    if (start < block.length) this.#text.readBlock(block, start)
    return this.#takeBatch()
  }

  /** An input that was cut short is never refused, since its first event may have been still to come. */
  end(isCutShort: boolean = false): InputBatch[] {
    this.#text.flush()
    if (!isCutShort) this.#log.badLines.refuseIfNoTrace(this.#text.hasHeader)
    this.#log.end()
    return this.#takeBatch()
  }

  #readRow(line: Line): void {
    this.#text.flush()
    const row = parseRow(line)
    const format = this.#format
    if (row && format !== 'records' && this.#events.read(row)) this.#format = 'events'
    else if (row && format !== 'events' && this.#mayBeRecords && this.#records.read(row)) this.#format = 'records'
    else this.#log.badLines.add(line.number, line.text, `is no ${format?.slice(0, -1) ?? 'event or record'}`)
  }

  /** Text may stand before the first row and among saved events, but not among records. */
  #readOtherLine(line: Line): void {
    if (this.#format === 'records' && line.bytes <= MAX_TEXT_LINE_BYTES) {
      if (line.text !== '') this.#log.badLines.add(line.number, line.text, 'is no record')
      return
    }
    this.#text.readLine(line)
    if (this.#log.eventCount > 0) this.#format ??= 'text'
    if (this.#log.events.length > 0) this.#mayBeRecords = false
  }

  #takeBatch(): InputBatch[] {
    if (this.#format === 'records') return [{ kind: 'records', records: this.#records.takeRecords() }]
    const events = this.#log.takeEvents()
    if (events.length === 0) return []
    return [{ kind: 'events', events, timeUnit: this.#log.timeUnit, source: this.#log.source?.take(events) }]
  }
}
