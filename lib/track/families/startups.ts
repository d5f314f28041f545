// An app's launch, from the intent until its first frame was shown, as system_server's markers give it:
//
//   S launchingActivity#28                          from Android 13 on
//   B MetricsLogger:launchObserverNotifyIntentStarted      from Android 10 on
//   S launching: PKG
//      B bindApplication   B activityStart   B activityResume      on the app's main thread
//   I launchingActivity#28:completed-cold:PKG       on later versions
//   F launching: PKG
import { BoundedMap } from '../../model/bounded-map.js'
import type { KernelEvent, MarkerArgs } from '../../model/events.js'
import { FRAME_LIMITS } from '../../model/limits.js'
import { INCOMPLETE, OPTIONAL_THREAD, SPAN } from '../../model/record-keys.js'
import { defineRecord, oneOf, optional, text } from '../../model/record-spec.js'
import type { RecordOf, Whole } from '../../model/record-spec.js'
import type { Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { keptName } from '../eviction.js'
import type { Core, FamilyTracker, ThreadHandlers } from '../family.js'
import type { Thread } from '../model.js'
import type { TraceState } from '../trace-state.js'

const STARTUP = defineRecord(
  'startup',
  "One launch of an app, until its first frame. The thread is the app's main one.",
  {
    ...SPAN,
    ...OPTIONAL_THREAD,
    /** The package. */
    name: text,
    category: optional(oneOf('cold', 'warm', 'hot')),
    ...INCOMPLETE,
  },
)
type StartupRecord = RecordOf<typeof STARTUP>
type Category = NonNullable<StartupRecord['category']>

const LAUNCHING = 'launching: '
const INTENT = 'MetricsLogger:launchObserverNotifyIntentStarted'
/** The steps on an app's main thread, each with the kind of launch that begins there. */
const LAUNCH_STEPS: ReadonlyMap<string, Category> = new Map([
  ['bindApplication', 'cold'],
  ['activityStart', 'warm'],
  ['activityResume', 'hot'],
] as const)
// launchingActivity#28:completed-cold:com.example.app
const OUTCOME = /^launchingActivity#\d+:([a-z-]+):(.+)/
/** An intent that no launch has followed within this time has failed. */
const INTENT_LIFE = 5e9
/** The intent's marker follows `launchingActivity` at once, and is the same intent. */
const SAME_INTENT = 1e6

interface Launch {
  readonly name: string
  readonly start: number
  readonly launcher: Thread
  category: Category | undefined
  /** The kinds of the steps that each thread has run, in the order of the threads' first ones. */
  readonly steps: Map<Thread, Set<Category>>
}

export class Startups implements FamilyTracker {
  static readonly records = [STARTUP] as const
  static readonly affects = [] as const
  static readonly anomalies = [] as const
  static readonly tracepoints = {}

  readonly #trace: TraceState
  /** By package. */
  readonly #open = new BoundedMap<string, Launch>(FRAME_LIMITS.launches, {
    onEvict: launch => {
      this.#trace.count('evicted')
      this.#write(launch, this.#trace.lastTs, 'evicted')
    },
  })
  #intentAt: number | undefined = undefined

  constructor({ trace }: Core) {
    this.#trace = trace
  }

  readonly onThread: ThreadHandlers = { tracing_mark_write: (event, thread) => this.#onMarker(event, thread) }

  endAll(ts: number, incomplete: Incomplete): void {
    for (const launch of this.#open.values()) this.#write(launch, ts, incomplete)
    this.#intentAt = undefined
  }

  #onMarker({ ts, args }: KernelEvent<'tracing_mark_write'>, thread: Thread): void {
    const { phase, name } = args
    if (phase === 'B') {
      if (name === INTENT) this.#onIntent(ts)
      else if (this.#open.size > 0) this.#onStep(name!, thread)
    } else if (phase !== 'E' && phase !== 'C' && name?.startsWith('launching'))
      this.#onLaunching(ts, phase, name, thread)
  }

  #onIntent(ts: number): void {
    if (this.#intentAt === undefined || ts - this.#intentAt > SAME_INTENT) this.#intentAt = ts
  }

  #onLaunching(ts: number, phase: MarkerArgs['phase'], marker: string, thread: Thread): void {
    if (!marker.startsWith(LAUNCHING)) {
      if (phase === 'S') this.#intentAt = ts
      else if (phase === 'F') this.#intentAt = undefined
      else this.#onOutcome(marker)
      return
    }
    const name = keptName(marker.slice(LAUNCHING.length))
    const launch = this.#open.get(name)
    if (phase === 'F' && launch) this.#write(launch, ts, undefined)
    else if (phase === 'S') {
      if (launch) this.#write(launch, ts, 'lost')
      this.#begin(name, ts, thread)
    }
  }

  #begin(name: string, ts: number, launcher: Thread): void {
    const intentAt = this.#intentAt ?? ts
    this.#intentAt = undefined
    const start = intentAt <= ts && ts - intentAt < INTENT_LIFE ? intentAt : ts
    const launch: Launch = { name, start, launcher, category: undefined, steps: new Map() }
    this.#open.set(name, launch)
    this.#trace.listener?.startupBegan?.(launch)
  }

  #onOutcome(marker: string): void {
    const [, outcome, name = ''] = OUTCOME.exec(marker) ?? []
    const launch = this.#open.get(name)
    if (!launch) return
    launch.category = [...LAUNCH_STEPS.values()].find(kind => outcome === `completed-${kind}`)
    if (outcome !== 'canceled' && outcome !== 'completed-same-process') return
    this.#open.delete(name)
    this.#trace.listener?.startupEnded?.(launch)
  }

  #onStep(marker: string, thread: Thread): void {
    const kind = LAUNCH_STEPS.get(marker)
    if (!kind) return
    for (const { steps } of this.#open.values()) {
      if (!steps.has(thread) && steps.size < FRAME_LIMITS.processesOfALaunch) steps.set(thread, new Set())
      steps.get(thread)?.add(kind)
    }
  }

  #write(launch: Launch, end: number, incomplete: Incomplete | undefined): void {
    const { name, start, steps } = launch
    this.#open.delete(name)
    const thread = mainThreadOf(launch)
    const record: Whole<StartupRecord> = {
      type: 'startup',
      ts: start,
      dur: elapsed(start, Math.max(start, end)),
      utid: thread?.utid,
      tid: thread?.tid,
      upid: thread?.upid,
      pid: thread?.pid,
      comm: thread?.comm,
      name,
      category: launch.category ?? (thread && [...LAUNCH_STEPS.values()].find(kind => steps.get(thread)!.has(kind))),
      incomplete: start < this.#trace.holeEnd ? 'lost' : incomplete,
    }
    this.#trace.write(record)
    this.#trace.listener?.startupEnded?.(launch, record, thread)
  }
}

/** Other apps start and resume meanwhile, as a launcher does. A thread's name is at most the package's last 15 bytes. */
function mainThreadOf({ name, steps }: Launch): Thread | undefined {
  const isNamed = ({ process, comm }: Thread): boolean => process?.name === name || comm === name.slice(-15)
  const threads = [...steps.keys()]
  const resumed = threads.filter(thread => steps.get(thread)!.has('hot'))
  return resumed.find(isNamed) ?? threads.find(isNamed) ?? resumed.at(-1)
}
