import { shortened } from '../../output/wrap.js'
import { lockOf } from '../stalls/locks.js'
import { usualValue } from '../stalls/majority.js'
import { whoIs } from '../stalls/report.js'
import { labelOf, nameOf } from '../stalls/wording.js'
import type { History } from '../walk/history.js'
import type { Link } from '../walk/segments.js'
import { servedWait } from './helpers.js'
import { subjectDid, waitVerb } from './phrases.js'
import type { Machine, Reason, Share, Story, Words } from './reason.js'

/**
 * A thread seldom sleeps of its own accord while another is blocked on it. Without stacks and signals, nothing tells
 * that from a watchdog that slept and then killed the blocked thread.
 */
export function mayOnlyHaveEndedIt({ segments }: Share, _history: History, machine: Machine): boolean {
  if (machine.hasSeen('signal_generate')) return false
  const isUnexplained = ({ facts, waiter }: Link): boolean =>
    facts?.state === 'S' && waiter?.facts?.state_class === 'blocked' && waiter.facts.blocked_function === undefined
  return usualValue(segments, ({ link }) => isUnexplained(link)) === true
}

export function onlyEndedNote({ subject }: Story): Omit<Words, 'phrases'> {
  return {
    notes: [
      `${shortened(subject.thread.comm ?? 'that thread')} may not be to blame: it may only have ended the wait, as a signal does`,
    ],
    events: ['signal_generate'],
  }
}

export const waiting: Reason = {
  name: 'waiting',
  label: 'waiting',
  color: '#6f7d93',
  causes: ['waiting'],
  charges: 'subject',
  watch: () => ({ claim: part => part.take(Infinity, undefined, servedWait(part.segment.link)) }),
  isDoubtful: mayOnlyHaveEndedIt,
  phrase: () => 'waited for something that the trace does not show',
  describe(story) {
    const { segments, history, machine, subject, stalled, thread, isInHeadline, isOpen } = story
    if (!thread) return { phrases: ['many threads waited,', 'each briefly'] }
    const { lock } = lockOf(usualValue(segments, ({ link }) => link.facts))
    const verb = lock ? `${waitVerb(story)} on ${lock}` : waitVerb(story)
    const context = usualValue(segments, ({ link }) => link.facts?.waker_context)
    const waker = usualValue(segments, ({ link }) => link.facts?.waker)
    const signal = usualValue(segments, ({ link, end }) => history.kills.signalOf(link.thread, link.facts?.waker, end))
    const doubts = story.isDoubtful ? onlyEndedNote(story) : {}
    if (signal && waker) {
      return {
        phrases: subjectDid(story, verb, `until it was sent ${signal}`),
        notes: [
          `${labelOf(whoIs(waker))} ended the wait, and did not cause it. The trace does not show what it waited for`,
        ],
      }
    }
    if (waker) {
      const name = nameOf(whoIs(waker), stalled)
      const notes = [`the trace does not show what ${name[0]} did meanwhile`]
      return {
        phrases: subjectDid(story, verb, 'until', ...name, subject.facts?.incomplete === 'end' ? 'answers' : 'woke it'),
        notes,
        ...doubts,
      }
    }
    if (context !== undefined && context !== 'task') {
      const events = subject.facts?.waker_irq === undefined ? ['irq_handler_entry'] : []
      return { phrases: subjectDid(story, verb, 'until an interrupt'), events, ...doubts }
    }
    const events = ['sched_waking']
    if (!isInHeadline) return { phrases: subjectDid(story, verb), events, ...doubts }
    if (!isOpen) return { phrases: ['the trace does not show what woke it'], events }
    const showsWakes = machine.hasSeen('sched_waking') || machine.hasSeen('sched_wakeup')
    return {
      phrases: showsWakes ? ['nothing has woken it'] : ['it has not run since,', 'and the trace shows no wakes'],
      events,
    }
  },
}
