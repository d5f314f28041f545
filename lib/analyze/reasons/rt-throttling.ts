// The scheduler never picks a normal thread, or idle, while a real-time or deadline thread is queued, unless it has
// throttled that thread. So such a switch is the evidence.
import { isNormalPriority, isRealTimePriority } from '../priorities.js'
import type { History } from '../walk/history.js'
import { bystanderNote } from './phrases.js'
import { whenever } from './reason.js'
import type { Machine, Part, Reason } from './reason.js'

/** A switch that a wake or a move only just missed looks the same, but is put right at once. */
const SHORTEST = 1e6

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
  phrase: () => 'was held back by real-time throttling',
  describe: story => ({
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
  }),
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
