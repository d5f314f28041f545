// The first pass over a Perfetto trace. It notes where the events are, and gathers all that is needed to read them,
// which can lie anywhere in the file: the kernel's release, clocks, symbols, the process tree and the signs of loss.
import { MAX_KEPT_NAME_LENGTH, PERFETTO_LIMITS } from '../../model/limits.js'
import { isCpu } from '../check-event.js'
import { intern } from '../names.js'
import { Bundle, BUNDLE, isTime } from './bundle.js'
import { Clocks } from './clocks.js'
import type { Origin } from './cursors.js'
import { Losses, WriterLosses } from './losses.js'
import type { Hole } from './losses.js'
import { Layout } from './payloads.js'
import type { Definitions } from './payloads.js'
import { Pieces } from './pieces.js'
import { ProcessTree } from './process-tree.js'
import { tooMany } from './too-many.js'
import type { Message } from './wire.js'

/** Holds the bytes of the pieces between the passes. */
export interface Store {
  /** `offset` is where the bytes are in the trace, unless they were compressed. Returns their place for `read`. */
  keep(bytes: Buffer, offset: number | undefined): number
  read(place: number, length: number): Buffer
}

const PACKET = {
  bundle: 1,
  processTree: 2,
  clockSnapshot: 6,
  time: 8,
  writer: 10,
  internedData: 12,
  flags: 13,
  config: 33,
  ftraceStats: 34,
  traceStats: 35,
  isCleared: 41,
  followsDrop: 42,
  systemInfo: 45,
  clock: 58,
  frameTimeline: 76,
  isFirst: 87,
  machine: 98,
}
const CLEARED_FLAG = 1
const KERNEL_SYMBOLS = 26
const MAX_DESCRIBED_FIELDS = 64

/** Perfetto calls a writer a sequence. */
interface Writer {
  definitions: Definitions | undefined
  /** By CPU, for the present definitions. */
  origins: Map<number | undefined, Origin> | undefined
  readonly losses: WriterLosses
}

const nameIn = (message: Message, field: number): string =>
  intern(message.bytes(field)?.toString('utf8', 0, MAX_KEPT_NAME_LENGTH) ?? '')

export class Survey {
  readonly pieces = new Pieces()
  readonly tree = new ProcessTree()
  release: string | undefined
  /** Whether any packet is a bundle or FrameTimeline's, even an empty one. */
  hasSources: boolean = false
  /** Events that no piece holds: they have no time or CPU, or are another machine's. */
  leftOut = { withoutTime: 0, ofOtherMachines: 0 }
  readonly #store: Store
  readonly #bundle = new Bundle()
  readonly #clocks = new Clocks()
  readonly #losses = new Losses()
  readonly #writers = new Map<number, Writer>()
  /** How many writers, origins, symbols and described events are held. */
  #entries: number = 0

  constructor(store: Store) {
    this.#store = store
  }

  holes(): Hole[] {
    return this.#losses.holes([...this.#writers.values()].map(({ losses }) => losses))
  }

