// Which process each thread belongs to, and the `process` records.
import { BoundedMap } from '../../model/bounded-map.js'
import type { TraceState } from '../trace-state.js'
import { Evidence, Process } from '../model.js'
import type { IdentityThread, Thread } from '../model.js'

interface DumpedProcess {
  readonly name: string | undefined
  readonly ppid: number | undefined
  isUsed: boolean
}

export interface ThreadIndex {
  live(tid: number): Thread | undefined
  lastDead(tid: number): Thread | undefined
  noteChange(thread: Thread): void
}

export class Processes {
  readonly #trace: TraceState
  readonly #threads: ThreadIndex
  readonly #byPid = new Map<number, Process>()
  readonly #dumped: BoundedMap<number, DumpedProcess>
  /** By upid, the processes whose known threads are gone, but whose main thread has not been seen to die. */
  readonly #threadless: BoundedMap<number | undefined, Process>
  readonly #changed = new Set<Process>()
  #lastUpid: number = 0

  constructor(trace: TraceState, threads: ThreadIndex) {
    this.#trace = trace
    this.#threads = threads
    this.#dumped = new BoundedMap(trace.limits.threads, { onEvict: () => trace.count('evicted') })
    this.#threadless = new BoundedMap(trace.limits.threadlessProcesses, {
      onEvict: process => {
        trace.count('evicted')
        this.#end(process, trace.lastTs, undefined)
      },
    })
  }

  /** The processes that have not ended, less those whose threads have all gone. */
  get liveCount(): number {
    return this.#byPid.size - this.#threadless.size
  }

  learnPid(thread: Thread, pid: number, evidence: Evidence, ts: number): void {
    // The TGID column may correct itself: its first value can be the tid's previous owner's.
    const isNews = evidence > thread.evidence || (evidence === thread.evidence && evidence === Evidence.tgidColumn)
    if (!isNews || thread.utid === 0 || thread.goneAt !== undefined) return
    const own = thread.process
    const process = this.#outlivedBy(thread, pid) ?? this.#find(pid, ts)
    if (own && own.pid === undefined) {
      own.upid = process.upid
      for (const member of own.threads) this.#join(member, process, evidence)
      own.threads.clear()
    } else {
      if (own !== process) this.leave(thread, ts, false)
      this.#join(thread, process, evidence)
    }
    this.adoptLeader(this.#threads.live(pid))
  }

  /** A thread whose tid is a process's pid is that process's main thread. */
  adoptLeader(thread: Thread | undefined): void {
    const process = thread && thread.pid === undefined ? this.#byPid.get(thread.tid) : undefined
    if (thread && process && !process.hasLostLeader)
      this.learnPid(thread, thread.tid, process.evidence, process.firstSeen)
  }

  startProcess(child: Thread, creator: Thread | undefined, isSibling: boolean, ts: number): void {
    this.learnPid(child, child.tid, Evidence.birth, ts)
    if (!child.process) return
    child.process.startTs = ts
    const creators = creator && this.#groupOf(creator)
    child.process.parent = isSibling ? creators?.parent : creators
    this.#noteChange(child.process)
  }

  startThread(child: IdentityThread, creator: Thread, ts: number): void {
    const group = this.#groupOf(creator)
    if (!group) return
    const evidence = creator.evidence >= Evidence.tgidColumn ? Evidence.birth : creator.evidence
    if (group.pid !== undefined) this.learnPid(child, group.pid, evidence, ts)
    else if (child.pid !== undefined) this.learnPid(creator, child.pid, child.evidence, ts)
    else if (!child.process) {
      child.process = group
      group.threads.add(child)
    }
  }

  /** The kernel has given this number to a new task, so a process that had it is over. */
  retirePid(pid: number, ts: number): void {
    const process = this.#byPid.get(pid)
    if (!process || process.firstSeen >= ts) return
    for (const thread of process.threads) {
      thread.process = thread.pid = thread.upid = undefined
      thread.evidence = Evidence.none
      this.#threads.noteChange(thread)
    }
    this.#end(process, ts, undefined)
  }

  leave(thread: Thread, ts: number, hasDied: boolean): void {
    const process = thread.process
    if (!process?.threads.delete(thread) || process.pid === undefined) return
    if (hasDied && thread.tid === process.pid) process.hasLostLeader = true
    if (process.threads.size > 0 || process.hasEnded) return
    // While its main thread has not been seen to die, a process may have threads that the trace never showed.
    if (process.hasLostLeader) this.#end(process, ts, hasDied ? ts : undefined)
    else if (process.evidence === Evidence.marker && thread.goneAt === undefined) this.#end(process, ts, undefined)
    else this.#threadless.set(process.upid, process)
  }

  nameAfter(thread: Thread): void {
    const process = thread.process
    if (!process || process.pid !== thread.tid || process.isNamedByDump) return
    if (thread.comm === undefined || process.name === thread.comm) return
    process.name = thread.comm
    this.#noteChange(process)
  }

  onDumpRow(pid: number, name: string | undefined, ppid: number | undefined): void {
    this.#dumped.set(pid, { name, ppid, isUsed: false })
    const process = this.#byPid.get(pid)
    if (process) this.#applyDump(process, pid)
  }

  restartClock(ts: number): void {
    for (const process of this.#byPid.values()) process.firstSeen = ts
  }

  writeChanges(ts: number): void {
    if (this.#changed.size === 0) return
    for (const process of this.#changed) {
      this.#linkDumpedParent(process, ts)
      this.#write(process, ts, undefined)
    }
    this.#changed.clear()
  }

  end(ts: number): void {
    for (const [pid, row] of this.#dumped) if (!row.isUsed) this.#find(pid, ts)
    for (const process of this.#byPid.values()) this.#linkDumpedParent(process, ts)
    for (const process of this.#byPid.values()) this.#end(process, ts, undefined)
  }

  #groupOf(thread: IdentityThread): Process | undefined {
    if (thread.utid === 0 || thread.goneAt !== undefined) return undefined
    if (!thread.process) {
      thread.process = new Process()
      thread.process.threads.add(thread)
    }
    return thread.process
  }

  /** The ended process of this pid, for a thread that shows its pid only after its main thread has died. */
  #outlivedBy(thread: Thread, pid: number): Process | undefined {
    if (thread.tid === pid || this.#byPid.has(pid) || this.#threads.live(pid)) return undefined
    const process = this.#threads.lastDead(pid)?.process
    return process?.pid === pid ? process : undefined
  }

  #find(pid: number, ts: number): Process {
    const known = this.#byPid.get(pid)
    if (known) return known
    const process = new Process()
    process.upid = ++this.#lastUpid
    process.pid = pid
    process.firstSeen = ts
    this.#byPid.set(pid, process)
    this.#applyDump(process, pid)
    this.#noteChange(process)
    return process
  }

  #applyDump(process: Process, pid: number): void {
    const row = this.#dumped.get(pid)
    if (!row) return
    row.isUsed = true
    if (process.evidence < Evidence.dump) process.evidence = Evidence.dump
    if (row.name === undefined || (process.isNamedByDump && process.name === row.name)) return
    process.name = row.name
    process.isNamedByDump = true
    this.#noteChange(process)
  }

  #linkDumpedParent(process: Process, ts: number): void {
    const ppid = process.parent || process.pid === undefined ? undefined : this.#dumped.get(process.pid)?.ppid
    const row = ppid === undefined ? undefined : this.#dumped.get(ppid)
    if (ppid !== undefined && row) process.parent = row.isUsed ? this.#byPid.get(ppid) : this.#find(ppid, ts)
  }

  #join(thread: IdentityThread, process: Process, evidence: Evidence): void {
    thread.evidence = evidence
    if (evidence > process.evidence) process.evidence = evidence
    if (thread.process === process) return
    thread.process = process
    thread.pid = process.pid
    thread.upid = process.upid
    process.threads.add(thread)
    this.#threadless.delete(process.upid)
    this.#threads.noteChange(thread)
    this.nameAfter(thread)
  }

  #noteChange(process: Process): void {
    if (!process.hasEnded) this.#changed.add(process)
  }

  #end(process: Process, ts: number, endTs: number | undefined): void {
    if (process.pid !== undefined) this.#byPid.delete(process.pid)
    this.#changed.delete(process)
    this.#threadless.delete(process.upid)
    process.hasEnded = true
    this.#write(process, ts, endTs)
    // Its children still point here, and must not keep a whole line of ancestors alive.
    process.parent = undefined
    process.threads.clear()
  }

  #write(process: Process, ts: number, endTs: number | undefined): void {
    const { upid, pid, name, parent, startTs, hasEnded } = process
    if (upid === undefined || pid === undefined) return
    this.#trace.write({
      type: 'process',
      ts,
      upid,
      pid,
      name,
      parent_upid: parent?.upid,
      start_ts: startTs,
      end_ts: endTs,
      final: hasEnded,
    })
  }
}
