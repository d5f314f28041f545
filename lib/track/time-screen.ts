// Leaves out lines with a damaged timestamp, and announces a clock that has started again, before the trackers see either.
//
// An event that is over a second from the trace's time waits here until the next timestamps show which it is. Were it
// tracked at once, the spans that it ends would be written with a false length, and a written record is never corrected.
import { isClockSync, isOnNoCpu } from '../model/events.js'
import type { TimedEvent, TraceEvent } from '../model/events.js'
import { isFarBefore, judgeJump } from '../model/time-jumps.js'
import { NEVER } from './model.js'

/** Put before the first good event after damaged lines, and before the first event of a clock that has started again. */
export interface TimeJump {
  readonly event: 'time_jump'
  readonly to: number
  /** 0 if the clock has started again. */
  readonly damagedLines: number
}

export type ScreenedEvent = TraceEvent | TimeJump

/** Stacks and notices of loss have no time of their own, and wait with the event before them, up to this many. */
const MAX_HELD = 1024

export class TimeScreen {
  #latest: number = NEVER
  /** A jump forward is doubted only in a trace with switches. In others long pauses are usual, and no event should wait. */
  #hasSwitches: boolean = false
  /** The event that jumped, all that came after it, and the timestamps of those that have their own. */
  #suspect: TimedEvent | undefined = undefined
  #held: TraceEvent[] = []
  #laterTimes: number[] = []
  /** How many lines have been left out since the last good event. */
  #damagedLines: number = 0

  screen(events: readonly TraceEvent[]): readonly ScreenedEvent[] {
    let index = 0
    if (!this.#suspect) while (index < events.length && this.#passes(events[index]!)) index++
    if (index === events.length) return events

    const passed: ScreenedEvent[] = events.slice(0, index)
    for (const event of events.slice(index)) this.#take(event, passed)
    return passed
  }

  /** A jump that nothing has contradicted is believed. */
  end(): readonly ScreenedEvent[] {
    const passed: ScreenedEvent[] = []
    while (this.#suspect) this.#release(this.#suspect, false, passed)
    return passed
  }

  #passes(event: TraceEvent): boolean {
    if (!('ts' in event)) return true
    if (event.event === 'sched_switch') this.#hasSwitches = true
    else if (isClockSync(event) || isOnNoCpu(event)) return true
    const latest = this.#latest
    if (isFarBefore(event.ts, latest) || (isFarBefore(latest, event.ts) && this.#hasSwitches && latest !== NEVER))
      return false
    if (event.ts > latest) this.#latest = event.ts
    return true
  }

  #take(event: TraceEvent, passed: ScreenedEvent[]): void {
    const suspect = this.#suspect
    if (suspect) return this.#hold(suspect, event, passed)
    if (!this.#passes(event)) return void (this.#suspect = event as TimedEvent)
    if (hasOwnTime(event)) this.#reportDamage(event.ts, passed)
    passed.push(event)
  }

  #hold(suspect: TimedEvent, event: TraceEvent, passed: ScreenedEvent[]): void {
    this.#held.push(event)
    if (hasOwnTime(event) && !isPartOf(suspect, event)) {
      this.#laterTimes.push(event.ts)
      const verdict = judgeJump(this.#latest, suspect.ts, this.#laterTimes)
      if (verdict !== 'undecided') return this.#release(suspect, verdict === 'damaged', passed)
    }
    if (this.#held.length >= MAX_HELD) this.#release(suspect, false, passed)
  }

  /** Settles the suspect, and screens the events that waited behind it. */
  #release(suspect: TimedEvent, isDamaged: boolean, passed: ScreenedEvent[]): void {
    const held = this.#held
    this.#suspect = undefined
    this.#held = []
    this.#laterTimes = []
    if (isDamaged) this.#damagedLines++
    else {
      this.#reportDamage(Math.max(this.#latest, suspect.ts), passed)
      if (suspect.ts < this.#latest) passed.push({ event: 'time_jump', to: suspect.ts, damagedLines: 0 })
      this.#latest = suspect.ts
      passed.push(suspect)
    }
    for (const event of held) if (!isDamaged || !isPartOf(suspect, event)) this.#take(event, passed)
  }

  #reportDamage(to: number, passed: ScreenedEvent[]): void {
    if (this.#damagedLines > 0) passed.push({ event: 'time_jump', to, damagedLines: this.#damagedLines })
    this.#damagedLines = 0
  }
}

function hasOwnTime(event: TraceEvent): event is TimedEvent {
  return 'ts' in event && !isClockSync(event) && !isOnNoCpu(event)
}

const LINES_WITHOUT_PREFIX: ReadonlySet<string> = new Set(['stack_frame', 'kernel_stack', 'user_stack', 'continuation'])

/** Whether `event` is a further line of `first`, and only copies its timestamp. */
function isPartOf(first: TimedEvent, event: TraceEvent): boolean {
  return 'ts' in event && event.ts === first.ts && LINES_WITHOUT_PREFIX.has(event.printed?.name ?? '')
}
