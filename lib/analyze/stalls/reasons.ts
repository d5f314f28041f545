// A stall's segments, split by the evidence and added up by reason, thread and resource.
import { MAX_CAUSES, MAX_VIA } from '../../model/limits.js'
import type { Whole } from '../../model/record-spec.js'
import type { StallReasonRecord } from '../../model/stall-records.js'
import type { ThreadView } from '../../track/view.js'
import { Witnesses } from '../reasons/witnesses.js'
import { restsOnUnsureWake, UNSURE_WAKE } from '../reasons/unsure-wakes.js'
import { mayHaveRunUnseen, mayHideRun, UNSEEN_RUN } from '../reasons/unseen-runs.js'
import { queuedIn } from '../reasons/reason.js'
import type { Machine, Reason, Share, Story } from '../reasons/reason.js'
import { frameLabel } from '../walk/slice-stack.js'
import type { Stack } from '../walk/slice-stack.js'
import { listed } from '../walk/segments.js'
import type { Link, Segment } from '../walk/segments.js'
import type { StackTime } from '../walk/stack-times.js'
import { chargedThread, waitersFrom } from './causes.js'
import type { CpuSpeeds } from './cpu-speeds.js'
import { lockOf } from './locks.js'
import { typical, usualStack, usualValue } from './majority.js'
import { NOWHERE, SMALLEST_SHARE, whoIs } from './report.js'
import type { Hop, Place, StallReason } from './report.js'
import type { Stall } from './rules.js'
import { nameOf } from './wording.js'

/** What the words of a reason need besides its stall. */
export interface Scene {
  readonly machine: Machine
  readonly cpuSpeeds: CpuSpeeds
  readonly isOpen: boolean
}

const longestFirst = (a: Share, b: Share): number => b.dur - a.dur

function chargedFor(reason: Reason, piece: Segment): ThreadView | undefined {
  return reason.charges === 'nobody' ? undefined : chargedThread(piece)
}

/** Longest first. Only the first, and those with a share that the text would show, get details and words. */
export function reasonsOf(stall: Stall, segments: readonly Segment[], scene: Scene): StallReason[] {
  const shares = sharesOf(stall, segments, scene.machine)
  const detailedFrom = SMALLEST_SHARE * shares.reduce((sum, { dur }) => sum + dur, 0)
  const isUnsureStall = mayHaveRunUnseen(stall, shares, scene.machine, scene.isOpen)
  return shares.map((share, index) => {
    const mayHaveRun = (isUnsureStall && !share.reason.isThrottling) || mayHideRun(share, scene.machine)
    const { reason, thread, resource, dur } = share
    const record: Whole<StallReasonRecord> = {
      reason: reason.name,
      dur,
      utid: thread?.utid,
      tid: thread?.tid,
      comm: thread?.comm,
      resource,
      doubtful:
        mayHaveRun ||
        reason.isDoubtful?.(share, stall.history, scene.machine) ||
        restsOnUnsureWake(share, scene.machine) ||
        undefined,
    }
    let [from, to] = [Infinity, -Infinity]
    for (const { start, end } of share.segments) {
      from = Math.min(from, start)
      to = Math.max(to, end)
    }
    const cpu = usualValue(share.segments, segment => segment.cpu)
    const outline: StallReason = { record, who: thread && whoIs(thread), from, to, cpu, place: NOWHERE, hops: [] }
    return index > 0 && dur < detailedFrom ? outline : detailed(stall, share, outline, scene, mayHaveRun)
  })
}

/** Past the cap, the shortest become one entry for each reason, without a thread or a resource. */
function sharesOf({ history }: Stall, segments: readonly Segment[], machine: Machine): Share[] {
  const byThread = new Map<ThreadView | undefined, Share[]>()
  const shares: Share[] = []
  function add(piece: Segment, reason: Reason, resource: string | undefined, thread: ThreadView | undefined): void {
    let own = byThread.get(thread)
    if (!own) byThread.set(thread, (own = []))
    let share = own.find(one => one.reason === reason && one.resource === resource)
    if (!share) {
      own.push((share = { reason, thread, resource, segments: [], dur: 0 }))
      shares.push(share)
    }
    share.segments.push(piece)
    share.dur += piece.dur
  }

  Witnesses.of(history, machine).split(segments, (piece, reason, resource) =>
    add(piece, reason, resource, chargedFor(reason, piece)),
  )
  if (shares.length <= MAX_CAUSES) return shares.sort(longestFirst)
  const named = shares.filter(({ thread, resource }) => (thread ?? resource) !== undefined)
  for (const small of named.sort(longestFirst).slice(MAX_CAUSES)) {
    for (const piece of small.segments) add(piece, small.reason, undefined, undefined)
    small.dur = 0
  }
  return shares.filter(({ dur }) => dur > 0).sort(longestFirst)
}

