// What counts as a stall: which spans, slices and calls, and from what length.
import type { Incomplete, RecordOfType, StateClass, ThreadStateRecord } from '../../model/records.js'
import type { StallSettings } from '../../model/settings.js'
import type { Activity, ThreadView } from '../../track/view.js'
import type { Leg } from '../frames/legs.js'
import type { History } from '../walk/history.js'

export type StallKind = 'state' | 'slice' | 'binder' | 'frame' | 'startup' | 'hold'

/** A stretch of one thread's time that is a stall if it is long enough. */
export interface Stall {
  readonly kind: StallKind
  readonly thread: ThreadView
  readonly start: number
  readonly end: number
  /** A wait for a CPU starts at `sched_waking`, which is before its span does. */
  readonly span?: ThreadStateRecord
  readonly activity?: Activity
  /** For a frame, a start-up, a hold or an async slice: its parts, which cover it without gaps. */
  readonly legs?: readonly Leg[]
  readonly name?: string | undefined
  readonly frame?: Readonly<RecordOfType<'frame'>>
  /** For a frame that does not show when it was asked for. */
  readonly hidesEarlyTime?: boolean
  readonly startup?: Readonly<RecordOfType<'startup'>>
  readonly incomplete: Incomplete | undefined
  readonly history: History
}

export const DEFAULT_STATES = ['runnable', 'blocked']
export const DEFAULT_MIN_DUR = 10e6
export const DEFAULT_HOLD = 100e6

export class Rules {
  /** States and classes, as they were given. */
  readonly states: readonly string[]
  /** What is looked for besides spans, and those of them that are one thread's slices or calls. */
  readonly kinds: readonly StallKind[]
  readonly activityKinds: readonly StallKind[]
  readonly #slice: RegExp | undefined
  readonly #states: ReadonlySet<string>
  readonly #classes: ReadonlySet<string>

  constructor({ state, slice, binder, frames, startups, holds }: StallSettings) {
    this.activityKinds = [slice && 'slice', binder && 'binder'].filter(Boolean) as StallKind[]
    const ofApps = [frames && 'frame', startups && 'startup', holds && 'hold'].filter(Boolean) as StallKind[]
    this.kinds = [...ofApps, ...this.activityKinds]
    this.states = state ?? (this.kinds.length > 0 ? [] : DEFAULT_STATES)
    this.#slice = slice
    // `D` is still `D` once its reason is known.
    this.#states = new Set(this.states.flatMap(name => [name, `${name}-IO`, `${name}-NIO`]))
    this.#classes = new Set(this.states.map(classOf))
  }

  /** For a span whose state may still change, as `D` does to `D-IO`. */
  mayWant(stateClass: StateClass): boolean {
    return this.#classes.has(stateClass)
  }

  wants({ state, state_class }: ThreadStateRecord): boolean {
    return this.#states.has(state) || this.#states.has(state_class)
  }

  kindOf(activity: Activity): StallKind | undefined {
    for (const kind of this.activityKinds) if (this.isOfKind(activity, kind)) return kind
    return undefined
  }

  isOfKind(activity: Activity, kind: StallKind): boolean {
    if (activity.category === 'binder') return kind === 'binder'
    return kind !== 'binder' && this.#slice!.test(activity.name)
  }
}

export function classOf(state: string): string {
  if (state === 'Running') return 'running'
  if (/^[a-z]{2}/.test(state)) return state
  return state.startsWith('R') ? 'runnable' : state.startsWith('D') ? 'blocked' : 'sleeping'
}
