const NO_NUMBERS = new Float64Array(0)

/** A new typed array is slow to get, so a short timeline grows faster. Most threads never get past the first size. */
const grown = (length: number): number => (length === 0 ? 2 : length < 64 ? 4 * length + 4 : 2 * length)

export type ReadonlyTimeline<Value> = Readonly<
  Pick<Timeline<Value>, 'length' | 'dropped' | 'start' | 'end' | 'number' | 'value' | 'firstAfter'>
>

/**
 * Intervals that do not overlap, in order of time, each with a value and a number of the caller's choice. They are kept in
 * arrays, and not as objects, because the garbage collector would have to copy every object that lives this long.
 */
export class Timeline<Value> {
  length: number = 0
  /** How many intervals have been dropped from the front. */
  dropped: number = 0
  #numbers: Float64Array = NO_NUMBERS
  #values: (Value | undefined)[] = []

  add(start: number, end: number, number: number, value: Value): void {
    const index = this.length++
    if (3 * index === this.#numbers.length) this.#resize(grown(index), index)
    this.#numbers[3 * index] = start
    this.#numbers[3 * index + 1] = end
    this.#numbers[3 * index + 2] = number
    this.#values[index] = value
  }

  start(index: number): number {
    return this.#numbers[3 * index]!
  }

  end(index: number): number {
    return this.#numbers[3 * index + 1]!
  }

  /** NaN where there is none. */
  number(index: number): number {
    return this.#numbers[3 * index + 2]!
  }

  value(index: number): Value {
    return this.#values[index]!
  }

  replace(index: number, value: Value): void {
    this.#values[index] = value
  }

  /** The index of the first interval that ends after `ts`, or `length`. */
  firstAfter(ts: number): number {
    let low = 0
    for (let high = this.length; low < high;) {
      const middle = (low + high) >> 1
      if (this.end(middle) > ts) high = middle
      else low = middle + 1
    }
    return low
  }

  /** The value at an instant. */
  at(ts: number): Value | undefined {
    const index = this.firstAfter(ts)
    return index < this.length && this.start(index) <= ts ? this.value(index) : undefined
  }

  /** Replaces the first `count` intervals with those of `fewer`, which must not be more. */
  replaceFirst(count: number, fewer: Timeline<Value>): void {
    this.dropFirst(count - fewer.length)
    this.#numbers.set(fewer.#numbers.subarray(0, 3 * fewer.length))
    for (let index = 0; index < fewer.length; index++) this.#values[index] = fewer.#values[index]
  }

  dropFirst(count: number): void {
    if (count === 0) return
    const before = this.length
    const values = this.#values
    this.length -= count
    this.dropped += count
    this.#numbers.copyWithin(0, 3 * count, 3 * before)
    for (let index = 0; index < before; index++) values[index] = index < this.length ? values[index + count] : undefined
  }

  /** Gives back the room of a timeline that was once much longer. */
  trim(): void {
    if (this.#numbers.length <= 3 * 2 * grown(this.length)) return
    this.#resize(grown(this.length), this.length)
    this.#values = this.#values.slice(0, this.length)
  }

  #resize(capacity: number, used: number): void {
    const numbers = new Float64Array(3 * capacity)
    numbers.set(3 * used === this.#numbers.length ? this.#numbers : this.#numbers.subarray(0, 3 * used))
    this.#numbers = numbers
  }
}
