// Time is told once: a wait inside a late frame belongs to the frame. The wait ends first, so stalls are held back here
// until the stalls that could contain them have come.
import { FINDING_LIMITS } from '../../model/limits.js'
import type { StallReport } from '../stalls/report.js'
import type { StallKind } from '../stalls/rules.js'
import { isKernelThread } from './names.js'

export interface HeldStall {
  readonly report: StallReport
  readonly start: number
  readonly end: number
  /** The latest end of this stall and of those before it in its queue. */
  readonly latestEnd: number
  readonly isOfKernel: boolean
  /** The late frames that are told as part of it. */
  lateFrames: number
  isToldElsewhere: boolean
  /** By utid: when each other thread was on its path. */
  readonly onPath: Map<number, Stretch[]> | undefined
}

type Stretch = [start: number, end: number]

/** A stall can belong to one of a higher level. */
const LEVELS: Readonly<Record<StallKind, number>> = { state: 0, binder: 1, slice: 2, frame: 3, hold: 3, startup: 4 }

export class ToldOnce {
  readonly #waits: HeldStall[] = []
  readonly #others: HeldStall[] = []
  readonly #tell: (stall: HeldStall) => void

  constructor(tell: (stall: HeldStall) => void) {
    this.#tell = tell
  }

  /** `path` is needed for any stall that is no single wait. */
  add(report: StallReport, path: StallReport['path']): void {
    const { kind, who, record } = report
    const isWait = kind === 'state'
    const [queue, cap] = isWait ? [this.#waits, FINDING_LIMITS.heldWaits] : [this.#others, FINDING_LIMITS.heldOthers]
    const end = record.ts + record.dur
    const stall: HeldStall = {
      report,
      start: record.ts,
      end,
      latestEnd: Math.max(end, queue.at(-1)?.latestEnd ?? end),
      isOfKernel: isKernelThread(who),
      lateFrames: 0,
      isToldElsewhere: false,
      onPath: threadsOnPath(report, isWait ? undefined : path),
    }
    for (const held of mayOverlap(stall, this.#others)) relate(stall, held)
    // Of two waits, only that of a kernel thread can be part of the other.
    for (const held of mayOverlap(stall, this.#waits))
      if (!isWait || (held.isOfKernel !== stall.isOfKernel && (held.isOfKernel ? stall : held).onPath))
        relate(stall, held)
    if (queue.push(stall) > cap) this.#release(queue.shift()!)
  }

  end(): void {
    for (const stall of [...this.#others.splice(0), ...this.#waits.splice(0)]) this.#release(stall)
  }

  #release(stall: HeldStall): void {
    if (!stall.isToldElsewhere) this.#tell(stall)
  }
}

/** Stalls come roughly in the order of their ends, so only the last few of a queue can reach a new one. */
function mayOverlap({ start }: HeldStall, queue: readonly HeldStall[]): HeldStall[] {
  return queue.slice(queue.findLastIndex(({ latestEnd }) => latestEnd <= start) + 1)
}

function relate(a: HeldStall, b: HeldStall): void {
  if (a.start >= b.end || b.start >= a.end) return
  if (!takeIn(a, b)) takeIn(b, a)
}

function takeIn(outer: HeldStall, inner: HeldStall): boolean {
  const { ts, dur, utid } = inner.report.record
  if (inner.isToldElsewhere || !mayContain(outer, inner)) return false
  const { record } = outer.report
  const stretches = utid === record.utid ? [[record.ts, record.ts + record.dur] as Stretch] : outer.onPath?.get(utid)
  let shared = 0
  for (const [start, end] of stretches ?? []) shared += Math.max(0, Math.min(end, ts + dur) - Math.max(start, ts))
  if (shared < dur / 2) return false
  inner.isToldElsewhere = true
  outer.lateFrames += inner.lateFrames + (inner.report.kind === 'frame' ? 1 : 0)
  return true
}

function mayContain({ report: outer, isOfKernel }: HeldStall, held: HeldStall): boolean {
  const inner = held.report
  if (outer.kind === inner.kind) return inner.kind === 'state' && held.isOfKernel && !isOfKernel
  // A hold that is mostly one frame is that frame. A longer one takes in the frame at its end.
  if (outer.kind === 'hold' && inner.kind === 'frame') return inner.record.dur < outer.record.dur / 2
  return LEVELS[outer.kind] >= LEVELS[inner.kind]
}

function threadsOnPath({ reasons, who }: StallReport, path: StallReport['path']): HeldStall['onPath'] {
  let threads: HeldStall['onPath']
  function note(utid: number | undefined, start: number, end: number): void {
    if (utid === undefined || utid === who.utid) return
    const stretches = (threads ??= new Map<number, Stretch[]>()).get(utid)
    const last = stretches?.at(-1)
    if (!last) threads.set(utid, [[start, end]])
    else if (start >= last[0] && start <= last[1]) last[1] = Math.max(last[1], end)
    else stretches!.push([start, end])
  }
  if (path) for (const { ts, dur, utid, via } of path) for (const one of [utid, ...via]) note(one, ts, ts + dur)
  else for (const { hops, from, to } of reasons) for (const { waker } of hops) note(waker.utid, from, to)
  return threads
}
