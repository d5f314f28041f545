// All that an analysis may know of the tracker: what is open now, and changes as they happen. It is read-only.
import type { EventName, KernelEvent, TimeUnit } from '../model/events.js'
import type { Note, NoteEvent } from '../model/notes.js'
import type {
  BinderRecord,
  Incomplete,
  IrqRecord,
  SliceCategory,
  ThreadStateRecord,
  TraceRecord,
} from '../model/records.js'
import type { FramesListener } from './frames/view.js'
import type { Cpu, Process, Thread } from './model.js'

export type { FramePart, FrameView, LaunchView, VsyncRequests } from './frames/view.js'

export type ProcessView = Readonly<Pick<Process, 'upid' | 'pid' | 'name'>> & {
  readonly parent: ProcessView | undefined
}

/** The same object for a thread's whole life, so it can be a key. Its names change as they are learnt. */
export type ThreadView = Readonly<
  Pick<
    Thread,
    | 'utid'
    | 'tid'
    | 'upid'
    | 'pid'
    | 'comm'
    | 'cgroup'
    | 'firstSeen'
    | 'goneAt'
    | 'state'
    | 'since'
    | 'gaps'
    | 'sleepingTotal'
  >
> & { readonly process: ProcessView | undefined; readonly runningOn: CpuView | undefined }

/**
 * `thread` has been on the CPU from `since`, at priority `prio`. Before the CPU's first switch and after a hole it is
 * undefined, and `presumedThread` may be the one that other events have shown there from `since`.
 */
export type CpuView = Readonly<Pick<Cpu, 'id' | 'since' | 'prio' | 'lastEvent'>> & {
  readonly thread: ThreadView | undefined
  readonly presumedThread: ThreadView | undefined
  /** The interrupt handlers that it is in, outermost first. */
  readonly irqs: readonly Readonly<IrqRecord>[]
}

interface OpenActivity {
  readonly thread: ThreadView
  readonly ts: number
  /** Counts up with each begin, and so orders activities that have the same `ts`. */
  readonly order: number
}

export interface SliceActivity extends OpenActivity {
  readonly category: SliceCategory
  readonly name: string
}

export interface CallActivity extends OpenActivity {
  readonly category: 'binder'
  readonly record: Readonly<BinderRecord>
  /** Known once the call is received. */
  readonly server: ThreadView | undefined
}

/** What a thread is inside: one of its own slices, or a two-way binder call. */
export type Activity = SliceActivity | CallActivity

/** Who had one CPU, in order. Each run lasts until the next starts, and the last ends at Infinity. */
export interface RunsView {
  readonly length: number
  /** How many runs have been dropped from the front. */
  readonly dropped: number
  start(index: number): number
  end(index: number): number
  /** The run's thread, idle included. Undefined where that is unknown. */
  value(index: number): ThreadView | undefined
  /** The run's priority, or NaN. */
  number(index: number): number
  /** The index of the first run that ends after `ts`. */
  firstAfter(ts: number): number
  /** From now on, no run is dropped that ends after the reader's `neededFrom`. */
  keepFor(reader: { readonly neededFrom: number }): void
}

export interface QueueStay {
  readonly cpu: number
  readonly start: number
  readonly end: number
}

/** Where a runnable span waited. The stays cover it without gaps. There are none if no event shows its queue. */
export interface Queueing {
  readonly stays: readonly QueueStay[]
  /** Whether it ran on a CPU to which no event moved it. The time of that move is then inferred. */
  readonly isInferred: boolean
}

export interface WakeView {
  readonly ts: number
  readonly wakingTs: number | undefined
  readonly waker: ThreadView | undefined
  /** For a wake from a softirq, the thread that the softirq ran in. Unless it is one like ksoftirqd, it was only interrupted. */
  readonly softirqThread: ThreadView | undefined
  /** For a wake in NET_RX: the thread that sent the packet, if that is on this machine. */
  readonly packetSender: ThreadView | undefined
}

/** The first timestamp, and the time covered. If the clock starts again, the stretches add up. */
export interface TraceExtent {
  readonly ts: number
  readonly dur: number
}

