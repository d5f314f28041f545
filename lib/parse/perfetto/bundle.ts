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

export class Bundle {
  readonly wire: Wire
  /** By the numbers of `BUNDLE`. */
  readonly numbers: (number | undefined)[] = []
  /** For each event that is not compact: its time, or 0 if it has none, and the place of its length. */
  readonly times: number[] = []
  readonly places: number[] = []
  /** By the numbers of `SWITCH` and `WAKING`. Times are absolute here. */
  readonly columns: number[][] = Array.from({ length: LAST_FIELD + 1 }, () => [])
  /** The place of each name that the columns refer to. */
  readonly commPlaces: number[] = []
  /** What the bundle says of events that Perfetto's own definitions lack. */
  readonly descriptors: Message[] = []

  /** With `onlyTimes`, the other columns stay empty. */
  constructor(bytes: Buffer, onlyTimes: boolean) {
    const wire = (this.wire = new Wire(bytes))
    for (let tag; (tag = wire.tag(bytes.length));) {
      if (tag === EVENT) this.#findEvent()
      else if (tag === COMPACT_SCHED) this.#readColumns(wire.endOfValue(bytes.length), onlyTimes)
      else if (tag === DESCRIPTOR) this.#readDescriptor(wire.endOfValue(bytes.length))
      else if (holdsNumber(tag) && tag >> 3 <= LAST_FIELD) this.numbers[tag >> 3] = wire.readVarint()
      else wire.skip(tag)
    }
    // Each time but the first is written as a difference.
    for (const times of [this.columns[SWITCH.time]!, this.columns[WAKING.time]!])
      for (let at = 1; at < times.length; at++) times[at] = times[at - 1]! + times[at]!
  }

  get count(): number {
    return this.times.length + this.columns[SWITCH.time]!.length + this.columns[WAKING.time]!.length
  }

  /** The first and the last time. Undefined if no event has one. */
  extent(): [number, number] | undefined {
    let [first, last] = [Infinity, 0]
    for (const times of [this.times, this.columns[SWITCH.time]!, this.columns[WAKING.time]!]) {
      for (let at = 0; at < times.length; at++) {
        const ts = times[at]!
        if (!isTime(ts)) continue
        if (ts < first) first = ts
        if (ts > last) last = ts
      }
    }
    return last > 0 ? [first, last] : undefined
  }

  #findEvent(): void {
    const { wire } = this
    this.places.push(wire.pos)
    const end = wire.endOfValue(wire.length)
    let tag: number
    while ((tag = wire.tag(end)) && tag !== EVENT_TIME) wire.skip(tag)
    this.times.push(tag ? wire.readVarint() : 0)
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
      const column = field !== COMMS && (isTimes || !onlyTimes) ? this.columns[field] : undefined
      if (column && holdsNumber(tag)) column.push(wire.readVarint(!isTimes))
      else if (column && holdsBytes(tag)) {
        const columnEnd = wire.endOfValue(end)
        while (wire.pos < columnEnd) column.push(wire.readVarint(!isTimes))
      } else {
        if (tag === bytesTag(COMMS)) this.commPlaces.push(wire.pos)
        wire.skip(tag)
      }
    }
  }
}

export function isTime(ts: number): boolean {
  return ts > 0 && ts < 2 ** 63
}
