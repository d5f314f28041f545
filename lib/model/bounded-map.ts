// The table for anything that a trace can make grow without end.

export interface Bounds<Key, Value> {
  /** How many entries this one counts as, so that the cap bounds bytes too. It must not change while the entry is in. */
  readonly weigh?: (value: Value, key: Key) => number
  /** Called for each entry that is dropped, once it is out of the map. */
  readonly onEvict?: (value: Value, key: Key) => void
}

/** A full table gives up this share of its entries at once, since each search for the oldest has a cost of its own. */
export const EVICTED_SHARE = 1 / 16

/** A Map that drops its oldest entries when `set` takes it past its cap. A key that is set again keeps its age. */
export class BoundedMap<Key, Value extends {}> extends Map<Key, Value> {
  readonly #cap: number
  readonly #bounds: Bounds<Key, Value>
  #weight: number = 0

  constructor(cap: number, bounds: Bounds<Key, Value> = {}) {
    super()
    this.#cap = cap
    this.#bounds = bounds
  }

  override set(key: Key, value: Value): this {
    this.#weight += this.#weigh(value, key) - this.#weigh(this.get(key), key)
    super.set(key, value)
    while (this.#weight > this.#cap) this.#evictOldest()
    return this
  }

  override delete(key: Key): boolean {
    this.#weight -= this.#weigh(this.get(key), key)
    return super.delete(key)
  }

  override clear(): void {
    this.#weight = 0
    super.clear()
  }

  #weigh(value: Value | undefined, key: Key): number {
    return value === undefined ? 0 : (this.#bounds.weigh?.(value, key) ?? 1)
  }

  #evictOldest(): void {
    let count = Math.ceil(this.size * EVICTED_SHARE)
    for (const [key, value] of this) {
      this.delete(key)
      this.#bounds.onEvict?.(value, key)
      if (--count === 0) return
    }
  }
}