/** What a live run has noted from /proc. Any other trace has none of it. */
export interface NotesView {
  readonly host: Note<'host'> | undefined
  /** The kernel functions that kprobes watched. If the trace has no call of one, there was none. */
  readonly probes: readonly string[]
  /** Whether a thread or a record is of the ftrace-stream that recorded the trace. */
  isOwn(task: { readonly pid?: number | undefined }): boolean
  /** The time of day, in ISO 8601. */
  timeOf(ts: number): string | undefined
  /** The notes that hold now, to put before a cut of the trace. */
  standing(): NoteEvent[]
}

/** `actor` is the thread in whose time the event happened. In an interrupt, that is a bystander. */
export type EventHandlers = {
  [Name in EventName]?: (event: KernelEvent<Name>, cpu: CpuView, actor: ThreadView | undefined) => void
}

export interface TraceView {
  readonly notes: NotesView
  readonly timeUnit: TimeUnit
  /** The latest timestamp so far. */
  readonly now: number
  readonly extent: TraceExtent
  /** The end of the latest stretch in which some CPU's events are missing. */
  readonly holeEnd: number
  cpu(id: number): CpuView | undefined
  /** A jump in time begins new ones. */
  runsOn(cpu: number): RunsView | undefined
  /** The live threads, and each CPU's idle task. */
  threads(): Iterable<ThreadView>
  /** Outermost first. */
  activitiesOf(thread: ThreadView): readonly Activity[]
  /** The open sched slices, thread states and interrupts, as the records that they would be if the input ended at `ts`. */
  openRecords(ts: number): Iterable<TraceRecord>
  /** The thread's open span, as the record that it would be if the input ended now. */
  openSpanOf(thread: ThreadView): ThreadStateRecord | undefined
  /** For a thread that is runnable now. */
  queueingOf(thread: ThreadView): Queueing
  /** The wake that made the thread runnable, or the `sched_waking` of its open wait that has had no wakeup yet. */
  wakeOf(thread: ThreadView): WakeView | undefined
  /** When the oldest block request that is still in flight on this device was issued. */
  busySince(device: string): number | undefined
  /** The handlers get their events after the trackers have. Other events cost them nothing. */
  listenTo(handlers: EventHandlers): void
  /** Knows `sched_switch`, and the events that a running tracker handles or an analysis listens to. */
  hasSeen(eventName: string): boolean
}

/** These are called in the middle of an event, when the view may show only a part of what the event does. */
export interface TrackListener extends FramesListener {
  /** The record may still gain a blocked reason, `R-B` or `lost` before it is written: `spanAmended` then follows. */
  spanClosed?(
    thread: ThreadView,
    record: ThreadStateRecord,
    end: number,
    waker: ThreadView | undefined,
    wake: WakeView | undefined,
    /** Only for a runnable span that was in more than one queue. Any other was in that of `queued_cpu` throughout. */
    queueing: Queueing | undefined,
  ): void
  /** A span has opened, or the open wait has got a `sched_waking`. */
  stateChanged?(thread: ThreadView): void
  spanAmended?(thread: ThreadView, record: ThreadStateRecord): void
  /** Also for a CPU's `presumedThread`, which has no sched slice, and whose priority may be unknown. */
  cpuSliceClosed?(cpu: CpuView, thread: ThreadView, end: number, prio: number | undefined): void
  activityBegan?(activity: Activity): void
  /** `end` lies in the past for a marker whose misspelt end is recognised only now. */
  activityEnded?(activity: Activity, end: number, incomplete: Incomplete | undefined): void
  /** An async slice is no activity of its thread, which may go on to other things. */
  asyncBegan?(slice: SliceActivity): void
  /** `ender` is the thread that wrote its end, if one did. */
  asyncEnded?(
    slice: SliceActivity,
    end: number,
    ender: ThreadView | undefined,
    incomplete: Incomplete | undefined,
  ): void
  /** All that was open has just ended as lost. The view's time may have gone back, and then goes on from there. */
  timeJumped?(): void
}
