// A stall as the page shows it: in the words of `explain`, and with its path.
import type { ThreadKeys } from '../../model/records.js'
import type { PageStall, PathSegment, StallPart } from '../../output/page/data.js'
import { sureDur } from '../findings/groups.js'
import { reasonNamed } from '../reasons/index.js'
import type { PathStep, StallReason, StallReport, Who } from '../stalls/report.js'
import { causeLines, notesOf } from '../stalls/text.js'
import { headline } from '../stalls/wording.js'

const CAUSES_SHOWN = 4
/** A reason with less of the stall's time would not show in its bar. */
const SMALLEST_PART = 0.005

/** The report, with only the longest steps of a path that has more than `maxSteps`. */
export function withShortPath(report: StallReport, maxSteps: number): StallReport {
  const { path = [] } = report
  if (path.length <= maxSteps) return report
  const kept = new Set(path.toSorted((a, b) => b.dur - a.dur).slice(0, maxSteps))
  return { ...report, path: path.filter(step => kept.has(step)) }
}

export function pageStallOf(report: StallReport): PageStall {
  const { record, who, reasons, path = [] } = report
  const lines = causeLines(report, CAUSES_SHOWN)
  const named = [who, ...reasons.flatMap(reason => [...reason.hops.map(hop => hop.waker), reason.subject, reason.who])]
  const subjects = new Set(reasons.map(({ record, subject }) => `${record.reason} ${subject?.utid}`))
  return {
    ts: record.ts,
    dur: record.dur,
    sureDur: sureDur(report),
    headline: headline(report).join(' '),
    causes: lines.map(([dur, phrases, hops = [], reason]) => ({
      dur,
      ...chargeOf(dur, reason),
      text: phrases.join(' '),
      hops: hops.map(hop => hop.join(' ')),
    })),
    parts: reasons
      .filter(reason => reason.record.dur >= record.dur * SMALLEST_PART)
      .map(({ record: { dur, reason, utid } }) => ({ dur, reason, utid })),
    notes: notesOf(report, lines),
    threads: [...new Map(named.flatMap(one => (one ? [[one.utid, asNamedInText(one)]] : []))).values()],
    path: path.map(step => segmentOf(step, subjects)),
  }
}

/** A line that sums up the runs of several threads has no one colour, so it gets no reason. */
function chargeOf(dur: number, first: StallReason | undefined): Omit<StallPart, 'dur'> {
  const { reason, utid, dur: ofFirst = 0 } = first?.record ?? {}
  const isSum = dur > ofFirst && (reason === 'work' || reason === 'competition')
  return isSum ? { reason: undefined, utid: undefined } : { reason, utid }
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
