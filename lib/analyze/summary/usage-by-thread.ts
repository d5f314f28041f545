// Time and latency by thread and by process. When a thread ends, it is added to its process, and only its row is kept.
import { MAX_THREADS } from '../../model/limits.js'
import type { ProcessRecord, StateClass, ThreadKeys, ThreadRecord } from '../../model/records.js'
import { Latency } from './latency.js'
import { cappedName } from './owners.js'
import type { Owners } from './owners.js'
import { largestFirst, SORT_KEYS } from './report.js'
import type { LatencyReport, ProcessReport, SortKey, ThreadReport, UsageReport } from './report.js'
import type { TableContext } from './table.js'

export class Usage {
  running: number = 0
  runnable: number = 0
  sleeping: number = 0
  blocked: number = 0
  switches: number = 0
  preemptions: number = 0
  readonly latency: Latency = new Latency()

  /** `time` is the part of `dur` inside the report's window. A latency is always counted whole. */
  addState(stateClass: StateClass, ts: number, dur: number, time: number): void {
    if (stateClass === 'running') this.running += time
    else if (stateClass === 'sleeping') this.sleeping += time
    else if (stateClass === 'blocked') this.blocked += time
    else if (stateClass === 'runnable') {
      this.runnable += time
      this.latency.add(dur, ts)
    }
  }

  addSwitch(endState: string): void {
    this.switches++
    if (endState === 'R' || endState === 'R+' || endState === 'R-B') this.preemptions++
  }

  merge(other: Usage): void {
    this.running += other.running
    this.runnable += other.runnable
    this.sleeping += other.sleeping
    this.blocked += other.blocked
    this.switches += other.switches
    this.preemptions += other.preemptions
    this.latency.merge(other.latency)
  }

  report(): UsageReport {
    return {
      running_dur: this.running,
      runnable_dur: this.runnable,
      sleeping_dur: this.sleeping,
      blocked_dur: this.blocked,
      switches: this.switches,
      preemptions: this.preemptions,
      latency: this.latency.report(),
    }
  }
}

class ThreadUsage extends Usage {
  tid: number = 0
  upid: number | undefined = undefined
  pid: number | undefined = undefined
  comm: string | undefined = undefined
}

class ProcessUsage extends Usage {
  pid: number | undefined = undefined
  name: string | undefined = undefined
  threads: number = 0
}

/** Rows that can no longer change. At the cap, it keeps those that lead by the sort key or by the worst latency. */
class FinishedRows<Row extends UsageReport> {
  dropped: number = 0
  #rows: Row[] = []
  readonly #sort: SortKey
  readonly #maxRows: number

  constructor({ sort, limits }: TableContext) {
    this.#sort = sort
    this.#maxRows = limits.rows
  }

  add(row: Row): void {
    if (this.#rows.push(row) <= this.#maxRows) return
    const best = (key: SortKey): Row[] => largestFirst(this.#rows, SORT_KEYS[key]).slice(0, this.#maxRows / 4)
    const kept = [...new Set([...best(this.#sort), ...best('max')])]
    this.dropped += this.#rows.length - kept.length
    this.#rows = kept
  }

  sorted(): Row[] {
    return largestFirst(this.#rows, SORT_KEYS[this.#sort])
  }
}

export class UsageByThread {
  readonly #threads = new Map<number, ThreadUsage>()
  readonly #processes = new Map<number, ProcessUsage>()
  readonly #finishedThreads: FinishedRows<ThreadReport>
  readonly #finishedProcesses: FinishedRows<ProcessReport>
  readonly #latency = new Latency()
  readonly #owners: Owners

  constructor(context: TableContext) {
    this.#finishedThreads = new FinishedRows(context)
    this.#finishedProcesses = new FinishedRows(context)
    this.#owners = context.owners
  }

  of(utid: number, tid: number, upid: number | undefined, pid: number | undefined, comm: string | undefined): Usage {
    let usage = this.#threads.get(utid)
    if (!usage) {
      // A final `thread` record removes each entry. The table fills only if saved records lack those.
      if (this.#threads.size > 2 * MAX_THREADS) this.#finishAll()
      this.#threads.set(utid, (usage = new ThreadUsage()))
    }
    usage.tid = tid
    usage.upid = upid
    usage.pid = pid
    if (usage.comm !== comm) usage.comm = cappedName(comm)
    return usage
  }

  onThread({ utid, tid, upid, pid, comm, final }: ThreadKeys & Pick<ThreadRecord, 'final'>): void {
    const usage = this.#threads.get(utid)
    if (!usage) return
    this.of(utid, tid, upid, pid, comm)
    if (final) this.#finishThread(utid, usage)
  }

  onProcess({ upid, name, final }: ProcessRecord): void {
    const usage = this.#processes.get(upid)
    if (!usage) return
    usage.name = cappedName(name) ?? usage.name
    if (final) this.#finishProcess(upid, usage)
  }

  get dropped(): number {
    return this.#finishedThreads.dropped + this.#finishedProcesses.dropped
  }

  /** Call this once, after the last record. */
  report(): { processes: ProcessReport[]; threads: ThreadReport[]; latency?: LatencyReport } {
    this.#finishAll()
    return {
      processes: this.#finishedProcesses.sorted(),
      threads: this.#finishedThreads.sorted(),
      latency: this.#latency.report(),
    }
  }

  #finishAll(): void {
    for (const [utid, usage] of this.#threads) this.#finishThread(utid, usage)
    for (const [upid, usage] of this.#processes) this.#finishProcess(upid, usage)
  }

  #finishThread(utid: number, usage: ThreadUsage): void {
    const { tid, upid, pid, comm } = usage
    this.#threads.delete(utid)
    this.#finishedThreads.add({ utid, tid, upid, pid, comm, ...usage.report() })
    this.#latency.merge(usage.latency)
    if (upid === undefined) return
    const process = this.#processes.get(upid) ?? new ProcessUsage()
    this.#processes.set(upid, process)
    process.merge(usage)
    process.threads++
    process.pid = pid
    process.name = this.#owners.processName(upid, pid ?? 0) ?? (tid === pid ? comm : process.name)
    if (this.#processes.size > 2 * MAX_THREADS) for (const entry of this.#processes) this.#finishProcess(...entry)
  }

  #finishProcess(upid: number, usage: ProcessUsage): void {
    this.#processes.delete(upid)
    this.#finishedProcesses.add({ upid, pid: usage.pid, name: usage.name, threads: usage.threads, ...usage.report() })
  }
}
