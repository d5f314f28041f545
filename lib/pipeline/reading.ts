// What a format is given to read.
import type { Chunks } from '../input/containers/unwrap.js'
import type { Source } from '../input/sources.js'
import type { HeldError } from '../model/held-error.js'
import type { ReaderOptions } from '../parse/reader.js'

export interface ReadingOptions extends ReaderOptions {
  /** Cuts text into smaller chunks, and so into smaller batches. */
  readonly chunkBytes?: number
}

export interface FormatInput {
  readonly source: Source
  /** The source's bytes, out of their containers if `wasPacked`. */
  readonly bytes: Chunks
  readonly wasPacked: boolean
  readonly options: ReadingOptions
  /** Once this holds an error, the format gives its counts and ends by throwing it. */
  readonly error: HeldError
}
