import type { CpuReport } from './report.js'

/** More hardirqs than this inside one softirq are counted twice. */
const MAX_NESTED = 1024

export class CpuUsage {
  readonly report: CpuReport
  /** Hardirqs and IPIs that a handler which is still open may turn out to contain. */
  readonly #inner: { ts: number; dur: number }[] = []

  constructor(cpu: number) {
    this.report = { cpu, busy_dur: 0, idle_dur: 0, irq_dur: 0, lost_dur: 0, switches: 0 }
  }

  /** Handlers nest, and the inner one is written first. Their time counts once. */
  addIrq(ts: number, dur: number): void {
    const inner = this.#inner
    let counted = 0
    while (inner.length > 0 && inner.at(-1)!.ts >= ts) counted += inner.pop()!.dur
    this.report.irq_dur += Math.max(0, dur - counted)
    if (inner.push({ ts, dur }) > 2 * MAX_NESTED) inner.splice(0, MAX_NESTED)
  }
}
