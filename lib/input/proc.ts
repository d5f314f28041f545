// What /proc says of this machine's threads. Any thread can end between two reads, so a failed read is no error.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import type { Note } from '../model/notes.js'

export interface ProcThread {
  readonly pid: number
  readonly tid: number
}

/** A thread in `D`, with its counts of context switches. While those stay the same, it is still in the same wait. */
export interface BlockedThread extends ProcThread {
  readonly switches: string
}

// 0::/system.slice/web.service      4:cpu,cpuacct:/docker/5f1c
const CPU_CGROUP_V1 = /^\d+:(?:[^:\n]*,)?cpu(?:,[^:\n]*)?:(.*)$/m
const CGROUP_V2 = /^0::(.*)$/m
// [<0>] nfs_wait_bit_killable+0x11/0x70 [nfs]
const STACK_FRAME = /(?<=^\[<\w+>\] )[^+\s]+/gm

export class Proc {
  readonly #root: string

  constructor(root: string = '/proc') {
    this.#root = root
  }

  /** Empty if the file cannot be read. */
  read(path: string): string {
    return orElse('', () => readFileSync(`${this.#root}/${path}`, 'utf8').replace(/\n$/, ''))
  }

  threads(): ProcThread[] {
    return this.#numbersIn('').flatMap(pid => this.tidsOf(pid).map(tid => ({ pid, tid })))
  }

  tidsOf(pid: number | 'self'): number[] {
    return this.#numbersIn(`${pid}/task`)
  }

  /** Threads that start later inherit the name. */
  nameOwnThreads(name: string): void {
    for (const tid of this.tidsOf('self'))
      orElse(undefined, () => writeFileSync(`${this.#root}/self/task/${tid}/comm`, name))
  }

  blockedThreads(among: readonly ProcThread[] = this.threads()): BlockedThread[] {
    return among.flatMap(({ pid, tid }) => {
      const status = this.read(`${pid}/task/${tid}/status`)
      return /^State:\tD/m.test(status) ? [{ pid, tid, switches: String(status.match(/_ctxt_switches:.*/g)) }] : []
    })
  }

  /** Undefined if the thread has left the wait that it was found in. */
  blockedNote(thread: BlockedThread): Note<'blocked'> | undefined {
    const { pid, tid } = thread
    const read = (name: string): string => this.read(`${pid}/task/${tid}/${name}`)
    // Without CAP_SYS_ADMIN there is no stack, and wchan gives its first frame, or "0".
    const stack = read('stack').match(STACK_FRAME) ?? read('wchan').match(/^[a-z_].*/i) ?? []
    const note: Note<'blocked'> = { note: 'blocked', tid, pid, comm: read('comm'), stack }
    return this.blockedThreads([thread])[0]?.switches === thread.switches ? note : undefined
  }

  /** The cgroup that rules the thread's CPU time. */
  cgroupOf(tid: number): string | undefined {
    const lines = this.read(`${tid}/cgroup`)
    return (CPU_CGROUP_V1.exec(lines) ?? CGROUP_V2.exec(lines))?.[1]
  }

  /** Inside a cgroup namespace, paths are relative to it. The path of kthreadd, pid 2, then starts with "/..". */
  get hasWholeCgroupPaths(): boolean {
    return this.cgroupOf(2)?.startsWith('/..') !== true
  }

  #numbersIn(folder: string): number[] {
    return orElse([], () => readdirSync(`${this.#root}/${folder}`).map(Number)).filter(Number.isInteger)
  }
}

function orElse<Result>(fallback: Result, action: () => Result): Result {
  try {
    return action()
  } catch {
    return fallback
  }
}
