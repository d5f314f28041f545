import type { TrackerLimits } from '../model/limits.js'
import { STATS_KEYS } from '../model/records.js'
import type { StatsRecord, ThreadKeys, TraceRecord } from '../model/records.js'
import { elapsed } from '../model/time.js'
import type { Warnings } from '../model/warnings.js'
import { Cpu, NEVER } from './model.js'
import type { Thread } from './model.js'
import type { TraceExtent, TrackListener } from './view.js'

/** What all trackers share: the records written so far, the counts, the CPUs and the trace's extent. */
export class TraceState {
  records: TraceRecord[] = []
  readonly stats: Required<StatsRecord>
  readonly limits: TrackerLimits
  readonly warnings: Warnings
  listener: TrackListener | undefined = undefined
  firstTs: number = NEVER
  lastTs: number = NEVER
  /** The trace's extent when its clock last started again. */
  extentBeforeRestart: TraceExtent | undefined = undefined
  /** The end of the latest stretch in which some CPU's events are missing. */
  holeEnd: number = NEVER
  /** How many places of `Thread.slots` have been given out. */
  threadSlots: number = 0
  /** How many live threads have something in their slots. */
  threadsWithSlots: number = 0
  readonly #cpus: (Cpu | undefined)[] = []
  #order: number = 0

  constructor(anomalies: readonly string[], limits: TrackerLimits, warnings: Warnings) {
    const counts = [...Object.keys(STATS_KEYS), ...anomalies].map(name => [name, 0])
    this.stats = { type: 'stats', ...Object.fromEntries(counts), time_unit: 'ns' } as Required<StatsRecord>
    this.limits = limits
    this.warnings = warnings
  }

  get extent(): TraceExtent {
    const { ts = Math.max(0, this.firstTs), dur = 0 } = this.extentBeforeRestart ?? {}
    return { ts, dur: dur + (this.lastTs === NEVER ? 0 : elapsed(this.firstTs, this.lastTs)) }
  }

  cpu(id: number): Cpu {
    return (this.#cpus[id] ??= new Cpu(id))
  }

  /** Undefined for a CPU that the trace has not named. */
  knownCpu(id: number): Cpu | undefined {
    return this.#cpus[id]
  }

  hasEventsOf(cpu: number): boolean {
    return this.#cpus[cpu]?.hasEvents === true
  }

  cpus(): Cpu[] {
    return this.#cpus.filter(cpu => cpu !== undefined)
  }

  write(record: TraceRecord): void {
    this.records[this.records.length] = record
  }

  /** Writes a record that was made earlier, after bringing its tid, pid and name up to date. */
  writeWithThread(record: TraceRecord & Partial<ThreadKeys>, thread: Thread): void {
    record.tid = thread.tid
    record.upid = thread.upid
    record.pid = thread.pid
    record.comm = thread.comm
    this.write(record)
    if (record.type === 'thread_state') this.listener?.spanAmended?.(thread, record)
  }

  count(anomaly: Exclude<keyof StatsRecord, 'type' | 'time_unit'>): void {
    this.stats[anomaly]++
  }

  /** A number that is larger each time, to settle ties of `ts`. */
  nextOrder(): number {
    return this.#order++
  }

  /** Whether missing events could have ended a span of this thread that began at `ts`. */
  isLost(thread: Thread, ts: number): boolean {
    return ts < this.holeEnd || ts < thread.lostUntil
  }
}
