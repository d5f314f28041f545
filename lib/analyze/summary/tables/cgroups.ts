// Time by cgroup, where the trace shows cgroups: how long its threads ran and waited, and how much of that was its quota.
import { BoundedMap } from '../../../model/bounded-map.js'
import { largestFirst } from '../report.js'
import { defineTable } from '../table.js'

export interface CgroupReport {
  cgroup: string
  running_dur: number
  runnable_dur: number
  /** The part of `runnable_dur` in which its CPU quota was spent. Left out if the trace shows none. */
  throttled_dur?: number
  blocked_dur: number
  max_runnable_dur: number
}

export const cgroups = defineTable({
  reads: ['thread_state'],
  count({ limits, window, owners, waitReasons }) {
    let dropped = 0
    const rows = new BoundedMap<string, CgroupReport>(limits.rows, { onEvict: () => dropped++ })
    return {
      add(record) {
        const { state_class, ts, dur } = record
        const cgroup = state_class === 'sleeping' || state_class === 'dead' ? undefined : owners.cgroupOf(record.utid)
        if (cgroup === undefined) return
        let row = rows.get(cgroup)
        if (!row)
          rows.set(cgroup, (row = { cgroup, running_dur: 0, runnable_dur: 0, blocked_dur: 0, max_runnable_dur: 0 }))
        const time = window.overlap(ts, dur)
        row[`${state_class as 'running' | 'runnable' | 'blocked'}_dur`] += time
        if (state_class !== 'runnable') return
        row.max_runnable_dur = Math.max(row.max_runnable_dur, dur)
        const throttled = waitReasons()?.quotaDurOf(record, window)
        if (throttled) row.throttled_dur = (row.throttled_dur ?? 0) + throttled
      },
      report: (): { cgroups?: CgroupReport[] } =>
        rows.size > 0 ? { cgroups: largestFirst(rows.values(), row => row.running_dur + row.runnable_dur) } : {},
      dropped: () => dropped,
    }
  },
  print({ cgroups = [] }, page) {
    page.table('Cgroups', cgroups, [
      page.text('CGROUP', row => row.cgroup),
      page.duration('RUNNING', row => row.running_dur),
      page.duration('RUNNABLE', row => row.runnable_dur),
      cgroups.some(row => row.throttled_dur) && page.duration('THROTTLED', row => row.throttled_dur ?? 0),
      page.duration('BLOCKED', row => row.blocked_dur),
      page.duration('MAX WAIT', row => row.max_runnable_dur),
    ])
  },
})
