// The frequency of each CPU over time, for saying how fast a thread ran.
import { MAX_CPUS } from '../../model/limits.js'
import type { CounterRecord } from '../../model/records.js'
import { Timeline } from '../walk/timeline.js'
import type { Segment } from '../walk/segments.js'
import { usualValue } from './majority.js'

const CHANGES_KEPT = 4096

interface Frequencies {
  readonly past: Timeline<number>
  khz: number
  since: number
}

interface Part {
  readonly khz: number | undefined
  readonly dur: number
}

export class CpuSpeeds {
  readonly #frequencies = new Map<number, Frequencies>()

  add(record: CounterRecord): void {
    if (record.name === 'cpu_frequency' && record.cpu !== undefined) this.#addFrequency(record.cpu, record)
  }

  /** The frequency at which most of these runs' time was spent. */
  usualFrequency(runs: readonly Segment[]): number | undefined {
    if (this.#frequencies.size === 0) return undefined
    const parts: Part[] = []
    for (const run of runs) this.#shareOut(run, parts)
    return usualValue(parts, ({ khz }) => khz)
  }

  /** Adds the segment's time to `parts`, shared out among the frequencies that its CPU had. */
  #shareOut({ cpu, start, end, dur }: Segment, parts: Part[]): void {
    const known = cpu === undefined ? undefined : this.#frequencies.get(cpu)
    let left = dur
    function add(khz: number, from: number, to: number): void {
      const part = (dur * (Math.min(end, to) - Math.max(start, from))) / (end - start)
      parts.push({ khz, dur: part })
      left -= part
    }
    if (known) {
      const { past, khz, since } = known
      for (let index = past.firstAfter(start); index < past.length && past.start(index) < end; index++)
        add(past.value(index), past.start(index), past.end(index))
      if (since < end) add(khz, since, end)
    }
    if (left >= 1) parts.push({ khz: undefined, dur: left })
  }

  forgetFrequencies(): void {
    this.#frequencies.clear()
  }

  #addFrequency(cpu: number, { ts, value }: CounterRecord): void {
    // `cpu_id` comes from the payload, so nothing else bounds this table.
    if (cpu >= MAX_CPUS) return
    const known = this.#frequencies.get(cpu)
    if (!known) return void this.#frequencies.set(cpu, { past: new Timeline(), khz: value, since: ts })
    if (value === known.khz) return
    if (ts > known.since) known.past.add(known.since, ts, NaN, known.khz)
    if (known.past.length === 2 * CHANGES_KEPT) known.past.dropFirst(CHANGES_KEPT)
    known.khz = value
    known.since = Math.max(known.since, ts)
  }
}
