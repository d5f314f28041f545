// The scheduler never picks a normal thread, or idle, while a real-time or deadline thread is queued, unless it has
// throttled that thread. So such a switch is the evidence.
import { isNormalPriority, isRealTimePriority } from '../priorities.js'
import type { History } from '../walk/history.js'
import type { Segment } from '../walk/segments.js'
import { bystanderNote } from './phrases.js'
import { queuedIn, whenever } from './reason.js'
import type { Machine, Part, Reason, Share } from './reason.js'

/** A switch that a wake or a move only just missed looks the same, but is put right at once. */
const SHORTEST = 1e6
/** Real-time threads get their share anew in each period, which is usually this long. */
const PERIOD = 1e9
/** The times before a throttle at which its CPU is looked at. */
const LOOKS_BACK = [100e6, 200e6, 300e6, 400e6, 500e6]

/** Whether the part's CPU was switched to its present thread while the queued one was already waiting for it. */
export function wasSwitchedMeanwhile({ queued, segment, start }: Part, history: History): boolean {
  const { facts, since } = queued!
  const stayStart = facts!.queueing?.stays.find(({ end }) => end > start)?.start ?? since
  return (history.runAt(segment.cpu!, start)?.start ?? -Infinity) >= stayStart
}

function wasPassedOver(part: Part, history: History, machine: Machine): boolean {
  const { cpu, cause, link } = part.segment
  if (!machine.hasLinuxPriorities || cpu === undefined || (cause !== 'idle' && !isNormalPriority(link.prio)))
    return false
  const { thread, facts, since, until } = part.queued!
  // The scheduler pushes a real-time thread that waits to another CPU, and the old one then goes on with normal threads.
  if (facts!.queueing?.isInferred || !(until - since >= SHORTEST)) return false
  // A thread can lose a priority that it has borrowed, as binder threads do, and not every trace shows when.
  const next = history.runAt(facts!.queueing?.stays.at(-1)?.cpu ?? cpu, until)
  return !(next?.thread === thread && isNormalPriority(next.prio)) && wasSwitchedMeanwhile(part, history)
}

function lastsOverAPeriod(segment: Segment): boolean {
  const { since, until } = queuedIn(segment)!
  return until - since > PERIOD
}

/** Throttling follows most of a period in which real-time threads had the CPU, and ends with that period. */
function isUnlikeThrottling({ segments }: Share, history: History): boolean {
  const { cpu, start } = segments[0]!
  const runs = LOOKS_BACK.flatMap(before => history.runAt(cpu!, start - before) ?? []).filter(run => run.thread)
  // A run has the priority with which it began, and the thread may have made itself real-time since.
  const own = queuedIn(segments[0]!)!.thread
  const normal = runs.filter(({ thread, prio }) => thread !== own && (thread!.utid === 0 || isNormalPriority(prio)))
  return normal.length > runs.length / 2 || segments.some(lastsOverAPeriod)
}

export const rtThrottling: Reason = {
  name: 'rt_throttling',
  label: 'real-time throttling',
  color: '#d6589f',
  isThrottling: true,
  causes: ['running', 'idle'],
  charges: 'nobody',
  watch: (history, machine) =>
    whenever(part => {
      const prio = part.queued?.prio ?? NaN
      return prio >= 0 && isRealTimePriority(prio) && wasPassedOver(part, history, machine)
    }),
  isDoubtful: isUnlikeThrottling,
  phrase: () => 'was held back by real-time throttling',
  describe: story =>
    story.isDoubtful
      ? {
          phrases: [...story.subjectName, 'was passed over', 'as if by real-time throttling'],
          notes: [
            'the times do not fit the usual limit: it may have been moved, have lost a borrowed priority, or have a lower limit of its own',
          ],
          events: ['sched_migrate_task'],
        }
      : {
          phrases: [
            ...story.subjectName,
            'was held back by real-time throttling:',
            'real-time threads had used up their share',
            `of ${story.cpu === undefined ? 'the CPU' : `CPU ${story.cpu}`}`,
          ],
          notes: [bystanderNote(story)],
          advice: story.machine.isPhone
            ? 'Make the real-time threads on that CPU sleep more'
            : "Make the real-time threads on that CPU sleep more, or change sched_rt_runtime_us (from Linux 6.12, the fair server's runtime)",
        },
}

export const deadlineThrottling: Reason = {
  name: 'deadline_throttling',
  label: 'deadline throttling',
  color: '#b0489a',
  isThrottling: true,
  causes: ['running', 'idle'],
  charges: 'nobody',
  watch: (history, machine) =>
    whenever(part => (part.queued?.prio ?? NaN) < 0 && wasPassedOver(part, history, machine)),
  phrase: () => 'was throttled as a deadline task',
  describe: story => ({
    phrases: [
      ...story.subjectName,
      'was throttled as a deadline task:',
      'it had spent or given up its runtime',
      'for this period',
    ],
    notes: [bystanderNote(story)],
    advice: 'Give it a larger sched_runtime, or less work in each period',
  }),
}
