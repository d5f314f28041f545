// Makes stalls of what an app's user sees: late frames, start-ups and holds. Async slices are here too, since they are
// no activity of one thread either.
import { CUT_MARKERS_NS } from '../../model/limits.js'
import type { Incomplete, RecordOfType } from '../../model/records.js'
import type { StallSettings } from '../../model/settings.js'
import { later } from '../../model/time.js'
import type {
  Activity,
  FrameView,
  LaunchView,
  SliceActivity,
  ThreadView,
  TraceView,
  TrackListener,
  VsyncRequests,
} from '../../track/view.js'
import { DEFAULT_HOLD } from '../stalls/rules.js'
import type { Stall, StallKind } from '../stalls/rules.js'
import type { History } from '../walk/history.js'
import { Holds } from './holds.js'
import type { Hold } from './holds.js'

/** A frame is known only some time after its start: from a late callback, or when a producer's next buffer comes. */
const LOOKBACK = 600e6

/** What `AppStalls` needs of the analysis. */
export interface StallSink {
  readonly view: TraceView
  history(): History
  /** A frame is passed on even if it was not late. */
  onEnded(stall: Stall): void
  /** A stall may have begun on this thread. */
  onChange(thread: ThreadView): void
}

export class AppStalls {
  /** All that the trace has had. */
  startups: number = 0
  /** For the tracker. The analysis passes on the activities, of which it hears itself. */
  readonly hooks: TrackListener = {
    vsyncAsked: (thread, requests) => this.#vsyncAsked(thread, requests),
    frameBegan: frame => this.#frameBegan(frame),
    frameEnded: (frame, record) => this.#frameEnded(frame, record),
    startupBegan: launch => {
      if (this.#settings.startups) this.#open.set(launch, launch.start)
    },
    startupEnded: (launch, record, main) => this.#startupEnded(launch, record, main),
    asyncBegan: slice => {
      if (this.#settings.slice?.test(slice.name)) this.#open.set(slice, slice.ts)
    },
    asyncEnded: (slice, end, ender, incomplete) => this.#asyncEnded(slice, end, ender, incomplete),
  }
  readonly #settings: StallSettings
  readonly #sink: StallSink
  readonly #holds: Holds | undefined
  /** The start of each that is under way. The tracker bounds them. */
  readonly #open = new Map<FrameView | LaunchView | SliceActivity, number>()
  /** The frame that each thread began last, and the slice in which it did. */
  readonly #callbacks = new WeakMap<ThreadView, { frame: FrameView; activity: Activity | undefined }>()
  readonly #requests = new WeakMap<ThreadView, VsyncRequests>()
  #lastMarker: number = -Infinity

  constructor(settings: StallSettings, sink: StallSink) {
    this.#settings = settings
    this.#sink = sink
    this.#holds = settings.holds ? new Holds(sink.view, settings.minDur ?? DEFAULT_HOLD) : undefined
  }

  get hasUiThreads(): boolean {
    return this.#holds?.hasThreads === true
  }

  /** From when the history must be kept for each thread. A trace without markers has no frames to keep it for. */
  neededFrom(): (thread: ThreadView) => number {
    const { now, holeEnd } = this.#sink.view
    const { frames, startups } = this.#settings
    let earliest = (frames || startups) && this.#lastMarker > -Infinity ? now - LOOKBACK : Infinity
    for (const start of this.#open.values()) earliest = Math.min(earliest, start)
    return thread => Math.min(earliest, this.#requests.get(thread)?.unanswered(holeEnd) ?? Infinity)
  }

  activityBegan(activity: Activity): void {
    if (activity.category === 'marker') this.#lastMarker = activity.ts
    if (this.#holds?.onBegin(activity)) this.#sink.onChange(activity.thread)
  }

  activityEnded(activity: Activity, end: number, incomplete: Incomplete | undefined): void {
    this.#endHold(this.#holds?.onEnd(activity, end, incomplete))
  }

  #vsyncAsked(thread: ThreadView, requests: VsyncRequests): void {
    if (this.#settings.frames) this.#requests.set(thread, requests)
    this.#holds?.onRequest(thread, requests)
    if (this.#holds) this.#sink.onChange(thread)
  }

  #frameBegan(frame: FrameView): void {
    this.#endHold(this.#holds?.onFrame(frame))
    if (!this.#settings.frames) return
    const { thread, start } = frame
    this.#open.set(frame, start)
    if (!thread) return
    this.#callbacks.set(thread, { frame, activity: this.#sink.view.activitiesOf(thread).at(-1) })
    this.#sink.onChange(thread)
  }

  #frameEnded(frame: FrameView, record: Readonly<RecordOfType<'frame'>> | undefined): void {
    this.#open.delete(frame)
    if (!this.#settings.frames || !record || !frame.thread) return
    const { ts, dur, name = 'frame', incomplete } = record
    const end = later(ts, dur)
    const stall = this.#stall('frame', frame.thread, ts, end, name, incomplete)
    const followsChoreographer = record.toolkit === 'hwui' || record.toolkit === 'flutter'
    const hidesEarlyTime = followsChoreographer && !record.jank_type && !this.#requests.has(frame.thread)
    this.#sink.onEnded({ ...stall, legs: frame.parts(ts, end), frame: record, hidesEarlyTime })
  }

  #startupEnded(launch: LaunchView, record?: Readonly<RecordOfType<'startup'>>, main?: ThreadView): void {
    if (!this.#open.delete(launch) || !record) return
    this.startups++
    const { ts, dur, name, incomplete } = record
    const stall = this.#stall('startup', main ?? launch.launcher, ts, later(ts, dur), name, incomplete)
    this.#sink.onEnded({ ...along(stall, main), startup: record })
  }

  #asyncEnded(
    slice: SliceActivity,
    end: number,
    ender: ThreadView | undefined,
    incomplete: Incomplete | undefined,
  ): void {
    if (!this.#open.delete(slice)) return
    const stall = this.#stall('slice', ender ?? slice.thread, slice.ts, Math.max(slice.ts, end), slice.name, incomplete)
    this.#sink.onEnded(along(stall, ender))
  }

  /** The stalls that are open on the thread now. */
  openOn(thread: ThreadView): Stall[] {
    const hold = this.#holds?.openOn(thread)
    const stalls = hold ? [this.#stallOfHold(hold)] : []
    const { view } = this.#sink
    const { frame, activity } = this.#callbacks.get(thread) ?? {}
    // With holds, a callback that does not end is already one of those.
    if (this.#holds || !frame || activity?.category !== 'marker' || activity.ts < view.holeEnd) return stalls
    if (!this.#open.has(frame) || !view.activitiesOf(thread).includes(activity)) return stalls
    return [along(this.#stall('frame', thread, frame.start, view.now, activity.name, undefined), thread)]
  }

  /** The tracker has ended the slices. A vsync that is still not answered is a hold too. */
  endInput(): void {
    for (const thread of this.#holds ? this.#sink.view.threads() : []) {
      const hold = thread.goneAt === undefined ? this.#holds!.openOn(thread) : undefined
      if (hold) this.#endHold({ ...hold, incomplete: 'end' })
    }
  }

  #endHold(hold: Hold | undefined): void {
    if (!hold) return
    const { start, end, incomplete } = hold
    // Markers are switched off before the other events are, so the end of a slice may only have gone unrecorded.
    const sureEnd = incomplete === 'end' && end - this.#lastMarker < CUT_MARKERS_NS ? this.#lastMarker : end
    if (sureEnd - start >= (this.#settings.minDur ?? DEFAULT_HOLD)) this.#sink.onEnded(this.#stallOfHold(hold))
  }

  #stallOfHold({ thread, start, end, activity, incomplete }: Hold): Stall {
    const name = activity?.category === 'marker' ? activity.name : undefined
    return along(this.#stall('hold', thread, start, end, name, incomplete), thread)
  }

  #stall(
    kind: StallKind,
    thread: ThreadView,
    start: number,
    end: number,
    name: string | undefined,
    incomplete: Incomplete | undefined,
  ): Stall {
    return { kind, thread, start, end, name, incomplete, history: this.#sink.history() }
  }
}

function along(stall: Stall, thread: ThreadView | undefined): Stall {
  return { ...stall, legs: [{ kind: 'main', thread, start: stall.start, end: stall.end }] }
}
