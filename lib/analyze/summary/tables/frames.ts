// Each app's frames, and the longest start-ups.
import { BoundedMap } from '../../../model/bounded-map.js'
import type { RecordOfType } from '../../../model/records.js'
import { byLateFrames, FrameCounts, hertz } from '../../frames/counts.js'
import type { FrameFigures } from '../../frames/counts.js'
import { Longest } from '../longest.js'
import { ownerLabel, ownerPrinter } from '../owners.js'
import type { Owner, OwnerLabel } from '../owners.js'
import { defineTable } from '../table.js'

type AppRow = OwnerLabel & FrameFigures
type Startup = RecordOfType<'startup'>

export const frames = defineTable({
  reads: ['frame'],
  count({ limits, owners }) {
    let dropped = 0
    const apps = new BoundedMap<Owner, FrameCounts>(limits.rows, { onEvict: () => dropped++ })
    return {
      add(frame) {
        const { utid = 0, tid = 0 } = frame
        const owner = owners.of({ ...frame, utid, tid })
        if (!apps.has(owner)) apps.set(owner, new FrameCounts())
        apps.get(owner)!.add(frame)
      },
      report(): { frames: AppRow[] } {
        const rows = [...apps].flatMap(([owner, counts]) => {
          const figures = counts.report()
          return figures ? [{ ...ownerLabel(owner), ...figures }] : []
        })
        return { frames: rows.sort(byLateFrames) }
      },
      dropped: () => dropped,
    }
  },
  print({ frames }, page) {
    const appText = ownerPrinter(frames)
    const percentile = (title: string, key: 'p50' | 'p90' | 'p99') =>
      page.id<AppRow>(title, row => (row[key] === undefined ? undefined : page.time.duration(row[key])))
    page.table('Frames', frames, [
      page.text('APP', appText),
      page.optional(page.id('HZ', row => (row.refresh_assumed ? undefined : hertz(row)))),
      page.id('FRAMES', row => (row.drawn > 0 ? row.frames : undefined)),
      page.count('LATE', row => row.late),
      page.id('SHARE', ({ late_share: share }) => (share === undefined ? undefined : `${(100 * share).toFixed(1)}%`)),
      percentile('P50', 'p50'),
      percentile('P90', 'p90'),
      percentile('P99', 'p99'),
      page.duration('MAX', row => row.max),
      page.optional(page.moment('MAX AT', row => row.max_ts)),
    ])
  },
})

export const startups = defineTable({
  reads: ['startup'],
  count({ limits }) {
    const longest = new Longest<Startup>(limits.rows)
    return { add: startup => longest.add(startup), report: () => ({ startups: longest.sorted() }) }
  },
  print({ startups }, page) {
    page.table('Start-ups', startups, [
      page.text('APP', row => row.name),
      page.text('KIND', row => row.category),
      page.duration(
        'TOOK',
        row => row.dur,
        row => row.incomplete !== undefined,
      ),
      page.moment('AT', row => row.ts),
    ])
  },
})
