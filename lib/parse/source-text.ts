// For `--snapshots`: keeps the raw text of each batch, and where in it each event starts.
import type { SourceText } from '../model/batches.js'
import type { TraceEvent } from '../model/events.js'

const MAX_TEXT_WITHOUT_EVENTS = 16 * 2 ** 20

export class SourceTextKeeper {
  #text: string = ''
  #firstLine: number = 1
  /** It may hold more than `take` is given, since a stack waits for its last frame. */
  readonly #eventLines: number[] = []

  /** `firstLine` is the number of the block's first line. */
  addBlock(block: string, firstLine: number): void {
    if (this.#text.length > MAX_TEXT_WITHOUT_EVENTS) this.#text = ''
    if (this.#text === '') this.#firstLine = firstLine
    this.#text += block
  }

  /** The next `count` events start on one line each, from `firstLine` on. */
  addEvents(firstLine: number, count: number = 1): void {
    for (let index = 0; index < count; index++) this.#eventLines.push(firstLine + index)
  }

  take(events: readonly TraceEvent[]): SourceText {
    const text = this.#text
    let line = this.#firstLine
    let offset = 0
    const starts = this.#eventLines.splice(0, events.length).map(eventLine => {
      for (; line < eventLine; line++) offset = text.indexOf('\n', offset) + 1 || text.length
      return offset
    })
    this.#text = ''
    return { text, events, starts }
  }
}
