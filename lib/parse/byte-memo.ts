const SLOT_WORDS = 48
/** Two words of each slot hold the key's length and tag. */
const MAX_KEY_BYTES = (SLOT_WORDS - 2) * 4

/**
 * Remembers what a run of bytes parsed to, without making a string of it. A trace says the same few
 * thousand things over and over. A new key replaces the one in its slot, so the size is fixed.
 * Keys are read four bytes at a time: the view must reach three bytes past them.
 */
export class ByteMemo<Value> {
  readonly #keys: Int32Array
  readonly #values: (Value | undefined)[]
  readonly #shift: number
  #missedSlot: number = 0

  constructor(slotBits: number) {
    this.#keys = new Int32Array(SLOT_WORDS << slotBits)
    this.#values = Array.from({ length: 1 << slotBits }, () => undefined)
    this.#shift = 32 - slotBits
  }

  /** `tag` keeps equal bytes with different meanings apart. */
  get(view: DataView, start: number, end: number, tag: number): Value | undefined {
    const length = end - start
    if (length > MAX_KEY_BYTES) return undefined
    const wordsEnd = end - (length & 3)
    const lastBytes = partialWord(view, wordsEnd, length)
    let hash = tag
    for (let at = start; at < wordsEnd; at += 4) hash = (Math.imul(hash, 31) + view.getInt32(at, true)) | 0
    hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) ^ lastBytes
    const slot = Math.imul(hash, 0x9e3779b1) >>> this.#shift
    this.#missedSlot = slot

    const keys = this.#keys
    let index = slot * SLOT_WORDS
    if (keys[index++] !== ((tag << 8) | length) || keys[index++] !== lastBytes) return undefined
    for (let at = start; at < wordsEnd; at += 4) if (keys[index++] !== view.getInt32(at, true)) return undefined
    return this.#values[slot]
  }

  /** Stores the value for the key that `get` has just missed. */
  set(view: DataView, start: number, end: number, tag: number, value: Value): Value {
    const length = end - start
    if (length > MAX_KEY_BYTES) return value
    const wordsEnd = end - (length & 3)
    const keys = this.#keys
    let index = this.#missedSlot * SLOT_WORDS
    keys[index++] = (tag << 8) | length
    keys[index++] = partialWord(view, wordsEnd, length)
    for (let at = start; at < wordsEnd; at += 4) keys[index++] = view.getInt32(at, true)
    this.#values[this.#missedSlot] = value
    return value
  }
}

function partialWord(view: DataView, at: number, length: number): number {
  return view.getInt32(at, true) & ((1 << ((length & 3) << 3)) - 1)
}
