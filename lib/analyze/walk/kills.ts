// Wakes that a fatal signal made. The sender ended such a wait, and did not cause it, so the walk does not follow it.
//
//   sched_waking: comm=cache pid=154   signal_generate: sig=9 ... pid=154      the kernel logs the signal after its wakes
import { BoundedMap } from '../../model/bounded-map.js'
import type { ThreadView } from '../../track/view.js'

/** A wake and its signal are logged within this time of each other. */
export const SIGNAL_DELAY = 1e6

const FATAL_SIGNALS: Readonly<Record<number, string>> = { 2: 'SIGINT', 9: 'SIGKILL', 15: 'SIGTERM' }
const TARGETS_KEPT = 4096
const KILLS_OF_A_TARGET = 8

interface Kill {
  readonly ts: number
  readonly sender: ThreadView
  readonly signal: string
}

export class Kills {
  /** By the tid or pid that they were sent to. */
  readonly #byTarget = new BoundedMap<number, Kill[]>(TARGETS_KEPT)

  add(ts: number, sender: ThreadView, sig: number, target: number): void {
    const signal = FATAL_SIGNALS[sig]
    if (!signal) return
    const earlier = this.#byTarget.get(target)?.slice(1 - KILLS_OF_A_TARGET) ?? []
    this.#byTarget.delete(target)
    this.#byTarget.set(target, [...earlier, { ts, sender, signal }])
  }

  /** The name of the signal with which `waker` woke the thread at `wakingTs`, if it did. One to a process wakes all its threads. */
  signalOf({ tid, pid = tid }: ThreadView, waker: ThreadView | undefined, wakingTs: number): string | undefined {
    if (this.#byTarget.size === 0) return undefined
    const isIt = ({ ts, sender }: Kill): boolean => sender === waker && Math.abs(ts - wakingTs) <= SIGNAL_DELAY
    return (this.#byTarget.get(tid)?.find(isIt) ?? this.#byTarget.get(pid)?.find(isIt))?.signal
  }
}
