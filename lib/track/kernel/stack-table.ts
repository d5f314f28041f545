// One shared copy of each distinct stack.
import { weightOf } from '../eviction.js'
import { blockedFunctionOf, eventClassOf, isPadding, isTracerFrame } from './frames.js'

export type Frames = readonly string[]

export interface SharedStack {
  /** Without the tracer's own frames. Frozen, since many records have the same array. */
  readonly frames: Frames
  readonly blockedFunction: string | undefined
  readonly eventClass: string | undefined
}

// trace-cmd's plugin: schedule (ffffffff8265b59a)
const ADDRESS_AFTER_SYMBOL = / \([\da-f]{8,16}\)$/

export class StackTable {
  readonly #byText = new Map<string, SharedStack>()
  readonly #capacity: number
  readonly #inUse: () => Iterable<Frames | undefined>
  #weight: number = 0
  /** The weight of the new stacks that have come since the table was last cleared of unused ones. */
  #offered: number = 0

  /** `inUse` gives the stacks that open spans have. Those cannot be freed, so they count towards the capacity. */
  constructor(capacity: number, inUse: () => Iterable<Frames | undefined>) {
    this.#capacity = capacity
    this.#inUse = inUse
  }

  /** Undefined if open spans have filled the table. */
  share(printed: Frames): SharedStack | undefined {
    const text = printed.join('\n')
    const known = this.#byText.get(text)
    if (known) return known

    const weight = weightOf(text)
    this.#offered += weight
    // Finding the unused stacks visits every thread, so a full table does it only now and then.
    if (this.#weight + weight > this.#capacity && this.#offered * 4 >= this.#capacity) this.#dropUnused()
    if (this.#weight + weight > this.#capacity) return undefined

    const frames = Object.freeze(
      printed
        .map(frame => frame.replace(ADDRESS_AFTER_SYMBOL, ''))
        .filter(frame => !isTracerFrame(frame) && !isPadding(frame)),
    )
    const stack = { frames, blockedFunction: blockedFunctionOf(frames), eventClass: eventClassOf(printed) }
    this.#byText.set(text, stack)
    this.#weight += weight
    return stack
  }

  #dropUnused(): void {
    const used = new Set(this.#inUse())
    this.#offered = 0
    for (const [text, { frames }] of this.#byText) {
      if (used.has(frames)) continue
      this.#byText.delete(text)
      this.#weight -= weightOf(text)
    }
  }
}
