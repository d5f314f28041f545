// The stalls of a live trace as Prometheus metrics.
import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import { METRICS_LIMITS } from '../model/limits.js'
import type { StallRecord, TraceRecord } from '../model/records.js'
import type { TraceView } from '../track/view.js'
import { NOT_DUE } from './analysis.js'
import type { Analysis } from './analysis.js'
import type { StallItem } from './stalls/report.js'

const LATENCY_BUCKETS = [1e-5, 1e-4, 5e-4, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5]
/** Neither can be a cgroup's name, which starts with a slash. */
const [UNKNOWN, OTHER] = ['unknown', 'other']

interface CgroupUse {
  lastStallTs: number
  readonly reasons: Set<string>
}

export class StallMetrics implements Analysis<never> {
  readonly readsSavedRecords: boolean = false
  readonly dueAt: number = NOT_DUE
  readonly registry = new Registry()
  readonly #stalledSeconds = new Counter({
    ...this.#metric(
      'stalled_seconds_total',
      "The time of the stalls that have ended, by reason and the thread's cgroup.",
    ),
    labelNames: ['reason', 'cgroup'],
  })
  readonly #stalls = new Counter({
    ...this.#metric('stalls_total', "The stalls that have ended, by main reason and the thread's cgroup."),
    labelNames: ['reason', 'cgroup'],
  })
  readonly #latency = new Histogram({
    ...this.#metric('runnable_latency_seconds', 'How long threads waited for a CPU.'),
    buckets: LATENCY_BUCKETS,
  })
  readonly #lostEvents = new Counter(this.#metric('lost_events_total', 'The events that the kernel has dropped.'))
  /** The cgroups that have series, from the one that stalled longest ago. */
  readonly #cgroups = new Map<string, CgroupUse>()
  #view: TraceView | undefined

  constructor(stalls: { readonly openHangs: number }, lagSeconds: () => number) {
    // A scrape can come before the first event.
    const openHangs = (): number => (this.#view ? stalls.openHangs : 0)
    this.#gauge('open_hangs', 'The stalls that have lasted for --ongoing and not ended.', openHangs)
    this.#gauge('reader_lag_seconds', 'How far the analysis is behind the kernel.', lagSeconds)
  }

  start(view: TraceView): undefined {
    this.#view = view
  }

  advance(records: TraceRecord[]): [] {
    for (const record of records) {
      // The kernel does not always know how many it has dropped.
      if (record.type === 'lost') this.#lostEvents.inc(record.count ?? 1)
      if (record.type !== 'thread_state' || record.state_class !== 'runnable') continue
      if (!record.incomplete && !this.#view?.notes.isOwn(record)) this.#latency.observe(record.dur / 1e9)
    }
    return []
  }

  end(records: TraceRecord[]): [] {
    return this.advance(records)
  }

  count(items: readonly StallItem[]): void {
    for (const item of items) {
      if (item.type !== 'report' || item.record.ongoing) continue
      const [cgroup, { reasons }] = this.#seriesOf(item.record)
      for (const [rank, { reason, dur }] of item.record.reasons!.entries()) {
        reasons.add(reason)
        this.#stalledSeconds.inc({ reason, cgroup }, dur / 1e9)
        if (rank === 0) this.#stalls.inc({ reason, cgroup })
      }
    }
  }

  /** When there are too many cgroups, one that has long been quiet gives up its series. If none has, it is `other`. */
  #seriesOf({ cgroup, ts, dur }: StallRecord): [string, CgroupUse] {
    const [cgroups, now] = [this.#cgroups, ts + dur]
    let label = cgroup === undefined ? UNKNOWN : cgroupLabel(cgroup)
    if (!cgroups.has(label) && cgroups.size >= METRICS_LIMITS.cgroups && !this.#dropQuietCgroup(now)) label = OTHER
    const use = cgroups.get(label) ?? { lastStallTs: now, reasons: new Set() }
    use.lastStallTs = now
    cgroups.delete(label)
    cgroups.set(label, use)
    return [label, use]
  }

  #dropQuietCgroup(now: number): boolean {
    const [cgroup, { lastStallTs, reasons }] = this.#cgroups.entries().next().value!
    if (now - lastStallTs < METRICS_LIMITS.quietNs) return false
    for (const reason of reasons)
      for (const counter of [this.#stalledSeconds, this.#stalls]) counter.remove({ reason, cgroup })
    return this.#cgroups.delete(cgroup)
  }

  #gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ ...this.#metric(name, help), collect: () => gauge.set(read()) })
  }

  #metric(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `ftrace_stream_${name}`, help, registers: [this.registry] }
  }
}

/** Keeps the end, which is where the paths of two containers differ. */
function cgroupLabel(cgroup: string): string {
  const characters = Array.from(cgroup)
  const { labelLength } = METRICS_LIMITS
  return characters.length > labelLength ? `...${characters.slice(3 - labelLength).join('')}` : cgroup
}
