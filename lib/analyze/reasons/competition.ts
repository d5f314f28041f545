import { elapsed } from '../../model/time.js'
import { shortened } from '../../output/wrap.js'
import { isNormalPriority, isRealTimePriority } from '../priorities.js'
import { usualValue } from '../stalls/majority.js'
import { Digest } from '../walk/digest.js'
import type { History } from '../walk/history.js'
import type { Segment } from '../walk/segments.js'
import { mayHideQuota } from './cpu-quota.js'
import { keptFromPhrases } from './phrases.js'
import { queuedIn, whenever } from './reason.js'
import type { Machine, Reason, Share, Story, Words } from './reason.js'

/** The fair scheduler does not let a much weaker thread run this long in the way of a stronger one. */
const LONG_BEHIND_WEAKER = 20e6
const MUCH_WEAKER = 10
/** Nor does it let an equal one run this long without a break. */
const LONG_TURN = 50e6
const MOSTLY = 0.8

export const competition: Reason = {
  name: 'competition',
  label: 'competition',
  color: '#a3c246',
  causes: ['running'],
  charges: 'other',
  watch: () => whenever(),
  isDoubtful: (share, history, machine) =>
    isBehindNormal(share, machine) || (isUnfair(share, machine) && mayHideQuota(share, history, machine)),
  phrase: (_record, other) => `waited for a CPU that ${other ?? 'other threads'} had`,
  describe: story => ({ phrases: keptFromPhrases(story), ...(story.isDoubtful ? doubtsOn(story) : remedyFor(story)) }),
}

function doubtsOn(story: Story): Omit<Words, 'phrases'> {
  const { machine, thread } = story
  const letOff = `${shortened(thread?.comm ?? 'that thread')} may not be to blame`
  if (isBehindNormal(story, machine))
    return { notes: [`${letOff}: the real-time thread may have been moved, lost its priority, or been throttled`] }
  if (becameRealTime(story)) return { notes: [realTimeNote(story)] }
  const mayBeQuota = !machine.isPhone && mayHideQuota(story, story.history, machine)
  return {
    notes: [
      `${letOff}: priorities do not explain so long a wait. This can be ${mayBeQuota ? 'a spent CPU quota, ' : ''}a low cgroup weight, or SCHED_IDLE`,
    ],
    events: [mayBeQuota && !machine.hasQuotaProbes && 'cfs_throttle'],
  }
}

function remedyFor(story: Story): Omit<Words, 'phrases'> {
  const { machine, thread, subject } = story
  const waiter = shortened(subject.thread.comm ?? 'the thread that waited')
  const other = shortened(thread?.comm ?? 'other threads')
  const shorterRuns = `Shorten the runs of ${other}, or give it another CPU`
  if (isUnfair(story, machine)) {
    if (becameRealTime(story)) return { notes: [realTimeNote(story)], advice: shorterRuns }
    return {
      notes: [
        `priorities do not explain this, and no CPU quota was spent: ${waiter} may have a low cgroup weight or the policy SCHED_IDLE, or ${other} became real-time as it ran`,
      ],
      advice: `Compare cpu.weight of the cgroups of ${waiter} and ${other}, and their policies`,
    }
  }
  const idleCpu = cpuThatIdled(story)
  const notes = [idleCpu !== undefined && `CPU ${idleCpu} was idle meanwhile, so ${waiter} may be pinned`]
  if (subject.waiter)
    return { notes, advice: `Others wait for ${waiter}: raise its priority, or let it inherit theirs` }
  if (idleCpu !== undefined) return { notes, advice: `Check the affinity and the cpuset of ${waiter}` }
  if (machine.hasLinuxPriorities && usualValue(story.segments, ({ link }) => isRealTimePriority(link.prio)))
    return { advice: shorterRuns }
  return { advice: `Raise the priority of ${waiter}, or move work off its CPU` }
}

/** A run has the priority with which it began. No event shows a change, until the switch that ends the run. */
function becameRealTime({ segments, history }: Story): boolean {
  return usualValue(segments, segment => isRealTimePriority(priorityAtEnd(segment, history))) === true
}

function realTimeNote({ thread }: Story): string {
  return `${shortened(thread?.comm ?? 'that thread')} became real-time as it ran, and the trace does not show when`
}

/** NaN if unknown. The history has it only for a thread that was preempted, and the CPU only until its next event. */
function priorityAtEnd({ link: { thread }, cpu, start }: Segment, history: History): number {
  const end = cpu === undefined ? undefined : history.runAt(cpu, start)?.end
  if (end === undefined) return NaN
  const last = history.view?.cpu(cpu!)?.lastEvent
  if (last?.event === 'sched_switch' && last.ts === end) return last.args.prev_prio ?? NaN
  if (thread.since === end) return history.view?.openSpanOf(thread)?.prio ?? NaN
  const spans = history.thread(thread)?.spans
  const next = spans?.firstAfter(end) ?? 0
  const facts = spans && next < spans.length && spans.start(next) === end ? spans.value(next) : undefined
  return !(facts instanceof Digest) && facts?.state_class === 'runnable' ? spans!.number(next) : NaN
}

/** The scheduler would not have preferred a normal thread, so the waiter had moved, lost its priority or was throttled. */
function isBehindNormal({ segments }: Pick<Share, 'segments'>, machine: Machine): boolean {
  const isOdd = (segment: Segment): boolean =>
    isRealTimePriority(queuedIn(segment)!.prio) && isNormalPriority(segment.link.prio)
  return machine.hasLinuxPriorities && usualValue(segments, isOdd) === true
}

/** The same doubts, for a saved record, which has only the two priorities and the time. */
export function isOddToWaitBehind(waiter: number, other: number, dur: number): boolean {
  if (!isNormalPriority(other) || other < waiter) return false
  return isRealTimePriority(waiter) || dur >= (other - waiter >= MUCH_WEAKER ? LONG_BEHIND_WEAKER : LONG_TURN)
}

/** Whether the priorities alone would have let the waiter run sooner. */
function isUnfair({ thread, segments, dur }: Share, machine: Machine): boolean {
  if (!thread || dur < LONG_BEHIND_WEAKER || !machine.hasLinuxPriorities) return false
  let behindWeaker = 0
  for (const segment of segments) {
    const { prio } = segment.link
    const waiter = queuedIn(segment)!
    if (!isNormalPriority(prio) || !isNormalPriority(waiter.prio)) continue
    if (prio - waiter.prio >= MUCH_WEAKER) behindWeaker += segment.dur
  }
  return behindWeaker >= LONG_BEHIND_WEAKER || isOneLongTurn(segments, dur)
}

/** Kernel threads break up a long turn. So this asks whether one thread that is no stronger nearly fills one wait. */
function isOneLongTurn(segments: readonly Segment[], dur: number): boolean {
  const waiter = usualValue(segments, queuedIn)
  if (!waiter || dur < LONG_TURN || dur < MOSTLY * elapsed(waiter.since, waiter.until)) return false
  return isNormalPriority(waiter.prio) && usualValue(segments, ({ link }) => link.prio >= waiter.prio) === true
}

/** A CPU that idled through the longest of the segments, if that is long enough for the scheduler to have noticed. */
function cpuThatIdled({ segments, history, dur }: Story): number | undefined {
  const longest = segments.reduce((best, one) => (one.dur > best.dur ? one : best))
  if (longest.dur < Math.max(LONG_BEHIND_WEAKER / 4, dur / 4)) return undefined
  return history.cpuIdleDuring(longest.start, longest.end, MOSTLY)
}
