// The table of threads: which thread a tid means at a given time, its name, and the `thread` records.
import { BoundedMap } from '../../model/bounded-map.js'
import type { ProcessDumpEvent } from '../../model/events.js'
import { keptName, oldestOf } from '../eviction.js'
import type { TraceState } from '../trace-state.js'
import { Evidence, NEVER, newThread } from '../model.js'
import type { Cpu, IdentityThread, Thread } from '../model.js'
import { Processes } from './processes.js'
import type { Incomplete } from '../../model/records.js'

/** Closes whatever the other trackers have open on a thread. */
export type ThreadCloser = (thread: Thread, ts: number, incomplete: Incomplete) => void

interface DumpedThread {
  readonly pid: number
  readonly comm: string | undefined
}

export class Threads {
  readonly processes: Processes
  readonly #trace: TraceState
  readonly #closeSpans: ThreadCloser
  readonly #live = new Map<number, IdentityThread>()
  /** The last owner of each tid that died lately. */
  readonly #dead: BoundedMap<number, Thread>
  /** Rows of a PROCESS DUMP whose threads the trace has not shown yet. */
  readonly #dumped: BoundedMap<number, DumpedThread>
  /** The cgroups that notes have given for tids that the trace has not shown yet. */
  readonly #notedCgroups: BoundedMap<number, string>
  readonly #changed = new Set<Thread>()
  /** The threads that events have named since the last `takeActive`. Undefined until the first, so most traces keep none. */
  #active: Set<Thread> | undefined = undefined
  #hasChanges: boolean = false
  /** `threadsWithSlots` when the cap was last checked. */
  #slotsCounted: number = 0
  #lastUtid: number = 0
  #unlisted: IdentityThread | undefined

  constructor(trace: TraceState, closeSpans: ThreadCloser) {
    this.#trace = trace
    this.#closeSpans = closeSpans
    this.#dead = new BoundedMap(trace.limits.rememberedDeaths)
    this.#dumped = new BoundedMap(trace.limits.threads, { onEvict: () => trace.count('evicted') })
    this.#notedCgroups = new BoundedMap(trace.limits.threads)
    this.processes = new Processes(trace, this)
  }

  all(): Iterable<Thread> {
    return this.#live.values()
  }

