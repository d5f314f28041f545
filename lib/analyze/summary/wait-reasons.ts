// Why a wait for a CPU was long. The summary asks only about the few waits that its tables show.
import { STALL_HISTORY } from '../../model/limits.js'
import type { ThreadStateRecord, TraceRecord } from '../../model/records.js'
import type { StallReasonRecord } from '../../model/stall-records.js'
import { later } from '../../model/time.js'
import type { Queueing, ThreadView, WakeView } from '../../track/view.js'
import { CpuSpeeds } from '../stalls/cpu-speeds.js'
import { EvidenceKeeper } from '../stalls/evidence-keeper.js'
import { explainStall } from '../stalls/explain-stall.js'
import type { Stall } from '../stalls/rules.js'
import { mayBeThrottled, throttledTimes } from '../stalls/throttled.js'
import type { TimeWindow } from './window.js'

/** A shorter wait does not say who was in its way either. */
const SHORTEST = 1e6

export class WaitReasons extends EvidenceKeeper {
  /** Whether the summary should read the tracker's records now, while the history and the threads are as they left them. */
  #hasNewWait: boolean = false
  readonly #threadOfWait = new WeakMap<ThreadStateRecord, ThreadView>()
  readonly #cpuSpeeds = new CpuSpeeds()
  readonly #onTimeJump: () => void

  constructor(onTimeJump: () => void) {
    super(STALL_HISTORY)
    this.#onTimeJump = onTimeJump
  }

  get isDue(): boolean {
    return this.#hasNewWait || this.history.needsPruning
  }

  override spanClosed(
    thread: ThreadView,
    record: ThreadStateRecord,
    end: number,
    waker: ThreadView | undefined,
    wake: WakeView | undefined,
    queueing: Queueing | undefined,
  ): void {
    if (record.state_class !== 'runnable' || record.dur < SHORTEST) return
    super.spanClosed(thread, record, end, waker, wake, queueing)
    this.#threadOfWait.set(record, thread)
    this.#hasNewWait = true
  }

  /** Slices do not bear on a wait's reason. */
  override activityBegan(): void {}
  override activityEnded(): void {}

  override timeJumped(): void {
    super.timeJumped()
    this.#onTimeJump()
  }

  /** Call this before the tables get the records, and `prune` after. */
  read(records: readonly TraceRecord[]): void {
    this.#hasNewWait = false
    for (const record of records) this.noteRecord(record)
  }

  prune(): void {
    if (this.history.needsPruning)
      this.history.prune(({ state, since }) => (state?.class === 'runnable' ? since : Infinity))
  }

  firstReasonOf(wait: ThreadStateRecord): StallReasonRecord | undefined {
    const stall = this.#stallOf(wait)
    const context = { cpuSpeeds: this.#cpuSpeeds, machine: this.machine, detailsCauses: false, timeUnit: undefined }
    return stall && explainStall(stall, false, context).record.reasons![0]
  }

  /** The part of a wait, inside the window, in which its cgroup had spent its CPU quota. */
  quotaDurOf(wait: ThreadStateRecord, window: TimeWindow): number {
    const stall = mayBeThrottled(wait, this.machine) ? this.#stallOf(wait) : undefined
    const times = stall ? throttledTimes(stall, this.machine) : []
    return times.reduce((sum, { reason, ts, dur }) => sum + (reason === 'cpu_quota' ? window.overlap(ts, dur) : 0), 0)
  }

  #stallOf(span: ThreadStateRecord): Stall | undefined {
    if (span.dur < SHORTEST) return undefined
    // A wait that is still open at the end of an interval has only a copy of its record.
    const thread = this.#threadOfWait.get(span) ?? [...this.view.threads()].find(({ utid }) => utid === span.utid)
    const { ts: start, dur, incomplete } = span
    return thread && { kind: 'state', thread, start, end: later(start, dur), span, incomplete, history: this.history }
  }
}
