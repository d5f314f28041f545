// A cgroup that has spent `cpu.max` has its queue on each CPU throttled. Only kprobes show that:
//
//   (throttle_cfs_rq+0x0/0x330) cfs_rq=0xffff8a5c98fb7600         the queue, which is one cgroup's on one CPU
//   (put_prev_entity+0x1c/0x120 <- throttle_cfs_rq) ret=1         0 if the kernel found more runtime after all
//   (unthrottle_cfs_rq+0x4/0x3a0) cfs_rq=0xffff8a5c98fb7600       from any thread on any CPU
//
// They name neither the cgroup nor the CPU. Those are learnt from the thread that then has to leave its CPU.
import { BoundedMap } from '../../model/bounded-map.js'
import { shortened } from '../../output/wrap.js'
import type { CpuView, EventHandlers, ThreadView } from '../../track/view.js'
import { isRealTimePriority } from '../priorities.js'
import type { History } from '../walk/history.js'
import type { Intervals, IntervalTable } from '../walk/intervals.js'
import type { Segment } from '../walk/segments.js'
import { bystanderNote } from './phrases.js'
import { queuedIn } from './reason.js'
import type { Machine, Part, Reason, Share, Witness } from './reason.js'

/** A thread whose own queue is throttled leaves its CPU within this time. */
const LEAVES_WITHIN = 3e6
const QUEUES_KEPT = 16_384
const UNKNOWN_CPU = -1

/** A cgroup's path. Where that is unknown, the threads of one process are taken to share one. */
type Group = string | object

interface Queue {
  owner: { readonly cpu: number; readonly group: Group } | undefined
  /** Infinity while it is not throttled. */
  since: number
}

/** A call of `throttle_cfs_rq`, until the CPU's next switch shows whose queue it was. */
interface Call {
  readonly queue: string
  readonly ts: number
  readonly thread: ThreadView | undefined
  returnedAt: number | undefined
}

const groupOf = (thread: ThreadView): Group => thread.cgroup ?? thread.process ?? thread
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf('/'))

class Throttles implements Witness {
  readonly #history: History
  readonly #queues = new BoundedMap<string, Queue>(QUEUES_KEPT, { onEvict: queue => this.#release(queue, queue.since) })
  /** By CPU. */
  readonly #calls: (Call | undefined)[] = []
  readonly #throttled: (IntervalTable<Group> | undefined)[] = []
  /** By CPU: the throttles that have ended, of any queue. */
  readonly anyQueue: IntervalTable<number>

  constructor(history: History) {
    this.#history = history
    this.anyQueue = history.evidence.table()
  }

  readonly onEvent: EventHandlers = {
    cfs_throttle: ({ ts, args }, cpu, thread) =>
      void (this.#calls[cpu.id] = { queue: args.cfs_rq, ts, thread, returnedAt: undefined }),
    cfs_throttled: ({ ts, args }, cpu) => this.#onReturn(ts, cpu.id, args.ret !== 0, args.caller),
    cfs_unthrottle: ({ ts, args }) => this.#release(this.#queues.get(args.cfs_rq), ts),
  }

  #onReturn(ts: number, cpu: number, isThrottled: boolean, caller: string): void {
    const call = this.#calls[cpu]
    if (!call || call.returnedAt !== undefined) return
    call.returnedAt = ts
    // A queue that is throttled as a thread joins it is not that of the thread that runs.
    if (!isThrottled || caller.includes('enqueue')) this.#calls[cpu] = undefined
    if (!isThrottled) return
    const queue = this.#queues.get(call.queue) ?? { owner: undefined, since: Infinity }
    this.#queues.delete(call.queue)
    this.#queues.set(call.queue, queue)
    queue.since = call.ts
    this.#open(queue)
  }

  onRunEnd(cpu: CpuView, thread: ThreadView, end: number): void {
    const call = this.#calls[cpu.id]
    if (!call) return
    this.#calls[cpu.id] = undefined
    const queue = this.#queues.get(call.queue)
    if (!queue || call.thread !== thread || !(end - call.returnedAt! <= LEAVES_WITHIN)) return
    // Idle, real-time threads and the root cgroup have no quota, and a queue never changes its CPU.
    if (thread.utid === 0 || isRealTimePriority(cpu.prio) || thread.cgroup === '/') return
    if (queue.owner && queue.owner.cpu !== cpu.id) return
    const group = sharedGroup(queue.owner?.group, groupOf(thread))
    if (queue.owner?.group === group) return
    if (queue.owner) this.#intervalsOf(queue.owner).openSince = Infinity
    queue.owner = { cpu: cpu.id, group }
    this.#open(queue)
  }

