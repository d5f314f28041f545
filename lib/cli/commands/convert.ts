import { RECORD_FILTERS, RUN_OPTIONS, TRACKING_OPTIONS } from '../../api/options/shared.js'
import { ndjsonFormat } from '../../pipeline/ndjson-format.js'
import { Conversion } from '../../filter/conversion.js'
import { Pipeline } from '../../pipeline/pipeline.js'
import { defineCommand } from '../command.js'

export const convert = defineCommand({
  name: '',
  purpose: 'write finished spans as NDJSON',
  options: { ...RECORD_FILTERS, ...TRACKING_OPTIONS, ...RUN_OPTIONS },
  examples: [
    'ftrace-stream systrace.html > spans.ndjson',
    'sudo cat /sys/kernel/tracing/trace_pipe | ftrace-stream --state runnable',
  ],
  async run(settings, session) {
    const pipeline = new Pipeline(settings)
    const tracking = pipeline.track(new Conversion(settings, pipeline.warnings))
    return pipeline.run(await session.openInput(), tracking, ndjsonFormat(tracking))
  },
})
