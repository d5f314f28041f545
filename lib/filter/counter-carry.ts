// A counter keeps its value until its next sample. So `--time` also gives each counter's last sample before the window.
import { CARRIED_COUNTERS } from '../model/limits.js'
import type { CounterRecord, TraceRecord } from '../model/records.js'
import { counted } from '../model/warnings.js'
import type { Warnings } from '../model/warnings.js'

export class CounterCarry {
  readonly #start: number
  readonly #warnings: Warnings
  readonly #limits: typeof CARRIED_COUNTERS
  readonly #samples = new Map<string, CounterRecord>()
  #bytes: number = 0

  constructor(start: number, warnings: Warnings, limits: typeof CARRIED_COUNTERS = CARRIED_COUNTERS) {
    this.#start = start
    this.#warnings = warnings
    this.#limits = limits
  }

  /** For a sample before the window that passes the other filters. */
  keep(sample: CounterRecord): void {
    const { category, name, cpu, pid, writer_pid } = sample as CounterRecord & { writer_pid?: number }
    const key = `${category} ${cpu} ${pid} ${writer_pid} ${name}`
    if (!this.#samples.has(key)) {
      if (this.#samples.size >= this.#limits.entries || this.#bytes + key.length > this.#limits.bytes) {
        const first = counted(this.#samples.size, 'counter')
        return this.#warnings.once('EVICTED', `only the first ${first} are given a value from before the time window`)
      }
      this.#bytes += key.length
    }
    this.#samples.set(key, sample)
  }

  /** The samples go out before the first record that starts in or after the window, or else before `stats`. */
  isDueBefore(record: TraceRecord): boolean {
    return this.#samples.size > 0 && (record.type === 'stats' || record.ts >= this.#start)
  }

  take(): CounterRecord[] {
    const samples = [...this.#samples.values()].sort((a, b) => a.ts - b.ts)
    this.#samples.clear()
    this.#bytes = 0
    return samples
  }
}
