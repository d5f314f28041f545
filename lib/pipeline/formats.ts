// The formats of traces: how each is known, and how it gives batches of events. Any of them may come in a container.
import { isPerfetto, isText, looksLikePerfetto, looksLikeText } from '../input/containers/sniff.js'
import { unwrap } from '../input/containers/unwrap.js'
import type { Recognizer } from '../input/containers/unwrap.js'
import type { Source } from '../input/sources.js'
import type { InputBatch } from '../model/batches.js'
import { TraceError } from '../model/errors.js'
import { HeldError } from '../model/held-error.js'
import type { FormatInput, ReadingOptions } from './reading.js'
import { readText } from './text-format.js'

interface TraceFormat extends Recognizer {
  readonly read: (reading: FormatInput) => AsyncIterable<InputBatch>
}

const FORMATS: readonly TraceFormat[] = [
  {
    recognizes: isPerfetto,
    looksLikeTrace: looksLikePerfetto,
    async *read(reading: FormatInput): AsyncIterable<InputBatch> {
      yield* (await import('./perfetto-format.js')).readPerfetto(reading)
    },
  },
  // The tracer's text in all its dialects, and this tool's own NDJSON
  { recognizes: isText, looksLikeTrace: looksLikeText, read: readText },
]

/** A failure is thrown after the last batch. The caller can end the reading early by putting one in `error`. */
export async function* batchesOf(
  source: Source,
  options: ReadingOptions,
  error: HeldError = new HeldError(),
): AsyncGenerator<InputBatch, void> {
  const onTrailingData = (): void => options.warnings.trailingData(options.label ?? '')
  try {
    const { format, bytes, wasPacked, close } = await unwrap(source.bytes, { formats: FORMATS, onTrailingData })
    try {
      yield* format.read({ source, bytes, wasPacked, options, error })
    } finally {
      // The source may be waiting for data, and then closes only when that has come.
      void close()
    }
  } catch (reason) {
    throw withName(reason, source.name)
  }
}

/** Errors about the content come from code that does not know the file's name. */
function withName(reason: unknown, name: string | undefined): unknown {
  const isAboutContent =
    reason instanceof TraceError && ['NOT_A_TRACE', 'DAMAGED_INPUT', 'TOO_LARGE'].includes(reason.code)
  return isAboutContent && name !== undefined
    ? new TraceError(reason.code, `${name}: ${reason.message}`, reason.cause)
    : reason
}
