// Block requests between their creation and their issue. They are followed to learn which thread asked for each.
import { BoundedMap } from '../../model/bounded-map.js'
import type { Thread } from '../model.js'
import type { TraceState } from '../trace-state.js'
import { hasSector, operationOf, placeOf } from './block-places.js'
import type { DiskRange } from './block-places.js'

/** The events that a request has before its issue, in their order. Any of them can be switched off. */
export const QueueStage = { allocated: 0, started: 1, inserted: 2 } as const
export type QueueStage = (typeof QueueStage)[keyof typeof QueueStage]

/** A request that has not been issued yet. */
export interface Queued {
  readonly ts: number
  readonly thread: Thread | undefined
  readonly operation: string
  /** Whether its creation was seen. An insert alone can also be an issued request coming round again. */
  readonly isNew: boolean
  stage: QueueStage
}

const MAX_QUEUED_AT_PLACE = 8

export class BlockQueue {
  readonly #trace: TraceState
  /** Oldest first. A request that was merged into another without an event is never issued, so the newest are taken. */
  readonly #byPlace: BoundedMap<string, Queued[]>

  constructor(trace: TraceState) {
    this.#trace = trace
    this.#byPlace = new BoundedMap(trace.limits.openSpans)
  }

  /** Returns whether a request that is known already has reached this stage. */
  advance(range: DiskRange, stage: QueueStage): boolean {
    const queued = this.#at(range).findLast(one => one.stage < stage)
    if (queued) queued.stage = stage
    return queued !== undefined
  }

  add(range: DiskRange, ts: number, thread: Thread | undefined, stage: QueueStage): void {
    this.#put(range, { ts, thread, operation: operationOf(range), isNew: stage !== QueueStage.inserted, stage })
  }

  /** Removes an issued or merged request. A thread can issue its own at once, but another's only once it is inserted. */
  take(range: DiskRange, issuer?: Thread): Queued | undefined {
    const candidates = this.#at(range)
    const queued =
      candidates.findLast(({ thread }) => issuer && thread === issuer) ??
      candidates.findLast(({ stage }) => stage === QueueStage.inserted) ??
      candidates.at(-1)
    const place = placeOf(range)
    const rest = this.#byPlace.get(place)?.filter(other => other !== queued) ?? []
    if (rest.length > 0) this.#byPlace.set(place, rest)
    else this.#byPlace.delete(place)
    return queued
  }

  /** The queued request that begins where this bio ends now begins with the bio. */
  onFrontMerge(bio: DiskRange): void {
    const queued = hasSector(bio) ? this.take({ ...bio, sector: bio.sector + bio.nr_sector }) : undefined
    if (queued) this.#put(bio, queued)
  }

  clear(): void {
    this.#byPlace.clear()
  }

  #put(range: DiskRange, queued: Queued): void {
    const place = placeOf(range)
    // The kernel issues one flush for all the threads that asked, so only the newest request for one is kept.
    const others = hasSector(range) ? this.#byPlace.get(place) : undefined
    this.#byPlace.delete(place)
    this.#byPlace.set(place, [...(others ?? []), queued].slice(-MAX_QUEUED_AT_PLACE))
  }

  /** A request from before a hole is passed over, since it may have been issued in the hole. */
  #at(range: DiskRange): Queued[] {
    return (this.#byPlace.get(placeOf(range)) ?? []).filter(
      ({ ts, operation }) => ts >= this.#trace.holeEnd && (!hasSector(range) || operation === operationOf(range)),
    )
  }
}
