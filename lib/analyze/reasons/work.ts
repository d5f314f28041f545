import { elapsed } from '../../model/time.js'
import { ranPhrases } from './phrases.js'
import type { Reason } from './reason.js'

export const work: Reason = {
  name: 'work',
  label: 'work',
  color: '#3a8a3f',
  causes: ['running'],
  charges: 'subject',
  watch: () => ({
    claim(part) {
      const { queued, start, end, segment } = part
      if (!queued) return part.take()
      // A binder server often takes its caller's CPU. Until it replies it works for the caller, and is not in its way.
      const call = queued.stack?.call
      const replyTs = call?.record.reply_ts ?? Infinity
      if (call?.server === segment.link.thread && replyTs > start) part.take(elapsed(start, Math.min(end, replyTs)))
    },
  }),
  phrase: () => 'ran',
  describe: story => ({
    phrases: ranPhrases(story),
    advice: `Profile ${story.thread?.comm ?? 'the threads that ran'}: the time went into running code`,
  }),
}
