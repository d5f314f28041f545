import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { inspect } from 'node:util'
import { openFile, readFailure, readStream } from '../input/sources.js'
import type { Bytes } from '../input/sources.js'
import { usageError } from '../model/errors.js'
import type { RecordOfType, RecordType, TraceRecord } from '../model/records.js'
import { Conversion } from '../filter/conversion.js'
import { Pipeline } from '../pipeline/pipeline.js'
import { checkOptions } from './options/check.js'
import type { OneOrMore } from './options/kinds.js'
import { OPTIONS } from './options/shared.js'
import type { Options } from './options/shared.js'
import { plainObjects } from './plain.js'

/** The records of a file or a stream, which may also be NDJSON that an earlier run wrote. */
export function readRecords<Type extends RecordType>(
  pathOrStream: string | URL | Bytes,
  options: Options & { type: OneOrMore<Type> },
): AsyncGenerator<RecordOfType<Type>, void>
export function readRecords(pathOrStream: string | URL | Bytes, options?: Options): AsyncGenerator<TraceRecord, void>
export function readRecords(
  pathOrStream: string | URL | Bytes,
  options: Options = {},
): AsyncGenerator<TraceRecord, void> {
  // A stream that fails before the first read must not end the process. That read still gets the error.
  if (pathOrStream instanceof Readable) pathOrStream.on('error', () => {})
  return recordsOf(pathOrStream, options)
}

async function* recordsOf(pathOrStream: string | URL | Bytes, options: Options): AsyncGenerator<TraceRecord, void> {
  // Also aborted when the caller stops early, which frees a source that is waiting for data.
  const reading = new AbortController()
  let signal: AbortSignal | undefined
  const stop = (): void => reading.abort(abortError(signal))
  try {
    const settings = checkOptions(OPTIONS, options)
    signal = settings.signal
    if (signal?.aborted) throw abortError(signal)
    signal?.addEventListener('abort', stop)
    if (ArrayBuffer.isView(pathOrStream))
      throw usageError('readRecords takes a path, a file URL or a stream. For a buffer, give Readable.from(buffer)')
    const input = pathOrStream instanceof URL ? fileURLToPath(pathOrStream) : pathOrStream
    if (typeof input !== 'string' && !isIterable(input))
      throw readFailure(`readRecords takes a path, a file URL or a stream, not ${inspect(input, { depth: -1 })}`)
    const source =
      typeof input === 'string' ? openFile(input, reading.signal) : { bytes: readStream(input, reading.signal) }
    const sources = [{ ...source, signal: reading.signal }]
    const pipeline = new Pipeline(settings)
    const tracking = pipeline.track(new Conversion(settings, pipeline.warnings))
    for await (const records of pipeline.run({ sources }, tracking, plainObjects<TraceRecord>())) {
      for (const record of records) {
        reading.signal.throwIfAborted()
        yield record
      }
    }
  } finally {
    signal?.removeEventListener('abort', stop)
    stop()
    if (pathOrStream instanceof Readable) pathOrStream.destroy()
  }
}

function isIterable(value: unknown): boolean {
  return typeof value === 'object' && value !== null && (Symbol.asyncIterator in value || Symbol.iterator in value)
}

/** The error that Node's streams give for an abort, so that `readRecords` fails as the other exports do. */
function abortError(signal: AbortSignal | undefined): Error {
  const error = new Error('The operation was aborted', { cause: signal?.reason })
  return Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' })
}
