// One stall's report, from its critical path with the CPU followed.
import { MAX_VIA } from '../../model/limits.js'
import type { Whole } from '../../model/record-spec.js'
import type { StallRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import type { NotesView } from '../../track/view.js'
import { describeDelays } from '../frames/delay-words.js'
import { delaysOf } from '../frames/delays.js'
import { segmentsOfLeg } from '../frames/legs.js'
import { Witnesses } from '../reasons/witnesses.js'
import type { Machine } from '../reasons/reason.js'
import { callLabel } from '../walk/slice-stack.js'
import { chained, listed, plainSegment } from '../walk/segments.js'
import type { Link, Segment } from '../walk/segments.js'
import { boundedWalk } from '../walk/walk.js'
import { causesOf, chargedThread } from './causes.js'
import type { CpuSpeeds } from './cpu-speeds.js'
import { placeOf, reasonsOf } from './reasons.js'
import { SMALLEST_SHARE, whoIs } from './report.js'
import type { PathStep, Place, StallReport } from './report.js'
import type { Stall } from './rules.js'

/** What a report needs besides its stall. */
export interface Context extends Pick<StallReport, 'timeUnit'> {
  readonly cpuSpeeds: CpuSpeeds
  readonly machine: Machine
  readonly notes?: NotesView
  /** Only records show the details of causes. */
  readonly detailsCauses: boolean
}

export function explainStall(stall: Stall, isOngoing: boolean, context: Context): StallReport {
  const { cpuSpeeds, machine, notes, detailsCauses, timeUnit } = context
  const { kind, thread, start, end, span, activity, incomplete, legs, history, frame, startup } = stall
  const walked = legs?.map(leg => [leg, segmentsOfLeg(history, thread, leg, true)] as const)
  const segments = walked?.flatMap(([, ofLeg]) => ofLeg) ?? segmentsOf(stall, true)
  const dur = elapsed(start, end)
  const scene = { machine, cpuSpeeds, isOpen: isOngoing || incomplete === 'end' }
  const reasons = reasonsOf(stall, segments, scene)
  const delays = walked && kind !== 'slice' ? describeDelays(stall, delaysOf(stall, walked), scene) : undefined
  const inferredDur = segments.reduce((sum, { link, dur }) => sum + (restsOnInferredMove(link) ? dur : 0), 0)
  const call = activity?.category === 'binder' ? activity : undefined
  const name = activity?.category === 'binder' ? callLabel(activity) : (activity?.name ?? stall.name)
  const record: Whole<StallRecord> = {
    type: 'stall',
    ts: start,
    dur,
    utid: thread.utid,
    tid: thread.tid,
    upid: thread.upid,
    pid: thread.pid,
    comm: thread.comm,
    cgroup: thread.cgroup,
    state: span?.state,
    state_class: span?.state_class,
    name,
    category: delays && (kind as StallRecord['category']),
    binder_id: call?.record.binder_id ?? span?.binder_id,
    ongoing: isOngoing || undefined,
    began_earlier: span?.began_earlier,
    queue_inferred: inferredDur >= dur * SMALLEST_SHARE && inferredDur > 0 ? true : undefined,
    causes: causesOf(segments, cpuSpeeds, detailsCauses),
    reasons: reasons.map(reason => reason.record),
    hostname: notes?.host?.hostname,
    time: notes?.timeOf(start),
    delays: delays?.map(delay => delay.record),
    snapshot: undefined,
    incomplete,
  }
  const first = segments.find(({ start }) => start >= (span?.ts ?? 0))?.link
  const stack = span?.state_class === 'running' ? undefined : (first?.root ?? first)?.stack
  const place: Place = name === undefined ? placeOf(stack, stall, span?.blocked_function) : { slices: [name] }
  return {
    type: 'report',
    record,
    kind,
    thread,
    who: whoIs(thread),
    prio: span && machine.hasLinuxPriorities ? (span.prio ?? history.thread(thread)?.prio) : undefined,
    wasPreempted: span?.preempted_by_tid !== undefined,
    place,
    reasons,
    delays,
    frame,
    startup,
    timeUnit,
    isOfPhone: machine.isPhone,
  }
}

export function pathOf(stall: Stall, machine: Machine): PathStep[] {
  const vias = new Map<Link | undefined, number[]>([[undefined, []]])
  function viaOf(link: Link | undefined): number[] {
    if (!vias.has(link))
      vias.set(link, link!.depth < MAX_VIA ? [...viaOf(link!.waiter), link!.thread.utid] : viaOf(link!.waiter))
    return vias.get(link)!
  }
  const steps: PathStep[] = []
  let longest = 0
  // A path shows when things happened, which a total says only if it fills most of its time.
  const segments = segmentsOf(stall, false).filter(({ start, end, dur }) => 2 * dur > end - start)
  Witnesses.of(stall.history, machine).split(segments, (segment, { name: reason }, resource) => {
    const { start, end, cause, cpu, link } = segment
    const utid = chargedThread(segment)?.utid
    const waiter = utid === undefined ? listed(link) : link.waiter && listed(link.waiter)
    const via = viaOf(waiter)
    const step = { ts: start, dur: elapsed(start, end), utid, cause, reason, resource, cpu, depth: link.depth, via }
    // Reasons can share a stretch, as work does with the interrupts in it. The step goes to the longest of them.
    if (steps.at(-1)?.ts !== start || steps.at(-1)!.dur !== step.dur) steps.push(step)
    else if (segment.dur > longest) steps[steps.length - 1] = step
    else return
    longest = segment.dur
  })
  return steps
}

function segmentsOf({ history, thread, start, end, span, legs }: Stall, allowsTotals: boolean): Segment[] {
  if (legs) return legs.flatMap(leg => segmentsOfLeg(history, thread, leg, allowsTotals))
  const segments: Segment[] = []
  // The thread may be new at its waking, and then it has no wait in the history that would cover this time.
  const wokenAt = span?.state_class === 'runnable' ? span.ts : start
  if (wokenAt > start) {
    const link = chained(thread, undefined, NaN, undefined, undefined)
    segments.push(plainSegment(link, start, wokenAt, elapsed(start, wokenAt), 'waking'))
  }
  return segments.concat(boundedWalk(history, thread, wokenAt, end, allowsTotals))
}

function restsOnInferredMove({ facts, waiter }: Link): boolean {
  return facts?.queueing?.isInferred === true || waiter?.facts?.queueing?.isInferred === true
}
