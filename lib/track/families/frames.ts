// An app's frames, put together from the markers of its threads and from FrameTimeline. docs/frame-rule.md has the rule.
//
//   VSYNC-app       |               |               |
//   UI thread          [ doFrame [ draw ] ]
//   render thread                  [ DrawFrame  [ queueBuffer ] ]
//   GPU's waiter                                    [ waiting for GPU completion ]
//   frame           [------------------------------------------------------------]
import type { KernelEvent } from '../../model/events.js'
import { CUT_MARKERS_NS } from '../../model/limits.js'
import type { Incomplete } from '../../model/records.js'
import { keptName } from '../eviction.js'
import type { Core, CpuHandlers, FamilyTracker, ThreadHandlers } from '../family.js'
import { Display } from '../frames/display.js'
import type { SurfaceSlice } from '../frames/frame-timeline.js'
import { FRAME, Frame } from '../frames/frame.js'
import { MarkerTable } from '../frames/marker-table.js'
import { OpenFrames } from '../frames/open-frames.js'
import { PAUSE, Producer } from '../frames/producer.js'
import { COMPOSITORS, HWUI, isRenderThread, numberAfter, readHarmonyTick, TOOLKITS } from '../frames/toolkits.js'
import type { Toolkit } from '../frames/toolkits.js'
import { UiThread } from '../frames/ui-thread.js'
import { Verdicts } from '../frames/verdicts.js'
import { NEVER } from '../model.js'
import type { Thread } from '../model.js'
import { PerThread } from '../own-state.js'
import type { OpenSlice } from '../slices.js'

/** `pid` is the one that the marker gives. */
type SliceHandler = (slice: OpenSlice, pid: number) => void
type CounterHandler = (ts: number, value: number) => void

const EXPIRY_INTERVAL = 100e6
const AT_ONCE = 1e6
/** On a binder thread, `queueBuffer` is the receiving end of another process's buffer. */
const BINDER_THREAD = /^(?:hw)?binder[:_]/i

export class Frames implements FamilyTracker {
  static readonly records = [FRAME] as const
  static readonly affects = [] as const
  static readonly anomalies = [] as const
  static readonly tracepoints = {}

  readonly #core: Core
  readonly #display = new Display()
  readonly #verdicts: Verdicts
  readonly #open: OpenFrames
  readonly #uiThreads: PerThread<UiThread>
  readonly #producers: PerThread<Producer>
  /** The process that writes the VSYNC counters, for a trace that does not give its name. */
  #compositorPid: number | undefined = undefined
  #lastMarker: number = NEVER
  #expiresAt: number = NEVER

