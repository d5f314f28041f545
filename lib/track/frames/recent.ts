/** The last few values of a series, for their median. */
export class Recent {
  readonly #size: number
  #values: number[] = []
  #median: number | undefined = undefined

  constructor(size: number) {
    this.#size = size
  }

  get length(): number {
    return this.#values.length
  }

  get median(): number | undefined {
    return (this.#median ??= this.#values.toSorted((a, b) => a - b)[this.#values.length >> 1])
  }

  add(value: number): void {
    if (this.#values.push(value) > this.#size) this.#values.shift()
    this.#median = undefined
  }

  last(count: number): number[] {
    return this.#values.slice(Math.max(0, this.#values.length - count))
  }

  keepLast(count: number): void {
    this.#values = this.last(count)
    this.#median = undefined
  }
}
