// The library's stream of stalls.
import { StallAnalysis } from '../analyze/stalls/analysis.js'
import { recordOfItem } from '../analyze/stalls/report.js'
import type { ExplainRecord, StallItem } from '../analyze/stalls/report.js'
import { eachBatch } from '../model/step.js'
import { Pipeline } from '../pipeline/pipeline.js'
import { fromEvents } from './duplex.js'
import type { StreamOf } from './duplex.js'
import { checkOptions } from './options/check.js'
import { EXPLAIN_OPTIONS } from './options/explain.js'
import type { ExplainOptions } from './options/explain.js'
import { plain } from './plain.js'

/** `TraceEvent` objects in, `stall` records out, with any `lost` records. Then come `stall_totals` and `stats`. */
export function explain(options: ExplainOptions = {}): StreamOf<ExplainRecord> {
  const settings = checkOptions(EXPLAIN_OPTIONS, options)
  const pipeline = new Pipeline(settings)
  const tracking = pipeline.track(new StallAnalysis(settings, pipeline.warnings))
  const format = eachBatch((items: StallItem[]) => items.map(plainRecord))
  return fromEvents({ gives: 'objects', signal: settings.signal }, input => pipeline.run(input, tracking, format))
}

function plainRecord(item: StallItem): object {
  const record = plain(recordOfItem(item))
  return 'causes' in record
    ? { ...record, causes: record.causes.map(plain), reasons: record.reasons!.map(plain) }
    : record
}
