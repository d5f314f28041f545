// A chosen stall: the lanes that are pinned above the rest, the stretches that are lit, and the wakes between them.
import type { PageStall, PathSegment } from '../output/page/data.js'
import { threadLabel } from '../output/text.js'
import { capitalized } from './dom.js'
import { firstReaching, hasSpanIn } from './rows.js'
import type { Row, Span } from './rows.js'
import { laneOf } from './trace.js'
import type { Group, Owner, Trace } from './trace.js'
import { wakeOf } from './wakes.js'
import type { Arrow } from './wakes.js'

export interface Focus {
  stall: PageStall
  group: Group
  /** The stretches of the path on each thread and CPU, in time order. */
  lit: Map<Owner, Span[]>
  /** What each pinned thread has to do with the stall. */
  roles: Map<Owner, string>
  /** What the stall's text calls each thread that it names. A thread may have another name by the end. */
  names: Map<Owner, string>
  wakes: Arrow[]
}

export const FOCUS_ID = 'stall'
export const PATH_LANE = 'path'
const MAX_PINNED_THREADS = 8
const NO_RUNS = { runs: [], busy: 0 }

export function focusOn(trace: Trace, stall: PageStall): Focus {
  const ownerOf = ownerFinder(trace, stall)
  const names = new Map(stall.threads.map(({ utid, tid, comm }) => [ownerOf(utid), threadLabel(comm, tid)]))
  const lit = new Map<Owner, Span[]>()
  const path: Span[] = []
  for (const segment of stall.path) {
    const { ts, dur, reason, chain } = segment
    const utid = chain.at(-1) ?? stall.threads[0]!.utid
    const thread = ownerOf(utid)
    const name = nameOf(segment, names.get(thread) ?? thread.name, trace)
    const span = { start: ts, end: ts + dur, name, color: trace.reasons.color(reason, utid) }
    extend(path, { ...span, charged: thread })
    if (thread !== trace.threads.get(utid)) extend(thread.lanes[0]!.rows[0]!, { ...span })
    const cpu = segment.cpu === undefined ? undefined : trace.cpus.get(segment.cpu)
    for (const owner of cpu ? [thread, cpu] : [thread]) {
      if (!lit.has(owner)) lit.set(owner, [])
      extend(lit.get(owner)!, { ...span, name: '' })
    }
  }

  const utids = chooseThreads(stall)
  const threads = utids.map(ownerOf)
  const roles = new Map(utids.map(utid => [ownerOf(utid), roleOf(stall, utid)]))
  const pathOwner = { name: 'Time went to', lanes: [{ name: PATH_LANE, rows: [path] }], ...NO_RUNS }
  const group = {
    id: FOCUS_ID,
    name: 'This stall',
    owners: [pathOwner, ...appLanes(trace, stall), ...threads],
    lateFrames: [],
    ...NO_RUNS,
  }
  const pinned = new Map(utids.map(utid => [utid, ownerOf(utid)]))
  return { stall, group, lit, roles, names, wakes: threads.flatMap(owner => wakesOnPath(trace, stall, owner, pinned)) }
}

/** A thread whose states the filters cut away gets a lane for just its part of the path. */
function ownerFinder(trace: Trace, stall: PageStall): (utid: number) => Owner {
  const cutAway = new Map<number, Owner>()
  return utid => {
    const known = trace.threads.get(utid)
    let owner = (laneOf(known, 'states') || !trace.showsRuns ? known : undefined) ?? cutAway.get(utid)
    if (!owner) {
      const thread = known?.thread ?? stall.threads.find(named => named.utid === utid)
      const name = thread ? threadLabel(thread.comm, thread.tid) : 'another thread'
      const lanes = [{ name: 'states', rows: [[]] }, ...(known?.lanes ?? [])]
      cutAway.set(utid, (owner = { name, thread, lanes, ...NO_RUNS }))
    }
    return owner
  }
}

/** Unknown time is nobody's fault. */
function roleOf({ threads, parts, dur }: PageStall, utid: number): string {
  if (utid === threads[0]!.utid) return 'stalled'
  const charged = parts.filter(part => part.utid === utid && part.reason !== 'unknown')
  return charged.length > 0 ? `${Math.round((100 * charged.reduce((sum, part) => sum + part.dur, 0)) / dur)}%` : 'via'
}

function nameOf(segment: PathSegment, thread: string, { reasons }: Trace): string {
  if (segment.reason === 'work') return `${thread} ran`
  if (segment.reason === 'competition') return `${thread} had the CPU`
  return `${capitalized(reasons.text(segment))}: ${thread}`
}

/** The frames and start-ups of the stalled thread's app, where they touch the stall. */
function appLanes(trace: Trace, { ts, dur, threads }: PageStall): Owner[] {
  const stalled = trace.threads.get(threads[0]!.utid)
  const app = trace.groups.find(({ owners }) => stalled && owners.includes(stalled))
  const touches = (row: Row): boolean => hasSpanIn(row, [ts, ts + dur])
  return app?.owners.filter(({ isOfApp, lanes }) => isOfApp && lanes[0]!.rows.some(touches)) ?? []
}

function extend(spans: Span[], span: Span): void {
  const last = spans.at(-1)
  if (last?.end === span.start && last.name === span.name && last.color === span.color) last.end = span.end
  else spans.push(span)
}

/** The stalled thread, then the chains that cost it most, each from the stalled thread down to the one charged. */
function chooseThreads(stall: PageStall): number[] {
  const chains = new Map<string, { chain: readonly number[]; dur: number }>()
  for (const { chain, dur } of stall.path) {
    const key = chain.join()
    chains.set(key, { chain, dur: dur + (chains.get(key)?.dur ?? 0) })
  }
  const chosen = new Set([stall.threads[0]!.utid])
  for (const { chain, dur } of [...chains.values()].sort((a, b) => b.dur - a.dur)) {
    const added = chain.filter(utid => !chosen.has(utid))
    if (dur < 0.02 * stall.dur || (chosen.size > 1 && chosen.size + added.length > MAX_PINNED_THREADS)) continue
    // Of a very long chain, the far end is kept: the culprit is there.
    for (const utid of added.slice(1 - MAX_PINNED_THREADS)) chosen.add(utid)
  }
  return [...chosen]
}

/** A wake is on the path if, just before it, the path led through the woken thread to its waker, or ended at it. */
function wakesOnPath(trace: Trace, stall: PageStall, owner: Owner, pinned: ReadonlyMap<number, Owner>): Arrow[] {
  const segments = stall.path.map(({ ts, dur, chain }) => ({ end: ts + dur, chain }))
  const states = laneOf(owner, 'states')?.rows[0] ?? []
  const wakes: Arrow[] = []
  for (
    let at = firstReaching(states, stall.ts);
    at < states.length && states[at]!.start <= stall.ts + stall.dur;
    at++
  ) {
    const { record } = states[at]!
    if (record?.type !== 'thread_state' || record.state_class !== 'runnable') continue
    const wake = wakeOf(trace, record)
    if (!wake || wake.from.time < stall.ts) continue
    wake.from.owner = record.waker_utid === undefined ? undefined : pinned.get(record.waker_utid)
    if (record.waker_utid !== undefined && !wake.from.owner) continue
    if (segments[firstReaching(segments, wake.from.time)]?.chain.includes(record.utid)) wakes.push(wake)
  }
  return wakes
}
