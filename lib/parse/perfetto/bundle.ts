// A bundle holds a stretch of one CPU's events. Switches and wakings may stand apart from the rest, as columns.
import { bytesTag, holdsBytes, holdsNumber, Message, numberTag, Wire } from './wire.js'

const EVENT = bytesTag(2)
const COMPACT_SCHED = bytesTag(4)
const DESCRIPTOR = bytesTag(11)
const EVENT_TIME = numberTag(1)
const COMMS = 5

/** The numbers of a bundle's own fields. */
export const BUNDLE = { cpu: 1, lostEvents: 3, clock: 5, ftraceTime: 6, bootTime: 7, lastReadTime: 9, previousEnd: 10 }
/** The columns of the compact form. */
export const SWITCH = { time: 1, prevState: 2, nextPid: 3, nextPrio: 4, nextComm: 6 }
export const WAKING = { time: 7, pid: 8, targetCpu: 9, prio: 10, comm: 11, flags: 12 }
const LAST_FIELD = 12

/** A list of numbers that keeps its memory when it is emptied. */
export class Column {
  values = new Float64Array(8)
  length: number = 0

  push(value: number): void {
    if (this.length === this.values.length) this.#grow()
    this.values[this.length++] = value
  }

  #grow(): void {
    const values = new Float64Array(this.length * 2)
    values.set(this.values)
    this.values = values
  }
}

/** One object serves many bundles in turn, to spare the garbage collector. */
export class Bundle {
  wire = new Wire(Buffer.alloc(0))
  /** By the numbers of `BUNDLE`. */
  numbers: (number | undefined)[] = []
  /** For each event that is not compact: its time, or 0 if it has none, and where its other fields start and end. */
  readonly times = new Column()
  readonly starts = new Column()
  readonly ends = new Column()
  /** By the numbers of `SWITCH` and `WAKING`. Times are absolute here. The column of names holds each name's offset. */
  readonly columns: readonly Column[] = Array.from({ length: LAST_FIELD + 1 }, () => new Column())
  readonly commPlaces: Column = this.columns[COMMS]!
  /** What the bundle says of events that Perfetto's own definitions lack. */
  descriptors: Message[] = []

  /** With `onlyTimes`, the other columns stay empty. */
  load(bytes: Buffer, onlyTimes: boolean): this {
    const wire = (this.wire = new Wire(bytes))
    const end = bytes.length
    this.numbers = []
    this.descriptors = []
    this.times.length = this.starts.length = this.ends.length = 0
    for (const column of this.columns) column.length = 0
    for (let tag; (tag = wire.tag(end));) {
      if (tag === EVENT) this.#findEvent(wire.endOfValue(end), onlyTimes)
      else if (tag === COMPACT_SCHED) this.#readColumns(wire.endOfValue(end), onlyTimes)
      else if (tag === DESCRIPTOR) this.#readDescriptor(wire.endOfValue(end))
      else if (holdsNumber(tag) && tag >> 3 <= LAST_FIELD) this.numbers[tag >> 3] = wire.readVarint()
      else wire.skip(tag)
    }
    addUp(this.columns[SWITCH.time]!)
    addUp(this.columns[WAKING.time]!)
    return this
  }

  get count(): number {
    return this.times.length + this.columns[SWITCH.time]!.length + this.columns[WAKING.time]!.length
  }

  /** The first and the last time. Undefined if no event has one. */
  extent(): [number, number] | undefined {
    let first = Infinity
    let last = 0
    for (const { values, length } of [this.times, this.columns[SWITCH.time]!, this.columns[WAKING.time]!]) {
      for (let at = 0; at < length; at++) {
        const ts = values[at]!
        if (!isTime(ts)) continue
        if (ts < first) first = ts
        if (ts > last) last = ts
      }
    }
    return last > 0 ? [first, last] : undefined
  }

  /** Perfetto writes a bundle's events in order, but another writer need not. */
  sortByTime(): void {
    const { values: times, length } = this.times
    let sorted = 1
    while (sorted < length && times[sorted]! >= times[sorted - 1]!) sorted++
    if (sorted >= length) return
    const order = Array.from({ length }, (_, at) => at).sort((a, b) => times[a]! - times[b]!)
    for (const { values } of [this.times, this.starts, this.ends]) values.set(order.map(at => values[at]!))
  }

  #findEvent(end: number, onlyTimes: boolean): void {
    const { wire } = this
    const start = wire.pos
    let tag = wire.tag(end)
    const startsWithTime = tag === EVENT_TIME
    for (; tag !== 0 && tag !== EVENT_TIME; tag = wire.tag(end)) wire.skip(tag)
    this.times.push(tag === 0 ? 0 : wire.readVarint())
    if (!onlyTimes) {
      this.starts.push(startsWithTime ? wire.pos : start)
      this.ends.push(end)
    }
    wire.pos = end
  }

  #readDescriptor(end: number): void {
    this.descriptors.push(new Message(this.wire, this.wire.pos, end))
  }

  #readColumns(end: number, onlyTimes: boolean): void {
    const { wire } = this
    for (let tag; (tag = wire.tag(end));) {
      const field = tag >> 3
      const isTimes = field === SWITCH.time || field === WAKING.time
      const column = field <= LAST_FIELD && (isTimes || !onlyTimes) ? this.columns[field] : undefined
      if (column && field !== COMMS && holdsNumber(tag)) column.push(wire.readVarint(!isTimes))
      else if (column && field !== COMMS && holdsBytes(tag)) readPacked(wire, wire.endOfValue(end), column, !isTimes)
      else {
        if (column && holdsBytes(tag)) column.push(wire.pos)
        wire.skip(tag)
      }
    }
  }
}

function readPacked(wire: Wire, end: number, column: Column, isSigned: boolean): void {
  while (wire.pos < end) column.push(wire.readVarint(isSigned))
}

/** Each time but the first is written as a difference. */
function addUp({ values, length }: Column): void {
  for (let at = 1; at < length; at++) values[at] = values[at - 1]! + values[at]!
}

export function isTime(ts: number): boolean {
  return ts > 0 && ts < 2 ** 63
}
