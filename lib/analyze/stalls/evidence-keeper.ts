import type { TraceRecord } from '../../model/records.js'
import type { CpuView, ThreadView, TraceView, TrackListener } from '../../track/view.js'
import { Witnesses } from '../reasons/witnesses.js'
import type { Handler } from '../reasons/witnesses.js'
import { HistoryKeeper } from '../walk/history-keeper.js'
import { TracedMachine } from './machine.js'

/** The base of an analysis that gives reasons: besides the history, it feeds the reasons their evidence. */
export abstract class EvidenceKeeper extends HistoryKeeper {
  protected readonly machine: TracedMachine = new TracedMachine()
  #witnesses!: Witnesses

  override start(view: TraceView): TrackListener {
    super.start(view)
    this.machine.view = view
    this.#witnesses = Witnesses.of(this.history, this.machine)
    view.listenTo(Object.fromEntries([...this.#witnesses.handlers.keys()].map(name => [name, this.#passOn(name)])))
    return this
  }

  override cpuSliceClosed(cpu: CpuView, thread: ThreadView, end: number, prio: number | undefined): void {
    super.cpuSliceClosed(cpu, thread, end, prio)
    this.#witnesses.noteRunEnd(cpu, thread, end)
  }

  override timeJumped(): void {
    super.timeJumped()
    this.#witnesses = Witnesses.of(this.history, this.machine)
  }

  /** Give it every finished record, before anything is explained. */
  protected noteRecord(record: TraceRecord): void {
    if (record.type === 'sched_slice' || record.type === 'thread_state') return this.machine.note(record)
    if (record.type === 'lost' && record.reason === 'mismatch') this.machine.mismatchedSwitches++
    this.history.noteRecord(record)
    this.#witnesses.noteRecord(record)
  }

  /** A jump in time replaces the witnesses, so their handlers are looked up anew. */
  #passOn(name: string): Handler {
    return (event, cpu, actor) => {
      for (const handler of this.#witnesses.handlers.get(name)!) handler(event, cpu, actor)
    }
  }
}
