// Writes the notes of a live run: most at its start, and a few later.
import { randomBytes } from 'node:crypto'
import { hostname, release } from 'node:os'
import type { TraceEvent } from '../model/events.js'
import { MAX_THREADS } from '../model/limits.js'
import { cgroupNotes, noteLine } from '../model/notes.js'
import type { Note } from '../model/notes.js'
import type { BlockedThread, Proc } from './proc.js'
import type { TraceInstance } from './tracefs.js'

/** The trace's clock drifts from the time of day, and stands still in a suspend, so the host is noted again. */
const HOST_NOTE_MS = 60_000
/** systemd and container runtimes start a process in its cgroup with this flag, and no event names that cgroup. */
const CLONE_INTO_CGROUP = 0x200000000n

type Instance = Pick<TraceInstance, 'ownPid' | 'clock' | 'probes' | 'now'>

export class LiveNotes {
  readonly #run: string = randomBytes(8).toString('hex')
  readonly #instance: Instance
  readonly #proc: Proc
  readonly #blocked: readonly BlockedThread[]
  readonly #sharesPids: boolean
  readonly #knowsCgroups: boolean
  /** The tids born since the last notes whose cgroup the trace does not show, and those of the round before. */
  #unplaced = new Set<number | undefined>()
  #justPlaced = new Set<number | undefined>()
  #hostNotedAt: number = 0

  /**
   * Call this before tracing starts. `sharesPids` says whether /proc has the trace's numbers, which it has not inside
   * a pid namespace.
   */
  constructor(instance: Instance, proc: Proc, sharesPids: boolean) {
    this.#instance = instance
    this.#proc = proc
    this.#sharesPids = sharesPids
    this.#knowsCgroups = sharesPids && proc.hasWholeCgroupPaths
    this.#blocked = sharesPids ? proc.blockedThreads() : []
  }

  /** Call this once tracing is on: every change after these reads is then in the trace. */
  first(): string {
    const proc = this.#proc
    const pid = this.#instance.ownPid
    const own: Note[] = pid ? [{ note: 'own', pid, tids: this.#sharesPids ? proc.tidsOf('self') : [] }] : []
    const blocked = this.#blocked.flatMap(thread => proc.blockedNote(thread) ?? [])
    const tids = this.#knowsCgroups ? proc.threads().map(({ tid }) => tid) : []
    const functions = [...new Set(this.#instance.probes.map(({ symbol }) => symbol))]
    const probes: Note[] = functions.length > 0 ? [{ note: 'probes', functions }] : []
    return this.#text([this.#host(), ...own, ...probes, ...this.#cgroups(tids), ...blocked])
  }

  /** Usually empty. */
  later(): string {
    const host = Math.abs(Date.now() - this.#hostNotedAt) >= HOST_NOTE_MS ? [this.#host()] : []
    ;[this.#justPlaced, this.#unplaced] = [this.#unplaced, new Set()]
    return this.#text([...host, ...this.#cgroups([...this.#justPlaced] as number[])])
  }

  observe(events: readonly TraceEvent[]): void {
    if (!this.#knowsCgroups) return
    for (const event of events) {
      if (event.event !== 'task_newtask' || this.#unplaced.size >= MAX_THREADS) continue
      const isCreatorUnplaced = this.#unplaced.has(event.tid) || this.#justPlaced.has(event.tid)
      if (isCreatorUnplaced || BigInt(event.args.clone_flags) & CLONE_INTO_CGROUP) this.#unplaced.add(event.args.pid)
    }
  }

  #host(): Note<'host'> {
    const ts = this.#instance.now()
    this.#hostNotedAt = Date.now()
    return {
      note: 'host',
      hostname: hostname(),
      kernel: release(),
      boot_id: this.#proc.read('sys/kernel/random/boot_id') || undefined,
      clock: this.#instance.clock,
      ts,
      time: new Date(this.#hostNotedAt).toISOString(),
    }
  }

  #cgroups(tids: readonly number[]): Note[] {
    return cgroupNotes(tids.map(tid => [tid, this.#proc.cgroupOf(tid)]))
  }

  #text(notes: readonly Note[]): string {
    return notes.map(note => noteLine({ run: this.#run, ...note })).join('')
  }
}
