import type { TimeUnit } from '../model/events.js'
import type { ThreadStateRecord, TraceRecord } from '../model/records.js'
import { elapsed } from '../model/time.js'
import { trackersWith } from './family.js'
import type { Core, FamilyTracker, TrackersWith } from './family.js'
import type { Thread } from './model.js'
import type { Routes } from './routes.js'
import type {
  Activity,
  CpuView,
  EventHandlers,
  NotesView,
  Queueing,
  RunsView,
  ThreadView,
  TraceExtent,
  TraceView,
  WakeView,
} from './view.js'

/** The view that analyses get. It shows the trackers' own objects, and copies nothing. */
export class LiveView implements TraceView {
  readonly #core: Core
  readonly #routes: Routes
  readonly #families: TrackersWith<'activitiesOf'>
  readonly #block: TrackersWith<'busySince'>[number] | undefined

  constructor(core: Core, families: readonly FamilyTracker[], routes: Routes) {
    this.#routes = routes
    this.#core = core
    this.#block = trackersWith('busySince', families)[0]
    this.#families = trackersWith('activitiesOf', families)
  }

  get notes(): NotesView {
    return this.#core.notes
  }

  get now(): number {
    return this.#core.trace.lastTs
  }

  get extent(): TraceExtent {
    return this.#core.trace.extent
  }

  get holeEnd(): number {
    return this.#core.trace.holeEnd
  }

  get timeUnit(): TimeUnit {
    return this.#core.trace.stats.time_unit
  }

  cpu(id: number): CpuView | undefined {
    return this.#core.trace.knownCpu(id)
  }

  runsOn(cpu: number): RunsView | undefined {
    return this.#core.sched.queues.runsOn(cpu)
  }

  threads(): Iterable<ThreadView> {
    return this.#core.threads.allWithIdle()
  }

  activitiesOf(thread: ThreadView): readonly Activity[] {
    let all: readonly Activity[] = this.#core.slices.openOn(thread as Thread)
    for (const family of this.#families) {
      const more = family.activitiesOf(thread as Thread)
      if (more.length > 0) all = [...all, ...more].sort((a, b) => a.order - b.order)
    }
    return all
  }

  *openRecords(ts: number): Iterable<TraceRecord> {
    yield* this.#core.sched.openRecords(ts)
    for (const { irqs } of this.#core.trace.cpus())
      for (const irq of irqs.toReversed())
        yield { ...irq, dur: elapsed(irq.ts, Math.max(irq.ts, ts)), incomplete: 'end' }
  }

  openSpanOf(thread: ThreadView): ThreadStateRecord | undefined {
    return thread.state && this.#core.sched.states.recordOf(thread as Thread, thread.state, this.now, 'end')
  }

  queueingOf(thread: ThreadView): Queueing {
    return this.#core.sched.queues.queueingOf(thread as Thread, this.now)
  }

  wakeOf(thread: ThreadView): WakeView | undefined {
    const { state, wake, pendingWake } = thread as Thread
    return state?.isWaiting ? pendingWake : wake
  }

  busySince(device: string): number | undefined {
    return this.#block?.busySince(device)
  }

  listenTo(handlers: EventHandlers): void {
    this.#routes.add(handlers)
  }

  hasSeen(eventName: string): boolean {
    return eventName === 'sched_switch' ? this.#core.sched.sawSwitch : this.#routes.hasSeen(eventName)
  }
}
