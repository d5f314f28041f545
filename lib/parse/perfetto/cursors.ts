// The events of one piece of a trace, in order of time. Each is decoded only when its turn has come.
import { timedEvent } from '../../model/events.js'
import type { Context, TimedEvent } from '../../model/events.js'
import { findEventKind } from '../events/index.js'
import { Bundle, isTime, SWITCH, WAKING } from './bundle.js'
import type { Column } from './bundle.js'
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

/** One cursor serves many bundles in turn. */
export class BundleCursor implements Cursor {
  ts: number = Infinity
  readonly #bundle = new Bundle()
  readonly #payloads: Payloads
  #origin!: Origin
  #cpu: number = 0
  #comms: (string | undefined)[] = []
  readonly #task: { tid: number | undefined; pid: undefined; comm: undefined } = { ...NO_TASK }
  /** The next of the plain events, of the switches and of the wakings. */
  readonly #plain = new Row(this.#bundle.times)
  readonly #switch = new Row(this.#bundle.columns[SWITCH.time]!)
  readonly #waking = new Row(this.#bundle.columns[WAKING.time]!)
  #next: Row = this.#plain

  constructor(payloads: Payloads) {
    this.#payloads = payloads
  }

  load(bytes: Buffer, origin: Origin): this {
    const { columns } = this.#bundle.load(bytes, false)
    this.#bundle.sortByTime()
    this.#origin = origin
    this.#cpu = origin.cpu!
    this.#comms = []
    this.#plain.start([])
    this.#switch.start(Object.values(SWITCH).map(field => columns[field]!))
    this.#waking.start([WAKING.pid, WAKING.targetCpu, WAKING.prio, WAKING.comm].map(field => columns[field]!))
    this.#findNext()
    return this
  }

  take(): TimedEvent | undefined {
    const { ts } = this
    const row = this.#next
    const { at } = row
    const hasTime = isTime(row.ts) && ts >= 0
    row.moveTo(at + 1)
    this.#findNext()
    if (!hasTime) throw new Error('an event has no valid time')
    if (row === this.#plain) return this.#plainEvent(at, ts)
    if (!row.isLinedUp) throw new Error('the compact columns differ in length')
    return row === this.#switch ? this.#switchEvent(at, ts) : this.#wakingEvent(at, ts)
  }

  /** At the same time, a switch comes last, since the other events happened on the thread that it takes off. */
  #findNext(): void {
    let next = this.#plain
    if (this.#waking.ts < next.ts) next = this.#waking
    if (this.#switch.ts < next.ts) next = this.#switch
    this.#next = next
    this.ts = next.ts + this.#origin.clock.offset
  }

  #plainEvent(at: number, ts: number): TimedEvent | undefined {
    const { wire, starts, ends } = this.#bundle
    wire.pos = starts.values[at]! | 0
    const end = ends.values[at]! | 0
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
    if (tid >= 2 ** 31 || !(payload.args ?? payload.printed)) throw invalidField()
    this.#task.tid = tid | 0
    return timedEvent(payload.kind, ts, this.#cpu, this.#task, contextOf(flags), payload.args, payload.printed)
  }

  /** The compact form does not say who left the CPU. The tracker knows that from the switch before. */
  #switchEvent(at: number, ts: number): TimedEvent {
    const { columns } = this.#bundle
    const args = {
      prev_comm: undefined,
      prev_pid: undefined,
      prev_prio: undefined,
      prev_state: this.#payloads.stateOf(cell(columns[SWITCH.prevState]!, at)),
      next_comm: this.#comm(cell(columns[SWITCH.nextComm]!, at)),
      next_pid: cell(columns[SWITCH.nextPid]!, at),
      next_prio: cell(columns[SWITCH.nextPrio]!, at),
      next_info: undefined,
    }
    if (args.next_pid < 0) throw invalidField()
    this.#task.tid = undefined
    return timedEvent(SCHED_SWITCH, ts, this.#cpu, this.#task, undefined, args)
  }

  #wakingEvent(at: number, ts: number): TimedEvent {
    const { columns } = this.#bundle
    const args = {
      comm: this.#comm(cell(columns[WAKING.comm]!, at)),
      pid: cell(columns[WAKING.pid]!, at),
      prio: cell(columns[WAKING.prio]!, at),
      target_cpu: cell(columns[WAKING.targetCpu]!, at),
    }
    if (args.pid < 0 || args.target_cpu < 0) throw invalidField()
    const flags = columns[WAKING.flags]!
    const context = at < flags.length ? contextOf(cell(flags, at)) : undefined
    this.#task.tid = undefined
    return timedEvent(SCHED_WAKING, ts, this.#cpu, this.#task, context, args)
  }

  #comm(index: number): string {
    const { wire, commPlaces } = this.#bundle
    if (index < 0 || index >= commPlaces.length) throw invalidField()
    wire.pos = cell(commPlaces, index)
    return (this.#comms[index] ??= this.#payloads.text(wire, wire.length))
  }
}

/** A place in one of a bundle's three lists of events. */
class Row {
  at: number = 0
  /** On the bundle's own clock. Infinity past the end. */
  ts: number = Infinity
  /** Columns of different lengths cannot be lined up, so none of their rows is trusted. */
  isLinedUp: boolean = true
  readonly #times: Column

  constructor(times: Column) {
    this.#times = times
  }

  start(columns: readonly Column[]): void {
    this.isLinedUp = columns.every(({ length }) => length === this.#times.length)
    this.moveTo(0)
  }

  moveTo(at: number): void {
    this.at = at
    this.ts = at < this.#times.length ? this.#times.values[at]! : Infinity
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
const cell = ({ values }: Column, at: number): number => values[at]! | 0

/** Without flags the context is unknown, which is not the same as a task's. */
function contextOf(flags: number | undefined): Context | undefined {
  if (flags === undefined) return undefined
  return flags & NMI ? 'nmi' : flags & HARDIRQ ? 'hardirq' : flags & SOFTIRQ ? 'softirq' : 'task'
}
