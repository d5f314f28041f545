// The figures of a diagnosis that are no findings: those that limits are set on, and the waits of kernel threads.
import { ChosenThreads } from '../../filter/chosen-threads.js'
import { BoundedMap } from '../../model/bounded-map.js'
import type { DiagnosisRecord } from '../../model/finding-records.js'
import { FINDING_LIMITS } from '../../model/limits.js'
import type { ThreadStateRecord } from '../../model/records.js'
import type { StallSettings } from '../../model/settings.js'
import type { FrameView, ThreadView, TraceView, TrackListener } from '../../track/view.js'
import type { AppFrames } from '../frames/apps.js'
import { appName } from '../frames/text.js'
import type { StallReport } from '../stalls/report.js'
import { shortName } from '../stalls/wording.js'
import { Latency } from '../summary/latency.js'
import { BusyThreads, SHORTEST_RUN } from './busy-threads.js'
import type { App, Launches } from './diagnosed.js'
import { sureDur } from './groups.js'

type Reported = Pick<DiagnosisRecord, 'launches' | 'longest_stall' | 'latency_p99' | 'kernel_waits'>

export class Figures implements TrackListener {
  readonly busyThreads: BusyThreads = new BusyThreads()
  readonly #view: () => TraceView
  readonly #threads: ChosenThreads
  readonly #window: readonly [number, number]
  readonly #latency = new Latency()
  readonly #launches = new BoundedMap<string, Launches>(FINDING_LIMITS.groups)
  #longest: Reported['longest_stall']
  #kernel: Reported['kernel_waits']

  constructor(settings: StallSettings, view: () => TraceView) {
    this.#view = view
    this.#threads = new ChosenThreads(settings, view)
    this.#window = settings.time ?? [0, Infinity]
  }

  spanClosed(thread: ThreadView, { state_class, ts, dur, incomplete }: ThreadStateRecord, end: number): void {
    const isWait = state_class === 'runnable'
    if (!(isWait || (dur >= SHORTEST_RUN && state_class === 'running')) || incomplete === 'lost') return
    if (!this.#isChosen(thread, ts, end)) return
    if (isWait) this.#latency.add(dur, ts)
    else this.busyThreads.noteRun(thread, ts, end)
  }

  frameBegan({ thread }: FrameView): void {
    const { now } = this.#view()
    if (!thread) return
    if (thread.runningOn && this.#isChosen(thread, thread.since, now))
      this.busyThreads.noteRun(thread, thread.since, now)
    this.busyThreads.noteFrame(thread, now)
  }

  #isChosen(thread: ThreadView, ts: number, end: number): boolean {
    return ts <= this.#window[1] && end > this.#window[0] && this.#threads.has(thread)
  }

  addStall(report: StallReport): void {
    const { startup, who, record } = report
    if (report.delays) this.busyThreads.noteStall(report.thread, record.ts, record.ts + record.dur)
    if (!startup) {
      const dur = sureDur(report)
      // One that had not ended, or in which events were lost, may have been longer.
      if (dur > (this.#longest?.dur ?? 0))
        this.#longest = { dur, comm: shortName(who), doubtful: record.incomplete ? true : undefined }
      return
    }
    const { name: process, category: name } = startup
    const key = `${name} ${process}`
    const { stalls, dur, max, doubtful } = this.#launches.get(key) ?? { stalls: 0, dur: 0, max: 0 }
    const sums = { stalls: stalls + 1, dur: dur + record.dur, max: Math.max(max, record.dur) }
    this.#launches.set(key, { process, name, ...sums, doubtful: record.incomplete ? true : doubtful })
  }

  addKernelWait(report: StallReport): void {
    const dur = sureDur(report)
    const kernel = (this.#kernel ??= { stalls: 0, dur: 0, max: 0, comm: '' })
    kernel.stalls++
    kernel.dur += dur
    if (dur > kernel.max) Object.assign(kernel, { max: dur, comm: shortName(report.who) })
  }

  report(): Reported {
    return {
      launches: [...this.#launches.values()],
      longest_stall: this.#longest,
      latency_p99: this.#latency.report()?.p99,
      kernel_waits: this.#kernel,
    }
  }
}

export function appOf(app: AppFrames): App {
  const { frames, drawn, late, compositor_late, p50, p90, p99, refresh, refresh_assumed, differences } = app
  return {
    process: appName(app),
    frames,
    drawn,
    late,
    compositor_late,
    p50,
    p90,
    p99,
    refresh,
    refresh_assumed,
    notes: differences.length > 0 ? [...differences] : undefined,
  }
}
