// Writes the notes of a live run: most at its start, and a few later.
import { randomBytes } from 'node:crypto'
import { hostname, release } from 'node:os'
import type { TraceEvent } from '../model/events.js'
import { MAX_THREADS } from '../model/limits.js'
import { cgroupNotes, noteLine, startsInOtherCgroup } from '../model/notes.js'
import type { Note } from '../model/notes.js'
import type { BlockedThread, Proc } from './proc.js'
import type { TraceInstance } from './tracefs.js'

/** The trace's clock drifts from the time of day, and stands still in a suspend, so the host is noted again. */
const HOST_NOTE_MS = 60_000
/** Reading all of /proc is slow, and a run that is losing events has no time to spare. */
const MIN_RESCAN_MS = 10_000

type Instance = Pick<TraceInstance, 'ownPid' | 'clock' | 'probes' | 'now'>

export class LiveNotes {
  readonly #run: string = randomBytes(8).toString('hex')
  readonly #instance: Instance
  readonly #proc: Proc
  readonly #sharesPids: boolean
  readonly #knowsCgroups: boolean
  /** The tids born since the last notes whose cgroup the trace does not show, and those of the round before. */
  #unplaced = new Set<number | undefined>()
  #justPlaced = new Set<number | undefined>()
  /** Found blocked, and still to be noted. A note needs a second look, to show that it is one and the same wait. */
  #blocked: readonly BlockedThread[] | undefined
  #hostNotedAt: number = 0
  #scannedAt: number = 0
  #hasLostEvents: boolean = false

  /**
   * Call this before tracing starts. `sharesPids` says whether /proc has the trace's numbers, which it has not inside
   * a pid namespace.
   */
  constructor(instance: Instance, proc: Proc, sharesPids: boolean) {
    this.#instance = instance
    this.#proc = proc
    this.#sharesPids = sharesPids
    this.#knowsCgroups = sharesPids && proc.hasWholeCgroupPaths
    this.#blocked = sharesPids ? proc.blockedThreads() : undefined
  }

  /** Call this once tracing is on: every change after these reads is then in the trace. */
  first(): string {
    const proc = this.#proc
    const pid = this.#instance.ownPid
    const own: Note[] = pid ? [{ note: 'own', pid, tids: this.#sharesPids ? proc.tidsOf('self') : [] }] : []
    const functions = [...new Set(this.#instance.probes.map(({ symbol }) => symbol))]
    const probes: Note[] = functions.length > 0 ? [{ note: 'probes', functions }] : []
    return this.#text([this.#host(), ...own, ...probes, ...this.#allThreads()])
  }

  /** Call this when the kernel's buffer is empty. It usually has nothing to note, and gives an empty string. */
  later(): string {
    const host = Math.abs(Date.now() - this.#hostNotedAt) >= HOST_NOTE_MS ? [this.#host()] : []
    ;[this.#justPlaced, this.#unplaced] = [this.#unplaced, new Set()]
    const notes = [...host, ...this.#cgroups([...this.#justPlaced] as number[]), ...this.#allThreads()]
    // After a loss the trace cannot tell a hang from a missed wake, and would be silent about it for ever.
    if (this.#hasLostEvents && this.#sharesPids && Math.abs(Date.now() - this.#scannedAt) >= MIN_RESCAN_MS) {
      this.#hasLostEvents = false
      this.#scannedAt = Date.now()
      this.#blocked = this.#proc.blockedThreads()
    }
    return this.#text(notes)
  }

  observe(events: readonly TraceEvent[]): void {
    for (const event of events) {
      if (event.event === 'lost') this.#hasLostEvents = true
      if (event.event !== 'task_newtask' || !this.#knowsCgroups || this.#unplaced.size >= MAX_THREADS) continue
      const isCreatorUnplaced = this.#unplaced.has(event.tid) || this.#justPlaced.has(event.tid)
      if (isCreatorUnplaced || startsInOtherCgroup(event.args.clone_flags)) this.#unplaced.add(event.args.pid)
    }
  }

  /** Empty unless blocked threads have been looked for since the last call. */
  #allThreads(): Note[] {
    const blocked = this.#blocked?.flatMap(thread => this.#proc.blockedNote(thread) ?? [])
    this.#blocked = undefined
    if (!blocked) return []
    return [...this.#cgroups(this.#knowsCgroups ? this.#proc.threads().map(({ tid }) => tid) : []), ...blocked]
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
