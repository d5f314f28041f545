// Brings times to the boot clock, which is Perfetto's usual one. Each clock gets one offset for the whole trace:
// a fresh one for each bundle would change durations and could reorder events.
import { BUNDLE } from './bundle.js'
import type { Bundle } from './bundle.js'
import type { Message } from './wire.js'

interface ClockOffset {
  offset: number
  isKnown: boolean
}

const [MONOTONIC_RAW, BOOT] = [5, 6]
/** The number that a bundle gives for the raw monotonic clock. */
const FTRACE_MONOTONIC_RAW = 4
/** Larger ids are private to one writer. */
const LAST_BUILT_IN = 63

export class Clocks {
  /** By Perfetto's ids. The kernel's own `global` and `local` have none, and are under negative numbers. */
  readonly #clocks = new Map<number, ClockOffset>()

  /** Its offset is final only when the whole trace has been seen. */
  withId(id: number = BOOT): ClockOffset {
    const key = Math.abs(id) > LAST_BUILT_IN ? BOOT : id
    let clock = this.#clocks.get(key)
    if (!clock) this.#clocks.set(key, (clock = { offset: 0, isKnown: key === BOOT }))
    return clock
  }

  ofBundle({ numbers }: Bundle): ClockOffset {
    const id = numbers[BUNDLE.clock]
    const clock = this.withId(!id ? BOOT : id === FTRACE_MONOTONIC_RAW ? MONOTONIC_RAW : -id)
    learn(clock, numbers[BUNDLE.ftraceTime], numbers[BUNDLE.bootTime])
    return clock
  }

  onSnapshot(snapshot: Message): void {
    const times = new Map([...snapshot.messages(1)].map(clock => [clock.number(1) ?? 0, clock.number(2)]))
    for (const [id, time] of times) if (id > 0) learn(this.withId(id), time, times.get(BOOT))
  }
}

function learn(clock: ClockOffset, time: number | undefined, bootTime: number | undefined): void {
  if (clock.isKnown || time === undefined || bootTime === undefined) return
  clock.offset = bootTime - time
  clock.isKnown = true
}
