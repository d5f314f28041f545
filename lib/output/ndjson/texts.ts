// Strings that are kept in the WebAssembly writer's memory. An item refers to one by its address.
import type { ThreadKeys } from '../../model/records.js'
import { TEXT_HEADER_BYTES, TEXTS, TEXTS_BYTES } from '../../wasm/writer-memory.js'

const MAX_STRINGS = 8192
const THREAD_SLOTS = 2048
/** The most that one UTF-16 unit takes in UTF-8. */
const MAX_UNIT_BYTES = 3

/** A stretch of memory that is filled with texts from its start. */
export class TextArea {
  /** Whether a text has been refused since the area was cleared. */
  isFull: boolean = false
  readonly #bytes: Buffer
  readonly #start: number
  readonly #limit: number
  #end: number

  constructor(memory: ArrayBuffer, start: number, limit: number) {
    this.#bytes = Buffer.from(memory)
    this.#start = this.#end = start
    this.#limit = limit
  }

  /** Returns its address, which means nothing if the area is then full. */
  add(text: string): number {
    const address = this.#end
    const start = address + TEXT_HEADER_BYTES
    if (start + text.length * MAX_UNIT_BYTES > this.#limit) this.isFull = true
    else {
      const length = this.#bytes.write(text, start)
      this.#bytes.writeInt32LE(length, address)
      this.#end = start + length
    }
    return address
  }

  clear(): void {
    this.#end = this.#start
    this.isFull = false
  }
}

interface KnownThread extends ThreadKeys {
  readonly address: number
}

/** The JSON of the strings and threads that repeat from record to record. */
export class TextCache extends TextArea {
  readonly #addresses = new Map<string, number>()
  readonly #threads = Array<KnownThread | undefined>(THREAD_SLOTS).fill(undefined)

  constructor(memory: ArrayBuffer) {
    super(memory, TEXTS, TEXTS + TEXTS_BYTES)
  }

  of(value: string): number {
    return this.#addresses.get(value) ?? this.#learn(value)
  }

  /** `"utid":1,"tid":11,"upid":1,"pid":10,"comm":"a"`. The idle task has one utid but a name for each CPU, so it is cached by CPU. */
  ofThread(
    utid: number,
    tid: number,
    upid: number | undefined,
    pid: number | undefined,
    comm: string | undefined,
    cpu: number,
  ): number {
    const slot = (utid === 0 ? ~cpu : utid) & (THREAD_SLOTS - 1)
    const known = this.#threads[slot]
    if (known?.utid === utid && known.tid === tid && known.upid === upid && known.pid === pid && known.comm === comm)
      return known.address
    const address = this.add(JSON.stringify({ utid, tid, upid, pid, comm }).slice(1, -1))
    this.#threads[slot] = { utid, tid, upid, pid, comm, address }
    return address
  }

  override clear(): void {
    super.clear()
    this.#addresses.clear()
    this.#threads.fill(undefined)
  }

  #learn(value: string): number {
    const address = this.add(JSON.stringify(value))
    if (this.#addresses.set(value, address).size > MAX_STRINGS) this.isFull = true
    return address
  }
}
