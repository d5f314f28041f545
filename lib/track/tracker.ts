// Typed events in, records out. This file only sets the trackers up, and routes each event to those that handle it.
import { isClockSync, isOnNoCpu } from '../model/events.js'
import type { TimedEvent, TimeUnit } from '../model/events.js'
import { TRACKER_LIMITS } from '../model/limits.js'
import type { TrackerLimits } from '../model/limits.js'
import type { RecordType, TraceRecord } from '../model/records.js'
import type { Warnings } from '../model/warnings.js'
import { EVENTS_BEFORE_ADVICE, warnOfDamage, warnOfMissingEvents } from './advice.js'
import { Clock } from './clock.js'
import { Endings } from './endings.js'
import { ANOMALIES, familiesFor } from './families/index.js'
import type { Core } from './family.js'
import { actorOf, writerOf } from './identity/actor.js'
import { Lifecycle } from './identity/lifecycle.js'
import { Threads } from './identity/threads.js'
import { allOf } from './listeners.js'
import { LiveView } from './live-view.js'
import { Notes } from './notes.js'
import { Cpu } from './model.js'
import { Routes } from './routes.js'
import { Sched } from './sched/sched.js'
import type { SchedOptions } from './sched/sched.js'
import { Slices } from './slices.js'
import type { ScreenedEvent } from './time-screen.js'
import { TraceState } from './trace-state.js'
import type { TraceView, TrackListener } from './view.js'

export interface TrackerOptions extends SchedOptions {
  warnings: Warnings
  /** The record types that will be used. Families that cannot affect them do not run; others may still be written. */
  types?: readonly RecordType[]
  limits?: Partial<TrackerLimits>
}

export class Tracker {
  readonly view: TraceView
  readonly #core: Core
  readonly #lifecycle: Lifecycle
  readonly #endings: Endings
  readonly #clock: Clock
  readonly #routes: Routes
  readonly #noCpu = new Cpu(0)
  readonly #types: readonly RecordType[] | undefined

  constructor(options: TrackerOptions) {
    const trace = new TraceState(ANOMALIES, { ...TRACKER_LIMITS, ...options.limits }, options.warnings)
    const threads = new Threads(trace, (thread, ts, incomplete) => this.#endings.ofThread(thread, ts, incomplete))
    const lifecycle = new Lifecycle(trace, threads)
    const sched = new Sched(trace, threads, lifecycle, options)
    const notes = new Notes(trace, threads, sched)
    const core: Core = { trace, threads, sched, slices: new Slices(trace, threads), notes }
    const families = familiesFor(options.types).map(Family => new Family(core))
    sched.consult(families)

    this.#core = core
    this.#lifecycle = lifecycle
    this.#endings = new Endings(core, families)
    this.#clock = new Clock(core, this.#endings)
    this.#routes = new Routes([lifecycle, sched.wakes, sched.reasons, sched.queues, ...families], trace)
    this.view = new LiveView(core, families, this.#routes)
    this.#types = options.types
  }

  get now(): number {
    return this.#core.trace.lastTs
  }

  set timeUnit(unit: TimeUnit) {
    this.#core.trace.stats.time_unit = unit
  }

  listen(listeners: readonly TrackListener[]): void {
    this.#core.trace.listener = allOf(listeners)
  }

  /** The records that have become final since the last call. */
  takeRecords(): TraceRecord[] {
    const { records } = this.#core.trace
    this.#core.trace.records = []
    return records
  }

  /** Events must have passed a `TimeScreen`. */
  push(event: ScreenedEvent): void {
    const { trace, threads } = this.#core
    switch (event.event) {
      case 'lost':
        return this.#clock.onLost(event)
      case 'time_jump':
        return this.#clock.onTimeJump(event)
      case 'process_dump':
        return threads.onDumpRow(event.args)
      case 'note':
        return this.#core.notes.add(event.args)
      case 'input_stats':
        trace.warnings.noteBadLines(event.args.bad_lines)
        return void Object.assign(trace.stats, event.args)
      default:
        return this.#onTimed(event)
    }
  }

  /** Writes the open spans and `stats`. */
  end(): void {
    const { trace, threads } = this.#core
    const ts = this.#clock.end()
    this.#endings.ofAll(ts, 'end')
    threads.end(ts)
    trace.write(trace.stats)
    warnOfMissingEvents(this.#core, this.#types)
    warnOfDamage(this.#core)
  }

  #onNoCpu(event: TimedEvent): void {
    this.#core.trace.stats.events++
    this.#clock.noteTimeOffCpu(event.ts)
    this.#routes.send(event, this.#noCpu, undefined)
  }

  #onTimed(event: TimedEvent): void {
    const { trace, threads, sched, notes } = this.#core
    if (isOnNoCpu(event)) return this.#onNoCpu(event)
    const cpu = trace.cpu(event.cpu)
    if (++trace.stats.events === EVENTS_BEFORE_ADVICE) warnOfMissingEvents(this.#core, this.#types)
    if (isClockSync(event)) return this.#routes.send(event, cpu, writerOf(event, cpu, threads))
    this.#clock.advance(event.ts, cpu)
    if (notes.blocked) notes.openBlocked(event.ts, cpu)
    if (event.event === 'sched_switch') sched.onSwitch(event, cpu)
    else {
      const actor = actorOf(event, cpu, threads, this.#lifecycle)
      if (!cpu.thread && actor) sched.cpuSlices.presume(cpu, actor, event.ts)
      this.#routes.send(event, cpu, actor)
    }
    cpu.lastEvent = event
    threads.writeChanges(event.ts)
  }
}
