// The tracker's stage: one tracker, and the analyses that it serves in the same pass.
import type { Analysis } from '../analyze/analysis.js'
import type { InputBatch } from '../model/batches.js'
import { needsEvents } from '../model/errors.js'
import type { RecordType, TraceRecord } from '../model/records.js'
import type { Step } from '../model/step.js'
import type { Warnings } from '../model/warnings.js'
import { TimeScreen } from '../track/time-screen.js'
import type { ScreenedEvent } from '../track/time-screen.js'
import { Tracker } from '../track/tracker.js'
import type { TrackerOptions } from '../track/tracker.js'
import type { TraceView } from '../track/view.js'
import { settleRecordShapes } from './record-shapes.js'

const SMALL_RESULT = 64

export class Tracking<Item> implements Step<InputBatch, Item[]> {
  /** Saved records skip the tracker. They may have types and keys that this version does not know. */
  holdsSavedRecords: boolean = false
  readonly #analyses: readonly Analysis<Item>[]
  readonly #warnings: Warnings
  readonly #tracker: Tracker
  readonly #timeScreen = new TimeScreen()
  readonly #hasTrackingOptions: boolean
  #hasStarted: boolean = false

  constructor(analyses: readonly Analysis<Item>[], options: Omit<TrackerOptions, 'types'>) {
    this.#analyses = analyses
    this.#warnings = options.warnings
    this.#hasTrackingOptions = options.runnableFrom !== undefined || options.binderRunnable === false
    settleRecordShapes()
    this.#tracker = new Tracker({ ...options, types: typesRead(analyses) })
  }

  get view(): TraceView {
    return this.#tracker.view
  }

  *push(batch: InputBatch): Iterable<Item[]> {
    if (batch.kind === 'records') return yield* this.#passSaved(batch.records)
    this.#start()
    if (batch.timeUnit === 'ticks') this.#tracker.timeUnit = batch.timeUnit
    yield* this.#track(this.#timeScreen.screen(batch.events))
  }

  *end(): Iterable<Item[]> {
    if (!this.holdsSavedRecords) {
      this.#start()
      yield* this.#track(this.#timeScreen.end())
      this.#tracker.end()
    }
    const records = this.#tracker.takeRecords()
    for (const analysis of this.#analyses) yield* analysis.end(records)
  }

  #start(): void {
    if (this.#hasStarted) return
    this.#hasStarted = true
    this.#tracker.listen(this.#analyses.flatMap(analysis => analysis.start?.(this.#tracker.view) ?? []))
  }

  /** An analysis may ask to run many times in one batch. Small results are joined, since each costs a stream write. */
  *#track(events: readonly ScreenedEvent[]): Iterable<Item[]> {
    let held: Item[] = []
    for (let next = 0; next < events.length;) {
      next = this.#trackUntilDue(events, next)
      const records = this.#tracker.takeRecords()
      for (const analysis of this.#analyses) {
        for (const items of analysis.advance(records)) {
          if (items.length === 0) yield items
          held = held.length === 0 ? items : held.concat(items)
          if (held.length < SMALL_RESULT) continue
          yield held
          held = []
        }
      }
    }
    if (held.length > 0) yield held
  }

  /** Tracks events until an analysis asks to run. Returns the index of the next event. */
  #trackUntilDue(events: readonly ScreenedEvent[], from: number): number {
    const tracker = this.#tracker
    const analyses = this.#analyses
    for (let index = from; index < events.length;) {
      tracker.push(events[index++]!)
      for (let at = 0; at < analyses.length; at++) if (tracker.now >= analyses[at]!.dueAt) return index
    }
    return events.length
  }

  *#passSaved(records: TraceRecord[]): Iterable<Item[]> {
    if (!this.#analyses.every(analysis => analysis.readsSavedRecords)) throw needsEvents()
    this.holdsSavedRecords = true
    if (this.#hasTrackingOptions)
      this.#warnings.once(
        'IGNORED_OPTION',
        'the input holds finished records, whose runnable time and R-B cannot be changed. Give the trace itself',
      )
    for (const record of records) {
      if (record.type === 'lost' && record.reason === 'time_jump') this.#warnings.timeJump()
      else if (record.type === 'lost') this.#warnings.lostEvents(record.cpu)
      else if (record.type === 'stats') this.#warnings.noteBadLines(record.bad_lines)
    }
    for (const analysis of this.#analyses) yield* analysis.advance(records)
  }
}

function typesRead(analyses: readonly Analysis<unknown>[]): RecordType[] | undefined {
  return analyses.every(({ types }) => types) ? analyses.flatMap(({ types }) => types ?? []) : undefined
}
