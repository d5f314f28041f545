import { typical } from '../stalls/majority.js'
import { whenever } from './reason.js'
import type { Reason } from './reason.js'

const UNWALKED = 'too many stalls'

export const unknown: Reason = {
  name: 'unknown',
  label: 'unknown',
  color: '#b9bec6',
  causes: ['unknown'],
  charges: 'subject',
  watch: () => whenever(),
  phrase: ({ resource }) =>
    resource === UNWALKED
      ? 'was not followed all the way, since too many threads stalled at once'
      : 'was held up where events or history are missing',
  describe({ segments, cpu, subject, subjectName, isInHeadline }) {
    const missing = typical(segments, ({ incomplete }) => incomplete).incomplete
    const what =
      cpu !== undefined
        ? [`what ran on CPU ${cpu}`]
        : ['what', ...(subjectName.length > 0 ? subjectName : ['it']), 'did']
    if (missing === 'lost') return { phrases: ['unknown:', 'events were lost'] }
    if (missing === 'evicted') return { phrases: ['unknown:', ...what, 'was too long ago to be kept'] }
    const isQueueUnknown = cpu === undefined && isInHeadline
    return {
      phrases: [
        'unknown:',
        'the trace does not show',
        ...(isQueueUnknown && subject.facts?.state_class === 'runnable' ? ['where it was queued'] : what),
      ],
    }
  },
}

/** The part of `unknown` that the trace does show, but for which the walk had no steps left. */
export const unwalked: Reason = {
  ...unknown,
  charges: 'nobody',
  watch: () => ({
    claim(part) {
      if (part.segment.isUnwalked) part.take(Infinity, UNWALKED)
    },
  }),
  describe: () => ({
    phrases: ['unknown:', 'too many threads stalled at once', 'to follow each all the way'],
    advice: 'Choose one of the stalled threads with -t, to have it followed in full',
  }),
}
