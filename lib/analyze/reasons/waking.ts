import { whenever } from './reason.js'
import type { Reason } from './reason.js'

export const waking: Reason = {
  name: 'waking',
  label: 'slow wake',
  color: '#5b8fd6',
  causes: ['waking'],
  charges: 'subject',
  watch: () => whenever(),
  phrase: () => 'was being woken',
  describe: ({ subjectName }) => ({
    phrases: [
      ...(subjectName.length > 0 ? ['the wake of', ...subjectName] : ['its wake']),
      'was slow to arrive',
      '(from sched_waking to sched_wakeup)',
    ],
  }),
}
