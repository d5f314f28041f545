// Where each CPU's time went.
import type { IrqRecord, LostRecord, SchedSliceRecord } from '../../../model/records.js'
import type { Column } from '../../../output/table.js'
import { percent } from '../../../output/text.js'
import { largestFirst } from '../report.js'
import { defineTable } from '../table.js'
import type { TimeWindow } from '../window.js'

export interface CpuReport {
  cpu: number
  busy_dur: number
  idle_dur: number
  irq_dur: number
  lost_dur: number
  switches: number
  /** Busy time that the filters leave out of `busy_dur`. */
  other_dur?: number
}

/** How many handlers are remembered. If one softirq contains more hardirqs, the time of the rest counts twice. */
const MAX_NESTED = 1024
/** The UNSEEN column is shown if more than this share of some CPU's time has no slice. */
const NOTABLE_SHARE = 0.02

class CpuTime {
  readonly report: CpuReport
  /** Whether any of its records passed the filters. */
  isChosen: boolean = false
  /** Handlers that have ended. One that ends later may have contained them. */
  readonly #inner: { ts: number; dur: number }[] = []

  constructor(cpu: number) {
    this.report = { cpu, busy_dur: 0, idle_dur: 0, irq_dur: 0, lost_dur: 0, switches: 0, other_dur: undefined }
  }

  /** Idle and interrupt time are facts about the CPU, so they count even if the filters drop their records. */
  add(record: SchedSliceRecord | IrqRecord | LostRecord, isChosen: boolean, window: TimeWindow): void {
    const { report } = this
    const time = window.overlap(record.ts, record.dur)
    this.isChosen ||= isChosen
    if (record.type === 'irq') return this.#addIrq(record.ts, time)
    if (record.type === 'lost') return void (report.lost_dur += time)
    if (record.tid === 0) report.idle_dur += time
    else if (isChosen) report.busy_dur += time
    else if (time > 0) report.other_dur = (report.other_dur ?? 0) + time
    if (isChosen && record.end_state !== undefined && record.ts + record.dur <= window.to) report.switches++
  }

  /** Handlers nest, and the inner one is written first. Their time counts once. */
  #addIrq(ts: number, dur: number): void {
    const inner = this.#inner
    let counted = 0
    while (inner.length > 0 && inner.at(-1)!.ts >= ts) counted += inner.pop()!.dur
    this.report.irq_dur += Math.max(0, dur - counted)
    if (inner.push({ ts, dur }) > 2 * MAX_NESTED) inner.splice(0, MAX_NESTED)
  }
}

export const cpus = defineTable({
  reads: ['sched_slice', 'irq', 'lost'],
  count({ window }) {
    const byId = new Map<number, CpuTime>()
    const timeOf = (id: number): CpuTime => byId.get(id) ?? byId.set(id, new CpuTime(id)).get(id)!
    return {
      add: record => timeOf(record.cpu).add(record, true, window),
      addUnchosen: record => timeOf(record.cpu).add(record, false, window),
      report: () => ({
        cpus: [...byId.values()].flatMap(cpu => (cpu.isChosen ? [cpu.report] : [])).sort((a, b) => a.cpu - b.cpu),
      }),
    }
  },
  print({ cpus }, page) {
    const { dur } = page.heading
    type Part = (row: CpuReport) => number
    const unseen: Part = row => dur - row.busy_dur - (row.other_dur ?? 0) - row.idle_dur - row.lost_dur
    const share = (title: string, part: Part): Column<CpuReport> => ({ title, cell: row => percent(part(row), dur) })
    const timeAndShare = (title: string, part: Part): Column<CpuReport>[] => [
      page.duration(title, part),
      share('%', part),
    ]
    const any = (part: Part, above: number = 0): boolean => cpus.some(row => part(row) > above)
    const hasOthers = any(row => row.other_dur ?? 0)
    const hasGaps = any(unseen, NOTABLE_SHARE * dur)
    // Idle time is unknown, not zero, without sched_switch or in saved records that had idle filtered out.
    const knowsIdle = any(row => row.idle_dur) || !hasGaps
    const knowsBusy = knowsIdle || any(row => row.busy_dur)
    const columns = [
      page.id<CpuReport>('CPU', row => row.cpu),
      ...(knowsBusy ? timeAndShare(hasOthers ? 'CHOSEN' : 'BUSY', row => row.busy_dur) : []),
      hasOthers && share('OTHERS', row => row.other_dur ?? 0),
      ...(knowsIdle ? timeAndShare('IDLE', row => row.idle_dur) : []),
      ...(any(row => row.irq_dur) ? timeAndShare('IRQ', row => row.irq_dur) : []),
      any(row => row.lost_dur) && share('LOST', row => row.lost_dur),
      knowsBusy && hasGaps && share('UNSEEN', row => Math.max(0, unseen(row))),
      knowsBusy && page.count<CpuReport>('SWITCHES', row => row.switches),
    ]
    const { maxCpus = Infinity } = page.style
    page.table('CPUs', cpus.length > maxCpus ? largestFirst(cpus, row => row.busy_dur) : cpus, columns, maxCpus)
  },
})
