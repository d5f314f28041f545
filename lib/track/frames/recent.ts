/** The last few values of a series, for their median. */
export class Recent {
  readonly #size: number
  #values: number[] = []
  /** The same values, smallest first. The median is asked for after nearly every new one, and sorting anew is slow. */
  #sorted: number[] = []

  constructor(size: number) {
    this.#size = size
  }

  get length(): number {
    return this.#values.length
  }

  get median(): number | undefined {
    return this.#sorted[this.#sorted.length >> 1]
  }

  add(value: number): void {
    const sorted = this.#sorted
    if (this.#values.push(value) > this.#size) sorted.splice(sorted.indexOf(this.#values.shift()!), 1)
    let at = sorted.length
    for (; at > 0 && sorted[at - 1]! > value; at--) sorted[at] = sorted[at - 1]!
    sorted[at] = value
  }

  last(count: number): number[] {
    return this.#values.slice(Math.max(0, this.#values.length - count))
  }

  keepLast(count: number): void {
    this.#values = this.last(count)
    this.#sorted = this.#values.toSorted((a, b) => a - b)
  }
}
