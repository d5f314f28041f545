// The witnesses of all the reasons for one history: it passes on what the tracker tells, and splits segments among them.
import type { TimedEvent } from '../../model/events.js'
import type { CauseKind, TraceRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import type { CpuView, ThreadView } from '../../track/view.js'
import type { History } from '../walk/history.js'
import { pieceOf, plainSegment } from '../walk/segments.js'
import type { Link, Segment } from '../walk/segments.js'
import { REASONS } from './index.js'
import { queuedIn } from './reason.js'
import type { Machine, Part, Reason, Witness } from './reason.js'

export type Handler = (event: TimedEvent, cpu: CpuView, actor: ThreadView | undefined) => void
export type OnClaim = (piece: Segment, reason: Reason, resource: string | undefined) => void

interface Claimant {
  readonly reason: Reason
  readonly witness: Witness
}

/** Past this many cuts of one segment, the rest is shared out by amounts alone, which bounds the work. */
const MAX_CUTS = 16

const BY_HISTORY = new WeakMap<History, Witnesses>()

export class Witnesses {
  /** By the name of the event. */
  readonly handlers = new Map<string, Handler[]>()
  readonly #claimants: Partial<Record<CauseKind, Claimant[]>> = {}
  readonly #readers: Witness[]
  readonly #runWatchers: Witness[]

  /** A stall that a jump in time has ended still finds the evidence of its own history. */
  static of(history: History, machine: Machine): Witnesses {
    if (!BY_HISTORY.has(history)) BY_HISTORY.set(history, new Witnesses(history, machine))
    return BY_HISTORY.get(history)!
  }

  private constructor(history: History, machine: Machine) {
    const witnesses = REASONS.map(reason => {
      const witness = reason.watch(history, machine)
      for (const cause of reason.causes) (this.#claimants[cause] ??= []).push({ reason, witness })
      for (const [name, handler] of Object.entries(witness.onEvent ?? {}))
        this.handlers.set(name, [...(this.handlers.get(name) ?? []), handler as Handler])
      return witness
    })
    this.#readers = witnesses.filter(witness => 'onRecord' in witness)
    this.#runWatchers = witnesses.filter(witness => 'onRunEnd' in witness)
    history.nextEvidenceEdge = (link, cpu, from, to) =>
      this.#nextChange(plainSegment(link, from, to, elapsed(from, to), 'running', cpu), from)
  }

  noteRecord(record: TraceRecord): void {
    for (const witness of this.#readers) witness.onRecord!(record)
  }

  noteRunEnd(cpu: CpuView, thread: ThreadView, end: number): void {
    for (const witness of this.#runWatchers) witness.onRunEnd!(cpu, thread, end)
  }

  /** Tells `onClaim` of pieces whose `dur` add up to the segments'. */
  split(segments: readonly Segment[], onClaim: OnClaim): void {
    const part = new OfferedPart(onClaim)
    for (const segment of segments) {
      const claimants = this.#claimants[segment.cause]!
      // A total does not say when its time was spent, so there is nothing to cut.
      let cuts = segment.dur < elapsed(segment.start, segment.end) ? 0 : MAX_CUTS
      for (let start = segment.start; start < segment.end;) {
        const end = cuts-- > 0 ? this.#nextChange(segment, start) : segment.end
        part.offer(segment, start, end, claimants)
        start = end
      }
    }
  }

  #nextChange(segment: Segment, ts: number): number {
    let { end } = segment
    for (const { witness } of this.#claimants[segment.cause]!)
      end = Math.min(end, witness.nextChange?.(segment, ts) ?? end)
    return end
  }
}

class OfferedPart implements Part {
  segment!: Segment
  start: number = -0
  end: number = -0
  queued: Link | undefined = undefined
  left: number = -0
  /** A total gets its share of what the evidence shows for the whole stretch. For any other segment this is 1. */
  #density: number = 1
  #reason!: Reason
  readonly #onClaim: OnClaim

  constructor(onClaim: OnClaim) {
    this.#onClaim = onClaim
  }

  offer(segment: Segment, start: number, end: number, claimants: readonly Claimant[]): void {
    const length = elapsed(start, end)
    this.segment = segment
    this.start = start
    this.end = end
    this.queued = queuedIn(segment)
    this.left = start === segment.start && end === segment.end ? segment.dur : length
    this.#density = this.left / length
    for (let index = 0; this.left > 0; index++) {
      this.#reason = claimants[index]!.reason
      claimants[index]!.witness.claim(this)
    }
  }

  take(dur: number = Infinity, resource?: string, link: Link = this.segment.link): void {
    const { segment, start, end } = this
    // Where the wait for the CPU is itself a total, all the throttled time lies in it, since the thread could not run then.
    const isAllInside = this.#reason.isThrottling && Number.isNaN(this.queued?.since)
    dur = Math.min(this.left, Math.round(isAllInside ? dur : dur * this.#density))
    if (dur <= 0) return
    this.left -= dur
    const isOwn = link === segment.link
    const piece =
      isOwn && dur === segment.dur
        ? segment
        : isOwn
          ? pieceOf(segment, start, end, dur)
          : plainSegment(link, start, end, dur, 'waiting', undefined, segment.incomplete)
    this.#onClaim(piece, this.#reason, resource)
  }
}
