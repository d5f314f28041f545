// Protobuf's wire format. pbf reads it, and this adds the checks of lengths that pbf leaves out.
import { PbfReader } from 'pbf'

const VARINT = 0
const BYTES = 2

/** The tag that a field has when it holds a number, and when it holds a string or a message. */
export const numberTag = (field: number): number => field * 8 + VARINT
export const bytesTag = (field: number): number => field * 8 + BYTES
export const holdsNumber = (tag: number): boolean => (tag & 7) === VARINT
export const holdsBytes = (tag: number): boolean => (tag & 7) === BYTES

/** Any error from here means that the bytes are no protobuf. */
export class Wire extends PbfReader {
  declare readonly buf: Buffer

  /** The next tag of a message that ends at `end`, or 0 there. */
  tag(end: number): number {
    if (this.pos === end) return 0
    const tag = this.pos < end ? this.readVarint() : 0
    if (tag < 8 || tag >= 2 ** 31) throw new Error('a field has no valid tag')
    return tag
  }

  /** Reads a length, and returns where that value ends. */
  endOfValue(end: number): number {
    const valueEnd = this.readVarint() + this.pos
    if (valueEnd > end) throw new Error('a field is longer than its message')
    return valueEnd
  }
}

/** A message whose fields are looked up by number, since they come in any order. Events have faster readers. */
export class Message {
  readonly #wire: Wire
  /** Three numbers for each field: its tag, and then its value twice, or the start and end of its bytes. */
  readonly #fields: number[] = []

  constructor(wire: Wire, start: number, end: number) {
    this.#wire = wire
    wire.pos = start
    for (let tag; (tag = wire.tag(end));) {
      if (holdsNumber(tag)) this.#fields.push(tag, wire.readVarint(true), 0)
      else if (holdsBytes(tag)) {
        const valueEnd = wire.endOfValue(end)
        this.#fields.push(tag, wire.pos, valueEnd)
        wire.pos = valueEnd
      } else wire.skip(tag)
    }
  }

  number(field: number): number | undefined {
    const at = this.#find(numberTag(field), 0)
    return at < 0 ? undefined : this.#fields[at + 1]
  }

  bytes(field: number): Buffer | undefined {
    const at = this.#find(bytesTag(field), 0)
    return at < 0 ? undefined : this.#wire.buf.subarray(this.#fields[at + 1], this.#fields[at + 2])
  }

  text(field: number): string | undefined {
    return this.bytes(field)?.toString()
  }

  message(field: number): Message | undefined {
    const at = this.#find(bytesTag(field), 0)
    return at < 0 ? undefined : this.#messageAt(at)
  }

  *messages(field: number): Iterable<Message> {
    for (let at = -3; (at = this.#find(bytesTag(field), at + 3)) >= 0;) yield this.#messageAt(at)
  }

  #messageAt(at: number): Message {
    return new Message(this.#wire, this.#fields[at + 1]!, this.#fields[at + 2]!)
  }

  #find(tag: number, from: number): number {
    for (let at = from; at < this.#fields.length; at += 3) if (this.#fields[at] === tag) return at
    return -1
  }
}
