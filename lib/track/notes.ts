// What a live run's notes add to its events.
import { cgroupNotes } from '../model/notes.js'
import type { Note, NoteEvent } from '../model/notes.js'
import { keptName } from './eviction.js'
import type { Threads } from './identity/threads.js'
import { blockedFunctionOf } from './kernel/frames.js'
import type { Cpu } from './model.js'
import type { Sched } from './sched/sched.js'
import { knownState } from './sched/states.js'
import type { TraceState } from './trace-state.js'
import type { NotesView } from './view.js'

export class Notes implements NotesView {
  host: Note<'host'> | undefined = undefined
  /** The threads that were found blocked, until the next event gives their spans a start. */
  blocked: Note<'blocked'>[] | undefined = undefined
  readonly #trace: TraceState
  readonly #threads: Threads
  readonly #sched: Sched
  #run: string | undefined
  #own: Note<'own'> | undefined
  #probes: Note<'probes'> | undefined

  constructor(trace: TraceState, threads: Threads, sched: Sched) {
    this.#trace = trace
    this.#threads = threads
    this.#sched = sched
  }

  get probes(): readonly string[] {
    return this.#probes?.functions ?? []
  }

  isOwn({ pid }: { readonly pid?: number | undefined }): boolean {
    return pid !== undefined && pid === this.#own?.pid
  }

  timeOf(ts: number): string | undefined {
    if (this.host?.ts === undefined) return undefined
    // Unlike toISOString, toJSON does not throw on a date that damage has made invalid.
    return new Date(Date.parse(this.host.time) + (ts - this.host.ts) / 1e6).toJSON() ?? undefined
  }

  standing(): NoteEvent[] {
    const run = this.#run
    if (run === undefined) return []
    const notes = [this.host, this.#own, this.#probes, ...cgroupNotes(this.#threads.cgroups())]
    return notes.flatMap(note => (note ? [{ event: 'note', args: { run, ...note } }] : []))
  }

  add(note: NoteEvent['args']): void {
    const trace = this.#trace
    this.#run = note.run
    switch (note.note) {
      case 'host': {
        const { hostname, kernel, boot_id, clock, time, ts = Math.max(0, trace.lastTs) } = (this.host = note)
        return trace.write({ type: 'host', ts, hostname, kernel, boot_id, clock, time })
      }
      case 'own':
        this.#own = note
        return note.tids.forEach(tid => this.#threads.onDumpRow({ tid, pid: note.pid }))
      case 'probes':
        return void (this.#probes = note)
      case 'cgroup':
        return note.tids.forEach(tid => this.#threads.onCgroupNote(tid, keptName(note.cgroup)))
      case 'blocked':
        if ((this.blocked ??= []).length < trace.limits.threads) this.blocked.push(note)
    }
  }

  /** A note replaces a span that reaches into a hole. Any other span that the trace shows is known better. */
  openBlocked(ts: number, cpu: Cpu): void {
    for (const { tid, pid, comm, stack } of this.blocked ?? []) {
      if (tid === 0) continue
      this.#threads.onDumpRow({ tid, pid, comm })
      const thread = this.#threads.at(tid, ts, cpu)
      const isKnown = thread.state && (thread.runningOn || !this.#trace.isLost(thread, thread.since))
      if (isKnown || thread.goneAt !== undefined) continue
      this.#sched.endThread(thread, ts, 'lost')
      this.#sched.states.open(thread, knownState('D')!, ts)
      this.#sched.states.annotate(thread, {
        began_earlier: true,
        kernel_stack: stack.length > 0 ? stack : undefined,
        blocked_function: blockedFunctionOf(stack),
      })
    }
    this.blocked = undefined
  }
}
