// All the stalls of a trace, added up by cause and by reason.
import { MAX_CAUSES, TOTALS_LIMITS } from '../../model/limits.js'
import type { CauseKind, LostRecord, StallTotalsRecord } from '../../model/records.js'
import { REASONS } from '../reasons/index.js'
import type { Machine } from '../reasons/reason.js'
import { restsOnAbsence } from '../reasons/unseen-runs.js'
import { causeKey } from './causes.js'
import { eventAdvice, eventsThatWouldHelp } from './missing-events.js'
import type { StallReport, TotalsReport, Who } from './report.js'

interface Row<Kind> {
  readonly kind: Kind
  readonly resource: string | undefined
  who: Who | undefined
  dur: number
  stalls: number
  doubtfulDur: number
  /** The advice of its longest stall. */
  advice: string | undefined
  longest: number
}

/** All entries have all the keys, since one shape of object is faster. */
type Entry<Kind> = Omit<Row<Kind>, 'longest'>

function entryOf<Kind>(
  kind: Kind,
  who: Who | undefined,
  dur: number,
  resource?: string,
  doubtfulDur: number = 0,
  advice?: string,
): Entry<Kind> {
  // What is unknown is nobody's fault.
  return { kind, who: kind === 'unknown' ? undefined : who, dur, resource, stalls: 1, doubtfulDur, advice }
}

/** Sums by kind, thread and resource. Past the caps, the shortest lose their thread and resource. */
class Rows<Kind> {
  readonly #rows = new Map<unknown, Row<Kind>>()
  readonly #keyOf: (entry: Entry<Kind>) => unknown
  #nameBytes: number = 0

  constructor(keyOf: (entry: Entry<Kind>) => unknown) {
    this.#keyOf = keyOf
  }

  add(entry: Entry<Kind>): void {
    this.#addTo(entry)
    if (this.#rows.size > TOTALS_LIMITS.rows || this.#nameBytes > TOTALS_LIMITS.nameBytes)
      this.#keepLongest(this.#rows.size >> 1)
  }

  result(): Row<Kind>[] {
    this.#keepLongest(MAX_CAUSES)
    return this.#longestFirst()
  }

  #addTo(entry: Entry<Kind>): void {
    const { kind, who, resource, dur, stalls, doubtfulDur, advice } = entry
    const key = this.#keyOf(entry)
    let row = this.#rows.get(key)
    if (row) this.#nameBytes -= bytesOf(row)
    else this.#rows.set(key, (row = { kind, resource, who, dur: 0, stalls: 0, doubtfulDur: 0, advice, longest: 0 }))
    row.who = who
    this.#nameBytes += bytesOf(row)
    row.dur += dur
    row.stalls += stalls
    row.doubtfulDur += doubtfulDur
    if (dur <= row.longest) return
    row.longest = dur
    row.advice = advice
  }

  #longestFirst(): Row<Kind>[] {
    return [...this.#rows.values()].sort((a, b) => b.dur - a.dur)
  }

  #keepLongest(count: number): void {
    for (const row of this.#longestFirst().filter(isNamed).slice(count)) {
      this.#rows.delete(this.#keyOf(row))
      this.#nameBytes -= bytesOf(row)
      const unnamed = entryOf(row.kind, undefined, row.dur, undefined, row.doubtfulDur)
      unnamed.stalls = 0
      this.#addTo(unnamed)
    }
  }
}

const isNamed = ({ who, resource }: Row<unknown>): boolean => (who ?? resource) !== undefined

function bytesOf({ who, resource = '' }: Row<unknown>): number {
  return (who?.comm?.length ?? 0) + (who?.processName?.length ?? 0) + resource.length
}

const REASON_NUMBERS = new Map(REASONS.map(({ name }, index) => [name, index]))

/** A number where there is no resource, as is usual, since a new string is slow as a key. */
function reasonKey({ kind, who, resource }: Entry<string>): number | string {
  const key = (who?.utid ?? 0) * REASONS.length + REASON_NUMBERS.get(kind)!
  return resource === undefined ? key : `${key} ${resource}`
}

