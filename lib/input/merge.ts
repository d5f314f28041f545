// Several inputs as one, in order of time. Ties go to the lower CPU, as in the kernel's own merge.
import { TraceError } from '../errors.js'
import { MAX_BATCH } from '../limits.js'
import { addInputStats, isTimed } from '../parse/events.js'
import type { InputItem, InputStatsEvent } from '../parse/events.js'
import { Heap } from './heap.js'

export type Batches = AsyncIterable<InputItem[]>

/** One input, read up to its next timed event. A notice of loss stays just before the event that follows it. */
class Lane {
  ts: number = 0
  cpu: number = 0
  /** An input that fails does not cost the others their events. Its error is thrown at the end. */
  failure: { reason: unknown } | undefined
  readonly index: number
  readonly #batches: AsyncIterator<InputItem[]>
  #items: InputItem[] = []
  #start: number = 0
  #end: number = 0

  constructor(batches: Batches, index: number) {
    this.#batches = batches[Symbol.asyncIterator]()
    this.index = index
  }

  /** Finds the next timed event among the items that have been read. */
  advance(): boolean {
    for (; this.#end < this.#items.length; this.#end++) {
      const item = this.#items[this.#end]!
      if (item.event === 'saved_record')
        throw new TraceError('NOT_A_TRACE', 'files of records cannot be merged. Give one at a time')
      if (!isTimed(item)) continue
      this.ts = item.ts
      this.cpu = item.cpu
      this.#end++
      return true
    }
    return false
  }

  async readAndAdvance(): Promise<boolean> {
    do {
      const next = await this.#batches.next().catch((reason: unknown) => void (this.failure = { reason }))
      if (next?.done !== false) return false
      this.#items = this.#items.slice(this.#start).concat(next.value)
      this.#end -= this.#start
      this.#start = 0
    } while (!this.advance())
    return true
  }

  takeInto(batch: InputItem[]): void {
    while (this.#start < this.#end) batch.push(this.#items[this.#start++]!)
  }

  close(): void {
    void this.#batches.return?.()
  }
}

export async function* mergeByTime(inputs: readonly Batches[]): Batches {
  const lanes = inputs.map((batches, index) => new Lane(batches, index))
  const heap = new Heap<Lane>((a, b) => (a.ts - b.ts || a.cpu - b.cpu || a.index - b.index) < 0)
  try {
    for (const lane of lanes) {
      if (await lane.readAndAdvance()) heap.push(lane)
      else if (lane.failure) throw lane.failure.reason
    }
    let batch: InputItem[] = []
    for (let lane = heap.pop(); lane; lane = heap.pop()) {
      lane.takeInto(batch)
      const hasMore = lane.advance()
      if (!hasMore || batch.length >= MAX_BATCH) {
        yield batch
        batch = []
      }
      if (hasMore || (await lane.readAndAdvance())) heap.push(lane)
    }
    yield leftovers(lanes)
    const failure = lanes.find(lane => lane.failure)?.failure
    if (failure) throw failure.reason
  } finally {
    for (const lane of lanes) lane.close()
  }
}

/** What follows each input's last timed event, with one `input_stats` for all. */
function leftovers(lanes: readonly Lane[]): InputItem[] {
  const items: InputItem[] = []
  for (const lane of lanes) lane.takeInto(items)
  let sum: InputStatsEvent['args'] | undefined
  for (const item of items) if (item.event === 'input_stats') sum = addInputStats(sum, item.args)
  const others = items.filter(item => item.event !== 'input_stats')
  return sum ? [...others, { event: 'input_stats', args: sum }] : others
}
