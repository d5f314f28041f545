import type { WarningCode, Warnings } from '../model/warnings.js'

/** Warns when a filter lets nothing through. Without that, a mistyped name would look like a quiet trace. */
export class MatchCheck {
  hasMatched: boolean = false
  #hasRejected: boolean = false

  /** Takes the filter's answer for one record, event or thread, and returns it. */
  note(isMatch: boolean): boolean {
    if (isMatch) this.hasMatched = true
    else this.#hasRejected = true
    return isMatch
  }

  /** An empty input gets no warning here, because the filter is not to blame. */
  warnIfNone(warnings: Warnings, message: string, code: WarningCode = 'NO_MATCH'): void {
    if (this.#hasRejected && !this.hasMatched) warnings.once(code, message)
  }
}
