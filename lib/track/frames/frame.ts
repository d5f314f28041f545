// One frame, while its markers come in, and the record that it becomes.
import { FRAME_LIMITS } from '../../model/limits.js'
import { INCOMPLETE, OPTIONAL_THREAD, SPAN } from '../../model/record-keys.js'
import { boolean, count, defineRecord, oneOf, optional, text } from '../../model/record-spec.js'
import type { RecordOf } from '../../model/record-spec.js'
import type { Incomplete } from '../../model/records.js'
import type { Thread } from '../model.js'
import { isRenderThread, TOOLKIT_NAMES } from './toolkits.js'
import type { Announced, ToolkitName } from './toolkits.js'
import type { FramePart, FrameView } from './view.js'

export const FRAME = defineRecord(
  'frame',
  'One frame of one app, from the vsync at which it was due until it was handed over.',
  {
    ...SPAN,
    ...OPTIONAL_THREAD,
    toolkit: oneOf(...TOOLKIT_NAMES),
    name: optional(text),
    vsync_id: optional(count),
    budget: optional(count),
    refresh: count,
    /** The trace had not shown the display's rate, so `refresh` is that of 60 Hz. */
    refresh_assumed: optional(boolean),
    drawn: boolean,
    /** Left out where missing events allow no verdict. */
    late: optional(boolean),
    /** In refreshes. */
    late_by: optional(count),
    jank_type: optional(text),
    ...INCOMPLETE,
  },
  ['ts', 'dur', 'drawn'],
)
export type FrameRecord = RecordOf<typeof FRAME>

/** A thread takes the frame over at `ts`. */
export interface Stage {
  readonly thread: Thread | undefined
  readonly ts: number
}

/** FrameTimeline's slices for one vsync of one process, merged over its layers. */
export interface TimelineRow {
  readonly pid: number
  readonly id: number
  readonly expected: { start: number; end: number }
  readonly actual: { start: number; end: number }
  jankMask: number
  openSlices: number
}

export class Frame implements FrameView {
  toolkit: ToolkitName
  /** The process, as its own markers and FrameTimeline name it. In a container, that is not the kernel's pid. */
  readonly pid: number
  /** The UI thread, or the producer. */
  readonly thread: Thread | undefined
  start: number
  /** The latest end of a hand-over or of a wait for the GPU. Until there is one, of the callback or of rendering. */
  end: number
  name: string | undefined = undefined
  id: number | undefined = undefined
  vsync: Announced['vsync'] = undefined
  /** The usual time between the buffers of a producer that paces itself. */
  pace: number | undefined = undefined
  /** The callback was so late that it took a later vsync's id. */
  isResynced: boolean = false
  hasReachedDraw: boolean = false
  /** Where its parts begin. */
  callback: Stage | undefined = undefined
  build: Stage | undefined = undefined
  render: Stage | undefined = undefined
  /** Where the last hand-over ends, with the thread that then waited for the GPU. */
  handedOver: Stage | undefined = undefined
  /** The slices of this frame that have not ended. */
  openSlices: number = 0
  /** A producer has taken a buffer for it, and not yet queued that. */
  awaitsBuffer: boolean = false
  /** The GPU's fences for which no wait has begun. */
  readonly fences: number[] = []
  row: TimelineRow | undefined = undefined
  incomplete: Incomplete | undefined = undefined

  constructor(toolkit: ToolkitName, pid: number, thread: Thread | undefined, start: number) {
    this.toolkit = toolkit
    this.pid = pid
    this.thread = thread
    this.start = this.end = start
  }

  extend(end: number, incomplete: Incomplete | undefined): void {
    this.end = Math.max(this.end, end)
    this.incomplete ??= incomplete
  }

  addFence(fence: number): void {
    if (this.fences.push(fence) > FRAME_LIMITS.fences) this.fences.shift()
  }

  /** They tile the time from `start` to `end`, which FrameTimeline may have moved. */
  parts(start: number, end: number): FramePart[] {
    const { thread, callback, build, render, handedOver, row } = this
    const stages: [FramePart['kind'], Stage | undefined][] = [
      [this.toolkit === 'surface' ? 'render' : 'before', { thread, ts: start }],
      // FrameTimeline's actual slice begins with the callback. Without markers, it does not say who did what.
      this.toolkit === 'timeline' ? ['whole', { thread, ts: row!.actual.start }] : ['ui', callback],
      ['build', build],
      ['render', render],
      ['gpu', handedOver],
    ]
    const parts: FramePart[] = []
    let until = end
    for (const [kind, stage] of stages.toReversed()) {
      const from = Math.max(start, stage?.ts ?? until)
      if (from >= until) continue
      const renderer = kind === 'whole' ? [...(thread?.process?.threads ?? [])].find(isRenderThread) : undefined
      parts.unshift({ kind, thread: stage!.thread, renderer, start: from, end: until })
      until = from
    }
    return parts
  }
}