  /** `fileOffset` is where `buffer`, which holds the packet, starts in the trace. */
  readonly onPacket = (packet: Message, buffer: Buffer, fileOffset: number | undefined): void => {
    const bundle = packet.bytes(PACKET.bundle)
    // A virtual machine's CPUs and threads have the same numbers as the host's.
    if (packet.number(PACKET.machine))
      return void (this.leftOut.ofOtherMachines += bundle ? this.#bundle.load(bundle, true).count : 0)
    const writer = this.#writerOf(packet)
    for (const symbol of packet.message(PACKET.internedData)?.messages(KERNEL_SYMBOLS) ?? []) {
      this.#count()
      this.#definitionsOf(writer).symbols.set(symbol.number(1) ?? 0, nameIn(symbol, 2))
    }
    const bytes = bundle ?? packet.bytes(PACKET.frameTimeline)
    if (!bytes) return this.#onOtherPacket(packet)
    this.hasSources = true
    const piece = bundle ? this.#onBundle(this.#bundle.load(bundle, true), writer) : this.#onFrame(packet, writer)
    if (!piece) return
    const offset = fileOffset === undefined ? undefined : fileOffset + bytes.byteOffset - buffer.byteOffset
    this.pieces.add(piece.ts, this.#store.keep(bytes, offset), bytes.length, piece.origin)
  }

  #writerOf(packet: Message): Writer {
    const id = packet.number(PACKET.writer) ?? 0
    let writer = this.#writers.get(id)
    if (!writer) {
      this.#count()
      writer = { definitions: undefined, origins: undefined, losses: new WriterLosses() }
      writer.losses.hasStart = !!packet.number(PACKET.isFirst)
      this.#writers.set(id, writer)
      // Every writer's first packet says that it follows a drop.
    } else if (packet.number(PACKET.followsDrop)) writer.losses.drops++
    const isCleared = (packet.number(PACKET.flags) ?? 0) & CLEARED_FLAG || packet.number(PACKET.isCleared)
    const { definitions } = writer
    if (isCleared && definitions && definitions.symbols.size + definitions.layouts.size > 0)
      writer.definitions = writer.origins = undefined
    return writer
  }

  #onBundle(bundle: Bundle, writer: Writer): { ts: number; origin: Origin } | undefined {
    for (const descriptor of bundle.descriptors) this.#onDescriptor(descriptor, writer)
    const cpu = bundle.numbers[BUNDLE.cpu] ?? 0
    if (!isCpu(cpu)) throw new Error(`it names CPU ${String(cpu)}`)
    const origin = this.#originOf(writer, cpu | 0, this.#clocks.ofBundle(bundle))
    const extent = bundle.extent()
    writer.losses.onBundle(bundle, extent, cpu | 0, origin.clock)
    if (!extent) this.leftOut.withoutTime += bundle.count
    return extent && { ts: extent[0], origin }
  }

  #onFrame(packet: Message, writer: Writer): { ts: number; origin: Origin } | undefined {
    const ts = packet.number(PACKET.time) ?? 0
    if (!isTime(ts)) {
      this.leftOut.withoutTime++
      return undefined
    }
    return {
      ts,
      origin: this.#originOf(writer, undefined, this.#clocks.withId(packet.number(PACKET.clock) || undefined)),
    }
  }

  /** It gives an event's field number, and protobuf's own description of its message. */
  #onDescriptor(descriptor: Message, writer: Writer): void {
    const message = descriptor.message(2)
    if (!message) return
    const fields: (string | undefined)[] = []
    for (const field of message.messages(2)) {
      const number = field.number(3) ?? 0
      const name = nameIn(field, 1)
      if (number > 0 && number <= MAX_DESCRIBED_FIELDS && /^\w+$/.test(name)) fields[number - 1] = name
    }
    this.#count()
    this.#definitionsOf(writer).layouts.set(descriptor.number(1) ?? 0, new Layout(nameIn(message, 1), fields))
  }

  #onOtherPacket(packet: Message): void {
    const use = (field: number, read: (message: Message) => void): void => {
      const message = packet.message(field)
      if (message) read(message)
    }
    use(PACKET.processTree, tree => this.tree.add(tree))
    use(PACKET.clockSnapshot, snapshot => this.#clocks.onSnapshot(snapshot))
    use(PACKET.config, config => this.#losses.onConfig(config))
    use(PACKET.ftraceStats, stats => this.#losses.onFtraceStats(stats, isCpu))
    use(PACKET.traceStats, stats => this.#losses.onTraceStats(stats))
    use(PACKET.systemInfo, info => (this.release ??= info.message(1)?.text(3)))
  }

  #originOf(writer: Writer, cpu: number | undefined, clock: Origin['clock']): Origin {
    let origin = (writer.origins ??= new Map()).get(cpu) as Origin | undefined
    if (origin?.clock !== clock) {
      this.#count()
      writer.origins.set(cpu, (origin = { cpu, clock, definitions: this.#definitionsOf(writer) }))
    }
    return origin
  }

  #definitionsOf(writer: Writer): Definitions {
    return (writer.definitions ??= { symbols: new Map(), layouts: new Map() })
  }

  #count(): void {
    if (++this.#entries > PERFETTO_LIMITS.definitions) throw tooMany(PERFETTO_LIMITS.definitions, 'writers and symbols')
  }
}
