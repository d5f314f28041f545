// The events of one piece of a trace, in order of time. Each is decoded only when its turn has come.
import { timedEvent } from '../../model/events.js'
import type { Context, TimedEvent } from '../../model/events.js'
import { findEventKind } from '../events/index.js'
import { isId } from '../fields.js'
import { Bundle, isTime, SWITCH, WAKING } from './bundle.js'
import type { Definitions, Payload, Payloads } from './payloads.js'
import { holdsBytes, numberTag, Wire } from './wire.js'

/** What the pieces from one writer and CPU share. */
export interface Origin {
  /** Undefined for FrameTimeline. */
  readonly cpu: number | undefined
  readonly definitions: Definitions
  /** Added to each time, to bring it to the trace's clock. */
  readonly clock: { readonly offset: number }
}

export interface Cursor {
  /** The time of the next event. Infinity when none is left. */
  readonly ts: number
  /** Takes the next event. Undefined for one that has no parser. It throws for one that is damaged. */
  take(): TimedEvent | undefined
}

const TID = numberTag(2)
const FLAGS = numberTag(5)
const [HARDIRQ, SOFTIRQ, NMI] = [0x08, 0x10, 0x40]
const NO_TASK = { tid: undefined, pid: undefined, comm: undefined }
const SCHED_SWITCH = findEventKind('sched_switch')!
const SCHED_WAKING = findEventKind('sched_waking')!

export class BundleCursor implements Cursor {
  ts: number = Infinity
  readonly #bundle: Bundle
  readonly #origin: Origin
  readonly #payloads: Payloads
  readonly #comms: (string | undefined)[] = []
  readonly #task = { ...NO_TASK, tid: 0 }
  /** The next of the plain events, of the switches and of the wakings. */
  #plainAt: number = 0
  #switchAt: number = 0
  #wakingAt: number = 0
  #next: 'plain' | 'switch' | 'waking' = 'plain'
  #rawTs: number = 0

