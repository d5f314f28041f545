import { recordOfItem } from '../../analyze/stalls/report.js'
import type { StallItem } from '../../analyze/stalls/report.js'
import { EXPLAIN_OPTIONS } from '../../api/options/explain.js'
import { count, duration, group, onSwitch, text } from '../../api/options/kinds.js'
import { usageError } from '../../model/errors.js'
import { eachBatch } from '../../model/step.js'
import type { Step } from '../../model/step.js'
import { encodeRows } from '../../output/ndjson/encoder.js'
import { Pipeline } from '../../pipeline/pipeline.js'
import type { StallTextStyle } from '../../analyze/stalls/text.js'
import { defineCommand } from '../command.js'

export const explain = defineCommand({
  name: 'explain',
  purpose: 'find each stall, and say what caused it',
  wantsEvidence: true,
  options: {
    ...EXPLAIN_OPTIONS,
    ...group('Reports:', {
      json: onSwitch('records in place of text'),
      top: count('the most causes to print for a stall; default 3'),
      snapshots: text('save the trace around each stall in this folder'),
      keepSnapshots: count('keep only the newest N snapshots; default: stop at 100'),
      around: duration('how much to save before and after; default 1s'),
    }),
  },
  examples: [
    'ftrace-stream explain trace.txt',
    'ftrace-stream explain --frames --process launcher systrace.html',
    'sudo ftrace-stream explain --live --min-dur 50ms --snapshots stalls',
  ],
  async run(settings, session) {
    const { json, top, snapshots: folder, keepSnapshots: keep, around, live } = settings
    if (around !== undefined && folder === undefined) throw usageError('--around needs --snapshots DIR')
    if (keep !== undefined && folder === undefined) throw usageError('--keep-snapshots needs --snapshots DIR')
    const { StallAnalysis } = await import('../../analyze/stalls/analysis.js')
    const format = json
      ? eachBatch((items: StallItem[]) => encodeRows(items.map(recordOfItem)))
      : await textFormat({ top, width: session.output.columns, timeOfDay: live && (ts => live.timeOfDay(ts)) })
    const pipeline = new Pipeline(settings)
    const { warnings } = pipeline
    const tracking = pipeline.track(new StallAnalysis({ ...settings, outlinesCauses: !json }, warnings))
    const input = await session.openInput()
    if (folder === undefined) return pipeline.run(input, tracking, format)

    if (input.sources.length > 1)
      throw usageError('--snapshots takes one input. Merge several first: ftrace-stream events A B > merged.ndjson')
    const { FlightRecorder } = await import('../../pipeline/flight-recorder.js')
    const onError = (error: Error): void => session.report(error)
    const recorder = new FlightRecorder(tracking, { folder, keep, warnings, onError }, around)
    return pipeline.run({ ...input, keepsText: true }, recorder, format)
  },
})

async function textFormat(style: StallTextStyle): Promise<Step<StallItem[], Buffer>> {
  const { describeItem } = await import('../../analyze/stalls/text.js')
  return eachBatch(items => Buffer.from(items.map(item => describeItem(item, style)).join('')))
}
