// Cuts a Perfetto trace into its packets. Each is the byte 0x0A, a length and a message, which may hold more packets
// in compressed form. The messages are defined under protos/perfetto/trace in Perfetto's source.
import * as zlib from 'node:zlib'
import { systemCode, systemReason, TraceError } from '../../model/errors.js'
import { PERFETTO_LIMITS } from '../../model/limits.js'
import { grouped } from '../../model/warnings.js'
import { bytesTag, Message, Wire } from './wire.js'

/** `fileOffset` says where the buffer of `packet` starts in the trace. A packet that was compressed has none. */
type OnPacket = (packet: Message, buffer: Buffer, fileOffset: number | undefined) => void
type Unpack = (packed: Buffer, options: { maxOutputLength: number }) => Buffer

const PACKET_TAG = bytesTag(1)
const DEFLATED_PACKETS = 50
const ZSTD_PACKETS = 133
const MAX_VARINT_BYTES = 10
const MAX_PACKET = `${PERFETTO_LIMITS.packetBytes / 2 ** 20} MiB`

export class PacketSplitter {
  count: number = 0
  readonly #onPacket: OnPacket
  /** Where the next packet starts. */
  #offset: number = 0
  /** Copies of the chunks from there on, and how many more bytes must come before they are worth joining. */
  #waiting: Buffer[] = []
  #missing: number = 0

  constructor(onPacket: OnPacket) {
    this.#onPacket = onPacket
  }

  push(chunk: Buffer): void {
    if ((this.#missing -= chunk.length) > 0) return void this.#waiting.push(Buffer.from(chunk))
    const buffer = this.#waiting.length > 0 ? Buffer.concat([...this.#waiting, chunk]) : chunk
    const bufferOffset = this.#offset
    try {
      this.#missing = this.#split(buffer, bufferOffset)
    } catch (error) {
      throw error instanceof TraceError ? error : this.#failure('DAMAGED_INPUT', `is damaged (${systemReason(error)})`)
    }
    const rest = buffer.subarray(this.#offset - bufferOffset)
    this.#waiting = rest.length > 0 ? [Buffer.from(rest)] : []
  }

  end(): void {
    if (this.#waiting.length > 0) throw this.#failure('DAMAGED_INPUT', 'is cut short')
  }

  /** Gives each whole packet. Returns how many bytes the last one lacks at least. */
  #split(buffer: Buffer, fileOffset: number | undefined): number {
    const wire = new Wire(buffer)
    while (wire.pos < buffer.length) {
      if (buffer[wire.pos++] !== PACKET_TAG) throw new Error('no packet starts there')
      const room = buffer.length - wire.pos
      if (room < MAX_VARINT_BYTES && buffer.subarray(wire.pos).every(byte => byte >= 0x80)) return 1
      const length = wire.readVarint()
      if (length > PERFETTO_LIMITS.packetBytes) throw this.#failure('TOO_LARGE', `is longer than ${MAX_PACKET}`)
      const end = wire.pos + length
      if (end > buffer.length) return end - buffer.length
      this.#read(new Message(wire, wire.pos, end), buffer, fileOffset)
      wire.pos = end
      if (fileOffset !== undefined) this.#offset = fileOffset + end
    }
    return 0
  }

  #read(packet: Message, buffer: Buffer, fileOffset: number | undefined): void {
    const deflated = packet.bytes(DEFLATED_PACKETS)
    const packed = deflated ?? packet.bytes(ZSTD_PACKETS)
    if (!packed) {
      this.count++
      return this.#onPacket(packet, buffer, fileOffset)
    }
    if (fileOffset === undefined) throw this.#failure('TOO_LARGE', 'is compressed more than once')
    const packets = this.#unpack(packed, deflated ? zlib.inflateSync : zstd())
    if (this.#split(packets, undefined) > 0) throw new Error('its content ends inside a packet')
  }

  #unpack(packed: Buffer, unpack: Unpack): Buffer {
    try {
      return unpack(packed, { maxOutputLength: PERFETTO_LIMITS.packetBytes })
    } catch (error) {
      if (systemCode(error) !== 'ERR_BUFFER_TOO_LARGE') throw error
      throw this.#failure('TOO_LARGE', `unpacks to more than ${MAX_PACKET}`)
    }
  }

  #failure(code: TraceError['code'], problem: string): TraceError {
    return new TraceError(
      code,
      `the packet at byte ${grouped(this.#offset)} of this Perfetto trace ${problem}. ` +
        "All before it was read, but the last spans may be wrong, since the CPUs' events end at different times",
    )
  }
}

function zstd(): Unpack {
  const { zstdDecompressSync } = zlib as { zstdDecompressSync?: Unpack }
  if (zstdDecompressSync) return zstdDecompressSync
  throw new TraceError(
    'NOT_A_TRACE',
    'this Perfetto trace is compressed with zstd, which needs Node 22.15 or later. Or record with COMPRESSION_TYPE_DEFLATE',
  )
}
