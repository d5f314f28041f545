// Stalls, added up by finding. Each group keeps only its worst stall.
import { FINDING_LIMITS } from '../../model/limits.js'
import { knownDur } from '../stalls/report.js'
import type { StallReport } from '../stalls/report.js'
import { firstReasonOf, identityOf } from './first-reason.js'
import type { FirstReason } from './first-reason.js'
import { byHarm, harmOf, standingOf } from './harm.js'
import type { Standing } from './harm.js'
import { findingKey } from './names.js'

export interface Group {
  readonly key: string
  /** These three are those of the worst stall. */
  identity: ReturnType<typeof identityOf>
  worst: { readonly report: StallReport; readonly first: FirstReason }
  standing: Standing
  ts: number
  stalls: number
  dur: number
  max: number
  reasonDur: number
  doubtfulDur: number
  /** That of the stalls in which some CPU's events are missing. */
  holedDur: number
  harm: number
  lateFrames: number
  /** With `--min-dur`, a frame can be a stall and yet not late. */
  hasFramesInTime: boolean
  hasManyThreads: boolean
  hasManyCulprits: boolean
  hasManyCgroups: boolean
}

/** A stall in which events were lost may have been as short as the sum of its known causes. */
export function sureDur(report: StallReport): number {
  return report.record.incomplete === 'lost' ? knownDur(report) : report.record.dur
}

export class Groups {
  /** The stalls of the groups that were given up at the cap. */
  dropped: number = 0
  readonly #groups = new Map<string, Group>()

  /** Returns the key of the stall's group. */
  add(report: StallReport, lateFrames: number, hasHole: boolean): string {
    const first = firstReasonOf(report)
    const identity = identityOf(report, first)
    const key = findingKey(identity)
    const dur = sureDur(report)
    const ofWorst = { identity, worst: { report, first }, standing: standingOf(report, first), max: dur }
    let group = this.#groups.get(key)
    if (!group) {
      if (this.#groups.size >= FINDING_LIMITS.groups) this.#dropLesserHalf()
      const sums = { stalls: 0, dur: 0, reasonDur: 0, doubtfulDur: 0, holedDur: 0, harm: 0, lateFrames: 0 }
      this.#groups.set(
        key,
        (group = {
          key,
          ...ofWorst,
          ...sums,
          ts: Infinity,
          hasFramesInTime: false,
          hasManyThreads: false,
          hasManyCulprits: false,
          hasManyCgroups: false,
        }),
      )
    }
    group.hasManyThreads ||= identity.utid !== group.identity.utid
    group.hasManyCulprits ||= first.isOfPool === true || identity.culprit_comm !== group.identity.culprit_comm
    group.hasManyCgroups ||= report.record.cgroup !== group.worst.report.record.cgroup
    if (dur > group.max) Object.assign(group, ofWorst)
    group.hasFramesInTime ||= report.frame?.late !== true
    group.ts = Math.min(group.ts, report.record.ts)
    group.stalls++
    group.dur += dur
    group.reasonDur += Math.min(dur, first.dur)
    if (first.entry.record.doubtful) group.doubtfulDur += dur
    if (hasHole) group.holedDur += dur
    group.harm += harmOf(dur, ofWorst.standing)
    group.lateFrames += lateFrames
    return key
  }

  ranked(): Group[] {
    return [...this.#groups.values()].sort(byHarm)
  }

  #dropLesserHalf(): void {
    for (const { key, stalls } of this.ranked().slice(FINDING_LIMITS.groups / 2)) {
      this.#groups.delete(key)
      this.dropped += stalls
    }
  }
}
