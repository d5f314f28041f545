// Where a span leads: who woke it and whom it woke, its binder call, its syscall and its block request.
import type { BinderRecord, RecordOfType, ThreadStateRecord } from '../model/records.js'
import { threadLabel } from '../output/text.js'
import { isMoment, isServerEnd, momentOn } from './hits.js'
import type { Hit } from './hits.js'
import { firstReaching } from './rows.js'
import type { Span } from './rows.js'
import { laneOf } from './trace.js'
import type { Owner, Trace } from './trace.js'
import { runAt, spanAt, stateOf, wakeOf, wakesBy } from './wakes.js'
import type { Arrow } from './wakes.js'

export interface Link {
  text: string
  /** Undefined if the page has no lane for it. */
  target?: Hit
  arrow?: Arrow
}

/** The first is the main one: the way back along the link that led here, or else what the span waited for. */
export function linksOf(trace: Trace, hit: Hit): Link[] {
  const links = findLinks(trace, hit).filter(link => link !== undefined)
  const isWayBack = ({ arrow }: Link): number => Number(arrow?.far === 'to' && arrow.from.time === hit.at)
  return links.sort((a, b) => isWayBack(b) - isWayBack(a))
}

function findLinks(trace: Trace, hit: Hit): (Link | undefined)[] {
  const { owner, span } = hit
  const { record } = span
  if (isMoment(span)) return wakesMade(trace, owner, span)
  if (!record) return [segmentLink(span)]
  switch (record.type) {
    case 'binder':
      return [binderLink(trace, hit, record)]
    case 'io':
      return waitsFor(trace, span, record.io_id)
    case 'frame':
    case 'startup':
      return [appThreadLink(trace, span, record)]
    case 'sched_slice': {
      const thread = trace.threads.get(record.utid)
      const run = runAt(thread, span.start)
      return [
        betweenCpus(trace, wakeBefore(trace, thread, span), owner, span),
        run && { text: 'on its thread', target: { owner: thread!, span: run } },
        ...wakesMade(trace, thread, span),
      ]
    }
    case 'thread_state':
      if (record.state_class === 'running') return [wakeBefore(trace, owner, span), ...wakesMade(trace, owner, span)]
      return [wokenBy(trace, record), ...waitLinks(trace, hit)]
    default:
      return []
  }
}

/** A frame leads to its callback, and a start-up to the state in which it found the main thread. */
function appThreadLink(
  trace: Trace,
  { start, end }: Span,
  { utid, name }: RecordOfType<'frame' | 'startup'>,
): Link | undefined {
  const owner = utid === undefined ? undefined : trace.threads.get(utid)
  const during = (lane: string): Span[] =>
    laneOf(owner, lane)?.rows.flatMap(row => row.slice(firstReaching(row, start), firstReaching(row, end) + 1)) ?? []
  const callback = during('markers').find(slice => slice.name === name && slice.start >= start && slice.start <= end)
  const span = callback ?? during('states').find(state => state.start <= end)
  return span && { text: `on ${owner!.name}`, target: { owner: owner!, span } }
}

function segmentLink({ start, end, charged }: Span): Link | undefined {
  const span = spanAt(laneOf(charged, 'states'), (start + end) / 2)
  return span && { text: `on ${charged!.name}`, target: { owner: charged!, span } }
}

function wokenBy(trace: Trace, state: ThreadStateRecord): Link | undefined {
  const arrow = wakeOf(trace, state)
  if (!arrow) return undefined
  const { owner, time } = arrow.from
  const run = runAt(owner, time)
  return { text: arrow.text, arrow, target: owner && (run ? { owner, span: run, at: time } : momentOn(owner, time)) }
}

/** A run was woken by whatever woke the runnable span before it. */
function wakeBefore(trace: Trace, thread: Owner | undefined, { start }: Span): Link | undefined {
  const isBefore = (span: Span): boolean => span.end === start && stateOf(span)?.state_class === 'runnable'
  const before = stateOf(spanAt(laneOf(thread, 'states'), start, isBefore))
  return before && wokenBy(trace, before)
}

/** Moves the arrow of a wake from the two threads to their CPUs. */
function betweenCpus(trace: Trace, wake: Link | undefined, cpu: Owner, { start }: Span): Link | undefined {
  if (!wake?.arrow) return undefined
  const wakerCpu = stateOf(wake.target?.span)?.cpu
  const owner = wakerCpu === undefined ? undefined : trace.cpus.get(wakerCpu)
  const from = { owner, lane: 'threads', time: wake.arrow.from.time }
  return { ...wake, arrow: { ...wake.arrow, from, to: { owner: cpu, lane: 'threads', time: start } } }
}

function wakesMade(trace: Trace, waker: Owner | undefined, { start, end }: Span): Link[] {
  return wakesBy(trace, waker, [start, end]).map(({ woken, arrow }) => {
    const text = `woke ${woken.owner.name}`
    return { text, target: woken, arrow: { ...arrow, text, far: 'to' } }
  })
}

function binderLink(trace: Trace, hit: Hit, call: BinderRecord): Link | undefined {
  if (call.server_utid === undefined || call.received_ts === undefined) return undefined
  const from = { owner: trace.threads.get(call.utid), lane: 'binder', time: call.ts }
  const to = { owner: trace.threads.get(call.server_utid), lane: 'binder', time: call.received_ts }
  const arrow: Arrow = isServerEnd(hit)
    ? { from, to, far: 'from', text: `called by ${threadLabel(call.comm, call.tid)}` }
    : { from, to, far: 'to', text: `served by ${threadLabel(call.server_comm, call.server_tid ?? 0)}` }
  const { owner, time } = arrow[arrow.far]
  const span = spanAt(laneOf(owner, 'binder'), time, ({ record }) => record === call)
  return { text: arrow.text, arrow, target: span && { owner: owner!, span, at: time } }
}

/** What a wait was part of, and what it was for. */
export function waitLinks(trace: Trace, { owner, span }: Hit): Link[] {
  const state = stateOf(span)
  if (!state) return []
  const links: Link[] = []
  const middle = (span.start + span.end) / 2
  const syscall = spanAt(laneOf(owner, 'syscall'), middle, ({ start, end }) => start <= span.start && end >= span.end)
  if (syscall) links.push({ text: `in syscall ${syscall.name}`, target: { owner, span: syscall } })
  const isItsCall = ({ record }: Span): boolean => record?.type === 'binder' && record.binder_id === state.binder_id
  const call = spanAt(laneOf(owner, 'binder'), middle, isItsCall)
  if (call) links.push({ text: `in a ${call.name}`, target: { owner, span: call } })
  if (state.io_id !== undefined) {
    const target = trace.requests.get(state.io_id)
    const request = target ? `${target.span.name} on ${target.owner.name}` : state.io_id
    links.push({ text: `waited for request ${request}`, target })
  }
  return links
}

function waitsFor(trace: Trace, request: Span, id: number): Link[] {
  return [...trace.threads.values()].flatMap(owner =>
    (laneOf(owner, 'states')?.rows ?? []).flatMap(row =>
      row
        .slice(firstReaching(row, request.start), firstReaching(row, request.end) + 2)
        .filter(span => stateOf(span)?.io_id === id)
        .map(span => ({ text: `${owner.name} waited for it`, target: { owner, span } })),
    ),
  )
}
