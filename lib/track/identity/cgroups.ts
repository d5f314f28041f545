// Which cgroup a thread is in, from the moves that the trace shows. A new thread starts in its creator's.
import type { KernelEvent } from '../../model/events.js'
import { keptName } from '../eviction.js'
import type { Cpu, Thread } from '../model.js'
import type { Threads } from './threads.js'

/** The id of the one hierarchy of cgroup v2. */
const UNIFIED = 0

export class Cgroups {
  readonly #threads: Threads
  /** With cgroup v1 a thread is in several hierarchies. This is the one whose path it has, unless that is the unified one. */
  readonly #oldHierarchies = new WeakMap<Thread, number>()

  constructor(threads: Threads) {
    this.#threads = threads
  }

  /** A move of a whole process has one event, for its main thread. In v1, and for any other thread, one thread moves. */
  onAttach({ ts, args }: KernelEvent<'cgroup_attach_task'>, cpu: Cpu): void {
    const thread = this.#threads.at(args.pid, ts, cpu)
    if (thread.utid === 0) return
    this.#threads.nameFromPayload(thread, args.comm)
    const isProcess = args.dst_root === UNIFIED && thread.pid === thread.tid
    const path = keptName(args.dst_path)
    for (const one of isProcess ? (thread.process?.threads ?? [thread]) : [thread]) this.#move(one, args.dst_root, path)
  }

  inherit(child: Thread, creator: Thread): void {
    if (child.cgroup === undefined && creator.cgroup !== undefined)
      this.#move(child, this.#oldHierarchies.get(creator) ?? UNIFIED, creator.cgroup)
  }

  /** The unified hierarchy wins. Among the others, a thread keeps to the first that took it out of the root. */
  #move(thread: Thread, hierarchy: number, path: string): void {
    const isInRoot = (thread.cgroup ?? '/') === '/'
    if (hierarchy === UNIFIED) this.#oldHierarchies.delete(thread)
    else if (isInRoot && path !== '/') this.#oldHierarchies.set(thread, hierarchy)
    else if (this.#oldHierarchies.get(thread) !== hierarchy) return
    this.#threads.setCgroup(thread, path)
  }
}
