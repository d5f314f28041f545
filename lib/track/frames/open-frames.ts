// The frames that are under way in each process, and when each is finished.
import { BoundedMap } from '../../model/bounded-map.js'
import { FRAME_LIMITS } from '../../model/limits.js'
import type { Incomplete } from '../../model/records.js'
import type { Core } from '../family.js'
import { Evidence } from '../model.js'
import type { Thread } from '../model.js'
import { FrameTimeline, hasStarted, isWhole } from './frame-timeline.js'
import { Frame } from './frame.js'
import type { TimelineRow } from './frame.js'
import type { Verdicts } from './verdicts.js'

/** How long a frame with no open slice waits for a buffer, a fence or the end of its row. */
const PATIENCE = 2e9
const NONE: readonly Frame[] = []

export class OpenFrames {
  readonly timeline = new FrameTimeline(row => {
    this.#core.trace.count('evicted')
    this.#finishAlone(row, 'evicted')
  })
  readonly #core: Core
  readonly #verdicts: Verdicts
  /** By pid, oldest first. */
  readonly #ofProcesses = new BoundedMap<number, Frame[]>(FRAME_LIMITS.processes, {
    onEvict: frames => frames.forEach(frame => this.#evict(frame)),
  })

  constructor(core: Core, verdicts: Verdicts) {
    this.#core = core
    this.#verdicts = verdicts
  }

  of(pid: number): readonly Frame[] {
    return this.#ofProcesses.get(pid) ?? NONE
  }

  all(): Frame[] {
    return [...this.#ofProcesses.values()].flat()
  }

  add(frame: Frame): Frame {
    const frames = this.#ofProcesses.get(frame.pid)
    if (frames) frames.push(frame)
    else this.#ofProcesses.set(frame.pid, [frame])
    this.#core.trace.listener?.frameBegan?.(frame)
    if (frames && frames.length > FRAME_LIMITS.ofAProcess) this.#evict(frames.shift()!)
    return frame
  }

  /** Finishes the frame if nothing more can come for it. */
  check(frame: Frame): void {
    if (frame.openSlices > 0 || frame.awaitsBuffer || frame.fences.length > 0) return
    const row = this.timeline.find(frame.pid, frame.id)
    if (row && hasStarted(row, 'actual') && !isWhole(row)) return
    // After a callback that has drawn nothing yet, another thread may still do so.
    if (frame.handedOver || frame.render || frame.vsync) this.finish(frame)
  }

  /** A thread's callback has ended, so its earlier ones that drew nothing never will. */
  finishIdleBefore(latest: Frame): void {
    for (const frame of this.of(latest.pid).slice()) {
      if (frame === latest) return
      if (frame.thread === latest.thread && isIdle(frame) && !this.timeline.find(frame.pid, frame.id)?.openSlices)
        this.finish(frame)
    }
  }

  /** `incomplete` counts only if the frame was cut short by it. */
  finish(frame: Frame, incomplete?: Incomplete, ts: number = frame.end): void {
    const frames = this.#ofProcesses.get(frame.pid)
    const index = frames?.indexOf(frame) ?? -1
    if (!frames || index < 0) return
    frames.splice(index, 1)
    if (frames.length === 0) this.#ofProcesses.delete(frame.pid)
    this.#judge(frame, incomplete, ts)
  }

  #judge(frame: Frame, incomplete: Incomplete | undefined, ts: number): void {
    const row = this.timeline.find(frame.pid, frame.id)
    if (row) this.timeline.remove(row)
    if (row && hasStarted(row, 'actual')) frame.row = row
    if (incomplete && (frame.openSlices > 0 || frame.row?.openSlices)) {
      frame.incomplete ??= incomplete
      if (!frame.handedOver) frame.end = Math.max(frame.end, ts)
    }
    this.#verdicts.add(frame)
  }

  /** FrameTimeline has said all that it will of this frame. */
  onRow(row: TimelineRow): void {
    const frame = this.of(row.pid).find(({ id }) => id === row.id)
    if (frame) this.check(frame)
    else this.#finishAlone(row)
  }

  /** Gives up on what should have come by now. */
  expire(now: number): void {
    for (const frame of this.all())
      if (frame.openSlices === 0 && now - frame.end > PATIENCE && !this.timeline.find(frame.pid, frame.id)?.openSlices)
        this.finish(frame)
    for (const row of this.timeline.rows())
      if (!hasStarted(row, 'actual') && now - row.expected.end > PATIENCE) this.timeline.remove(row)
  }

  endAll(ts: number, incomplete: Incomplete): void {
    for (const frame of this.all()) this.finish(frame, incomplete, ts)
    for (const row of this.timeline.rows()) this.#finishAlone(row, incomplete)
  }

  #finishAlone(row: TimelineRow, incomplete?: Incomplete): void {
    this.timeline.remove(row)
    if (!hasStarted(row, 'actual')) return
    const frame = new Frame('timeline', row.pid, this.#mainThreadOf(row), row.actual.start)
    frame.id = row.id
    frame.row = row
    frame.end = row.actual.end
    if (row.openSlices > 0) frame.incomplete = incomplete
    this.#verdicts.add(frame)
  }

  /** The process is alive, so it has a main thread, even if that has had no event. */
  #mainThreadOf({ pid, actual }: TimelineRow): Thread {
    const { threads } = this.#core
    const thread = threads.live(pid) ?? threads.lastDead(pid) ?? threads.create(pid, actual.start, true)
    threads.processes.learnPid(thread, pid, Evidence.marker, actual.start)
    return thread
  }

  #evict(frame: Frame): void {
    if (frame.openSlices > 0) this.#core.trace.count('evicted')
    this.#judge(frame, 'evicted', this.#core.trace.lastTs)
  }
}

function isIdle({ openSlices, awaitsBuffer, handedOver }: Frame): boolean {
  return openSlices === 0 && !awaitsBuffer && !handedOver
}
