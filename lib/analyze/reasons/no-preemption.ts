import { isNormalPriority, isRealTimePriority } from '../priorities.js'
import { keptFromPhrases } from './phrases.js'
import { whenever } from './reason.js'
import type { Reason } from './reason.js'
import { wasSwitchedMeanwhile } from './rt-throttling.js'

export const noPreemption: Reason = {
  name: 'no_preemption',
  label: 'no preemption',
  color: '#c9a227',
  causes: ['running'],
  charges: 'other',
  watch: (history, machine) =>
    whenever(
      part =>
        machine.hasLinuxPriorities &&
        isRealTimePriority(part.queued!.prio) &&
        isNormalPriority(part.segment.link.prio) &&
        !wasSwitchedMeanwhile(part, history),
    ),
  // No event that is read here tells its three explanations apart, and in two of them the other thread is a bystander.
  isDoubtful: () => true,
  phrase: (_record, other) => `is real-time, but ${other ?? 'a normal thread'} kept the CPU`,
  describe(story) {
    const interrupts = story.machine.hasSeen('softirq_entry') ? '' : ' an interrupt that is not traced,'
    const kind = story.subject.prio < 0 ? 'deadline' : 'real-time'
    return {
      phrases: keptFromPhrases(story),
      notes: [
        `a ${kind} thread should have preempted it, so it may not be to blame: this is a long stretch in the kernel,${interrupts} or ${kind} throttling`,
      ],
      events: ['softirq_entry'],
    }
  },
}