function detailed(stall: Stall, share: Share, outline: StallReason, scene: Scene, mayHaveRun: boolean): StallReason {
  const { reason, segments, dur, thread } = share
  const subjectOf = (piece: Segment): Link =>
    reason.charges === 'subject' ? piece.link : (queuedIn(piece) ?? piece.link)
  const subject = subjectOf(typical(segments, piece => subjectOf(piece).thread))
  const stalled = whoIs(stall.thread)
  const isStalled = subject.thread === stall.thread
  // The place is that of the thread that is charged, or else of the subject.
  const ownPieces = thread ? segments : segments.map(piece => inStackOf(subjectOf(piece), piece))
  const blockedIn = usualValue(segments, ({ link }) => link.facts?.blocked_function)
  const isOwnPlace = (thread ?? subject.thread) === stall.thread
  const place = placeOf(usualStack(ownPieces, dur).stack, isOwnPlace ? stall : undefined, blockedIn)
  const prio = usualValue(segments, ({ link }) => link.prio)
  const story: Story = {
    reason,
    thread,
    resource: share.resource,
    segments,
    dur,
    machine: scene.machine,
    cpuSpeeds: scene.cpuSpeeds,
    isOpen: scene.isOpen,
    stalled,
    subject,
    subjectName: isStalled ? [] : nameOf(whoIs(subject.thread), stalled),
    isInHeadline: isStalled && stall.kind === 'state',
    isDoubtful: outline.record.doubtful === true && reason.isDoubtful?.(share, stall.history, scene.machine) === true,
    cpu: outline.cpu,
    place,
    history: stall.history,
  }
  const { phrases, notes = [], advice, events = [] } = reason.describe(story)
  const isUnsure = outline.record.doubtful && !story.isDoubtful && !mayHaveRun
  const words = isUnsure
    ? { phrases, ...UNSURE_WAKE }
    : {
        phrases,
        notes: [mayHaveRun && UNSEEN_RUN, ...notes].filter(note => typeof note === 'string'),
        advice: (!mayHaveRun && advice) || undefined,
        events: events.filter(event => event !== false).filter(event => !scene.machine.hasSeen(event)),
      }
  const { record, who, from, to, cpu } = outline
  return {
    record,
    who,
    from,
    to,
    cpu,
    subject: whoIs(subject.thread),
    prio,
    place,
    hops: hopsOf(stall, segments, subject),
    words,
  }
}

function inStackOf(link: Link, piece: Segment): Segment | StackTime {
  return link === piece.link ? piece : { stack: link.stack, dur: piece.dur }
}

/** The waits that lead from the stalled thread to the subject. */
function hopsOf(stall: Stall, segments: readonly Segment[], subject: Link): Hop[] {
  if (!subject.waiter) return []
  const chain = waitersFrom(subject)
  const waits = waitsBehind(segments)
  const whos = chain.map(({ thread }) => whoIs(thread))
  return chain.slice(0, Math.min(chain.length - 1, MAX_VIA)).map(({ thread }, depth) => {
    // A thread can wait for the same one in several places, as a frame does that makes many binder calls.
    const own = waits[depth]!.filter(({ link }) => link.thread === thread)
    const { stack } = usualStack(
      own,
      own.reduce((sum, { dur }) => sum + dur, 0),
    )
    const blockedIn = usualValue(own, ({ link }) => link.facts?.blocked_function)
    const usualWait =
      blockedIn === undefined
        ? usualValue(own, ({ link }) => link.facts)
        : typical(own, ({ link }) => link.facts?.blocked_function).link.facts
    const place = placeOf(stack, depth === 0 ? stall : undefined, blockedIn)
    return { waiter: whos[depth]!, place, waker: whos[depth + 1]!, ...lockOf(usualWait) }
  })
}

/** By depth: each wait that leads to the segments, with how much of their time it leads to. */
function waitsBehind(segments: readonly Segment[]): (StackTime & { link: Link })[][] {
  const byDepth: Map<Link, number>[] = []
  function add(link: Link | undefined, dur: number): void {
    const durs = link && (byDepth[link.depth] ??= new Map())
    durs?.set(link!, (durs.get(link!) ?? 0) + dur)
  }
  for (const { link, dur } of segments) add(link.waiter && listed(link.waiter), dur)
  for (let depth = byDepth.length - 1; depth > 0; depth--)
    for (const [link, dur] of byDepth[depth]!) add(link.waiter, dur)
  return byDepth.map(durs => [...durs].map(([link, dur]) => ({ link, stack: link.stack, dur })))
}

/** Leaves out the slices that the stall is itself inside of, or is. */
export function placeOf(stack: Stack, stall: Stall | undefined, blockedFunction?: string): Place {
  const isInside = (frame: Stack): boolean => frame !== undefined && frame.order > (stall?.activity?.order ?? -1)
  if (!isInside(stack)) return blockedFunction === undefined ? NOWHERE : { slices: [], blockedFunction }
  const needsOuter = ['binder', 'syscall'].includes(stack!.category) && isInside(stack!.outer)
  return { slices: (needsOuter ? [stack!.outer!, stack!] : [stack!]).map(frameLabel), blockedFunction }
}
