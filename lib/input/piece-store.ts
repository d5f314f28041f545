// Holds pieces of an input between two passes. A piece of a plain file stays where it is. One that came through a pipe,
// or was unpacked, is copied to a temporary file.
import { TraceError } from '../model/errors.js'
import { PERFETTO_LIMITS } from '../model/limits.js'
import type { ReadAt } from './sources.js'
import { TemporaryFile } from './temporary-file.js'

export class PieceStore {
  readonly #readInput: ReadAt | undefined
  #copies: TemporaryFile | undefined

  constructor(readInput: ReadAt | undefined) {
    this.#readInput = readInput
  }

  /** Returns the piece's place: its offset in the input, or a negative number for one among the copies. */
  keep(bytes: Buffer, offset: number | undefined): number {
    if (this.#readInput && offset !== undefined) return offset
    const copies = (this.#copies ??= new TemporaryFile("the trace's events", 'give an uncompressed trace by its path'))
    const place = -1 - copies.size
    if (copies.size + bytes.length > PERFETTO_LIMITS.copiedBytes) {
      const limit = `${PERFETTO_LIMITS.copiedBytes / 2 ** 30} GiB`
      throw new TraceError('TOO_LARGE', `a piped or compressed trace is read only up to ${limit} of events`)
    }
    copies.append(bytes)
    return place
  }

  read(place: number, length: number): Buffer {
    const bytes = place < 0 ? this.#copies!.read(-1 - place, length) : this.#readInput!(place, length)
    if (bytes.length < length) throw new TraceError('DAMAGED_INPUT', 'the file became shorter while it was being read')
    return bytes
  }

  close(): void {
    this.#copies?.close()
  }
}
