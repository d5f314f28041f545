// The second pass over a Perfetto trace: its events in order of time.
//
// A piece is read when the time of its first event has come, and is dropped after its last. So only those that overlap
// in time are in memory, about one for each CPU, however late in the file one of them lies.
import TinyQueue from 'tinyqueue'
import { systemReason, TraceError } from '../../model/errors.js'
import type { TraceEvent } from '../../model/events.js'
import { MAX_BATCH, PERFETTO_LIMITS } from '../../model/limits.js'
import { BundleCursor, FrameCursor } from './cursors.js'
import type { Cursor } from './cursors.js'
import type { Hole } from './losses.js'
import { Payloads } from './payloads.js'
import type { Piece } from './pieces.js'
import type { Store, Survey } from './survey.js'

interface OpenPiece {
  /** A copy of the cursor's, since the queue compares it often. */
  ts: number
  readonly cursor: Cursor
  readonly cpu: number
  readonly piece: Piece
}

/** What an open piece costs beside its bytes. */
const CURSOR_BYTES = 8192
/** A cursor keeps the memory of its largest bundle. */
const SPARE_CURSORS = { count: 16, bytes: 2 ** 20 }

/** Ties go to the lower CPU, as in the kernel's own merge, and then to the earlier piece. */
const compare = (a: OpenPiece, b: OpenPiece): number => a.ts - b.ts || a.cpu - b.cpu || a.piece.index - b.piece.index

export class Replay {
  /** The sound events so far, with those that have no parser and were skipped. */
  events: number = 0
  damagedEvents: number = 0
  firstDamage: string | undefined
  /** The bytes of the pieces that have been opened. */
  bytes: number = 0
  readonly #store: Store
  readonly #payloads: Payloads
  readonly #pieces: Iterator<Piece, undefined>
  #nextPiece: Piece | undefined
  /** The last is the next. */
  readonly #holes: Hole[]
  readonly #open = new TinyQueue<OpenPiece>([], compare)
  #openBytes: number = 0
  readonly #spare: BundleCursor[] = []

  constructor(survey: Survey, store: Store, keepsOtherText: boolean) {
    this.#store = store
    this.#payloads = new Payloads(survey.release, keepsOtherText)
    this.#holes = survey.holes().reverse()
    this.#pieces = survey.pieces.inOrderOfTime()
    this.#nextPiece = this.#pieces.next().value
  }

  /** Adds the next events to `batch`. False if they were the last. */
  fill(batch: TraceEvent[]): boolean {
    const open = this.#open
    const holes = this.#holes
    for (let room = MAX_BATCH; room > 0;) {
      while (this.#nextPiece && this.#nextPiece.ts <= (open.peek()?.ts ?? Infinity)) this.#openNext(this.#nextPiece)
      const first = open.pop()
      while (holes.length > 0 && (!first || holes[holes.length - 1]!.after < first.ts)) batch.push(holes.pop()!.event)
      if (!first) return false
      const nextHole = holes.length > 0 ? holes[holes.length - 1]!.after : Infinity
      const until = Math.min(open.peek()?.ts ?? Infinity, this.#nextPiece?.ts ?? Infinity, nextHole)
      const { cursor } = first
      do this.#take(cursor, batch)
      while (--room > 0 && cursor.ts < until)
      first.ts = cursor.ts
      if (first.ts < Infinity) open.push(first)
      else this.#close(first)
    }
    return true
  }

  #take(cursor: Cursor, batch: TraceEvent[]): void {
    try {
      const event = cursor.take()
      if (event) batch.push(event)
      this.events++
    } catch (error) {
      this.#onDamage(error)
    }
  }

  #close({ cursor, piece }: OpenPiece): void {
    this.#openBytes -= piece.length + CURSOR_BYTES
    const isWorthKeeping = piece.length <= SPARE_CURSORS.bytes && this.#spare.length < SPARE_CURSORS.count
    if (cursor instanceof BundleCursor && isWorthKeeping) this.#spare.push(cursor)
  }

  #openNext(piece: Piece): void {
    const { place, length, origin, ts } = piece
    if (this.#openBytes + length > PERFETTO_LIMITS.overlappingBytes) {
      const limit = `${PERFETTO_LIMITS.overlappingBytes / 2 ** 20} MiB`
      throw new TraceError(
        'TOO_LARGE',
        `over ${limit} of this Perfetto trace's packets overlap in time; the rest was not read`,
      )
    }
    this.#nextPiece = this.#pieces.next().value
    this.bytes += length
    const bytes = this.#store.read(place, length)
    try {
      const cursor =
        origin.cpu === undefined
          ? new FrameCursor(bytes, origin, this.#payloads, ts)
          : (this.#spare.pop() ?? new BundleCursor(this.#payloads)).load(bytes, origin)
      this.#open.push({ ts: cursor.ts, cursor, cpu: origin.cpu ?? -1, piece })
      this.#openBytes += length + CURSOR_BYTES
    } catch (error) {
      this.#onDamage(error)
    }
  }

  #onDamage(error: unknown): void {
    this.damagedEvents++
    this.firstDamage ??= systemReason(error)
  }
}