export class Totals {
  stalls: number = 0
  #doubtful: number = 0
  #inHoles: number = 0
  /** The ends of the last stalls whose first reason a loss would put in doubt. */
  readonly #sureEnds: number[] = []
  #slowFrames: number = 0
  #dur: number = 0
  readonly #causes = new Rows<CauseKind>(({ kind, who }) => causeKey(kind, who))
  readonly #reasons = new Rows<string>(reasonKey)
  readonly #wouldHelp = new Set<string>()

  add(report: StallReport): void {
    const { record, kind, reasons } = report
    this.stalls++
    this.#dur += record.dur
    if (kind === 'frame') this.#slowFrames++
    const first = reasons[0]?.record
    if (first && !first.doubtful && record.incomplete !== 'lost' && restsOnAbsence(first.reason))
      if (this.#sureEnds.push(record.ts + record.dur) > TOTALS_LIMITS.sureStalls) this.#sureEnds.shift()
    for (const { cause, dur, utid, tid, upid, pid, comm } of record.causes) {
      const who =
        utid === undefined
          ? undefined
          : { utid, tid: tid!, upid, pid, comm, processName: undefined, parentPid: undefined }
      this.#causes.add(entryOf(cause, who, dur))
    }
    // What is unknown of several threads is one row, in which the stall counts once.
    const firstUnknown = reasons.find(({ record }) => record.reason === 'unknown' && !record.resource)?.record
    for (const { record: own, who, words } of reasons) {
      const { reason, resource, dur, doubtful } = own
      const entry = entryOf(reason, who, dur, resource, doubtful ? dur : 0, words?.advice)
      if (reason === 'unknown' && !resource && own !== firstUnknown) entry.stalls = 0
      this.#reasons.add(entry)
    }
    for (const event of eventsThatWouldHelp(report)) this.#wouldHelp.add(event)
  }

  /** The kernel reports a hole at its end, when the stalls that ended in it have been written. */
  noteHole({ ts, reason }: LostRecord): void {
    if (reason === 'time_jump') this.#sureEnds.length = 0
    for (; (this.#sureEnds.at(-1) ?? -Infinity) > ts; this.#inHoles++) this.#sureEnds.pop()
  }

  addDoubtful(): void {
    this.#doubtful++
  }

  result(
    extent: { ts: number; dur: number },
    frames: number | undefined,
    machine: Machine,
  ): Pick<TotalsReport, 'record' | 'threads' | 'advice' | 'isOfPhone'> {
    const reasons = this.#reasons.result()
    const missing = [...this.#wouldHelp].filter(event =>
      eventAdvice(event, machine.isPhone)?.shownBy.every(one => !machine.hasSeen(one)),
    )
    // The first stalls were written before the trace had shown what it lacks.
    const isPartial = machine.lacksCpus || machine.lacksSwitches
    const record: StallTotalsRecord = {
      type: 'stall_totals',
      ...extent,
      stalls: this.stalls,
      stalled_dur: this.#dur,
      doubtful_stalls: this.#doubtful,
      stalls_in_holes: this.#inHoles || undefined,
      frames,
      slow_frames: frames === undefined ? undefined : this.#slowFrames,
      causes: this.#causes.result().map(({ kind: cause, dur, who, stalls }) => {
        const { utid, tid, upid, pid, comm } = who ?? {}
        return { cause, dur, utid, tid, upid, pid, comm, stalls: who && stalls }
      }),
      reasons: reasons.map(row => {
        const { kind: reason, dur, who, resource, stalls, doubtfulDur } = row
        const { utid, tid, comm } = who ?? {}
        return {
          reason,
          dur,
          utid,
          tid,
          comm,
          resource,
          doubtful: doubtfulDur > dur / 2 || (isPartial && restsOnAbsence(reason)) || undefined,
          stalls: stalls || undefined,
        }
      }),
      missing_events: missing.length > 0 ? missing : undefined,
    }
    return {
      record,
      threads: reasons.map(({ who }) => who),
      advice: reasons.map(({ advice }) => advice),
      isOfPhone: machine.isPhone,
    }
  }
}
