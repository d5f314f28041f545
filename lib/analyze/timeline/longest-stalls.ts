import { sureDur } from '../findings/groups.js'
import type { StallReport } from '../stalls/report.js'

/** Keeps the longest of the stalls that it is given. One in which events were lost counts with its sure length. */
export class LongestStalls {
  /** The longest first. */
  readonly reports: StallReport[] = []
  readonly #cap: number

  constructor(cap: number) {
    this.#cap = cap
  }

  wouldKeep(report: StallReport): boolean {
    return this.reports.length < this.#cap || sureDur(report) > sureDur(this.reports.at(-1)!)
  }

  add(report: StallReport): void {
    if (!this.wouldKeep(report)) return
    const dur = sureDur(report)
    this.reports.splice(this.reports.findLastIndex(kept => sureDur(kept) >= dur) + 1, 0, report)
    this.reports.splice(this.#cap)
  }
}
