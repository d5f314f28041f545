// Gives each lane the pid and tid that the Trace Event format knows it by, and writes their names.
import type { ProcessRecord, ThreadKeys } from '../../model/records.js'
import { CPU_LANES, THREAD_LANES } from '../lanes.js'
import type { Place, ThreadLane } from '../lanes.js'
import { threadLabel } from '../text.js'

export interface Track {
  pid: number
  tid: number
}

/** The kernel's pids stay under this. */
const PID_LIMIT = 2 ** 22
/** Made-up tids stay above every pid, because Perfetto takes a tid that equals a pid for that process's main thread. */
const FIRST_TID = 100_000_000
/** The lanes of one owner have tids in a row, so that a viewer that sorts by tid keeps them together. */
const TIDS_PER_OWNER = 20
const GROUPS = ['CPUs', 'Disks', 'Power and clocks', 'Threads of unknown processes'] as const

/** A thread or a CPU. */
interface LaneOwner {
  pid: number
  firstTid: number
  /** A bit for each lane that has been named. */
  namedLanes: number
}

/**
 * A Map that forgets the half that was used longest ago when it is full. `BoundedMap` would drop the oldest entries,
 * and a busy thread that has lived long would then be split over new tracks.
 */
class RecentMap<Value> {
  readonly #capacity: number
  #newer: Map<number, Value> = new Map()
  #older: Map<number, Value> = new Map()

  constructor(capacity: number) {
    this.#capacity = capacity
  }

  get(key: number): Value | undefined {
    const value = this.#newer.get(key)
    if (value !== undefined) return value
    const old = this.#older.get(key)
    return old === undefined ? undefined : this.set(key, old)
  }

  set(key: number, value: Value): Value {
    if (this.#newer.size >= this.#capacity / 2) [this.#older, this.#newer] = [this.#newer, new Map<number, Value>()]
    this.#newer.set(key, value)
    return value
  }
}

export class Tracks {
  readonly #write: (event: object) => void
  readonly #cpus: Map<number, LaneOwner> = new Map()
  readonly #threads: RecentMap<LaneOwner>
  readonly #processOfThread: RecentMap<{ upid: number; pid: number }>
  readonly #pidOfUpid: RecentMap<number>
  /** For counters, which name their process by pid: the upid that has that pid now. */
  readonly #upidOfPid: RecentMap<number>
  readonly #takenPids: Uint8Array = new Uint8Array(PID_LIMIT)
  readonly #namedGroups: Set<string> = new Set()
  #nextPid: number = PID_LIMIT + GROUPS.length
  #nextTid: number = FIRST_TID

  /** `capacity` is how many threads are remembered. One that is forgotten and comes back gets new tracks. */
  constructor(write: (event: object) => void, capacity: number) {
    this.#write = write
    this.#threads = new RecentMap(capacity)
    this.#processOfThread = new RecentMap(capacity)
    this.#pidOfUpid = new RecentMap(capacity)
    this.#upidOfPid = new RecentMap(capacity)
  }

  /** Notes a thread's process, for when the thread gets its first track. */
  learnProcess({ utid, upid, pid }: ThreadKeys): void {
    if (upid !== undefined && pid !== undefined) this.#processOfThread.set(utid, { upid, pid })
  }

  renameThread(thread: ThreadKeys): void {
    const owner = this.#threads.get(thread.utid)
    for (const [index, lane] of THREAD_LANES.entries()) {
      if (owner && owner.namedLanes & (1 << index)) this.#nameLane(owner, index, threadLaneName(thread, lane))
    }
  }

  renameProcess({ upid, pid, name }: ProcessRecord): void {
    this.#upidOfPid.set(pid, upid)
    const shownPid = this.#pidOfUpid.get(upid)
    if (shownPid === undefined) return
    if (shownPid !== pid) this.#nameProcess(shownPid, threadLabel(name ?? 'process', pid))
    else if (name !== undefined) this.#nameProcess(pid, name)
  }

  /** For counters and async spans, which belong to a whole process and not to one of its tracks. */
  pidOf(place: Place): number {
    switch (place.owner) {
      case 'cpu':
        return this.#group('CPUs')
      case 'system':
        return this.#group(place.group)
      case 'pid': {
        const upid = this.#upidOfPid.get(place.pid)
        return upid === undefined ? place.pid : this.#process(upid, place.pid)
      }
      default:
        return this.#thread(place.thread).pid
    }
  }

  trackOf(place: Place): Track {
    if (place.owner === 'cpu') {
      const { cpu, lane } = place
      let owner = this.#cpus.get(cpu)
      // The tids of CPUs follow their numbers and are below those of threads, so viewers list CPUs first.
      owner ??= { pid: this.#group('CPUs'), firstTid: FIRST_TID / 2 + cpu * TIDS_PER_OWNER, namedLanes: 0 }
      this.#cpus.set(cpu, owner)
      return this.#lane(owner, CPU_LANES.indexOf(lane), () =>
        lane === 'threads' ? `CPU ${cpu}` : `CPU ${cpu} ${lane}`,
      )
    }
    if (place.owner === 'thread') {
      const { thread, lane } = place
      return this.#lane(this.#thread(thread), THREAD_LANES.indexOf(lane), () => threadLaneName(thread, lane))
    }
    const pid = this.pidOf(place)
    return { pid, tid: pid }
  }

  #thread(thread: ThreadKeys): LaneOwner {
    const known = this.#threads.get(thread.utid)
    if (known) return known
    const { upid, pid } = this.#processOfThread.get(thread.utid) ?? thread
    return this.#threads.set(thread.utid, {
      pid: upid === undefined || pid === undefined ? this.#group(GROUPS[3]) : this.#process(upid, pid),
      firstTid: (this.#nextTid += TIDS_PER_OWNER),
      namedLanes: 0,
    })
  }

  /** The first process with a pid keeps it. A later one gets a made-up pid, or the viewer would merge the two. */
  #process(upid: number, pid: number): number {
    const known = this.#pidOfUpid.get(upid)
    if (known !== undefined) return known
    if (this.#takenPids[pid] !== 0) return this.#pidOfUpid.set(upid, this.#nextPid++)
    this.#takenPids[pid] = 1
    return this.#pidOfUpid.set(upid, pid)
  }

  #group(name: (typeof GROUPS)[number]): number {
    const pid = PID_LIMIT + GROUPS.indexOf(name)
    if (!this.#namedGroups.has(name)) {
      this.#namedGroups.add(name)
      this.#nameProcess(pid, name)
      if (name === 'CPUs') this.#write({ ph: 'M', name: 'process_sort_index', pid, args: { sort_index: -1 } })
    }
    return pid
  }

  #lane(owner: LaneOwner, index: number, name: () => string): Track {
    const track = { pid: owner.pid, tid: owner.firstTid + index }
    if (!(owner.namedLanes & (1 << index))) {
      owner.namedLanes |= 1 << index
      this.#nameLane(owner, index, name())
      this.#write({ ph: 'M', name: 'thread_sort_index', ...track, args: { sort_index: track.tid } })
    }
    return track
  }

  #nameLane({ pid, firstTid }: LaneOwner, index: number, name: string): void {
    this.#write({ ph: 'M', name: 'thread_name', pid, tid: firstTid + index, args: { name } })
  }

  #nameProcess(pid: number, name: string): void {
    this.#write({ ph: 'M', name: 'process_name', pid, args: { name } })
  }
}

function threadLaneName({ comm, tid }: ThreadKeys, lane: ThreadLane): string {
  return lane === 'states' ? threadLabel(comm, tid) : `${threadLabel(comm, tid)} ${lane}`
}
