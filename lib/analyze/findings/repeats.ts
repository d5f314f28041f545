// In the text of a live `explain`, a stall like an earlier one is counted and not told again.
import { BoundedMap } from '../../model/bounded-map.js'
import { FINDING_LIMITS } from '../../model/limits.js'
import { counted } from '../../model/warnings.js'
import { timeText } from '../../output/text.js'
import { wrapped } from '../../output/wrap.js'
import { reasonNamed } from '../reasons/index.js'
import type { StallItem, StallReport } from '../stalls/report.js'
import { describeItem } from '../stalls/text.js'
import type { StallTextStyle } from '../stalls/text.js'
import { shortName } from '../stalls/wording.js'
import { firstReasonOf, identityOf } from './first-reason.js'
import { findingKey } from './names.js'

interface Run {
  /** The last stall that was told in full. */
  readonly told: StallReport
  /** "api (CPU quota /pod-7)" */
  readonly label: string
  /** Of the repeats since then. */
  count: number
  dur: number
  max: number
  lastTs: number
  /** The count that was last printed, and when. */
  printed: number
  printedAt: number
}

/** A count is printed when it has grown by this factor, or once this time has passed. */
const GROWTH = 4
const COUNT_INTERVAL = 5e9
/** A stall is told in full after so long a pause, or if it is so many times as long as the one that was told. */
const PAUSE = 60e9
const MUCH_LONGER = 2

export class FoldedRepeats {
  readonly #style: StallTextStyle
  readonly #runs = new BoundedMap<string, Run>(FINDING_LIMITS.groups, { onEvict: run => this.#printCount(run) })
  /** Those with repeats that no line has counted yet, in the order of their first such repeat. */
  readonly #behind = new Set<Run>()
  #now: number = 0
  #text: string = ''

  constructor(style: StallTextStyle) {
    this.#style = style
  }

  describe(item: StallItem): string {
    if (item.type === 'report') this.#now = item.record.ts + item.record.dur
    for (const run of this.#behind)
      if (item.type === 'totals' || this.#now - run.printedAt >= COUNT_INTERVAL) this.#printCount(run)
    if (item.type !== 'report' || !this.#folds(item)) this.#text += describeItem(item, this.#style)
    const text = this.#text
    this.#text = ''
    return text
  }

  #folds(report: StallReport): boolean {
    const { ts, dur, ongoing } = report.record
    if (ongoing) return false
    const first = firstReasonOf(report)
    const identity = identityOf(report, first)
    const key = findingKey(identity)
    const run = this.#runs.get(key)
    // The text of a stall also names its snapshot, so the first one of each snapshot is told.
    if (
      run &&
      ts - run.lastTs < PAUSE &&
      dur < MUCH_LONGER * run.told.record.dur &&
      report.record.snapshot === run.told.record.snapshot
    ) {
      Object.assign(run, { count: run.count + 1, dur: run.dur + dur, max: Math.max(run.max, dur), lastTs: ts })
      this.#behind.add(run)
      if (run.count >= GROWTH * Math.max(1, run.printed) || this.#now - run.printedAt >= COUNT_INTERVAL)
        this.#printCount(run)
      return true
    }
    if (run) this.#printCount(run)
    const cause = [reasonNamed(identity.reason).label, identity.resource ?? (first.culprit && shortName(first.culprit))]
    const label = `${shortName(report.who)} (${cause.filter(Boolean).join(': ')})`
    this.#runs.set(key, { told: report, label, count: 0, dur: 0, max: 0, lastTs: ts, printed: 0, printedAt: this.#now })
    return false
  }

  #printCount(run: Run): void {
    if (!this.#behind.delete(run)) return
    const { told, label, count, dur, max, lastTs } = run
    const { width, timeOfDay } = this.#style
    const { duration, moment } = timeText(told.timeUnit)
    const length = count > 1 ? `${duration(dur)} in all, up to ${duration(max)}` : duration(dur)
    this.#text += wrapped(
      `${timeOfDay?.(lastTs) ?? moment(lastTs)}  `,
      [`${label}:`, `${counted(count, 'repeat')},`, length],
      width,
      8,
    )
    run.printed = count
    run.printedAt = this.#now
  }
}
