import { largestFirst } from './report.js'

/** Keeps the `count` longest spans, and the earlier of two equal ones. With `kindOf`, it keeps one span of each kind. */
export class Longest<Span extends { dur: number }> {
  readonly #count: number
  readonly #kindOf: (span: Span) => unknown
  #spans: Span[] = []
  #threshold: number = -1

  constructor(count: number, kindOf: (span: Span) => unknown = span => span) {
    this.#count = count
    this.#kindOf = kindOf
  }

  /** Returns whether the span may be among the longest. */
  add(span: Span): boolean {
    if (span.dur <= this.#threshold) return false
    if (this.#spans.push(span) > 2 * this.#count) this.sorted()
    return true
  }

  sorted(): Span[] {
    const kinds = new Set<unknown>()
    const isFirstOfKind = (span: Span): boolean => kinds.size < kinds.add(this.#kindOf(span)).size
    this.#spans = largestFirst(this.#spans, ({ dur }) => dur)
      .filter(isFirstOfKind)
      .slice(0, this.#count)
    this.#threshold = this.#spans[this.#count - 1]?.dur ?? -1
    return this.#spans
  }
}
