// Wakes that a fatal signal made. The sender ended such a wait, and did not cause it, so the walk does not follow it.
//
//   sched_waking: comm=cache pid=154   signal_generate: sig=9 ... pid=154      the kernel logs the signal after its wakes
import { BoundedMap } from '../../model/bounded-map.js'
import type { CpuView, ThreadView, TraceView } from '../../track/view.js'

/** A wake and its signal are usually logged within this time of each other. */
const USUAL_DELAY = 1e6
/** The host of a virtual machine can hold the sender's CPU back in between. That CPU then logs nothing else meanwhile. */
const LONGEST_DELAY = 20e6
const PART_OF_A_WAKE = /^(?:sched_wak|sched_migrate_task|sched_stat_|kernel_stack|user_stack)/

const KILLING_SIGNALS: Readonly<Record<number, string>> = { 2: 'SIGINT', 9: 'SIGKILL', 15: 'SIGTERM' }
const TARGETS_KEPT = 4096
const KILLS_OF_A_TARGET = 8

interface Kill {
  /** The signal's wakes lie between these two times. */
  readonly from: number
  readonly to: number
  readonly sender: ThreadView
  readonly signal: string
}

export class Kills {
  /** By the tid or pid that they were sent to. */
  readonly #byTarget = new BoundedMap<number, Kill[]>(TARGETS_KEPT)

  add(ts: number, { lastEvent }: CpuView, sender: ThreadView, sig: number, target: number): void {
    const signal = KILLING_SIGNALS[sig]
    if (!signal) return
    const wakeTs =
      lastEvent && PART_OF_A_WAKE.test(lastEvent.event) && ts - lastEvent.ts <= LONGEST_DELAY ? lastEvent.ts : ts
    const earlier = this.#byTarget.get(target)?.slice(1 - KILLS_OF_A_TARGET) ?? []
    this.#byTarget.delete(target)
    this.#byTarget.set(target, [...earlier, { from: wakeTs - USUAL_DELAY, to: ts + USUAL_DELAY, sender, signal }])
  }

  /** The name of the signal with which `waker` woke the thread at `wakingTs`, if it did. A signal to a process wakes all its threads. */
  signalOf({ tid, pid = tid }: ThreadView, waker: ThreadView | undefined, wakingTs: number): string | undefined {
    if (this.#byTarget.size === 0) return undefined
    const isIt = ({ from, to, sender }: Kill): boolean => sender === waker && from <= wakingTs && wakingTs <= to
    return (this.#byTarget.get(tid)?.find(isIt) ?? this.#byTarget.get(pid)?.find(isIt))?.signal
  }
}

/** The time by which the signal must have been logged, if one made this wake. It comes sooner once the waker does anything else. */
export function signalDueBy(view: TraceView, waker: ThreadView, wakingTs: number): number {
  const last = view.hasSeen('signal_generate') ? waker.runningOn?.lastEvent : undefined
  const isStillWaking = last && last.ts <= wakingTs + USUAL_DELAY && PART_OF_A_WAKE.test(last.event)
  return wakingTs + (isStillWaking ? LONGEST_DELAY : USUAL_DELAY)
}
