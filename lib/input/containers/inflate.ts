// Unpacks gzip, zlib and the bare deflate of a zip.
import { createInflateRaw, createUnzip } from 'node:zlib'
import type { Unzip } from 'node:zlib'
import { systemCode, systemReason, TraceError } from '../../model/errors.js'
import { CHUNK_BYTES } from '../sources.js'

// oxlint-disable-next-line no-control-regex
const PADDING = /[\0\r\n ]+/g
// hitrace ends with "2026/03/04 10:00:10 TraceFinish done.", here without its padding.
const HARMLESS_TRAILER = /^(?:\d{4}\/\d\d\/\d{4}:\d\d:\d\d[!-~]{1,200})?$/
const MAX_TRAILER_BYTES = 256

/** zlib ignores what follows the end of its data. That may be a second capture, or junk after a whole one. */
export async function* inflate(packed: AsyncIterable<Buffer>, onTrailingData: () => void): AsyncIterable<Buffer> {
  const trailer = yield* inflateWith(createUnzip({ chunkSize: CHUNK_BYTES }), packed)
  if (!HARMLESS_TRAILER.test(trailer)) onTrailingData()
}

export function inflateRaw(packed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  return inflateWith(createInflateRaw({ chunkSize: CHUNK_BYTES }), packed)
}

/** Returns the start of what follows the compressed data, without padding. */
async function* inflateWith(zlib: Unzip, packed: AsyncIterable<Buffer>): AsyncGenerator<Buffer, string> {
  let wake = (): void => {}
  for (const event of ['readable', 'error', 'close']) zlib.on(event, () => wake())

  /** The output for one more chunk, or for the end. Iterating the stream would drop its buffered output on an error. */
  async function* feed(chunk?: Buffer): AsyncIterable<Buffer> {
    let isDone = false
    const onDone = (): void => {
      isDone = true
      wake()
    }
    if (chunk) zlib.write(chunk, onDone)
    else zlib.end()
    for (;;) {
      const output = zlib.read() as Buffer | null
      if (output) yield output
      else if (zlib.errored) throw damage(zlib.errored)
      else if (isDone || zlib.closed) return
      else await new Promise<void>(resolve => (wake = resolve))
    }
  }

  let trailer: string | undefined
  try {
    for await (const chunk of packed) {
      if (trailer === undefined) {
        const chunkStart = zlib.bytesWritten
        yield* feed(chunk)
        const unread = chunk.subarray(zlib.bytesWritten - chunkStart)
        if (unread.length > 0) trailer = withoutPadding(unread)
      } else if (trailer.length < MAX_TRAILER_BYTES) trailer += withoutPadding(chunk)
    }
    yield* feed()
    return trailer ?? ''
  } finally {
    zlib.destroy()
  }
}

function withoutPadding(bytes: Buffer): string {
  return bytes.toString('latin1').replace(PADDING, '')
}

function damage(error: unknown): TraceError {
  const message =
    systemCode(error) === 'Z_BUF_ERROR'
      ? 'the compressed data is cut short; everything before the cut was read'
      : `the compressed data is corrupt (${systemReason(error)}); the last records may be wrong, and the rest is missing`
  return new TraceError('DAMAGED_INPUT', message, error)
}
