// A thread that a signal, a debugger or the freezer has stopped waits for no work of another. Whoever lets it go on only ends that.
import { functionName } from '../idle-waits.js'
import { usualValue } from '../stalls/majority.js'
import { whoIs } from '../stalls/report.js'
import { labelOf } from '../stalls/wording.js'
import type { Link } from '../walk/segments.js'
import { waitAbove } from './helpers.js'
import type { Reason } from './reason.js'

/** The freezer of cgroup v2 is often inlined into `get_signal`, where nothing else sleeps. */
const FREEZER = /^(?:get_signal|do_freezer_trap|_*refrigerator)$/

const isSignalled = ({ facts }: Link): boolean => facts!.state === 'T' || facts!.state === 't'
const isStopped = (link: Link): boolean =>
  isSignalled(link) ||
  (link.facts!.blocked_function !== undefined && FREEZER.test(functionName(link.facts!.blocked_function)))

export const stopped: Reason = {
  name: 'stopped',
  label: 'stopped or frozen',
  color: '#4fb3d9',
  causes: ['running', 'waiting', 'idle', 'waking', 'unknown'],
  charges: 'subject',
  watch: () => ({
    claim(part) {
      const wait = part.segment.incomplete === 'lost' ? undefined : waitAbove(part.segment.link, isStopped)
      if (wait) part.take(Infinity, undefined, wait)
    },
  }),
  phrase: () => 'was stopped or frozen',
  describe({ subject, subjectName, segments }) {
    const waker = usualValue(segments, ({ link }) => link.facts?.waker)
    const how = isSignalled(subject)
      ? 'was stopped by a signal or a debugger'
      : 'was frozen, with its cgroup or for a suspend'
    return {
      phrases: [...subjectName, how],
      notes: [waker && `${labelOf(whoIs(waker))} let it go on. The trace does not show who stopped it`],
    }
  },
}
