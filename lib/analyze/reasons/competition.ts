import { elapsed } from '../../model/time.js'
import { isNormalPriority } from '../priorities.js'
import { usualValue } from '../stalls/majority.js'
import type { History } from '../walk/history.js'
import type { Segment } from '../walk/segments.js'
import { mayHideQuota } from './cpu-quota.js'
import { keptFromPhrases } from './phrases.js'
import { queuedIn, whenever } from './reason.js'
import type { Machine, Reason, Share, Story } from './reason.js'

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
  isDoubtful: (share, history, machine) => isUnfair(share, history, machine) && mayHideQuota(share, history, machine),
  phrase: (_record, other) => `waited for a CPU that ${other ?? 'other threads'} had`,
  describe(story) {
    const { isDoubtful, machine, thread } = story
    if (isDoubtful) {
      const others = `its cgroup ${machine.isPhone ? 'may have' : 'may have spent its CPU quota, or have'} a low CPU weight`
      return {
        phrases: keptFromPhrases(story),
        notes: [
          `${thread!.comm ?? 'that thread'} may not be to blame: priorities do not explain so long a wait, and ${others}`,
        ],
        events: [!machine.isPhone && !machine.hasQuotaProbes && 'cfs_throttle'],
      }
    }
    const idleCpu = cpuThatIdled(story)
    const isRealTime = machine.hasLinuxPriorities && usualValue(story.segments, ({ link }) => link.prio < 100)
    return {
      phrases: keptFromPhrases(story),
      notes: [idleCpu !== undefined && `CPU ${idleCpu} was idle meanwhile, so the thread that waited may be pinned`],
      advice:
        idleCpu !== undefined
          ? 'Check the affinity and the cpuset of the thread that waited'
          : isRealTime
            ? `Shorten the runs of ${thread?.comm ?? 'the real-time threads'}, or give it another CPU`
            : 'Raise the priority of the thread that waited, or move work off its CPU',
    }
  },
}

/** Whether the priorities alone would have let the waiter run sooner. */
function isUnfair({ thread, segments, dur }: Share, history: History, machine: Machine): boolean {
  if (!thread || dur < LONG_BEHIND_WEAKER || !machine.hasLinuxPriorities) return false
  let behindWeaker = 0
  let inLongTurns = 0
  for (const segment of segments) {
    const { prio } = segment.link
    const waiter = queuedIn(segment)!
    if (!isNormalPriority(prio) || !isNormalPriority(waiter.prio)) continue
    if (prio - waiter.prio >= MUCH_WEAKER) behindWeaker += segment.dur
    else if (prio >= waiter.prio && turnLength(segment, history) >= LONG_TURN) inLongTurns += segment.dur
  }
  return behindWeaker >= LONG_BEHIND_WEAKER || inLongTurns > dur / 2 || isOneLongTurn(segments, dur)
}

/** How long the run that holds the segment went on while the waiter was queued. */
function turnLength(segment: Segment, history: History): number {
  const { since, until } = queuedIn(segment)!
  const run = history.runAt(segment.cpu!, segment.start)
  return run ? Math.min(until, run.end) - Math.max(since, run.start) : 0
}

/** Kernel threads break up a long turn, so one wait that one equal thread nearly fills counts too. */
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
