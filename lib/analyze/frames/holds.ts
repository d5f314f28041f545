// Finds where an app's UI thread was kept from its loop. There are two signs: an outermost slice that stays open, and
// a vsync that was asked for and not answered, which also shows work that has no slice.
import type { Incomplete } from '../../model/records.js'
import type { Activity, FrameView, ThreadView, TraceView, VsyncRequests } from '../../track/view.js'

export interface Hold {
  readonly thread: ThreadView
  readonly start: number
  readonly end: number
  /** The outermost slice or call, if the hold is one. */
  readonly activity?: Activity
  readonly incomplete: Incomplete | undefined
}

interface Loop {
  requests: VsyncRequests | undefined
  /** The `order` of its last two frame callbacks. A slice that is around both of them is around the loop itself. */
  lastCallback: number
  callbackBefore: number
  /** The end of its last hold, so that the two signs do not report the same time. */
  heldUntil: number
}

/** The main threads of services and shell commands wait for long by design, so only those of activities are watched. */
const ACTIVITY_SLICES: ReadonlySet<string> = new Set(['bindApplication', 'activityStart', 'activityResume'])

export class Holds {
  /** Whether the trace has shown a UI thread. */
  hasThreads: boolean = false
  readonly #view: TraceView
  readonly #minDur: number
  readonly #loops = new WeakMap<ThreadView, Loop>()

  constructor(view: TraceView, minDur: number) {
    this.#view = view
    this.#minDur = minDur
  }

  /** Returns whether a hold may have begun. */
  onBegin(activity: Activity): boolean {
    if (activity.category === 'marker' && ACTIVITY_SLICES.has(activity.name)) this.#loopOf(activity.thread)
    return this.#loops.has(activity.thread)
  }

  onRequest(thread: ThreadView, requests: VsyncRequests): void {
    this.#loopOf(thread).requests = requests
  }

  onEnd(activity: Activity, end: number, incomplete: Incomplete | undefined): Hold | undefined {
    const { thread, ts, order } = activity
    const loop = end - ts >= this.#minDur ? this.#loops.get(thread) : undefined
    if (!loop || !isOfLoop(activity, loop) || (this.#outermost(thread, loop)?.order ?? Infinity) < order)
      return undefined
    return this.#take(loop, { thread, start: ts, end, activity, incomplete })
  }

  /** Its callback has just begun. */
  onFrame({ thread, start, callback }: FrameView): Hold | undefined {
    if (!thread || !callback) return undefined
    const loop = this.#loopOf(thread)
    loop.callbackBefore = loop.lastCallback
    loop.lastCallback = this.#view.activitiesOf(thread).at(-1)?.order ?? -1
    return this.#take(loop, { thread, start, end: callback.ts, incomplete: undefined })
  }

  /** What holds the thread now, however briefly so far. */
  openOn(thread: ThreadView): Hold | undefined {
    const loop = this.#loops.get(thread)
    if (!loop) return undefined
    const { now, holeEnd } = this.#view
    const activity = this.#outermost(thread, loop)
    const start = activity?.ts ?? loop.requests?.unanswered(holeEnd) ?? (loop.requests?.isPending ? now : undefined)
    if (start === undefined) return undefined
    return { thread, start: Math.min(now, Math.max(start, loop.heldUntil)), end: now, activity, incomplete: undefined }
  }

  #loopOf(thread: ThreadView): Loop {
    this.hasThreads = true
    if (!this.#loops.has(thread))
      this.#loops.set(thread, { requests: undefined, lastCallback: -1, callbackBefore: -1, heldUntil: -Infinity })
    return this.#loops.get(thread)!
  }

  /** One that began before a hole may have ended in it. */
  #outermost(thread: ThreadView, loop: Loop): Activity | undefined {
    return this.#view.activitiesOf(thread).find(open => open.ts >= this.#view.holeEnd && isOfLoop(open, loop))
  }

  #take(loop: Loop, hold: Hold): Hold | undefined {
    // After a jump back in time, the last hold lies in the future.
    const start = loop.heldUntil <= hold.end ? Math.max(hold.start, loop.heldUntil) : hold.start
    if (hold.end - start < this.#minDur) return undefined
    loop.heldUntil = hold.end
    return { ...hold, start }
  }
}

/** Whether the loop can have run it. A syscall does not count, since the loop itself waits in one. */
function isOfLoop({ category, order }: Activity, { callbackBefore }: Loop): boolean {
  return (category === 'marker' || category === 'binder') && order > callbackBefore
}
