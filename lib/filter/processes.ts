// --process. Records and events carry a process's numbers but not its name, so the names are learnt along the way.
import { BoundedMap } from '../model/bounded-map.js'
import type { TraceEvent } from '../model/events.js'
import { MAX_THREADS, TRACKER_LIMITS } from '../model/limits.js'
import type { ProcessRecord, TraceRecord } from '../model/records.js'

/** A record or an event, or one of the tracker's threads, which knows its process. */
export interface InProcess {
  readonly tid?: number
  readonly pid?: number
  readonly upid?: number
  readonly writer_pid?: number
  /** A finding has only the name. */
  readonly process?: { readonly name?: string } | string
}

/** The kernel keeps this many bytes of a thread's name. Android fills them with the end of the package's name. */
const COMM_BYTES = 15
/** How many records after a span are searched for its process's first record. One event writes far fewer. */
const LOOKAHEAD = 64

export class ChosenProcesses {
  readonly #pattern: RegExp
  readonly #shortenedNames: readonly string[]
  /** Whether each upid's name matches. Only saved records that lack their final ones can fill it. */
  readonly #matchByUpid = new BoundedMap<number, boolean>(4 * MAX_THREADS)
  /** The upids that ended last. They stay in `#matchByUpid`, since a span can follow its process's final record. */
  readonly #endedUpids: number[] = []
  /** For events and counters, which have no upid. */
  readonly #matchingPids = new BoundedMap<number | undefined, true>(2 * MAX_THREADS)
  readonly #dumpedNames = new BoundedMap<number | undefined, string>(MAX_THREADS)
  readonly #dumpedPidByTid = new BoundedMap<number | undefined, number>(MAX_THREADS)
  #heldBack: readonly TraceRecord[] = []

  constructor(pattern: RegExp) {
    this.#pattern = pattern
    this.#shortenedNames = packagesIn(pattern).map(name => name.slice(-COMM_BYTES))
  }

  has({ tid, pid, upid, writer_pid, process }: InProcess): boolean {
    if (process) return this.#matches(typeof process === 'string' ? process : process.name)
    if (upid !== undefined) return this.#matchByUpid.get(upid) === true
    const dumpedPid = this.#dumpedPidByTid.get(tid) ?? (this.#dumpedNames.has(tid) ? tid : undefined)
    return this.#matchingPids.has(writer_pid ?? pid ?? dumpedPid)
  }

  /**
   * Yields each record once `has` can answer for it. A process's first record follows the spans of the event that
   * revealed it, and a chunk of saved records can end between them. Those spans then wait for the next batch.
   */
  *learnFromRecords(batch: readonly TraceRecord[], isLast: boolean): Iterable<TraceRecord> {
    const records = this.#heldBack.concat(batch)
    this.#heldBack = []
    // The tracker ends by writing all its threads and then all its processes, some of them for the first time.
    if (isLast)
      for (const last of records)
        if (last.type === 'process' && !this.#matchByUpid.has(last.upid)) this.#learnUpid(last)
    for (const [at, record] of records.entries()) {
      if (record.type === 'process') this.#noteProcess(record)
      else if ('upid' in record && record.upid !== undefined && !this.#matchByUpid.has(record.upid)) {
        const ahead = records.slice(at, at + LOOKAHEAD)
        const first = ahead.find((row): row is ProcessRecord => row.type === 'process' && row.upid === record.upid)
        if (first) this.#learnUpid(first)
        else if (ahead.length < LOOKAHEAD && !isLast) return void (this.#heldBack = ahead)
      }
      yield record
    }
  }

  /** Without a tracker, a process is named by a PROCESS DUMP, or else by the last name that its main thread showed. */
  learnFromEvent(event: TraceEvent): void {
    if ('ts' in event) this.#noteThreadName(event.tid, event.comm)
    if (event.event === 'sched_switch') this.#noteThreadName(event.args.next_pid, event.args.next_comm)
    else if (event.event === 'process_dump') {
      const { pid, tid, name } = event.args
      if (tid !== undefined) this.#dumpedPidByTid.set(tid, pid)
      if (name !== undefined) this.#dumpedNames.set(pid, name)
      this.#noteThreadName(pid, name)
    } else if (event.event === 'task_newtask') {
      this.#dumpedPidByTid.delete(event.args.pid)
      this.#dumpedNames.delete(event.args.pid)
      this.#noteThreadName(event.args.pid, event.args.comm)
    }
  }

  #matches(name: string | undefined): boolean {
    return name !== undefined && (this.#pattern.test(name) || this.#shortenedNames.includes(name))
  }

  #noteProcess(record: ProcessRecord): void {
    if (this.#learnUpid(record) && !record.final) this.#matchingPids.set(record.pid, true)
    else this.#matchingPids.delete(record.pid)
    if (record.final && this.#endedUpids.push(record.upid) > 2 * TRACKER_LIMITS.rememberedDeaths)
      for (const upid of this.#endedUpids.splice(0, TRACKER_LIMITS.rememberedDeaths)) this.#matchByUpid.delete(upid)
  }

  #learnUpid({ upid, name }: ProcessRecord): boolean {
    const isMatch = this.#matches(name)
    this.#matchByUpid.set(upid, isMatch)
    return isMatch
  }

  /** Every thread counts as a possible main thread, since its name may be seen before its pid. */
  #noteThreadName(tid: number | undefined, comm: string | undefined): void {
    if (!tid || comm === undefined) return
    this.#matchingPids.delete(tid)
    if (this.#matches(this.#dumpedNames.get(tid) ?? comm)) this.#matchingPids.set(tid, true)
  }
}

// com.google.android.apps.nexuslauncher      ^(com\.example\.player|com\.example\.recorder:sync)$
/** The dotted names in a pattern that only lists names. Any other pattern cannot be tested against half a name. */
function packagesIn({ source }: RegExp): string[] {
  const plain = source.replaceAll('\\.', '.')
  return /^[\w.:|^$()]+$/.test(plain) ? plain.split(/[|^$()]/).filter(name => name.includes('.')) : []
}
