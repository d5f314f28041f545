// Waits for a CPU: how their lengths are spread, and who caused the worst.
import type { SchedSliceRecord, ThreadStateRecord } from '../../../model/records.js'
import { threadLabel, wholePercent } from '../../../output/text.js'
import { isOfHarmonyOs } from '../../../model/harmony-os.js'
import type { StallReasonRecord } from '../../../model/stall-records.js'
import { isRealTimePriority } from '../../priorities.js'
import { isOddToWaitBehind } from '../../reasons/competition.js'
import { reasonNamed } from '../../reasons/index.js'
import { Longest } from '../longest.js'
import type { LatencyReport } from '../report.js'
import { defineTable } from '../table.js'

export interface HistogramBucket {
  from: number
  to: number
  count: number
}

const BUCKETS = 33
const BAR_WIDTH = 40
/** Only the text needs this, and a symbol keeps it out of the JSON. */
const CAUSES: unique symbol = Symbol('causes')

export interface WorstWaits {
  worst_waits: ThreadStateRecord[]
  [CAUSES]?: Map<ThreadStateRecord, string>
}

export const histogram = defineTable({
  reads: ['thread_state'],
  count() {
    /** Bucket 0 is under 1 µs, and bucket n is from 2^(n-1) µs. */
    const counts = new Float64Array(BUCKETS)
    return {
      add({ state_class, dur }) {
        if (state_class === 'runnable') counts[32 - Math.clz32(Math.min(dur / 1000, 2 ** 31))]!++
      },
      // `latency` comes from the table of threads, and is only printed here.
      report: (): { latency?: LatencyReport; latency_histogram: HistogramBucket[] } => ({
        latency_histogram: bucketsOf(counts),
      }),
    }
  },
  print({ latency, latency_histogram: buckets }, page) {
    if (!latency) return
    const most = Math.max(...buckets.map(bucket => bucket.count))
    const figures = (['p50', 'p99', 'max'] as const).map(key => `${key} ${page.time.duration(latency[key])}`)
    const columns = [
      page.duration<HistogramBucket>('FROM', row => row.from),
      page.duration<HistogramBucket>('BELOW', row => row.to),
      page.count<HistogramBucket>('WAITS', row => row.count),
      page.text<HistogramBucket>('', row => '█'.repeat(Math.ceil((BAR_WIDTH * row.count) / most))),
    ]
    page.table(`Runnable latency: ${figures.join(', ')}`, buckets, columns, Infinity)
  },
})

export const worstWaits = defineTable({
  reads: ['thread_state', 'sched_slice'],
  count({ worstWaits, isOwn, waitReasons }) {
    const reasons = new WeakMap<ThreadStateRecord, StallReasonRecord | undefined>()
    const waits = new Longest<ThreadStateRecord>(worstWaits)
    let isHarmonyOs = false
    function noteSystem(record: SchedSliceRecord | ThreadStateRecord): void {
      isHarmonyOs ||= isOfHarmonyOs(record)
    }
    return {
      add(record) {
        noteSystem(record)
        if (record.type === 'thread_state' && record.state_class === 'runnable' && !isOwn(record) && waits.add(record))
          reasons.set(record, waitReasons()?.firstReasonOf(record))
      },
      addUnchosen: noteSystem,
      report(): WorstWaits {
        const worst = waits.sorted()
        return {
          worst_waits: worst,
          [CAUSES]: new Map(worst.map(wait => [wait, causeOf(wait, reasons.get(wait), !isHarmonyOs)])),
        }
      },
    }
  },
  print({ worst_waits, [CAUSES]: causes }, page) {
    page.table('Worst waits for a CPU', worst_waits.slice(0, page.style.top), [
      ...page.waitColumns(),
      page.text('CAUSE', wait => causes?.get(wait) ?? causeOf(wait, undefined, true)),
    ])
  },
})

function bucketsOf(counts: Float64Array): HistogramBucket[] {
  const buckets = Array.from(counts, (count, at) => ({ from: at && 2 ** (at - 1) * 1000, to: 2 ** at * 1000, count }))
  const isUsed = ({ count }: HistogramBucket): boolean => count > 0
  return buckets.slice(Math.max(0, buckets.findIndex(isUsed)), buckets.findLastIndex(isUsed) + 1)
}

/**
 * The first reason, or from saved records who had the CPU meanwhile. A question mark is a doubt. The waker is never
 * named: it started the wait, but did not make it long.
 */
function causeOf(wait: ThreadStateRecord, first: StallReasonRecord | undefined, hasLinuxPriorities: boolean): string {
  const { dur, behind_tid, behind_comm, behind_prio = NaN, behind_dur = 0, idle_dur = 0 } = wait
  const share = (part: number): string => `${wait.queue_inferred ? '~' : ''}${wholePercent(Math.min(part, dur), dur)}`
  const reason = first && reasonNamed(first.reason)
  if (first && reason?.charges === 'nobody' && reason.name !== 'idle_cpu')
    return `${share(first.dur)} ${reason.label}${first.resource === undefined ? '' : ` (${first.resource})`}`
  if (idle_dur > behind_dur) return `${share(idle_dur)} its CPU was idle`
  if (behind_tid !== undefined) {
    const isDoubtful = first
      ? first.doubtful
      : hasLinuxPriorities && isOddToWaitBehind(wait.prio ?? NaN, behind_prio, behind_dur)
    const rank = hasLinuxPriorities && isRealTimePriority(behind_prio) ? 'RT ' : ''
    return `${share(behind_dur)} behind ${rank}${threadLabel(behind_comm, behind_tid)}${isDoubtful ? '?' : ''}`
  }
  if (wait.preempted_by_tid) return `preempted by ${threadLabel(wait.preempted_by_comm, wait.preempted_by_tid)}`
  return '-'
}
