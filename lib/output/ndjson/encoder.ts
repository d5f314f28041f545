// Records as NDJSON: the same bytes as `ndjson.stringify` gives, which a test checks.
// JavaScript lists each record's labels and values as items, and lib/wasm/assembly/writer.ts prints them.
import type { RecordSpec } from '../../model/record-spec.js'
import type { TraceRecord } from '../../model/records.js'
import { writer } from '../../wasm/binaries.js'
import { instantiate } from '../../wasm/instantiate.js'
import { MAX_ITEMS, OUTPUT, WRITER_BYTES } from '../../wasm/writer-memory.js'
import { canGenerateCode, ItemGenerator } from './generate.js'
import type { ListItems } from './generate.js'
import { copyToSpare } from './spare-buffers.js'
import { TextCache } from './texts.js'

export type Encode = (records: readonly TraceRecord[]) => Buffer

interface WasmWriter {
  printItems(count: number, out: number): number
}

/** Items are printed once they pass this index. The rest is room for one more record. */
const ITEMS_LIMIT = MAX_ITEMS / 2

/** For rows of any shape: events, and records that another run wrote. */
export function encodeRows(rows: readonly object[]): Buffer {
  return Buffer.from(rows.map(row => `${JSON.stringify(row)}\n`).join(''))
}

/** The function keeps only caches from one call to the next, so any number of streams can share it. */
export function createEncoder(specs: readonly RecordSpec[]): Encode {
  const instance = instantiate<WasmWriter>(writer, WRITER_BYTES, { writer: { takeOutput, printAnyNumber } })
  if (!instance || !canGenerateCode()) return encodeRows
  const { exports: wasm, memory } = instance
  const bytes = Buffer.from(memory)
  const texts = new TextCache(memory)
  const generator = new ItemGenerator(memory, texts)
  /** The types met so far. The frequent ones come early, so a search beats a Map. */
  const listers: { type: string; list: ListItems }[] = []
  let pieces: Buffer[] = []

  function takeOutput(end: number): void {
    pieces.push(copyToSpare(bytes.subarray(OUTPUT, end)))
  }

  function printAnyNumber(at: number, value: number): number {
    return at + bytes.write(JSON.stringify(value), at, 'latin1')
  }

  function listerOf(type: string): ListItems {
    for (let index = 0; index < listers.length; index++) if (listers[index]!.type === type) return listers[index]!.list
    const list = generator.generate(specs.find(spec => spec.type === type)!)
    listers.push({ type, list })
    return list
  }

  return function encode(records: readonly TraceRecord[]): Buffer {
    pieces = []
    let out = OUTPUT
    let at = 0
    for (let index = 0; index < records.length; index++) {
      const record = records[index]!
      const end = listerOf(record.type)(record, at)
      const fits = end <= MAX_ITEMS && !texts.isFull
      if (fits && (at = end) < ITEMS_LIMIT) continue
      out = wasm.printItems(at, out)
      at = 0
      if (fits) continue
      // The record is huge, or it has filled the cache. It goes through `encodeRows`, and the cache starts again.
      takeOutput(out)
      pieces.push(encodeRows([record]))
      out = OUTPUT
      texts.clear()
    }
    takeOutput(wasm.printItems(at, out))
    return pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces)
  }
}
