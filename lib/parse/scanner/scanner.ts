import type { TraceEvent } from '../../model/events.js'

/**
 * Reads runs of lines that are each one whole event. It may stop at any line, and the text reader then reads that line
 * itself. So a scanner can be as narrow as its speed needs, but each event that it gives must equal `PlainScanner`'s.
 * The one exception: it may leave `text` and `args` of `printed` empty, if it was told that they are not needed.
 */
export interface Scanner {
  /** Takes the next block of whole lines, with one character for each byte. Only an input's last line lacks a newline. */
  load(block: string): void
  /**
   * Appends one event for each line from the offset `start` on. Returns the offset of the first line that it did not
   * read, or the block's length. Within a block, each call starts at a later line than the call before.
   */
  scan(start: number, events: TraceEvent[]): number
}
