// Block requests. Their events carry no id, so a request is known by its place: its device and first sector.
//
//   usual      start or insert ... issue ............................................ complete
//   in parts                       issue 64 + 16 ..... complete 64 + 8 .............. complete 72 + 8
//   requeued                       issue ... requeue ... insert ... issue ........... complete
//   zone append                    issue 1024 + 8 ................................... complete 1040 + 8
//   flush      start FWS ......... issue FF ......................... complete FF     complete WS, never issued
import { BoundedMap } from '../../model/bounded-map.js'
import type { KernelEvent } from '../../model/events.js'
import { INCOMPLETE, OPTIONAL_THREAD, SPAN } from '../../model/record-keys.js'
import { count, defineRecord, optional, text } from '../../model/record-spec.js'
import type { RecordOf, Whole } from '../../model/record-spec.js'
import type { Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { tracepoints } from '../family.js'
import type { Core, CpuHandlers, FamilyTracker } from '../family.js'
import { hasSector, mayBeAppend, openPlaceOf, operationOf } from '../kernel/block-places.js'
import type { DiskRange } from '../kernel/block-places.js'
import { BlockQueue, QueueStage } from '../kernel/block-queue.js'
import type { Queued } from '../kernel/block-queue.js'
import { IoWakes, isWorker } from '../kernel/io-wakes.js'
import type { Cpu, Thread, Wake } from '../model.js'
import type { TraceState } from '../trace-state.js'

const IO = defineRecord(
  'io',
  'One block request, from its issue to its completion. The thread is the one that asked for it.',
  {
    ...SPAN,
    ...OPTIONAL_THREAD,
    io_id: count,
    device: text,
    rwbs: text,
    sector: optional(count),
    bytes: count,
    queued_ts: optional(count),
    errno: optional(count),
    ...INCOMPLETE,
  },
  ['ts', 'dur', 'device'],
)

type IoRecord = RecordOf<typeof IO>
type Start = KernelEvent<'block_getrq' | 'block_io_start' | 'block_rq_insert'>
type Issue = KernelEvent<'block_rq_issue'>
type Completion = KernelEvent<'block_rq_complete'>

interface Request {
  readonly record: IoRecord
  readonly thread: Thread | undefined
  readonly issuer: Thread | undefined
  place: string
  sectorsLeft: number
  isRequeued: boolean
}

const SECTOR_BYTES = 512
/** On a live pipe, a completion can be printed a few milliseconds before its issue. So many are kept until then. */
const MAX_EARLY_COMPLETIONS = 1024
/** Keeps the search among the open requests for one place short. */
const MAX_REQUESTS_AT_PLACE = 256
const NO_REQUESTS: readonly Request[] = []

export class BlockIo implements FamilyTracker {
  static readonly records = [IO] as const
  static readonly affects = ['thread_state'] as const
  static readonly anomalies = ['unmatched_io_completions'] as const
  static readonly tracepoints = {
    block: tracepoints(
      'block',
      'block_getrq block_rq_insert block_bio_frontmerge block_rq_merge block_rq_issue block_rq_requeue block_rq_complete',
    ),
  }

  readonly #trace: TraceState
  readonly #queue: BlockQueue
  /** By `io_id`. */
  readonly #open: BoundedMap<number, Request>
  readonly #openByPlace = new Map<string, Request[]>()
  readonly #earlyCompletions = new BoundedMap<string, Completion>(MAX_EARLY_COMPLETIONS)
  readonly #wakes = new IoWakes()
  #lastId: number = 0

  constructor({ trace }: Core) {
    this.#trace = trace
    this.#open = new BoundedMap(trace.limits.openSpans, { onEvict: request => this.#evict(request) })
    this.#queue = new BlockQueue(trace)
  }

  readonly onCpu: CpuHandlers = {
    block_getrq: (event, cpu, actor) => this.#onStart(event, QueueStage.allocated, askerOf(event, cpu, actor)),
    block_io_start: (event, cpu, actor) => this.#onStart(event, QueueStage.started, askerOf(event, cpu, actor)),
    block_rq_insert: (event, cpu, actor) => this.#onStart(event, QueueStage.inserted, askerOf(event, cpu, actor)),
    block_bio_frontmerge: ({ args }) => this.#queue.onFrontMerge(args),
    block_rq_merge: ({ args }) => void this.#queue.take(args),
    block_rq_issue: (event, cpu, actor) => this.#onIssue(event, askerOf(event, cpu, actor)),
    block_rq_requeue: ({ args }) => this.#onRequeue(args),
    block_rq_complete: (event, cpu, actor) => this.#onComplete(event, cpu, actor),
    block_io_done: (_event, cpu) => this.#wakes.onDone(cpu),
  }

  describeWake(wake: Wake, cpu: Cpu, actor: Thread | undefined, target: Thread): void {
    const id = this.#lastId === 0 ? undefined : this.#wakes.idOf(wake, cpu, actor, target)
    if (id !== undefined) wake.notes = { ...wake.notes, io_id: id }
  }

  busySince(device: string): number | undefined {
    for (const { record } of this.#open.values())
      if (record.device === device && record.ts >= this.#trace.holeEnd) return record.ts
    return undefined
  }

  endCpu(cpu: Cpu): void {
    this.#wakes.endRun(cpu)
  }

  /** A request outlives its thread, and belongs to no CPU. */
  endAll(ts: number, incomplete: Incomplete): void {
    for (const request of this.#open.values()) this.#close(request, ts, incomplete)
    this.#queue.clear()
    this.#earlyCompletions.clear()
  }

  #onStart({ ts, args }: Start, stage: QueueStage, asker: Thread | undefined): void {
    if (this.#queue.advance(args, stage)) return
    if (stage !== QueueStage.inserted || !this.#findRequeued(args)) this.#queue.add(args, ts, asker, stage)
  }

  #onIssue(event: Issue, issuer: Thread | undefined): void {
    const { ts, args } = event
    const requeued = this.#findRequeued(args)
    if (requeued) return void (requeued.isRequeued = false)

    const place = openPlaceOf(args)
    const queued = this.#queue.take(args, issuer)
    for (const twin of this.#openAt(args).filter(open => this.#isStale(open, args, issuer, queued)))
      this.#close(twin, ts, 'lost')

    const record = openRecord(event, ++this.#lastId, queued)
    const thread = queued?.thread ?? issuer
    const request: Request = { record, thread, issuer, place, sectorsLeft: args.nr_sector, isRequeued: false }
    this.#addToPlace(request)
    this.#open.set(record.io_id, request)
    this.#replayEarlyCompletion(place, ts)
  }

  /**
   * Whether an open request is no longer in flight, now that its place is issued again. Left open, it would take the
   * new one's completion. Without requeue events a second issue is most often a retry, which the same thread, a kernel
   * worker or an interrupt makes. Flushes have no sector, and several workers can each have one in flight. One thread
   * can have many appends to a zone in flight.
   */
  #isStale(open: Request, again: DiskRange, issuer: Thread | undefined, queued: Queued | undefined): boolean {
    if (open.record.ts < this.#trace.holeEnd) return true
    if (queued?.isNew || mayBeAppend(again) || operationOf(open.record) !== operationOf(again)) return false
    return issuer === open.issuer || (hasSector(again) && (!issuer || isWorker(issuer)))
  }

  #onRequeue(range: DiskRange): void {
    const request = this.#openAt(range).findLast(open => !open.isRequeued)
    if (request) request.isRequeued = true
  }

  #onComplete(event: Completion, cpu: Cpu, actor: Thread | undefined): void {
    const request = this.#complete(event)
    if (request) return this.#wakes.onComplete(event, cpu, actor, request)
    if (event.args.nr_sector === 0) this.#wakes.onEmptyCompletion(event, cpu, actor)
    else this.#wakes.endRun(cpu)
    this.#trace.count('unmatched_io_completions')
    this.#earlyCompletions.set(openPlaceOf(event.args), event)
  }

  /** On a live pipe, a completion can be printed before its issue on another CPU. */
  #replayEarlyCompletion(place: string, issueTs: number): void {
    const early = this.#earlyCompletions.get(place)
    if (!early) return
    this.#earlyCompletions.delete(place)
    if (early.ts > issueTs && this.#complete(early)) this.#trace.stats.unmatched_io_completions--
  }

  /** Returns the request that has completed, wholly or in part. */
  #complete({ ts, args }: Completion): Request | undefined {
    const candidates = mayBeAppend(args) ? this.#appendsEndedBy(args) : this.#openAt(args)
    const request = candidates.find(({ record }) => operationOf(record) === operationOf(args)) ?? candidates[0]
    if (!request) return undefined
    if (args.error) request.record.errno ??= Math.abs(args.error)
    request.sectorsLeft -= args.nr_sector
    if (request.sectorsLeft <= 0 || !hasSector(args)) this.#close(request, ts, undefined)
    else {
      this.#removeFromPlace(request)
      request.place = openPlaceOf(args, args.nr_sector)
      this.#addToPlace(request)
    }
    return request
  }

  /** A request from before a hole is passed over, since it may have completed in the hole. */
  #findRequeued(range: DiskRange): Request | undefined {
    return this.#openAt(range).find(({ isRequeued, record }) => isRequeued && record.ts >= this.#trace.holeEnd)
  }

  #openAt(range: DiskRange): readonly Request[] {
    const open = this.#openByPlace.get(openPlaceOf(range)) ?? NO_REQUESTS
    return mayBeAppend(range) ? open.filter(({ record }) => record.sector === range.sector) : open
  }

  /** The trace does not show where zones end, so a completion belongs to the nearest zone below it. Oldest first. */
  #appendsEndedBy(completion: DiskRange): readonly Request[] {
    const open = this.#openByPlace.get(openPlaceOf(completion)) ?? NO_REQUESTS
    const below = open.filter(({ record }) => record.sector! <= completion.sector!)
    const zoneStart = Math.max(...below.map(({ record }) => record.sector!))
    const inZone = below.filter(({ record }) => record.sector === zoneStart)
    const ofSameSize = inZone.filter(({ sectorsLeft }) => sectorsLeft === completion.nr_sector)
    // Only a write of zeroes completes in parts.
    return ofSameSize.length > 0 || !completion.rwbs.startsWith('N') ? ofSameSize : inZone
  }

  #addToPlace(request: Request): void {
    const others = this.#openByPlace.get(request.place)
    if (!others) this.#openByPlace.set(request.place, [request])
    else if (others.push(request) > MAX_REQUESTS_AT_PLACE) this.#evict(others[0]!)
  }

  #removeFromPlace(request: Request): void {
    const all = this.#openByPlace.get(request.place)!
    if (all.length === 1) this.#openByPlace.delete(request.place)
    else all.splice(all.indexOf(request), 1)
  }

  #evict(request: Request): void {
    this.#trace.count('evicted')
    this.#close(request, this.#trace.lastTs, 'evicted')
  }

  #close(request: Request, ts: number, incomplete: Incomplete | undefined): void {
    const { record, thread } = request
    this.#open.delete(record.io_id)
    this.#removeFromPlace(request)
    record.dur = elapsed(record.ts, Math.max(record.ts, ts))
    record.incomplete = record.ts < this.#trace.holeEnd ? 'lost' : incomplete
    record.utid = thread?.utid
    if (thread) this.#trace.writeWithThread(record, thread)
    else this.#trace.write(record)
  }
}

/** The thread that made the event. There is none for idle, or in an interrupt. */
function askerOf({ context }: Start | Issue, cpu: Cpu, actor: Thread | undefined): Thread | undefined {
  const isInTask = context === undefined ? cpu.irqs.length === 0 : context === 'task'
  return isInTask && actor?.utid !== 0 ? actor : undefined
}

function openRecord({ ts, args }: Issue, id: number, queued: Queued | undefined): Whole<IoRecord> {
  return {
    type: 'io',
    ts,
    dur: 0,
    utid: undefined,
    tid: undefined,
    upid: undefined,
    pid: undefined,
    comm: undefined,
    io_id: id,
    device: args.dev,
    rwbs: args.rwbs,
    sector: hasSector(args) ? args.sector : undefined,
    // Until 4.10, `bytes` is 0 for all but passthrough commands.
    bytes: args.bytes || args.nr_sector * SECTOR_BYTES,
    queued_ts: queued && Math.min(queued.ts, ts),
    errno: undefined,
    incomplete: undefined,
  }
}
