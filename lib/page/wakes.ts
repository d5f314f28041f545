// Who woke whom, as arrows between lanes.
import type { ThreadStateRecord } from '../model/records.js'
import { threadLabel } from '../output/text.js'
import type { Hit } from './hits.js'
import { firstReaching } from './rows.js'
import type { Span, TimeRange } from './rows.js'
import { laneOf } from './trace.js'
import type { Lane, Owner, Trace } from './trace.js'

export interface Point {
  /** Undefined if the page has no lane for it, as for an interrupt. */
  owner: Owner | undefined
  lane: string
  time: number
}

export interface Arrow {
  from: Point
  to: Point
  /** The end that is away from the span that the arrow was found for. `text` names that end. */
  far: 'from' | 'to'
  text: string
}

export interface Wake {
  woken: Hit
  arrow: Arrow
}

/** The innermost span of the lane that holds `time` and passes `test`. Of two that meet there, the later. */
export function spanAt(
  lane: Lane | undefined,
  time: number,
  test: (span: Span) => boolean = () => true,
): Span | undefined {
  for (const row of lane?.rows.toReversed() ?? []) {
    const touching = row.slice(firstReaching(row, time), firstReaching(row, time + 1) + 1)
    const found = touching.findLast(span => span.start <= time && test(span))
    if (found) return found
  }
  return undefined
}

export function stateOf(span: Span | undefined): ThreadStateRecord | undefined {
  return span?.record?.type === 'thread_state' ? span.record : undefined
}

export function runAt(thread: Owner | undefined, time: number): Span | undefined {
  return spanAt(laneOf(thread, 'states'), time, span => stateOf(span)?.state_class === 'running')
}

/** "holder (309)", "hardirq local_timer". Undefined if no wake is known. */
export function wakerName(state: ThreadStateRecord): string | undefined {
  if (state.waker_tid !== undefined) return threadLabel(state.waker_comm, state.waker_tid)
  if (state.waker_context === undefined || state.waker_context === 'task') return undefined
  return state.waker_irq === undefined ? `a ${state.waker_context}` : `${state.waker_context} ${state.waker_irq}`
}

/** The wake that ended a wait, or that began a runnable span. */
export function wakeOf(trace: Trace, state: ThreadStateRecord): Arrow | undefined {
  const waker = wakerName(state)
  if (waker === undefined) return undefined
  const woke = state.state_class === 'runnable' ? state.ts : state.ts + state.dur
  const owner = state.waker_utid === undefined ? undefined : trace.threads.get(state.waker_utid)
  const from = { owner, lane: 'states', time: state.waking_ts ?? woke }
  const to = { owner: trace.threads.get(state.utid), lane: 'states', time: woke }
  return { from, to, far: 'from', text: `woken by ${waker}` }
}

/** The wakes that a thread made in the range, in time order. Only the woken thread's records name a wake. */
export function wakesBy(trace: Trace, waker: Owner | undefined, [start, end]: TimeRange): Wake[] {
  const wakes = new Map<string, Wake>()
  for (const woken of (waker?.thread && trace.wokenBy.get(waker.thread.utid)) ?? []) {
    const state = stateOf(woken.span)!
    const arrow = wakeOf(trace, state)!
    if (arrow.from.time < start || arrow.from.time > end) continue
    // The wait before a wake and the runnable span after it both name it.
    const key = `${state.utid} ${arrow.from.time}`
    if (state.state_class === 'runnable' || !wakes.has(key)) wakes.set(key, { woken, arrow })
  }
  return [...wakes.values()].sort((a, b) => a.arrow.from.time - b.arrow.from.time)
}
