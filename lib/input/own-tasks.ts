// In a live trace: which tasks are our own threads, and which descend from the command that we started.
import type { TraceEvent } from '../model/events.js'
import { MAX_THREADS } from '../model/limits.js'
import { CLONE_THREAD } from '../model/linux.js'
import type { TaskIds } from '../model/live.js'

/** From when to when a tid belonged to a descendant of the command. */
interface Tenure {
  readonly from: number
  to: number
  hasExited: boolean
}

export class OwnTasks {
  readonly #pid: number
  readonly #threads: Set<number | undefined>
  readonly #descendants = new Map<number | undefined, Tenure>()
  #sweepAtSize: number = MAX_THREADS

  /** The numbers are the kernel's, which differ from the process's own inside a pid namespace. */
  constructor(pid: number, tids: readonly number[]) {
    this.#pid = pid
    this.#threads = new Set([pid, ...tids])
  }

  isOwn({ tid, pid }: TaskIds): boolean {
    return pid === this.#pid || this.#threads.has(tid)
  }

  /** If the event that created a thread was lost, its process decides. */
  isDescendant({ tid, pid }: TaskIds, ts: number = Number.MAX_VALUE): boolean {
    const tenure = this.#descendants.get(tid) ?? this.#descendants.get(pid)
    return tenure !== undefined && tenure.from <= ts && ts < tenure.to
  }

  observe(events: readonly TraceEvent[]): void {
    for (const event of events) {
      if (event.event === 'task_newtask') this.#onBirth(event, event.args.pid, event.args.clone_flags, event.ts)
      else if (event.event === 'sched_process_free') {
        const tenure = this.#descendants.get(event.args.pid)
        if (tenure) tenure.hasExited = true
      }
    }
    if (this.#descendants.size >= this.#sweepAtSize) this.#forgetExited()
  }

  #onBirth(creator: TaskIds, tid: number, cloneFlags: number, ts: number): void {
    const earlier = this.#descendants.get(tid)
    const isByUs = this.isOwn(creator)
    this.#threads.delete(tid)
    if (isByUs && cloneFlags & CLONE_THREAD) this.#threads.add(tid)
    else if (isByUs || this.isDescendant(creator, ts)) {
      // If the tid's last owner was a descendant too, its time stays included: its records may be still to come.
      const from = earlier?.to === Infinity ? earlier.from : ts
      return void this.#descendants.set(tid, { from, to: Infinity, hasExited: false })
    }
    if (earlier) earlier.to = Math.min(earlier.to, ts)
  }

  #forgetExited(): void {
    for (const [tid, { hasExited, to }] of this.#descendants)
      if (hasExited || to < Infinity) this.#descendants.delete(tid)
    this.#sweepAtSize = Math.max(MAX_THREADS, 2 * this.#descendants.size)
  }
}
