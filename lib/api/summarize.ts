import type { Report } from '../analyze/summary/report.js'
import { Summarizer } from '../analyze/summary/summarizer.js'
import { RecordFilter } from '../filter/filter.js'
import type { LiveTrace } from '../model/live.js'
import { eachBatch } from '../model/step.js'
import { Pipeline } from '../pipeline/pipeline.js'
import type { Tracking } from '../pipeline/tracking.js'
import { fromEvents } from './duplex.js'
import type { StreamOf } from './duplex.js'
import { checkOptions } from './options/check.js'
import type { SettingsOf } from './options/kinds.js'
import { DEFAULT_TOP, SUMMARY_OPTIONS } from './options/summary.js'
import type { SummaryOptions } from './options/summary.js'

/** `TraceEvent` objects in, the reports of `summary --json` out: one for each `interval`, and then the totals. */
export function summarize(options: SummaryOptions = {}): StreamOf<Report> {
  const settings = checkOptions(SUMMARY_OPTIONS, options)
  const pipeline = new Pipeline(settings)
  const tracking = trackSummary(pipeline, settings)
  const copies = eachBatch((reports: Report[]) =>
    reports.map(report => JSON.parse(reportJson(report, settings.top)) as Report),
  )
  return fromEvents({ gives: 'objects', signal: settings.signal }, input => pipeline.run(input, tracking, copies))
}

export function trackSummary(
  pipeline: Pipeline,
  settings: SettingsOf<typeof SUMMARY_OPTIONS> & { live?: LiveTrace },
): Tracking<Report> {
  const { warnings } = pipeline
  const { sort = 'running', top = DEFAULT_TOP, interval, time } = settings
  return pipeline.track<Report>(
    new Summarizer({ sort, worstWaits: top, interval, time, filter: new RecordFilter(settings), warnings }),
  )
}

/** With at most `top` rows in each table that is ranked. */
export function reportJson(report: Report, top: number | undefined): string {
  const isRanked = (key: string): boolean => key !== 'cpus' && key !== 'latency_histogram'
  const entries = Object.entries(report).map(([key, value]) => [
    key,
    Array.isArray(value) && isRanked(key) ? value.slice(0, top) : value,
  ])
  return JSON.stringify(Object.fromEntries(entries))
}
