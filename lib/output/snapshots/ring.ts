// The latest raw text of a trace, with the place and time of each event in it.
import type { SourceText } from '../../model/batches.js'
import { isClockSync, isTimed } from '../../model/events.js'
import { MAX_DAMAGED_IN_A_ROW } from '../../model/limits.js'
import { isFarBefore, judgeJump } from '../../model/time-jumps.js'

/** A place in the whole text, as a count of the bytes before it. */
export type Position = number

/** Whole lines, with one character for each byte. */
interface TextChunk {
  readonly position: Position
  readonly text: string
}

interface EventStart {
  readonly position: Position
  readonly ts: number
}

export class Ring {
  readonly #maxBytes: number
  #blocks: TextChunk[] = []
  /** A mark for each event that has a sound timestamp. Any other event is kept or cut with the one before it. */
  #marks: EventStart[] = []
  /** The marks from this index on follow a jump in time that may still turn out to be damage. */
  #firstUnjudged: number = 0
  #end: Position = 0
  #hasDropped: boolean = false

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  get start(): Position {
    return this.#blocks[0]?.position ?? this.#end
  }

  add({ text, events, starts }: SourceText): void {
    const position = this.#end
    this.#end += text.length
    if (this.#end - this.start > this.#maxBytes) {
      // Dropping copies the lists, so it frees room for many blocks at once.
      const oldest = this.#end - this.#maxBytes * (15 / 16)
      this.#dropBefore(this.#blocks.find(block => block.position >= oldest)?.position ?? position)
      this.#hasDropped ||= position > 0
    }
    this.#blocks.push({ position, text })
    for (const [index, start] of starts.entries()) {
      const event = events[index]!
      if (isTimed(event) && !isClockSync(event)) this.#marks.push({ position: position + start, ts: event.ts })
    }
    this.#unmarkDamaged()
  }

  /** Where the first event at or after `ts` is, and whether earlier ones that are wanted have been dropped. */
  find(ts: number): { position: Position; isCut: boolean } {
    const mark = this.#marks.find(one => one.ts >= ts)
    return { position: mark?.position ?? this.#end, isCut: this.#hasDropped && mark === this.#marks[0] }
  }

  /** The text from a position up to the first event whose time is outside the window. */
  read(from: Position, isInWindow: (ts: number) => boolean): string[] {
    let index = indexAt(this.#marks, from)
    while (index < this.#marks.length && isInWindow(this.#marks[index]!.ts)) index++
    const to = this.#marks[index]?.position ?? this.#end
    return this.#blocks
      .slice(Math.max(0, indexAt(this.#blocks, from) - 1), indexAt(this.#blocks, to))
      .map(({ position, text }) => text.slice(Math.max(0, from - position), to - position))
      .filter(text => text !== '')
  }

  /**
   * Finds the last jump back in time before the events of `from` to `until`, and drops the text before that jump.
   * Returns `ahead` if the ring has jumps but none before those events, and `none` if it has no jump.
   */
  dropBeforeJump(from: number, until: number): 'dropped' | 'ahead' | 'none' {
    let jump: Position | undefined
    let cut: Position | undefined
    let last = -Infinity
    for (const { position, ts } of this.#marks) {
      if (isFarBefore(ts, last)) jump = position
      if (ts >= from && ts <= until) cut = jump
      last = ts
    }
    if (cut === undefined) return jump === undefined ? 'none' : 'ahead'
    this.#dropBefore(cut)
    this.#hasDropped = false
    return 'dropped'
  }

  #dropBefore(cut: Position): void {
    this.#blocks = this.#blocks
      .filter(({ position, text }) => position + text.length > cut)
      .map(block => (block.position < cut ? { position: cut, text: block.text.slice(cut - block.position) } : block))
    const dropped = indexAt(this.#marks, cut)
    this.#marks = this.#marks.slice(dropped)
    this.#firstUnjudged = Math.max(0, this.#firstUnjudged - dropped)
  }

  /** A damaged timestamp would start a snapshot too early, or end it too soon. */
  #unmarkDamaged(): void {
    const marks = this.#marks
    while (this.#firstUnjudged < marks.length) {
      const index = this.#firstUnjudged
      const [before, ts] = [marks[index - 1]?.ts ?? -Infinity, marks[index]!.ts]
      if (isFarBefore(ts, before) || isFarBefore(before, ts)) {
        const later = marks.slice(index + 1, index + 1 + MAX_DAMAGED_IN_A_ROW).map(mark => mark.ts)
        const verdict = judgeJump(before, ts, later)
        if (verdict === 'undecided') return
        if (verdict === 'damaged') {
          marks.splice(index, 1)
          continue
        }
      }
      this.#firstUnjudged++
    }
  }
}

/** The index of the first item at or after a position, by bisection. */
function indexAt(items: readonly { readonly position: Position }[], position: Position): number {
  let [low, high] = [0, items.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (items[middle]!.position < position) low = middle + 1
    else high = middle
  }
  return low
}
