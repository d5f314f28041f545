// What happened in a range of time.
import type { ThreadKeys } from '../model/records.js'
import type { Hit } from './hits.js'
import { firstReaching, isLost } from './rows.js'
import type { Span, TimeRange } from './rows.js'
import { isRun } from './trace.js'
import type { Owner, Trace } from './trace.js'

export interface Measure {
  /** The threads that ran, the busiest first. */
  ran: { name: string; dur: number; longest: Hit }[]
  /** The slices that begin and end in the range, the longest first. */
  slices: Hit[]
  hasLoss: boolean
}

export function measure(trace: Trace, [from, to]: TimeRange): Measure {
  const overlap = ({ start, end }: Span): number => Math.min(end, to) - Math.max(start, from)
  const ran = new Map<number, Measure['ran'][number]>()
  const slices: Hit[] = []
  let hasLoss = false
  function addRun(owner: Owner, span: Span): void {
    const { utid } = span.record as ThreadKeys
    const thread = trace.threads.get(utid)
    // A run is both on its CPU and on its thread, unless the filters have cut one of them.
    if (owner.cpu !== undefined && thread?.lanes[0]!.name === 'states') return
    const sum = ran.get(utid) ?? { name: thread?.name ?? span.name, dur: 0, longest: { owner, span } }
    sum.dur += overlap(span)
    if (overlap(span) > overlap(sum.longest.span)) sum.longest = { owner, span }
    ran.set(utid, sum)
  }
  for (const owner of trace.groups.flatMap(group => group.owners)) {
    for (const row of owner.lanes.flatMap(lane => lane.rows)) {
      for (let at = firstReaching(row, from); at < row.length && row[at]!.start <= to; at++) {
        const span = row[at]!
        if (isLost(span)) hasLoss ||= owner.cpu !== undefined || trace.cpus.size === 0
        else if (isRun(span) && overlap(span) > 0) addRun(owner, span)
        else if (span.record?.type === 'slice' && span.start >= from && span.end <= to) slices.push({ owner, span })
      }
    }
  }
  slices.sort((a, b) => overlap(b.span) - overlap(a.span))
  return { ran: [...ran.values()].sort((a, b) => b.dur - a.dur), slices, hasLoss }
}
