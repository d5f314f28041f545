// What an analysis may know of frames and start-ups, beyond their records.
import type { RecordOfType } from '../../model/records.js'
import type { ThreadView } from '../view.js'

/** A stretch of a frame that was in one thread's hands. */
export interface FramePart {
  /**
   * `before` runs from the vsync to the callback, and `build` from Flutter's callback until its raster thread takes a buffer.
   * `whole` is all the rest of a
   * frame that has no markers. The thread of `gpu` is the one that waited for the GPU, if one did.
   */
  readonly kind: 'before' | 'ui' | 'build' | 'render' | 'gpu' | 'whole'
  readonly thread: ThreadView | undefined
  /** For `whole`: the process's render thread. */
  readonly renderer?: ThreadView | undefined
  readonly start: number
  readonly end: number
}

/** The same object from `frameBegan` to `frameEnded`. */
export interface FrameView {
  readonly thread: ThreadView | undefined
  readonly start: number
  readonly callback: { readonly ts: number } | undefined
  /** They tile the time from `start` to `end`. */
  parts(start: number, end: number): FramePart[]
}

export interface VsyncRequests {
  /** Whether the thread has asked for a vsync, and its callback has not yet run. */
  readonly isPending: boolean
  /** The tick that the thread asked for and has not answered. Undefined until that has come. */
  unanswered(holeEnd: number): number | undefined
}

export interface LaunchView {
  /** The system's thread that announced it. */
  readonly launcher: ThreadView
  readonly start: number
}

export interface FramesListener {
  /** Not for a frame that only FrameTimeline shows. */
  frameBegan?(frame: FrameView): void
  /** There is no record for a callback that turned out to be no frame. */
  frameEnded?(frame: FrameView, record: Readonly<RecordOfType<'frame'>> | undefined): void
  vsyncAsked?(thread: ThreadView, requests: VsyncRequests): void
  startupBegan?(launch: LaunchView): void
  /** `thread` is the app's main thread. There is no record for a launch that was called off. */
  startupEnded?(launch: LaunchView, record?: Readonly<RecordOfType<'startup'>>, thread?: ThreadView): void
}
