import { SpanFacts } from '../walk/facts.js'
import { whenever } from './reason.js'
import type { Reason } from './reason.js'

/** The facts of a frame's last leg, from its hand-over until the GPU has drawn it. */
export const ON_GPU = new SpanFacts({ state: 'S', state_class: 'sleeping' })

export const gpu: Reason = {
  name: 'gpu',
  label: 'GPU',
  color: '#b05fa8',
  causes: ['waiting'],
  charges: 'nobody',
  watch: () => whenever(part => part.segment.link.facts === ON_GPU),
  phrase: () => 'waited for the GPU',
  describe: () => ({
    phrases: ['the GPU was drawing it'],
    advice: 'Give the GPU less to draw: overdraw, blurs, shadows and large layers cost most',
  }),
}
