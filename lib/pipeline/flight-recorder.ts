// For `--snapshots`: wraps the step that finds stalls, keeps the text that goes in, and saves it around each stall.
import type { StallItem } from '../analyze/stalls/report.js'
import type { EventsBatch, InputBatch, SourceText } from '../model/batches.js'
import type { Step } from '../model/step.js'
import { withFramesApart, writtenEvent } from '../model/written-events.js'
import { encodeRows } from '../output/ndjson/encoder.js'
import { Snapshots } from '../output/snapshots/snapshots.js'
import type { SnapshotOptions } from '../output/snapshots/snapshots.js'
import type { Tracking } from './tracking.js'

const DEFAULT_AROUND = 1e9

export class FlightRecorder implements Step<InputBatch, StallItem[]> {
  readonly #stalls: Tracking<StallItem>
  readonly #snapshots: Snapshots
  readonly #around: number
  #inputHasText: boolean = false
  #hasTimeJumped: boolean = false

  constructor(stalls: Tracking<StallItem>, options: Omit<SnapshotOptions, 'standingNotes'>, around = DEFAULT_AROUND) {
    this.#stalls = stalls
    this.#snapshots = new Snapshots({ ...options, standingNotes: () => stalls.view.notes.standing() })
    this.#around = around
  }

  *push(batch: InputBatch): Iterable<StallItem[]> {
    if (batch.kind === 'events') this.#keep(batch)
    for (const items of this.#stalls.push(batch)) yield items.map(item => this.#saved(item))
  }

  *end(): Iterable<StallItem[]> {
    for (const items of this.#stalls.end()) yield items.map(item => this.#saved(item))
    this.#snapshots.close()
  }

  #keep(batch: EventsBatch): void {
    this.#inputHasText ||= batch.source !== undefined
    if (batch.source) this.#snapshots.add(batch.source, 'txt')
    // With --reorder, a batch may hold only events whose text came earlier.
    else if (!this.#inputHasText) this.#snapshots.add(asNdjson(batch), 'ndjson')
  }

  #saved(item: StallItem): StallItem {
    if (item.type === 'lost' && item.reason === 'time_jump') this.#hasTimeJumped = true
    if (item.type !== 'report') return item
    const { ts, dur } = item.record
    if (this.#hasTimeJumped) this.#hasTimeJumped = !this.#snapshots.passJump(ts, ts + dur)
    const snapshot = this.#snapshots.save(ts - this.#around, ts + dur + this.#around)
    return { ...item, record: { ...item.record, snapshot } }
  }
}

/** For an input that has no text, such as Perfetto's protobuf. */
function asNdjson(batch: EventsBatch): SourceText {
  const events = withFramesApart(batch.events).filter(({ event }) => event !== 'input_stats')
  const text = encodeRows(events.map(writtenEvent)).toString('latin1')
  let next = 0
  const starts = events.map(() => {
    const start = next
    next = text.indexOf('\n', start) + 1
    return start
  })
  return { text, events, starts }
}
