// The path as stacks for a flame graph. Each is the root's stack followed by that of the thread that held it up.
// Their durations add up to the path's length.
import type { TimeUnit } from '../../model/events.js'
import { GRAPH_LIMITS } from '../../model/limits.js'
import type { StatsRecord } from '../../model/records.js'
import type { WeightedStack } from '../../output/folded.js'
import type { Segment } from '../walk/segments.js'
import { stackNames } from '../walk/stack-names.js'
import type { PathWriter, Stretch } from './analysis.js'

export type GraphEncoder = (stacks: readonly WeightedStack[], unit: TimeUnit) => Iterable<Buffer>

const OVERFLOW = '(other stacks)'
const EVICTED = '(history evicted)'

export class GraphWriter implements PathWriter<Buffer> {
  readonly #encode: GraphEncoder
  readonly #limits: typeof GRAPH_LIMITS
  readonly #byKey = new Map<string, { stack: readonly string[]; dur: number }>()
  #bytes: number = 0

  constructor(encode: GraphEncoder, limits: typeof GRAPH_LIMITS = GRAPH_LIMITS) {
    this.#encode = encode
    this.#limits = limits
  }

  stretch(_stretch: Stretch, segments: Iterable<Segment[]>): [] {
    for (const batch of segments) {
      for (const { dur, link, stack, incomplete } of batch) {
        const { root } = link
        const names = stackNames(link.thread, stack, link.facts)
        if (incomplete === 'evicted') names.push(EVICTED)
        this.#add(root ? stackNames(root.thread, root.stack, root.facts).concat(names) : names, dur)
      }
    }
    return []
  }

  *end({ time_unit }: StatsRecord): Iterable<Buffer[]> {
    for (const bytes of this.#encode([...this.#byKey.values()], time_unit)) yield [bytes]
  }

  #add(stack: readonly string[], dur: number): void {
    const key = stack.join('\0')
    const entry = this.#byKey.get(key)
    if (entry) return void (entry.dur += dur)
    const isFull = this.#byKey.size >= this.#limits.stacks || this.#bytes + key.length > this.#limits.nameBytes
    if (isFull && key !== OVERFLOW) return this.#add([OVERFLOW], dur)
    this.#bytes += key.length
    this.#byKey.set(key, { stack, dur })
  }
}
