// A stall as the page shows it: in the words of `explain`, and with its path.
import type { StallRecord, ThreadKeys } from '../../model/records.js'
import type { PageStall, PathSegment } from '../../output/page/data.js'
import { reasonNamed } from '../reasons/index.js'
import type { PathStep, StallReport, Who } from '../stalls/report.js'
import { causeLines, notesOf } from '../stalls/text.js'
import { headline } from '../stalls/wording.js'

const CAUSES_SHOWN = 4
/** A reason with less of the stall's time would not show in its bar. */
const SMALLEST_PART = 0.005

/** A stall in which events were lost may have been as short as the sum of its known causes. */
export function sureDurOf({ dur, incomplete, causes }: StallRecord): number {
  return incomplete === 'lost' ? causes.reduce((sum, part) => sum + (part.cause === 'unknown' ? 0 : part.dur), 0) : dur
}

export function pageStallOf(report: StallReport, maxSegments: number): PageStall {
  const { record, who, reasons, path = [] } = report
  const lines = causeLines(report, CAUSES_SHOWN)
  const named = [who, ...reasons.flatMap(reason => [...reason.hops.map(hop => hop.waker), reason.subject, reason.who])]
  const subjects = new Set(reasons.map(({ record, subject }) => `${record.reason} ${subject?.utid}`))
  return {
    ts: record.ts,
    dur: record.dur,
    sureDur: sureDurOf(record),
    headline: headline(report).join(' '),
    causes: lines.map(([dur, phrases, hops = [], reason]) => ({
      dur,
      reason: reason?.record.reason,
      utid: reason?.record.dur === dur ? reason.record.utid : undefined,
      text: phrases.join(' '),
      hops: hops.map(hop => hop.join(' ')),
    })),
    parts: reasons
      .filter(reason => reason.record.dur >= record.dur * SMALLEST_PART)
      .map(({ record: { dur, reason, utid } }) => ({ dur, reason, utid })),
    notes: notesOf(report, lines),
    threads: [...new Map(named.flatMap(one => (one ? [[one.utid, asNamedInText(one)]] : []))).values()],
    path: longestSteps(path, maxSegments).map(step => segmentOf(step, subjects)),
  }
}

function longestSteps(path: readonly PathStep[], count: number): readonly PathStep[] {
  if (path.length <= count) return path
  const kept = new Set(path.toSorted((a, b) => b.dur - a.dur).slice(0, count))
  return path.filter(step => kept.has(step))
}

/** The text calls a main thread by its process's name. */
function asNamedInText({ utid, tid, pid, comm, processName }: Who): ThreadKeys {
  return { utid, tid, comm: (tid === pid && processName) || comm }
}

/** A thread that only had the CPU while another was throttled is not to blame, so the path does not lead to it. */
function segmentOf(step: PathStep, subjects: ReadonlySet<string>): PathSegment {
  const { ts, dur, cause, reason, resource, cpu, utid, via } = step
  const { charges, isThrottling } = reasonNamed(reason)
  const isBystander = charges === 'nobody' && via.length > 0 && !subjects.has(`${reason} ${utid}`)
  const chain = utid === undefined || isBystander ? via : [...via, utid]
  return { ts, dur, reason, resource, cpu: isThrottling || cause === 'waiting' ? undefined : cpu, chain }
}
