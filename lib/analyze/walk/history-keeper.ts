import type { HistoryLimits } from '../../model/limits.js'
import type { Incomplete, ThreadStateRecord } from '../../model/records.js'
import type { Activity, CpuView, Queueing, WakeView, ThreadView, TraceView, TrackListener } from '../../track/view.js'
import { History } from './history.js'

/** The base of an analysis that walks: it writes what the tracker tells it into a history. */
export abstract class HistoryKeeper implements TrackListener {
  protected view!: TraceView
  protected history!: History
  readonly #limits: HistoryLimits

  constructor(limits: HistoryLimits) {
    this.#limits = limits
  }

  start(view: TraceView): TrackListener {
    this.view = view
    this.history = new History(view, this.#limits)
    view.listenTo({
      signal_generate: ({ ts, args }, cpu, sender) =>
        sender && this.history.kills.add(ts, cpu, sender, args.sig, args.pid),
    })
    return this
  }

  spanClosed(
    thread: ThreadView,
    record: ThreadStateRecord,
    end: number,
    _waker: ThreadView | undefined,
    wake: WakeView | undefined,
    queueing: Queueing | undefined,
  ): void {
    this.history.noteSpan(thread, record, end, wake, queueing)
  }

  spanAmended(thread: ThreadView, record: ThreadStateRecord): void {
    this.history.amendSpan(thread, record)
  }

  cpuSliceClosed(cpu: CpuView, thread: ThreadView, _end: number, prio: number | undefined): void {
    this.history.noteRun(cpu, thread, prio ?? NaN)
  }

  activityBegan(activity: Activity): void {
    this.history.noteBegin(activity)
  }

  activityEnded(activity: Activity, end: number, _incomplete: Incomplete | undefined): void {
    this.history.noteEnd(activity, end)
  }

  /** Times may now repeat, so a new history begins. The stalls that the jump ended keep the old one, to be walked in. */
  timeJumped(): void {
    this.history.view = undefined
    this.history = new History(this.view, this.#limits)
  }
}