  *allWithIdle(): Iterable<Thread> {
    yield* this.#live.values()
    for (const cpu of this.#trace.cpus()) yield cpu.idle
  }

  /** The threads that may have open spans. Each time jump ends those, and must not have to visit every thread. */
  takeActive(): Thread[] {
    const threads = [...(this.#active ?? this.#live.values()), ...this.#trace.cpus().map(({ idle }) => idle)]
    this.#active = new Set()
    return threads
  }

  live(tid: number): Thread | undefined {
    return this.#live.get(tid)
  }

  lastDead(tid: number): Thread | undefined {
    return this.#dead.get(tid)
  }

  /** The thread that had this tid at `ts`. An event stamped before a death gets the dead thread, not a new one. */
  at(tid: number, ts: number, cpu: Cpu): Thread {
    if (tid === 0) return cpu.idle
    const thread = this.#live.get(tid)
    if (thread) this.#active?.add(thread)
    if (thread && ts >= thread.firstSeen) {
      thread.lastSeen = ts
      return thread
    }
    const dead = this.lastDead(tid)
    if (dead?.goneAt !== undefined && ts <= dead.goneAt) return dead
    return thread ?? this.create(tid, ts, true)
  }

  /** The thread is among the last to be evicted. */
  noteSeen(thread: IdentityThread, ts: number): void {
    thread.lastSeen = ts
  }

  /** `mayBeOld` is false if the trace shows the thread's birth, so that nothing known of the tid's last owner applies. */
  create(tid: number, ts: number, mayBeOld: boolean): Thread {
    const thread: IdentityThread = newThread(this.#takeUtid(tid), tid, ts)
    thread.lastSeen = ts
    this.#live.set(tid, thread)
    this.#active?.add(thread)
    this.noteChange(thread)
    thread.cgroup = this.#notedCgroups.get(tid)
    this.#notedCgroups.delete(tid)
    const row = this.#dumped.get(tid)
    if (row) this.#applyDump(thread, row, ts, mayBeOld)
    if (mayBeOld) this.processes.adoptLeader(thread)
    return thread
  }

  /** A thread that gets no `thread` record. If the tid is then seen for real, it keeps this one's utid. */
  unlisted(tid: number, comm: string | undefined): Thread {
    this.#unlisted = newThread(this.#takeUtid(tid), tid, NEVER)
    this.#unlisted.comm = comm
    return this.#unlisted
  }

  #takeUtid(tid: number): number {
    const unlisted = this.#unlisted
    if (unlisted?.tid !== tid) return ++this.#lastUtid
    this.#unlisted = undefined
    return unlisted.utid
  }

  /** Times from before the restart cannot be compared with those after it. */
  restartClock(ts: number): void {
    for (const thread of this.#live.values()) thread.firstSeen = thread.lastSeen = ts
    this.#dead.clear()
    this.processes.restartClock(ts)
  }

  /** A payload has the name from the moment of its event. The name in a prefix is looked up later, and may be stale. */
  nameFromPayload(thread: IdentityThread, comm: string): void {
    if (thread.comm !== comm) {
      if (comm === '<...>') return
      this.#rename(thread, comm)
    }
    thread.isNamedByPayload = true
  }

  learnFromPrefix(thread: Thread, pid: number | undefined, comm: string | undefined, ts: number): void {
    if (!thread.isNamedByPayload && comm !== undefined && thread.comm !== comm) this.#rename(thread, comm)
    if (pid !== undefined && (thread.pid !== pid || thread.evidence < Evidence.tgidColumn)) {
      this.processes.learnPid(thread, pid, Evidence.tgidColumn, ts)
    }
  }

  onDumpRow({ tid, pid, comm, name, ppid }: ProcessDumpEvent['args']): void {
    if (tid === undefined) return pid === 0 ? undefined : this.processes.onDumpRow(pid, keptName(name), ppid)
    const thread = this.#live.get(tid)
    if (thread) this.#applyDump(thread, { pid, comm }, this.#trace.lastTs, true)
    else if (tid !== 0 && !this.lastDead(tid)) this.#dumped.set(tid, { pid, comm: keptName(comm) })
  }

  setCgroup(thread: IdentityThread, cgroup: string | undefined): void {
    if (thread.cgroup === cgroup) return
    thread.cgroup = cgroup
    this.noteChange(thread)
  }

  onCgroupNote(tid: number, cgroup: string): void {
    const thread = this.#live.get(tid)
    if (thread) this.setCgroup(thread, cgroup)
    else this.#notedCgroups.set(tid, cgroup)
  }

  /** By tid, also of the threads that only a note has named. */
  *cgroups(): Iterable<readonly [number, string | undefined]> {
    yield* this.#notedCgroups
    for (const { tid, cgroup } of this.#live.values()) yield [tid, cgroup]
  }

  /** `thread` takes `tid`, and its owner, if there is one, takes the tid that `thread` had. */
  swapTids(thread: IdentityThread, tid: number): void {
    const other = this.#live.get(tid)
    this.#live.delete(thread.tid)
    if (other) {
      other.tid = thread.tid
      this.#live.set(other.tid, other)
      this.noteChange(other)
    }
    thread.tid = tid
    this.#live.set(tid, thread)
    this.noteChange(thread)
  }

  /** `why` is `end` for a death that was seen, `lost` for one that was missed, or `evicted`. */
  forget(thread: IdentityThread, ts: number, why: Incomplete): void {
    if (thread.goneAt !== undefined || thread.utid === 0) return
    this.#closeSpans(thread, ts, why)
    thread.goneAt = ts
    if (thread.slots.length > 0) this.#trace.threadsWithSlots--
    this.#live.delete(thread.tid)
    this.#changed.delete(thread)
    this.#active?.delete(thread)
    this.#write(thread, ts, true, why === 'end' ? ts : undefined)
    this.processes.leave(thread, ts, why === 'end')
    if (why === 'evicted') return
    this.#dead.delete(thread.tid)
    this.#dead.set(thread.tid, thread)
  }

  noteChange(thread: Thread): void {
    if (thread.utid !== 0 && thread.goneAt === undefined) this.#changed.add(thread)
    this.#hasChanges = true
  }

  /** Runs after each event, so that one event writes at most one record for a thread. */
  writeChanges(ts: number): void {
    if (this.#hasChanges || this.#slotsCounted !== this.#trace.threadsWithSlots) this.#writeChanged(ts)
  }

  #writeChanged(ts: number): void {
    this.#hasChanges = false
    this.#slotsCounted = this.#trace.threadsWithSlots
    this.processes.writeChanges(ts)
    for (const thread of this.#changed) this.#write(thread, ts, false, undefined)
    this.#changed.clear()
    if (this.#weight() <= this.#trace.limits.threads) return
    for (const thread of oldestOf(this.#live.values(), ({ lastSeen }) => lastSeen)) {
      this.#trace.count('evicted')
      this.forget(thread, this.#trace.lastTs, 'evicted')
    }
  }

  end(ts: number): void {
    for (const tid of this.#dumped.keys()) this.create(tid, ts, true)
    for (const thread of this.#live.values()) this.#write(thread, ts, true, undefined)
    this.processes.end(ts)
  }

  /** A process, and the state that families keep for a thread, each take about as much memory as a thread does. */
  #weight(): number {
    const threads = this.#live.size
    return threads + Math.min(threads, this.processes.liveCount) + this.#trace.threadsWithSlots
  }

  #applyDump(thread: Thread, row: DumpedThread, ts: number, trustsPid: boolean): void {
    this.#dumped.delete(thread.tid)
    if (thread.comm === undefined && row.comm !== undefined) this.#rename(thread, row.comm)
    if (trustsPid) this.processes.learnPid(thread, row.pid, Evidence.dump, ts)
  }

  #rename(thread: IdentityThread, comm: string): void {
    const kept = keptName(comm)
    if (thread.goneAt !== undefined || thread.comm === kept) return
    thread.comm = kept
    this.noteChange(thread)
    this.processes.nameAfter(thread)
  }

  #write(thread: Thread, ts: number, final: boolean, endTs: number | undefined): void {
    const { utid, tid, upid, pid, comm, cgroup, startTs } = thread
    this.#trace.write({
      type: 'thread',
      ts,
      utid,
      tid,
      upid,
      pid,
      comm,
      cgroup,
      start_ts: startTs,
      end_ts: endTs,
      final,
    })
  }
}
