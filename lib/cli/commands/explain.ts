import type { StallMetrics } from '../../analyze/metrics.js'
import type { StallAnalysis } from '../../analyze/stalls/analysis.js'
import { recordOfItem } from '../../analyze/stalls/report.js'
import type { StallItem } from '../../analyze/stalls/report.js'
import { EXPLAIN_OPTIONS } from '../../api/options/explain.js'
import { count, duration, group, onSwitch, text } from '../../api/options/kinds.js'
import { usageError } from '../../model/errors.js'
import type { LiveTrace } from '../../model/live.js'
import { eachBatch } from '../../model/step.js'
import { encodeRows } from '../../output/ndjson/encoder.js'
import { Pipeline } from '../../pipeline/pipeline.js'
import type { StallTextStyle } from '../../analyze/stalls/text.js'
import { address } from '../address.js'
import type { Address } from '../address.js'
import { defineCommand } from '../command.js'

type Encoder = (items: StallItem[]) => Buffer

export const explain = defineCommand({
  name: 'explain',
  purpose: 'find each stall, and say what caused it',
  wantsEvidence: true,
  options: {
    ...EXPLAIN_OPTIONS,
    ...group('Reports:', {
      json: onSwitch('records in place of text'),
      top: count('the most reasons to print for a stall; default 3'),
      snapshots: text('save the trace around each stall in this folder'),
      keepSnapshots: count('keep only the newest N snapshots; default: stop at 100'),
      metrics: address('with --live, serve Prometheus metrics on [HOST:]PORT; the default HOST is 127.0.0.1'),
      around: duration('how much to save before and after; default 1s'),
    }),
  },
  examples: [
    'ftrace-stream explain trace.txt',
    'ftrace-stream explain --frames --process launcher systrace.html',
    'sudo ftrace-stream explain --live --min-dur 50ms --snapshots stalls',
    'sudo ftrace-stream explain --live --json --min-dur 100ms --metrics 9464',
  ],
  async run(settings, session) {
    const { json, top, snapshots: folder, keepSnapshots: keep, around, live } = settings
    if (around !== undefined && folder === undefined) throw usageError('--around needs --snapshots DIR')
    if (keep !== undefined && folder === undefined) throw usageError('--keep-snapshots needs --snapshots DIR')
    if (settings.metrics && !live) throw usageError('--metrics needs --live')
    const { StallAnalysis } = await import('../../analyze/stalls/analysis.js')
    const encode: Encoder = json
      ? items => encodeRows(items.map(recordOfItem))
      : await textEncoder({ top, width: session.output.columns, timeOfDay: live && (ts => live.timeOfDay(ts)) })
    const pipeline = new Pipeline(settings)
    const { warnings } = pipeline
    const stalls = new StallAnalysis({ ...settings, outlinesCauses: !json }, warnings)
    const metrics = settings.metrics && live && (await startMetrics(settings.metrics, stalls, live))
    const tracking = pipeline.track(stalls, ...(metrics ? [metrics] : []))
    const format = eachBatch((items: StallItem[]) => {
      metrics?.count(items)
      return encode(items)
    })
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

async function startMetrics(at: Address, stalls: StallAnalysis, live: LiveTrace): Promise<StallMetrics> {
  const { StallMetrics } = await import('../../analyze/metrics.js')
  const { serveMetrics } = await import('../metrics-server.js')
  const metrics = new StallMetrics(stalls, () => live.lagSeconds)
  await serveMetrics(metrics.registry, at)
  return metrics
}

/** Only a live run has the time of day. Its text folds repeats. */
async function textEncoder(style: StallTextStyle): Promise<Encoder> {
  if (style.timeOfDay) {
    const repeats = new (await import('../../analyze/findings/repeats.js')).FoldedRepeats(style)
    return items => Buffer.from(items.map(item => repeats.describe(item)).join(''))
  }
  const { describeItem } = await import('../../analyze/stalls/text.js')
  return items => Buffer.from(items.map(item => describeItem(item, style)).join(''))
}