  #open({ owner, since }: Queue): void {
    if (owner) this.#intervalsOf(owner).openSince = since
  }

  #release(queue: Queue | undefined, ts: number): void {
    if (!queue || queue.since === Infinity) return
    if (queue.owner) this.#intervalsOf(queue.owner).close(ts)
    this.anyQueue.of(queue.owner?.cpu ?? UNKNOWN_CPU).add(queue.since, ts)
    queue.since = Infinity
  }

  #intervalsOf({ cpu, group }: NonNullable<Queue['owner']>): Intervals {
    return (this.#throttled[cpu] ??= this.#history.evidence.table()).of(group)
  }

  /** The throttles, on the segment's CPU, of the queued thread's cgroup or of the nearest one above it. */
  #throttlesOf(segment: Segment, ts: number): Intervals | undefined {
    const table = segment.cpu === undefined ? undefined : this.#throttled[segment.cpu]
    const queued = table?.size ? queuedIn(segment) : undefined
    if (!queued || isRealTimePriority(queued.prio)) return undefined
    for (let group = groupOf(queued.thread); group; group = typeof group === 'string' ? parentOf(group) : '') {
      const intervals = table!.get(group)
      if (intervals?.within(ts, segment.end)) return intervals
    }
    return undefined
  }

  nextChange(segment: Segment, ts: number): number | undefined {
    return this.#throttlesOf(segment, ts)?.nextEdge(ts)
  }

  claim(part: Part): void {
    const { segment, start, end, queued } = part
    const throttles = this.#throttlesOf(segment, start)
    if (!throttles) return
    // A thread that was woken during a throttle, and got the CPU before its end, was not held by it.
    const { thread, since, until } = queued!
    const lastStart = throttles.startOf(until)
    const slippedBy = since - lastStart > LEAVES_WITHIN && this.#history.runAt(segment.cpu!, until)?.thread === thread
    part.take(throttles.within(start, slippedBy ? Math.min(end, lastStart) : end), thread.cgroup)
  }
}

/** Two cgroups that one queue has stopped lie under the one that has the quota. If they share none, the address has a new owner. */
function sharedGroup(known: Group | undefined, latest: Group): Group {
  if (typeof known !== 'string' || typeof latest !== 'string') return latest
  for (let path = known; path; path = parentOf(path)) if (`${latest}/`.startsWith(`${path}/`)) return path
  return latest
}

const WITNESSES = new WeakMap<History, Throttles>()

/** Whether a quota could lie behind these waits unseen: there are no probes, or a throttle of the time may have been theirs. */
export function mayHideQuota({ segments, dur }: Share, history: History, machine: Machine): boolean {
  if (!machine.hasQuotaProbes) return true
  const { anyQueue } = WITNESSES.get(history)!
  let unsure = 0
  for (const segment of segments) {
    const { cpu = UNKNOWN_CPU, start, end } = segment
    if (queuedIn(segment)?.thread.cgroup === '/') continue
    unsure += Math.max(anyQueue.get(cpu)?.within(start, end) ?? 0, anyQueue.get(UNKNOWN_CPU)?.within(start, end) ?? 0)
  }
  return unsure > dur / 2
}

const quotaOf = (cgroup: string | undefined): string =>
  cgroup === undefined ? "its cgroup's CPU quota" : `the CPU quota of ${shortened(cgroup)}`

export const cpuQuota: Reason = {
  name: 'cpu_quota',
  label: 'CPU quota',
  color: '#e0457b',
  isThrottling: true,
  causes: ['running', 'idle', 'unknown'],
  charges: 'nobody',
  watch: history => WITNESSES.set(history, new Throttles(history)).get(history)!,
  phrase: ({ resource }) => `was throttled by ${quotaOf(resource)}`,
  describe: story => ({
    phrases: [...story.subjectName, 'was throttled by', quotaOf(story.resource)],
    notes: [bystanderNote(story)],
    advice: 'Raise cpu.max of that cgroup, or of the one above it that has the limit, or spread the bursts',
    events: [story.resource === undefined && 'cgroup_attach_task'],
  }),
}
