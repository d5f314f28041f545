// The counters that bear on a stall: the speed of each CPU, and the display's refresh.
import { MAX_CPUS } from '../../model/limits.js'
import type { CounterRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { Timeline } from '../walk/timeline.js'
import type { Segment } from '../walk/segments.js'
import { usualValue } from './majority.js'

const CHANGES_KEPT = 4096
const DEFAULT_REFRESH = 16.7e6
/** From 250 Hz to 20 Hz. The counter also rests while no app draws, which is no refresh. */
const REFRESHES = [4e6, 50e6] as const
const INTERVALS_KEPT = 31
const MIN_INTERVALS = 3

interface Frequencies {
  readonly past: Timeline<number>
  khz: number
  since: number
}

export class Counters {
  readonly #frequencies = new Map<number, Frequencies>()
  readonly #intervals: number[] = []
  #lastVsync: CounterRecord | undefined
  #refresh: number | undefined = DEFAULT_REFRESH

  get knowsRefresh(): boolean {
    return this.#intervals.length >= MIN_INTERVALS
  }

  /** The time for one frame: the median of the latest ticks of `VSYNC-app`, to a tenth of a millisecond. */
  get refresh(): number {
    const intervals = this.#intervals
    return (this.#refresh ??= Math.round(intervals.toSorted((a, b) => a - b)[intervals.length >> 1]! / 1e5) * 1e5)
  }

  add(record: CounterRecord): void {
    if (record.name === 'cpu_frequency' && record.cpu !== undefined) this.#addFrequency(record.cpu, record)
    else if (record.name === 'VSYNC-app') this.#addVsync(record)
  }

  /** The frequency at which most of these runs' time was spent. */
  usualFrequency(runs: readonly Segment[]): number | undefined {
    if (this.#frequencies.size === 0) return undefined
    return usualValue(
      runs.flatMap(run => this.#frequenciesOf(run)),
      ({ khz }) => khz,
    )
  }

  /** The segment's time, shared out among the frequencies that its CPU had. */
  #frequenciesOf({ cpu, start, end, dur }: Segment): { khz: number | undefined; dur: number }[] {
    const known = cpu === undefined ? undefined : this.#frequencies.get(cpu)
    const parts: { khz: number | undefined; dur: number }[] = []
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
    return parts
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

  #addVsync(record: CounterRecord): void {
    const interval = this.#lastVsync ? elapsed(this.#lastVsync.ts, record.ts) : 0
    this.#lastVsync = record
    if (interval < REFRESHES[0] || interval > REFRESHES[1]) return
    if (this.#intervals.push(interval) > INTERVALS_KEPT) this.#intervals.shift()
    if (this.knowsRefresh) this.#refresh = undefined
  }
}
