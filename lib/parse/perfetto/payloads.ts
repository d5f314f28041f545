// An event's payload, read by the field numbers in its definition. It gives the args that the same event has in text.
import { isFrameTimeline } from '../../model/events.js'
import type { Printed } from '../../model/events.js'
import { MAX_TEXT_LINE_BYTES } from '../../model/limits.js'
import { ALL_SPECS, findEventKind, findOtherKind, MAYBE_MARKER } from '../events/index.js'
import type { EventKind } from '../events/index.js'
import { intern } from '../names.js'
import type { Slot, Values } from '../pairs.js'
import { readUnknownPairs } from '../payload.js'
import { BytesMemo } from './bytes-memo.js'
import { stateLetters } from './states.js'
import { holdsBytes, holdsNumber, Message } from './wire.js'
import type { Wire } from './wire.js'

/** `args` are undefined if a field is missing or of the wrong kind. */
export interface Payload {
  readonly kind: EventKind
  readonly args: object | undefined
  readonly printed: Printed | undefined
}

/** What earlier packets of a writer have defined. */
export interface Definitions {
  /** Kernel symbols, by the ids that events have in the place of an address. */
  readonly symbols: Map<number, string>
  /** Events that the trace itself describes, by their field numbers. */
  readonly layouts: Map<number, Layout>
}

type Value = number | string | undefined

/** How a field's number becomes the value that text has. A definition names one after a colon, as in `dev:device`. */
const FORMS = {
  state: (state: number, payloads: Payloads): Value => payloads.stateOf(state),
  symbol: (id: number, _: Payloads, { symbols }: Definitions): Value => symbols.get(id),
  /** For a symbol that an event cannot do without. */
  function: (id: number, _: Payloads, { symbols }: Definitions): Value => symbols.get(id) ?? `0x${hexOf(id)}`,
  hex: (value: number): Value => hexOf(value),
  /** As stat() gives it: the major number stands between the low and the high bits of the minor. */
  device: (dev: number): Value => `${(dev >>> 8) & 0xfff},${(dev & 0xff) | ((dev >>> 12) & 0xfff00)}`,
}
type Form = (typeof FORMS)['symbol']

const hexOf = (value: number): string => BigInt.asUintN(64, BigInt(value)).toString(16)

/** Higher bits say nothing that is used. */
const STATE_BITS = 0x1fff
const GENERIC_EVENT = 327
const MAX_MEMO_BYTES = 128
const MAX_NAME_BYTES = 32
/** A repeated field, which only a syscall's arguments are, stops growing at this length. */
const MAX_LIST_LENGTH = 256

/** One kind of message. */
export class Layout {
  readonly name: string
  readonly kind: EventKind
  /** What a run that writes no events gives for `printed`. Undefined for an event that has none. */
  readonly unprinted: Printed | undefined
  /** By field number. Values are kept at `index`: that of the definition's slot, if it has slots. */
  readonly fields: ({ readonly index: number; readonly form: Form | undefined } | undefined)[] = []
  /** By index. */
  readonly keys: string[]
  /** Whether the same bytes can mean something else in another packet. */
  readonly hasSymbols: boolean

  /** `fields` start with that of number 1, and may have gaps. */
  constructor(name: string, fields: readonly (string | undefined)[]) {
    const first = findEventKind(name)
    this.name = name
    this.kind = first ?? findOtherKind(name)
    this.unprinted = first ? undefined : { name, text: '', args: {} }
    const { slots } = this.kind.spec
    this.keys = slots?.map(({ key }) => key) ?? []
    fields.forEach((field, at) => {
      const [key, form] = field?.split(':') ?? []
      if (!key || key === '-') return
      const index = slots ? slots.findIndex(({ labels }) => labels.includes(` ${key}=`)) : this.keys.push(key) - 1
      if (index >= 0) this.fields[at + 1] = { index, form: FORMS[form as keyof typeof FORMS] }
    })
    this.hasSymbols = this.fields.some(field => field?.form === FORMS.symbol || field?.form === FORMS.function)
  }
}

/** The layouts that the definitions give for the messages in an ftrace event, or in a packet of FrameTimeline. */
function layoutsOf(isWanted: (name: string) => boolean): (Layout | undefined)[] {
  const layouts: (Layout | undefined)[] = []
  for (const spec of ALL_SPECS)
    for (const [name, [number, fields]] of Object.entries(spec.protobuf ?? {}))
      if (isWanted(name)) layouts[number] = new Layout(name, fields.split(' '))
  return layouts
}

export class Payloads {
  readonly #release: string | undefined
  readonly #keepsText: boolean
  readonly #ftraceLayouts = layoutsOf(name => !isFrameTimeline(name))
  readonly #frameLayouts = layoutsOf(isFrameTimeline)
  readonly #known = new BytesMemo<Payload>(MAX_MEMO_BYTES)
  readonly #names = new BytesMemo<string>(MAX_NAME_BYTES)
  readonly #states: (string | undefined)[] = Array.from({ length: STATE_BITS + 1 })