  constructor(bytes: Buffer, origin: Origin, payloads: Payloads) {
    this.#bundle = new Bundle(bytes, false)
    this.#origin = origin
    this.#payloads = payloads
    sortByTime(this.#bundle)
    this.#findNext()
  }

  take(): TimedEvent | undefined {
    const { ts } = this
    const next = this.#next
    const isSound = isTime(this.#rawTs) && ts >= 0
    const at = next === 'plain' ? this.#plainAt++ : next === 'switch' ? this.#switchAt++ : this.#wakingAt++
    this.#findNext()
    if (!isSound) throw new Error('an event has no valid time')
    return next === 'plain' ? this.#plain(at, ts) : next === 'switch' ? this.#switch(at, ts) : this.#waking(at, ts)
  }

  /** At the same time, a switch comes last, since the other events happened on the thread that it takes off. */
  #findNext(): void {
    const { times, columns } = this.#bundle
    const plain = timeAt(times, this.#plainAt)
    const waking = timeAt(columns[WAKING.time]!, this.#wakingAt)
    const ts = (this.#rawTs = Math.min(plain, waking, timeAt(columns[SWITCH.time]!, this.#switchAt)))
    this.#next = ts === plain ? 'plain' : ts === waking ? 'waking' : 'switch'
    this.ts = ts + this.#origin.clock.offset
  }

  #plain(at: number, ts: number): TimedEvent | undefined {
    const { wire, places } = this.#bundle
    wire.pos = places[at]!
    const end = wire.endOfValue(wire.length)
    let tid = 0
    let flags: number | undefined
    let payload: Payload | undefined
    for (let tagStart = wire.pos, tag; (tag = wire.tag(end)); tagStart = wire.pos) {
      if (tag === TID) tid = wire.readVarint()
      else if (tag === FLAGS) flags = wire.readVarint()
      else if (holdsBytes(tag)) {
        const payloadEnd = wire.endOfValue(end)
        payload ??= this.#payloads.ofEvent(tag >> 3, wire, tagStart, payloadEnd, this.#origin.definitions)
        wire.pos = payloadEnd
      } else wire.skip(tag)
    }
    if (!payload) return undefined
    if (!isId(tid) || !(payload.args ?? payload.printed)) throw invalidField()
    this.#task.tid = tid | 0
    return timedEvent(payload.kind, ts, this.#origin.cpu!, this.#task, contextOf(flags), payload.args, payload.printed)
  }

  /** The compact form does not say who left the CPU. The tracker knows that from the switch before. */
  #switch(at: number, ts: number): TimedEvent {
    const args = {
      prev_comm: undefined,
      prev_pid: undefined,
      prev_prio: undefined,
      prev_state: this.#payloads.stateOf(this.#cell(SWITCH.prevState, at)),
      next_comm: this.#comm(this.#cell(SWITCH.nextComm, at)),
      next_pid: this.#id(SWITCH.nextPid, at),
      next_prio: this.#cell(SWITCH.nextPrio, at),
      next_info: undefined,
    }
    return timedEvent(SCHED_SWITCH, ts, this.#origin.cpu!, NO_TASK, undefined, args)
  }

  #waking(at: number, ts: number): TimedEvent {
    const args = {
      comm: this.#comm(this.#cell(WAKING.comm, at)),
      pid: this.#id(WAKING.pid, at),
      prio: this.#cell(WAKING.prio, at),
      target_cpu: this.#id(WAKING.targetCpu, at),
    }
    const flags = this.#bundle.columns[WAKING.flags]!
    const context = at < flags.length ? contextOf(flags[at]) : undefined
    return timedEvent(SCHED_WAKING, ts, this.#origin.cpu!, NO_TASK, context, args)
  }

  /** Columns of different lengths cannot be lined up, so none of their rows is trusted. */
  #cell(field: number, at: number): number {
    const { columns } = this.#bundle
    const column = columns[field]!
    if (column.length !== columns[field < WAKING.time ? SWITCH.time : WAKING.time]!.length)
      throw new Error('the compact columns differ in length')
    return column[at]! | 0
  }

  #id(field: number, at: number): number {
    const id = this.#cell(field, at)
    if (id < 0) throw invalidField()
    return id
  }

  #comm(index: number): string {
    const { wire, commPlaces } = this.#bundle
    if (index < 0 || index >= commPlaces.length) throw invalidField()
    wire.pos = commPlaces[index]!
    return (this.#comms[index] ??= this.#payloads.text(wire, wire.length))
  }
}

/** A packet of FrameTimeline holds one event. It happened on no CPU and no thread. */
export class FrameCursor implements Cursor {
  ts: number
  readonly #wire: Wire
  readonly #origin: Origin
  readonly #payloads: Payloads

  constructor(bytes: Buffer, origin: Origin, payloads: Payloads, ts: number) {
    this.ts = ts
    this.#wire = new Wire(bytes)
    this.#origin = origin
    this.#payloads = payloads
  }

  take(): TimedEvent | undefined {
    const { ts } = this
    const wire = this.#wire
    this.ts = Infinity
    if (ts < 0) throw new Error('an event has no valid time')
    for (let tag; (tag = wire.tag(wire.length));) {
      if (!holdsBytes(tag)) wire.skip(tag)
      else {
        const end = wire.endOfValue(wire.length)
        const payload = this.#payloads.ofFrame(tag >> 3, wire, end, this.#origin.definitions)
        if (payload && !payload.args) throw invalidField()
        if (payload) return timedEvent(payload.kind, ts, 0, NO_TASK, undefined, payload.args, payload.printed)
        wire.pos = end
      }
    }
    return undefined
  }
}

const invalidField = (): Error => new Error('a field has no valid value')
const timeAt = (times: readonly number[], at: number): number => (at < times.length ? times[at]! : Infinity)

/** Without flags the context is unknown, which is not the same as a task's. */
function contextOf(flags: number | undefined): Context | undefined {
  if (flags === undefined) return undefined
  return flags & NMI ? 'nmi' : flags & HARDIRQ ? 'hardirq' : flags & SOFTIRQ ? 'softirq' : 'task'
}

/** Perfetto writes a bundle's events in order, but another writer need not. */
function sortByTime({ times, places }: Bundle): void {
  if (times.every((ts, at) => at === 0 || ts >= times[at - 1]!)) return
  const sorted = times.map((ts, at) => ({ ts, place: places[at]! })).sort((a, b) => a.ts - b.ts)
  sorted.forEach(({ ts, place }, at) => ([times[at], places[at]] = [ts, place]))
}
