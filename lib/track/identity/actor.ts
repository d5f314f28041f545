// Which thread an event happened on, by its line's prefix.
import type { TimedEvent } from '../../model/events.js'
import type { Cpu, Thread } from '../model.js'
import type { Lifecycle } from './lifecycle.js'
import type { Threads } from './threads.js'

/** The thread in whose time the event happened. An event without a tid belongs to the CPU's thread. */
export function actorOf(event: TimedEvent, cpu: Cpu, threads: Threads, lifecycle: Lifecycle): Thread | undefined {
  const { tid, ts } = event
  const onCpu = cpu.thread
  if (tid === undefined) return onCpu
  let actor = onCpu
  if (actor?.tid !== tid || actor.goneAt !== undefined) {
    if (tid === cpu.idleAlias && onCpu === cpu.idle && event.comm === undefined) return onCpu
    if (onCpu && onCpu.tid !== tid && canShowExec(event, cpu)) lifecycle.noticeExec(onCpu, tid, ts, false)
    // The stack trace of a thread's last switch-out still has its prefix, and must not bring it back to life.
    if (event.printed && !threads.live(tid) && threads.lastDead(tid)) return undefined
    actor = threads.at(tid, ts, cpu)
  }
  threads.learnFromPrefix(actor, event.pid, event.comm, ts)
  return actor
}

/**
 * Whether an unexpected tid in this event's prefix may mean that an exec has swapped tids. Of the events that are written
 * as `other`, only syscalls and function calls are trusted for that. A function call with the tid of the thread that
 * was just switched out is not, since that thread still runs for a moment after its `sched_switch`.
 */
function canShowExec(event: TimedEvent, cpu: Cpu): boolean {
  const name = event.printed?.name
  if (name === undefined) return true
  return name.startsWith('sys') || (name.startsWith('funcgraph') && event.tid !== cpu.outgoingTid)
}

/** Like `actorOf`, but it learns nothing and lists no thread, since the prefix of a clock marker may be made up. */
export function writerOf({ tid, comm }: TimedEvent, cpu: Cpu, threads: Threads): Thread | undefined {
  if (tid === undefined) return cpu.thread
  return tid === 0 ? cpu.idle : (threads.live(tid) ?? threads.unlisted(tid, comm))
}