  /** `keepsText` asks for the text of the events that are written as `other`. */
  constructor(release: string | undefined, keepsText: boolean) {
    this.#release = release
    this.#keepsText = keepsText
  }

  /**
   * Reads the message of field `number` of an event. Its tag is at `tagStart`, and its content from the wire's position
   * to `end`. Undefined for an event that has no parser.
   */
  ofEvent(number: number, wire: Wire, tagStart: number, end: number, definitions: Definitions): Payload | undefined {
    if (number === GENERIC_EVENT) return this.#readGeneric(new Message(wire, wire.pos, end))
    const layout = this.#ftraceLayouts[number]
    if (layout && !layout.hasSymbols) {
      const known = this.#known.find(wire.dataView, tagStart, end)
      return known ?? this.#known.keep(this.#read(layout, wire, end, definitions))
    }
    const described = layout ?? definitions.layouts.get(number)
    return described && described.kind !== MAYBE_MARKER ? this.#read(described, wire, end, definitions) : undefined
  }

  ofFrame(number: number, wire: Wire, end: number, definitions: Definitions): Payload | undefined {
    const layout = this.#frameLayouts[number]
    return layout && this.#read(layout, wire, end, definitions)
  }

  /** Reads a string whose length is at the wire's position. */
  text(wire: Wire, messageEnd: number): string {
    const end = wire.endOfValue(messageEnd)
    const start = wire.pos
    wire.pos = end
    if (end - start > MAX_TEXT_LINE_BYTES) throw new Error('a string is too long')
    if (end - start > MAX_NAME_BYTES) return wire.buf.toString('utf8', start, end)
    return (
      this.#names.find(wire.dataView, start, end) ?? this.#names.keep(intern(wire.buf.toString('utf8', start, end)))
    )
  }

  stateOf(state: number): string {
    return (this.#states[state & STATE_BITS] ??= stateLetters(state & STATE_BITS, this.#release))
  }

  #read(layout: Layout, wire: Wire, end: number, definitions: Definitions): Payload {
    const values: Value[] = []
    for (let at = 0; at < layout.keys.length; at++) values.push(undefined)
    for (let tag; (tag = wire.tag(end));) {
      const field = layout.fields[tag >> 3]
      if (field && holdsNumber(tag)) {
        const number = wire.readVarint(true)
        const value = field.form ? field.form(number, this, definitions) : number
        const earlier = field.form === FORMS.hex ? values[field.index] : undefined
        values[field.index] = earlier === undefined ? value : `${earlier}, ${value}`.slice(0, MAX_LIST_LENGTH)
      } else if (field && holdsBytes(tag) && !field.form) values[field.index] = this.text(wire, end)
      else wire.skip(tag)
    }
    const { kind, keys, name, unprinted } = layout
    const { slots, fromFields, parse } = kind.spec
    let args: object | undefined
    if (!slots) args = parse(pairsOf(keys, values))
    else if (fitToSlots(slots, values)) args = fromFields!(byKey(keys, values) as never)
    return {
      kind,
      args,
      printed: unprinted && this.#keepsText ? this.#printed(name, pairsOf(keys, values)) : unprinted,
    }
  }

  /** An event that the recording Perfetto did not know comes with its name and the kernel's names of its fields. */
  #readGeneric(event: Message): Payload | undefined {
    const name = intern(event.text(1) ?? '')
    const first = findEventKind(name)
    const kind = first ?? findOtherKind(name)
    if (kind === MAYBE_MARKER) return undefined
    const pairs = [...event.messages(2)].map(
      pair => `${pair.text(1)}=${pair.text(3) ?? pair.number(4) ?? pair.number(5)}`,
    )
    const text = pairs.join(' ').slice(0, MAX_TEXT_LINE_BYTES)
    return { kind, args: kind.spec.parse(text), printed: first ? undefined : this.#printed(name, text) }
  }

  #printed(name: string, text: string): Printed {
    return this.#keepsText ? { name, text, args: readUnknownPairs(text) } : { name, text: '', args: {} }
  }
}

/** Makes each value one of its slot's kind. False if a value that the event needs is none. */
function fitToSlots(slots: readonly Slot[], values: Value[]): boolean {
  for (let at = 0; at < slots.length; at++) {
    const { field } = slots[at]!
    const given = values[at]
    if (given === undefined ? field.absent === 'anywhere' : field.accepts(given)) continue
    // A writer may leave out a zero or an empty string.
    const value = given === undefined && field.extent !== 'word' ? '' : field.read(String(given ?? 0))
    if (value === undefined && field.absent !== 'anywhere') return false
    values[at] = value as Value
  }
  return true
}

function byKey(keys: readonly string[], values: readonly Value[]): Values {
  const object: Values = {}
  for (let at = 0; at < keys.length; at++) object[keys[at]!] = values[at]
  return object
}

function pairsOf(keys: readonly string[], values: readonly Value[]): string {
  return keys.flatMap((key, at) => (values[at] === undefined ? [] : [`${key}=${values[at]}`])).join(' ')
}
