// The order in which open spans are written when a CPU's events stop, a thread ends or the trace does.
import type { Incomplete } from '../model/records.js'
import type { Core, FamilyTracker } from './family.js'
import type { Cpu, Thread } from './model.js'

export class Endings {
  readonly #core: Core
  readonly #families: readonly FamilyTracker[]

  constructor(core: Core, families: readonly FamilyTracker[]) {
    this.#core = core
    this.#families = families
  }

  /** The CPU's events are missing from its last one on. */
  atHole(cpu: Cpu): void {
    for (const family of this.#families) family.endCpu?.(cpu, cpu.lastEventTs, 'lost')
    this.#core.slices.endCpu(cpu, cpu.lastEventTs, 'lost')
    this.#core.sched.onHole(cpu, cpu.lastEventTs)
  }

  /** The thread's state ends first, since its slices report the time that it spent in each state. */
  ofThread(thread: Thread, ts: number, incomplete: Incomplete): void {
    this.#core.sched.endThread(thread, ts, incomplete)
    this.#core.slices.endThread(thread, ts, incomplete)
    for (const family of this.#families) family.endThread?.(thread, ts, incomplete)
  }

  ofAll(ts: number, incomplete: Incomplete): void {
    const { trace, threads, sched, slices } = this.#core
    sched.releaseAll(Infinity)
    for (const cpu of trace.cpus()) {
      sched.endCpu(cpu, ts, incomplete)
      slices.endCpu(cpu, ts, incomplete)
      for (const family of this.#families) family.endCpu?.(cpu, ts, incomplete)
    }
    for (const thread of threads.takeActive()) this.ofThread(thread, ts, incomplete)
    for (const family of this.#families) family.endAll?.(ts, incomplete)
  }
}
