// Names, markers and payloads repeat. Knowing one by its bytes costs far less than decoding it again.

const SLOTS = 8192

/** Each run of bytes has one slot, by its hash, and takes it over from any other. */
export class BytesMemo<Value> {
  readonly #maxBytes: number
  readonly #keys: DataView
  readonly #lengths = new Int32Array(SLOTS).fill(-1)
  readonly #values = Array.from<Value | undefined>({ length: SLOTS })
  /** The slot of the bytes that `find` last missed, or -1 if they are too long to keep. */
  #missed: number = -1

  /** `maxBytes` is a multiple of four. */
  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
    this.#keys = new DataView(new ArrayBuffer(SLOTS * maxBytes))
  }

  find(bytes: DataView, start: number, end: number): Value | undefined {
    const length = end - start
    this.#missed = -1
    if (length > this.#maxBytes) return undefined
    let hash = length
    for (let at = start; at < end; at += 4) hash = Math.imul(hash ^ wordAt(bytes, at, end) ^ (hash >>> 15), 0x9e3779b1)
    const slot = (hash >>> 16) % SLOTS
    const keys = this.#keys
    let isSame = this.#lengths[slot] === length
    for (let at = start, key = slot * this.#maxBytes; at < end; at += 4, key += 4) {
      const word = wordAt(bytes, at, end)
      if (word === keys.getInt32(key, true)) continue
      keys.setInt32(key, word, true)
      isSame = false
    }
    if (isSame) return this.#values[slot]
    this.#lengths[slot] = length
    this.#missed = slot
    return (this.#values[slot] = undefined)
  }

  /** Keeps the value of the bytes that `find` has just missed. */
  keep(value: Value): Value {
    if (this.#missed >= 0) this.#values[this.#missed] = value
    return value
  }
}

/** Four bytes, or as many as are left. */
function wordAt(bytes: DataView, at: number, end: number): number {
  if (at + 4 <= end) return bytes.getInt32(at, true)
  let word = 0
  for (; at < end; at++) word = (word << 8) | bytes.getUint8(at)
  return word
}
