import { EVENT_FILTERS, RUN_OPTIONS } from '../../api/options/shared.js'
import { eachBatch } from '../../model/step.js'
import { encodeRows } from '../../output/ndjson/encoder.js'
import { EventSelection } from '../../filter/event-selection.js'
import { Pipeline } from '../../pipeline/pipeline.js'
import { defineCommand } from '../command.js'

export const events = defineCommand({
  name: 'events',
  purpose: 'write the typed events as NDJSON',
  options: { ...EVENT_FILTERS, ...RUN_OPTIONS },
  examples: [
    'ftrace-stream events --event sched_waking trace.txt',
    `ftrace-stream events trace.txt | jq -c 'select(.cpu != 3)' | ftrace-stream`,
  ],
  async run(settings, session) {
    const pipeline = new Pipeline(settings)
    const input = { ...(await session.openInput()), keepsOtherText: true }
    return pipeline.run(input, new EventSelection(settings, pipeline.warnings), eachBatch(encodeRows))
  },
})
