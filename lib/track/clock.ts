// The trace's time, and the holes in it. A hole runs from its CPU's last event to the next timestamp, so its record
// has to wait for that.
import type { LostEvent } from '../model/events.js'
import { MAX_CPUS } from '../model/limits.js'
import type { LostRecord } from '../model/records.js'
import { elapsed } from '../model/time.js'
import type { Endings } from './endings.js'
import type { Core } from './family.js'
import { NEVER } from './model.js'
import type { Cpu } from './model.js'
import type { TimeJump } from './time-screen.js'
import type { TraceState } from './trace-state.js'

interface OpenHole extends Pick<LostRecord, 'cpu' | 'reason' | 'count'> {
  /** NEVER for a hole from the start of the trace. */
  readonly start: number
  /** Its end, if the input has told it ahead. */
  readonly until?: number
}

export class Clock {
  readonly #core: Core
  readonly #trace: TraceState
  readonly #endings: Endings
  #holes: OpenHole[] = []
  /** The first and last time of the events that happen on no CPU. */
  #offCpu: { readonly first: number; last: number } | undefined

  constructor(core: Core, endings: Endings) {
    this.#core = core
    this.#trace = core.trace
    this.#endings = endings
  }

  /** Runs before each event that has a time. */
  advance(ts: number, cpu: Cpu): void {
    const trace = this.#trace
    if (this.#holes.length > 0) this.#closeHoles(ts)
    if (ts >= trace.lastTs) {
      if (trace.lastTs === NEVER) trace.firstTs = ts
      trace.lastTs = ts
    } else trace.count('out_of_order')
    cpu.lastEventTs = ts
    cpu.hasEvents = true
  }

  noteTimeOffCpu(ts: number): void {
    this.#offCpu ??= { first: ts, last: ts }
    this.#offCpu.last = Math.max(this.#offCpu.last, ts)
  }

  onLost({ cpu: id, args: { reason, count, until } }: LostEvent): void {
    const trace = this.#trace
    const cpu = trace.cpu(id)
    trace.warnings.lostEvents(id)
    this.#endings.atHole(cpu)
    trace.stats.lost_events += count ?? 0
    this.#openHole(cpu, { cpu: id, reason, count, start: cpu.lastEventTs, until })
  }

  /** A jump makes a hole on every CPU. All open spans end at the last good time, and the trace goes on from `to`. */
  onTimeJump({ to, damagedLines }: TimeJump): void {
    const { trace, threads, sched, slices } = this.#core
    trace.warnings.timeJump()
    trace.stats.damaged_timestamps += damagedLines
    if (this.#holes.length > 0) this.#closeHoles(damagedLines > 0 ? to : trace.lastTs)
    this.#endings.ofAll(trace.lastTs, 'lost')
    for (const cpu of trace.cpus()) this.#openHole(cpu, { cpu: cpu.id, reason: 'time_jump', start: trace.lastTs })
    if (damagedLines === 0) {
      trace.count('clock_restarts')
      trace.count('out_of_order')
      trace.extentBeforeRestart = trace.extent
      trace.firstTs = trace.lastTs = to
      trace.holeEnd = NEVER
      for (const part of [threads, sched, slices]) part.restartClock(to)
    }
    this.#closeHoles(to)
    trace.holeEnd = Math.max(trace.holeEnd, to)
    trace.listener?.timeJumped?.()
  }

  /** Returns the time at which the trace ends. */
  end(): number {
    if (this.#offCpu && this.#trace.lastTs === NEVER) {
      this.#trace.firstTs = this.#offCpu.first
      this.#trace.lastTs = this.#offCpu.last
    }
    const ts = Math.max(0, this.#trace.lastTs)
    if (this.#holes.length === 0) return ts
    this.#closeHoles(ts)
    // A hole that the input ends in has no known end, so it spoils all that is still open.
    this.#trace.holeEnd = Infinity
    return ts
  }

  #openHole(cpu: Cpu, hole: OpenHole): void {
    cpu.lastEvent = undefined
    this.#trace.count('holes')
    if (this.#holes.length >= MAX_CPUS) this.#closeHoles(Math.max(0, this.#trace.lastTs))
    this.#holes.push(hole)
  }

  #closeHoles(now: number): void {
    const trace = this.#trace
    for (const { cpu, reason, count, start, until = now } of this.#holes) {
      const known = start === NEVER ? trace.firstTs : start
      const ts = Math.min(known === NEVER ? now : known, until)
      trace.write({ type: 'lost', ts, dur: elapsed(ts, until), cpu, reason, count })
      trace.holeEnd = Math.max(trace.holeEnd, until)
    }
    this.#holes = []
  }
}
