// Each app's frames: how many were late, and how those differ from the good ones.
import { BoundedMap } from '../../model/bounded-map.js'
import { FRAME_LIMITS } from '../../model/limits.js'
import type { ThreadView } from '../../track/view.js'
import type { CpuSpeeds } from '../stalls/cpu-speeds.js'
import { whoIs } from '../stalls/report.js'
import type { Who } from '../stalls/report.js'
import type { Stall } from '../stalls/rules.js'
import { BusyBreaks } from './busy-breaks.js'
import { byLateFrames, FrameCounts } from './counts.js'
import type { FrameFigures } from './counts.js'
import { differences, FrameProfile } from './profile.js'

export interface AppFrames extends FrameFigures {
  /** The UI thread or the producer of its last frame. */
  readonly who: Who
  /** The process's name, or else that thread's. */
  readonly name: string | undefined
  /** "late frames ran 85% on CPUs 0-3, the others 4%". Only what is large enough to matter. */
  readonly differences: readonly string[]
  /** None of its frames shows when it was asked for, so a busy main thread before a callback makes none late. */
  readonly hidesEarlyTime: boolean
  /** The longest time between two frames in which their thread was busy, and a frame may have been due. Or zero. */
  readonly busyBreak: number
}

interface App {
  thread: ThreadView
  hidesEarlyTime: boolean
  readonly breaks: BusyBreaks
  readonly counts: FrameCounts
  readonly late: FrameProfile
  readonly good: FrameProfile
}

export class Apps {
  /** All the frames that were counted, also those of apps that were given up at the cap. */
  frames: number = 0
  readonly #byProcess = new BoundedMap<string, App>(FRAME_LIMITS.processes)

  add(stall: Stall, cpuSpeeds: CpuSpeeds, now: number): void {
    const { thread, frame } = stall
    if (frame?.late === undefined) return
    const key = thread.upid === undefined ? `thread ${thread.utid}` : `process ${thread.upid}`
    const app = this.#byProcess.get(key) ?? {
      thread,
      hidesEarlyTime: true,
      breaks: new BusyBreaks(),
      counts: new FrameCounts(),
      late: new FrameProfile(),
      good: new FrameProfile(),
    }
    this.#byProcess.set(key, app)
    this.frames++
    app.thread = thread
    app.hidesEarlyTime &&= stall.hidesEarlyTime === true
    app.breaks.add(stall, now)
    app.counts.add(frame)
    if (!frame.incomplete) (frame.late ? app.late : app.good).add(stall, cpuSpeeds)
  }

  /** The app with the most late frames is first. */
  report(): AppFrames[] {
    return Array.from(this.#byProcess.values(), ({ thread, hidesEarlyTime, breaks, counts, late, good }) => ({
      ...counts.report()!,
      hidesEarlyTime,
      busyBreak: breaks.longest,
      who: whoIs(thread),
      name: thread.process?.name ?? thread.comm,
      differences: differences(late, good),
    })).sort(byLateFrames)
  }
}