  readonly #slices = new MarkerTable<SliceHandler>([
    ['Choreographer#doFrame - resynced', slice => this.#onResync(slice)],
    ...TOOLKITS.flatMap(toolkit => this.#markersOf(toolkit)),
    ['Choreographer#scheduleVsyncLocked', ({ thread, ts }) => this.#onRequest(thread, ts)],
    ['Choreographer#onVsync', ({ thread, ts }) => this.#uiThreads.of(thread).onVsync(ts, this.#display)],
    ['draw', slice => this.#onDraw(slice)],
    ['dequeueBuffer', (slice, pid) => this.#onDequeue(slice, pid)],
    ['Trace GPU completion fence ', slice => this.#onFence(slice)],
    ['waiting for GPU completion ', (slice, pid) => this.#onGpuWait(slice, pid)],
    ['H:VSync now:', ({ name, ts }) => readHarmonyTick(name, ts, this.#display)],
  ])

  readonly #counters = new Map<string, CounterHandler>([
    ['VSYNC-app', ts => this.#onTick(ts)],
    ['VSYNC-sf', ts => this.#display.onCompositorTick(ts)],
    ['VsyncPeriod', (_, value) => this.#display.onPeriod(value)],
    ['VsyncWorkDuration-app', (_, value) => this.#display.onWorkDuration(value)],
  ])

  constructor(core: Core) {
    this.#core = core
    this.#verdicts = new Verdicts(core.trace, this.#display)
    this.#open = new OpenFrames(core, this.#verdicts)
    this.#uiThreads = new PerThread(core.trace, () => new UiThread())
    this.#producers = new PerThread(core.trace, () => new Producer())
  }

  readonly onThread: ThreadHandlers = { tracing_mark_write: (event, thread) => this.#onMarker(event, thread) }

  readonly onCpu: CpuHandlers = {
    expected_display_frame: ({ ts }) => void this.#display.expectedFrames.tick(ts),
    expected_surface_frame: ({ ts, args }) => this.#onTimelineSlice('expected', ts, args),
    actual_surface_frame: ({ ts, args }) => this.#onTimelineSlice('actual', ts, args),
    frame_end: ({ ts, args }) => this.#onTimelineEnd(ts, args.cookie),
  }

  /** After a jump in time, a thread's earlier times mean nothing. */
  endThread(thread: Thread, _ts: number, incomplete: Incomplete): void {
    if (incomplete !== 'lost') return
    this.#uiThreads.peek(thread)?.forget()
    this.#producers.peek(thread)?.forget()
  }

  endAll(ts: number, incomplete: Incomplete): void {
    this.#open.endAll(ts, incomplete)
    this.#verdicts.settle(Infinity)
    this.#display.forgetTicks()
    this.#expiresAt = NEVER
  }

  #markersOf(toolkit: Toolkit): [string, SliceHandler][] {
    const { callback, render, handOver } = toolkit
    const markers: [string, SliceHandler][] = [[handOver, (slice, pid) => this.#onHandOver(toolkit, slice, pid)]]
    if (callback) markers.push([callback.marker, (slice, pid) => this.#onCallback(toolkit, slice, pid)])
    if (render) markers.push([render, (slice, pid) => this.#onRender(toolkit, slice, pid)])
    return markers
  }

  #onMarker({ ts, args }: KernelEvent<'tracing_mark_write'>, thread: Thread): void {
    if (args.phase === 'B') {
      const handler = this.#slices.find(args.name!)
      const slice = handler && this.#core.slices.begunBy(thread, args)
      if (slice) handler(slice, args.pid ?? thread.pid ?? thread.tid)
    } else if (args.phase === 'C' && args.name!.startsWith('V')) {
      if (args.name === 'VSYNC-app' || args.name === 'VSYNC-sf') this.#compositorPid = args.pid
      this.#counters.get(args.name!)?.(ts, args.value!)
    }
    this.#lastMarker = ts
    if (ts >= this.#expiresAt) this.#expire(ts)
  }

  #expire(ts: number): void {
    this.#expiresAt = ts + EXPIRY_INTERVAL
    this.#open.expire(ts)
    this.#verdicts.settle(ts)
  }

  #onTick(ts: number): void {
    this.#display.onAppTick(ts)
    this.#verdicts.settle(ts)
  }

  #onRequest(thread: Thread, ts: number): void {
    const ui = this.#uiThreads.of(thread)
    ui.onRequest(ts, this.#display)
    this.#core.trace.listener?.vsyncAsked?.(thread, ui)
  }

  #onCallback(toolkit: Toolkit, slice: OpenSlice, pid: number): void {
    const { thread, ts, name } = slice
    const announced = toolkit.callback!.read(name, ts, this.#display)
    if (!announced || this.#isCompositor(thread, pid)) return
    const ui = this.#uiThreads.of(thread)
    this.#abandon(ui.frame)
    const frame = new Frame(
      toolkit.name,
      pid,
      thread,
      ui.takeStart(ts, announced, this.#display, this.#core.trace.holeEnd),
    )
    frame.name = keptName(name)
    frame.id = announced.id
    frame.vsync = announced.vsync
    frame.callback = { thread, ts }
    ui.frame = frame
    this.#attach(slice, frame, end => {
      if (ui.frame !== frame) return
      ui.frame = undefined
      ui.onCallbackEnd(end, this.#display)
      this.#open.finishIdleBefore(frame)
    })
    this.#open.add(frame)
  }

  // Choreographer#doFrame - resynced to 191201 in 3.4ms
  #onResync({ thread, name }: OpenSlice): void {
    const frame = this.#uiThreads.peek(thread)?.frame
    if (!frame) return
    frame.id = numberAfter('resynced to', name) ?? frame.id
    frame.isResynced = true
  }

  #onDraw({ thread, name }: OpenSlice): void {
    const frame = this.#uiThreads.peek(thread)?.frame
    if (frame && (name === 'draw' || name.startsWith('draw-'))) frame.hasReachedDraw = true
  }

  // DrawFrame      DrawFrames 191185
  #onRender(toolkit: Toolkit, slice: OpenSlice, pid: number): void {
    const { thread, ts, name } = slice
    if (!/^DrawFrames?(?:$| )/.test(name) || this.#isCompositor(thread, pid)) return
    const id = numberAfter('DrawFrames', name)
    const frames = this.#open.of(pid)
    const inCallback = frames.filter(open => open.callback && this.#uiThreads.peek(open.thread!)?.frame === open)
    const frame =
      frames.findLast(open => id !== undefined && open.id === id) ??
      inCallback.findLast(open => open.hasReachedDraw) ??
      inCallback.at(-1) ??
      this.#frameWithoutCallback(toolkit, thread, ts, pid)
    frame.id = id ?? frame.id
    frame.name ??= keptName(name)
    frame.hasReachedDraw = true
    const producer = this.#producers.of(thread)
    if (producer.frame !== frame) this.#abandon(producer.frame)
    producer.frame = frame
    producer.isRenderThread = true
    producer.renderingSince = ts
    // With several windows, the UI thread's part lasts until the last one that queues a buffer.
    if (!frame.handedOver) frame.render = { thread, ts }
    this.#attach(slice, frame, () => {
      if (producer.frame === frame) producer.frame = undefined
    })
  }

  #onDequeue({ thread, ts }: OpenSlice, pid: number): void {
    const producer = this.#producers.of(thread)
    if (producer.handingOver) {
      this.#abandon(producer.handingOver)
      producer.forget()
    }
    if (producer.dequeuedAt !== undefined && ts - producer.dequeuedAt <= PAUSE) return
    producer.dequeuedAt = ts
    if (!producer.isRenderThread) this.#claimCallback(thread, ts, pid)
    // Some drivers take the next buffer as soon as they have queued one, long before its frame begins.
    if (!producer.frame && ts - producer.lastHandOver < AT_ONCE) producer.dequeuedAt = undefined
  }

  /** A toolkit without slices of its own draws for the newest callback of its process, unless that has drawn. */
  #claimCallback(thread: Thread, ts: number, pid: number): void {
    const toolkit = toolkitOfProducer(thread)
    const frame = toolkit && this.#open.of(pid).findLast(open => open.callback)
    if (!frame || frame.hasReachedDraw || frame.render || frame.handedOver) return
    const callbackEnd = frame.openSlices === 0 ? frame.end : ts
    frame.toolkit = toolkit.name
    frame.build = { thread, ts: callbackEnd }
    frame.render = { thread, ts }
    frame.awaitsBuffer = true
    const producer = this.#producers.of(thread)
    producer.frame = frame
    producer.renderingSince = producer.followedVsyncAt = ts
  }

  #onHandOver(toolkit: Toolkit, slice: OpenSlice, pid: number): void {
    const { thread, ts, name } = slice
    const producer = this.#producers.of(thread)
    if (/^\w/.test(name.slice(toolkit.handOver.length))) return
    // The libraries that queue a buffer call each other, under one name. A much later one shows a missing end instead.
    if (producer.handingOver && ts - producer.handingOver.handedOver!.ts < PAUSE) return
    this.#abandon(producer.handingOver)
    if (this.#isCompositor(thread, pid) || BINDER_THREAD.test(thread.comm ?? '')) return
    if (!producer.frame && producer.dequeuedAt === undefined) this.#claimCallback(thread, ts, pid)
    const frame =
      producer.frame ??
      this.#uiThreads.peek(thread)?.frame ??
      (toolkit.handOver === HWUI.handOver ? this.#frameOfBuffer(thread, ts, pid) : undefined)
    if (!frame) return
    this.#verdicts.hasSeenBuffer = true
    if (producer.frame) frame.render = { thread, ts: producer.renderingSince }
    if (frame.awaitsBuffer) producer.frame = undefined
    frame.awaitsBuffer = false
    frame.handedOver = { thread: frame.handedOver?.thread, ts }
    producer.handingOver = frame
    this.#attach(slice, frame, (end, incomplete) => {
      frame.handedOver = { thread: frame.handedOver!.thread, ts: end }
      frame.extend(end, incomplete)
      if (producer.handingOver === frame) producer.onHandedOver(end)
    })
  }

  /** For a buffer that no callback asked for. */
  #frameOfBuffer(thread: Thread, ts: number, pid: number): Frame {
    const producer = this.#producers.of(thread)
    const since = Math.min(ts, producer.dequeuedAt ?? ts)
    const toolkit = toolkitOfProducer(thread)
    // The render thread animates ripples by itself, at the vsync and with long gaps.
    if (producer.isRenderThread || isRenderThread(thread)) return this.#frameWithoutCallback(HWUI, thread, since, pid)
    if (toolkit && ts - producer.followedVsyncAt < PAUSE) return this.#frameWithoutCallback(toolkit, thread, since, pid)
    const goesOn = producer.continuesAt(ts)
    const frame = new Frame('surface', pid, thread, goesOn ? producer.lastHandOver : since)
    // A thread that feeds two surfaces has gaps that are shorter than any display's.
    const pace = goesOn ? producer.pace : undefined
    if (pace !== undefined) frame.pace = Math.max(pace, this.#display.knownRefresh ?? 0)
    return this.#open.add(frame)
  }

  #frameWithoutCallback(toolkit: Toolkit, thread: Thread, ts: number, pid: number): Frame {
    const frame = new Frame(toolkit.name, pid, thread, this.#display.tickBefore(ts))
    frame.render = { thread, ts }
    return this.#open.add(frame)
  }

  // Trace GPU completion fence 495
  #onFence({ thread, name }: OpenSlice): void {
    const frame = this.#producers.peek(thread)?.handingOver
    const fence = numberAfter('fence', name)
    if (frame && frame.toolkit !== 'surface' && fence !== undefined) frame.addFence(fence)
  }

  // waiting for GPU completion 495
  #onGpuWait(slice: OpenSlice, pid: number): void {
    const fence = numberAfter('completion', slice.name) ?? NaN
    const frame = this.#open.of(pid).find(({ fences }) => fences.includes(fence))
    if (!frame) return
    frame.fences.splice(frame.fences.indexOf(fence), 1)
    frame.handedOver = { thread: slice.thread, ts: frame.handedOver!.ts }
    const waiter = this.#producers.of(slice.thread)
    this.#abandon(waiter.awaitingGpu)
    waiter.awaitingGpu = frame
    this.#attach(slice, frame, (end, incomplete) => {
      if (waiter.awaitingGpu === frame) waiter.awaitingGpu = undefined
      frame.extend(end, incomplete)
    })
  }

  #onTimelineSlice(side: 'expected' | 'actual', ts: number, slice: SurfaceSlice): void {
    this.#open.timeline.begin(side, ts, slice)
    if (ts >= this.#expiresAt) this.#expire(ts)
  }

  #onTimelineEnd(ts: number, cookie: number): void {
    const row = this.#open.timeline.end(ts, cookie)
    if (row) this.#open.onRow(row)
  }

  /** A thread has begun a step that it had not ended for this frame. Such steps do not nest, so that end is missing. */
  #abandon(frame: Frame | undefined): void {
    if (frame) this.#open.finish(frame, 'lost')
  }

  /** The frame cannot finish while the slice is open. */
  #attach(slice: OpenSlice, frame: Frame, onEnd: NonNullable<OpenSlice['onEnd']>): void {
    frame.openSlices++
    slice.onEnd = (end, incomplete) => {
      frame.openSlices--
      // The slice may have ended in time, after the markers were switched off.
      if (incomplete === 'end' && end - this.#lastMarker < CUT_MARKERS_NS) end = Math.min(end, this.#lastMarker)
      // What the callback and the render thread do after the hand-over is no part of the frame.
      if (!frame.handedOver) frame.extend(end, incomplete)
      onEnd(end, incomplete)
      this.#open.check(frame)
    }
  }

  #isCompositor({ process }: Thread, pid: number): boolean {
    const name = process?.name ?? this.#core.threads.live(pid)?.comm
    return name === undefined ? pid === this.#compositorPid : COMPOSITORS.test(name)
  }
}

function toolkitOfProducer({ comm = '' }: Thread): Toolkit | undefined {
  return TOOLKITS.find(({ producer }) => producer?.test(comm))
}
