import { isRealTimePriority } from '../priorities.js'
import { whoIs } from '../stalls/report.js'
import { labelOf } from '../stalls/wording.js'
import { mayHideQuota } from './cpu-quota.js'
import { whenever } from './reason.js'
import type { Reason } from './reason.js'

export const idleCpu: Reason = {
  name: 'idle_cpu',
  label: 'idle CPU',
  color: '#d9cf7a',
  causes: ['idle'],
  charges: 'nobody',
  watch: () => whenever(),
  phrase: () => 'was ready while its CPU was idle',
  describe(story) {
    const { cpu, subject, subjectName, history, machine } = story
    const when = subjectName.length === 0 ? 'meanwhile' : `while ${labelOf(whoIs(subject.thread))} was ready`
    const isRealTime = machine.hasLinuxPriorities && isRealTimePriority(subject.prio)
    const mayBeQuota = !isRealTime && !machine.isPhone && mayHideQuota(story, history, machine)
    const throttling = isRealTime ? `${subject.prio < 0 ? 'deadline' : 'real-time'} throttling, ` : ''
    const others = machine.isPhone ? 'a CPU that was paused' : "a virtual machine's host that held the CPU back"
    return {
      phrases: [cpu === undefined ? 'its CPU was idle' : `CPU ${cpu} was idle`, when],
      notes: [`this can be ${mayBeQuota ? "its cgroup's CPU quota, " : throttling}a slow wake from idle, or ${others}`],
      events: [mayBeQuota && 'cfs_throttle'],
    }
  },
}
