// Slices and calls are added up by their owner. That is their process, or their thread while its process is unknown.
// A row keeps its owner and reads the name at the end, since a trace may name a process late or rename it.
import { BoundedMap } from '../../model/bounded-map.js'
import { MAX_THREADS } from '../../model/limits.js'
import type { ProcessRecord, ThreadKeys, ThreadRecord } from '../../model/records.js'

const MAX_NAME_LENGTH = 256
/** Ended processes are remembered, because a call or an async slice can end shortly after its process. */
const MAX_ENDED_PROCESSES = 1024

/** Has `pid` for a process, and `tid` for a thread whose process is unknown. */
export interface OwnerLabel {
  pid?: number
  tid?: number
  name?: string
}

export interface Owner extends OwnerLabel {
  upid?: number
  /** For a thread, its process, once that is learnt. */
  process?: Owner
}

export class Owners {
  readonly #byUtid = new BoundedMap<number, Owner>(2 * MAX_THREADS)
  readonly #byPid = new BoundedMap<number, Owner>(2 * MAX_THREADS)
  /** Processes that have ended, or that only a binder call has named. The oldest is first. */
  readonly #endedByPid = new BoundedMap<number, Owner>(MAX_ENDED_PROCESSES)
  readonly #cgroupByUtid = new BoundedMap<number, string>(2 * MAX_THREADS)

  cgroupOf(utid: number): string | undefined {
    return this.#cgroupByUtid.size > 0 ? this.#cgroupByUtid.get(utid) : undefined
  }

  of({ utid, tid, pid, comm }: ThreadKeys): Owner {
    if (pid !== undefined) return this.ofPid(pid)
    return this.#byUtid.get(utid) ?? remember(this.#byUtid, utid, { tid, name: cappedName(comm) })
  }

  ofPid(pid: number): Owner {
    return this.#find(pid) ?? remember(this.#endedByPid, pid, { pid })
  }

  processName(upid: number, pid: number): string | undefined {
    const owner = this.#find(pid)
    return owner?.upid === upid ? owner.name : undefined
  }

  noteThread({ utid, pid, comm, cgroup, final }: ThreadRecord): void {
    if (cgroup === undefined || final) this.#cgroupByUtid.delete(utid)
    else this.#cgroupByUtid.set(utid, cappedName(cgroup)!)
    const owner = this.#byUtid.get(utid)
    if (!owner) return
    owner.name = cappedName(comm)
    if (pid !== undefined) owner.process = this.ofPid(pid)
    if (pid !== undefined || final) this.#byUtid.delete(utid)
  }

  noteProcess({ upid, pid, name, final }: ProcessRecord): void {
    const known = this.#find(pid)
    const owner: Owner = known && (known.upid ?? upid) === upid ? known : { pid }
    Object.assign(owner, { upid, name: cappedName(name) })
    this.#byPid.delete(pid)
    this.#endedByPid.delete(pid)
    remember(final ? this.#endedByPid : this.#byPid, pid, owner)
  }

  #find(pid: number): Owner | undefined {
    return this.#byPid.get(pid) ?? this.#endedByPid.get(pid)
  }
}

export function ownerLabel(owner: Owner): OwnerLabel {
  const { pid, tid, name } = owner.process ?? owner
  return { pid, tid, name }
}

/** "pid 990", for an owner without a name. */
export function ownerId({ pid, tid }: OwnerLabel): string {
  return tid === undefined ? `pid ${pid ?? '?'}` : `tid ${tid}`
}

/** Prints an owner's name. It adds the id only for a thread, or for a process whose name is twice in `all`. */
export function ownerPrinter(all: readonly OwnerLabel[]): (owner: OwnerLabel) => string {
  const pidByName = new Map(all.map(({ name, pid }) => [name, pid]))
  const sharedNames = new Set(all.flatMap(({ name, pid }) => (pidByName.get(name) === pid ? [] : [name])))
  return owner => {
    const { pid, tid, name } = owner
    if (!name || name === ownerId(owner)) return ownerId(owner)
    return tid !== undefined || sharedNames.has(name) ? `${name} (${pid ?? tid})` : name
  }
}

/** Cuts the name of a thread or process, so that a cap on a table's entries also caps its bytes. */
export function cappedName(name: string | undefined): string | undefined {
  // A substring would keep the whole name alive, and the Buffer makes a copy.
  return name && name.length > MAX_NAME_LENGTH ? Buffer.from(name.slice(0, MAX_NAME_LENGTH)).toString() : name
}

function remember(table: Map<number, Owner>, key: number, owner: Owner): Owner {
  table.set(key, owner)
  return owner
}
