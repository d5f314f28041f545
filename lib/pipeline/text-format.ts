// Text: bytes are split into lines, and those are read as they come.
import { splitIntoBlocks } from '../input/lines.js'
import type { InputBatch } from '../model/batches.js'
import { TraceError } from '../model/errors.js'
import type { HeldError } from '../model/held-error.js'
import type { Step } from '../model/step.js'
import { Reader } from '../parse/reader.js'
import type { FormatInput, ReadingOptions } from './reading.js'
import { join, Stage } from './stage.js'

const BYTE_ORDER_MARK = '\xef\xbb\xbf'

export function readText(reading: FormatInput): AsyncIterable<InputBatch> {
  const { options, error } = reading
  return join(textOf(reading), [splitIntoBlocks(), new Stage(new SourceReader(options, error), error)], error)
}

/** The text has one character for each byte. Names are decoded as UTF-8 when they are parsed. */
async function* textOf({ source, bytes, options: { chunkBytes = Infinity } }: FormatInput): AsyncIterable<string> {
  let start: number | undefined
  for await (const chunk of bytes) {
    start = start === undefined && chunk.toString('latin1', 0, 3) === BYTE_ORDER_MARK ? BYTE_ORDER_MARK.length : 0
    for (let at = start; at < chunk.length; at += chunkBytes) yield chunk.toString('latin1', at, at + chunkBytes)
    // One compressed chunk can hold a hundred megabytes, and the source is not asked again until they are read.
    source.signal?.throwIfAborted()
  }
}

/** The reader, for a source that may fail at any byte. */
class SourceReader implements Step<string, InputBatch> {
  readonly #reader: Reader
  readonly #error: HeldError

  constructor(options: ReadingOptions, error: HeldError) {
    this.#reader = new Reader(options)
    this.#error = error
  }

  push(block: string): InputBatch[] {
    // Half a line can parse, as "pid=12" cut from "pid=123" does. It counts only if the input really ended there.
    if (this.#error.isHeld && !block.endsWith('\n')) return []
    return this.#reader.push(block).filter(isNotEmpty)
  }

  end(): InputBatch[] {
    const hasFailedAtOnce = this.#error.reason instanceof TraceError && !this.#reader.hasEvents
    return hasFailedAtOnce ? [] : this.#reader.end(this.#error.isHeld).filter(isNotEmpty)
  }
}

function isNotEmpty(batch: InputBatch): boolean {
  return (batch.kind === 'events' ? batch.events : batch.records).length > 0
}
