// A stall's segments, added up by thread and kind of cause.
import { MAX_CAUSES } from '../../model/limits.js'
import type { Whole } from '../../model/record-spec.js'
import type { CauseKind, StallCause } from '../../model/records.js'
import { CAUSE_KINDS } from '../../model/stall-records.js'
import type { ThreadView } from '../../track/view.js'
import { listed } from '../walk/segments.js'
import type { Link, Segment } from '../walk/segments.js'
import { stackNames } from '../walk/stack-names.js'
import type { StateFacts } from '../walk/stack-names.js'
import type { CpuSpeeds } from './cpu-speeds.js'
import { typical, usualStack, usualValue } from './majority.js'

interface Sum {
  readonly kind: CauseKind
  readonly thread: ThreadView | undefined
  readonly segments: Segment[]
  dur: number
}

/** One number for each pair of a kind of cause and a thread, or none. */
export function causeKey(kind: CauseKind, thread: { readonly utid: number } | undefined): number {
  return (thread?.utid ?? 0) * CAUSE_KINDS.length + CAUSE_KINDS.indexOf(kind)
}

/** Nobody is charged for an idle CPU, or for the many short runs that the walk has added up. */
export function chargedThread({ cause, link }: Segment): ThreadView | undefined {
  return cause === 'idle' || (cause === 'running' && link.facts?.state_class !== 'running') ? undefined : link.thread
}

/** Longest first. Past the cap, the shortest become one entry for each kind, without a thread. */
export function causesOf(segments: readonly Segment[], cpuSpeeds: CpuSpeeds, withDetails: boolean): StallCause[] {
  const byKey = new Map<number, Sum>()
  const sums: Sum[] = []
  function add(segment: Segment, thread: ThreadView | undefined): void {
    const key = causeKey(segment.cause, thread)
    let sum = byKey.get(key)
    if (!sum) {
      byKey.set(key, (sum = { kind: segment.cause, thread, segments: [], dur: 0 }))
      sums.push(sum)
    }
    sum.segments.push(segment)
    sum.dur += segment.dur
  }

  for (const segment of segments) add(segment, chargedThread(segment))
  if (sums.length > MAX_CAUSES) {
    for (const small of sums
      .filter(({ thread }) => thread)
      .sort(longestFirst)
      .slice(MAX_CAUSES)) {
      for (const segment of small.segments) add(segment, undefined)
      small.dur = 0
    }
  }
  return sums
    .filter(({ dur }) => dur > 0)
    .sort(longestFirst)
    .map(sum => (withDetails ? detailed(sum, cpuSpeeds) : outline(sum)))
}

const longestFirst = (a: Sum, b: Sum): number => b.dur - a.dur

function outline({ kind, thread, dur }: Sum): Whole<StallCause> {
  return {
    cause: kind,
    dur,
    utid: thread?.utid,
    tid: thread?.tid,
    upid: thread?.upid,
    pid: thread?.pid,
    comm: thread?.comm,
    via: undefined,
    cpu: undefined,
    prio: undefined,
    khz: undefined,
    stack: undefined,
    waker_irq: undefined,
    io_id: undefined,
  }
}

function detailed(sum: Sum, cpuSpeeds: CpuSpeeds): StallCause {
  const { kind, thread, segments, dur } = sum
  const record = outline(sum)
  record.cpu = usualValue(segments, ({ cpu }) => cpu)
  // The thread that was waiting for this one, or for its CPU.
  const waiterOf = ({ link }: Segment): Link | undefined => (thread || !isRunnable(link) ? link.waiter : link)
  const waiter = waiterOf(
    typical(segments, segment => {
      const link = waiterOf(segment)
      return link && (isRunnable(link) ? -link.thread.utid : link.thread.utid)
    }),
  )
  const waiters = waitersFrom(waiter)
  if (waiters.length > 1) record.via = waiters.slice(1).map(link => link.thread.tid)
  if (!thread) return record

  record.stack = stackNames(thread, usualStack(segments, dur).stack, usualFacts(segments))
  if (kind === 'running') {
    record.prio = usualValue(segments, ({ link }) => (Number.isNaN(link.prio) ? undefined : link.prio))
    record.khz = cpuSpeeds.usualFrequency(segments)
  } else if (kind === 'waiting') {
    record.waker_irq = usualValue(segments, ({ link }) => link.facts?.waker_irq)
    // A thread that handles completions waits for the very request that its own waiter does.
    record.io_id = usualValue(segments, ({ link }) => link.facts?.io_id ?? link.waiter?.facts?.io_id)
  }
  return record
}

/** The usual state, with the usual blocked function if there is one, and the kernel stack of its longest wait. */
function usualFacts(segments: readonly Segment[]): StateFacts | undefined {
  const state = usualValue(segments, ({ link }) => link.facts?.state)
  const blockedIn = usualValue(segments, ({ link }) => link.facts?.blocked_function)
  if (state === undefined || blockedIn === undefined) return state === undefined ? undefined : { state }
  const { kernel_stack } = typical(segments, ({ link }) => link.facts?.blocked_function).link.facts!
  return { state, blocked_function: blockedIn, kernel_stack }
}

function isRunnable({ facts }: Link): boolean {
  return facts?.state_class === 'runnable'
}

/** From the stalled thread down to this link, or as far as `via` lists. */
export function waitersFrom(last: Link | undefined): Link[] {
  const links: Link[] = []
  for (let link = last && listed(last); link; link = link.waiter) links.push(link)
  return links.reverse()
}
