// Waits that an interrupt ended, by the kind of interrupt.
import { shortened } from '../../output/wrap.js'
import type { SpanFacts } from '../walk/facts.js'
import { servedWait } from './helpers.js'
import { subjectDid, waitVerb } from './phrases.js'
import type { Reason } from './reason.js'
import { mayOnlyHaveEndedIt, onlyEndedNote } from './waiting.js'

const TIMER = /timer|^(?:hpet\d*|mct_tick\d*|twd)$/i
/** These carry work from another CPU or from the kernel itself, so they do not show what the thread waited for. */
const GO_BETWEEN = /^(?:call_function|reschedule|irq_work|RCU$|SCHED$|IPI)|interrupts$/

function kindOf({ waker_irq: irq, waker_context: context, blocked_function }: SpanFacts): string | undefined {
  if (irq === undefined)
    return context !== undefined && context !== 'task' && blocked_function?.includes('nanosleep') ? 'timer' : undefined
  return TIMER.test(irq) ? 'timer' : irq.startsWith('NET_') ? 'network' : GO_BETWEEN.test(irq) ? undefined : 'device'
}

function untilInterrupt(name: string, color: string, until: (handler: string) => string, advice?: string): Reason {
  return {
    name,
    label: name,
    color,
    causes: ['waiting'],
    charges: 'subject',
    watch: () => ({
      claim(part) {
        const { link } = part.segment
        if (link.facts && kindOf(link.facts) === name) part.take(Infinity, link.facts.waker_irq, servedWait(link))
      },
    }),
    isDoubtful: mayOnlyHaveEndedIt,
    phrase: ({ resource = '' }) => `waited until ${until(resource)}`,
    describe: story => ({
      phrases: subjectDid(story, waitVerb(story), `until ${until(story.resource ?? '')}`),
      ...(story.isDoubtful ? onlyEndedNote(story) : { advice }),
    }),
  }
}

export const timer = untilInterrupt(
  'timer',
  '#6f9bd1',
  () => 'a timer',
  'Look for a sleep, a timeout or a polling loop there',
)
export const network = untilInterrupt(
  'network',
  '#2aa6a0',
  () => 'a packet arrived',
  'Look at the peer and the network',
)
export const device = untilInterrupt(
  'device',
  '#8c7b5a',
  handler => `interrupt ${shortened(handler)}`,
  'Look at that device and its driver',
)
