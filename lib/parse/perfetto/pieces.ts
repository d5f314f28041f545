// The list of a trace's pieces: its bundles and its packets of FrameTimeline. It takes 32 bytes for each.
import { tooMany } from './too-many.js'
import { PERFETTO_LIMITS } from '../../model/limits.js'
import type { Origin } from './cursors.js'

export interface Piece {
  /** The time of its first event, on the trace's clock. */
  readonly ts: number
  /** Where the store has its bytes. */
  readonly place: number
  readonly length: number
  readonly origin: Origin
  /** Its rank in the file. */
  readonly index: number
}

const [TIME, PLACE, LENGTH, ORIGIN, WIDTH] = [0, 1, 2, 3, 4]

export class Pieces {
  count: number = 0
  bytes: number = 0
  #rows = new Float64Array(1024 * WIDTH)
  readonly #origins = new Map<Origin, number>()

  /** `ts` is on the origin's own clock. */
  add(ts: number, place: number, length: number, origin: Origin): void {
    if (this.count >= PERFETTO_LIMITS.pieces) throw tooMany(PERFETTO_LIMITS.pieces, 'packets of events')
    if (this.count * WIDTH === this.#rows.length) {
      const rows = new Float64Array(this.#rows.length * 2)
      rows.set(this.#rows)
      this.#rows = rows
    }
    if (!this.#origins.has(origin)) this.#origins.set(origin, this.#origins.size)
    this.#rows.set([ts, place, length, this.#origins.get(origin)!], this.count++ * WIDTH)
    this.bytes += length
  }

  *inOrderOfTime(): Generator<Piece, undefined> {
    const rows = this.#rows
    const origins = [...this.#origins.keys()]
    const originOf = (index: number): Origin => origins[rows[index * WIDTH + ORIGIN]!]!
    const timeOf = (index: number): number => rows[index * WIDTH + TIME]! + originOf(index).clock.offset
    const order = new Uint32Array(this.count).map((_, index) => index).sort((a, b) => timeOf(a) - timeOf(b) || a - b)
    for (const index of order) {
      const [place, length] = [rows[index * WIDTH + PLACE]!, rows[index * WIDTH + LENGTH]!]
      yield { ts: timeOf(index), place, length, origin: originOf(index), index }
    }
  }
}
