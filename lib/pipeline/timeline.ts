// The timeline's two outputs: the page, and the trace-event export.
import { WorstStalls } from '../analyze/timeline/worst-stalls.js'
import { Conversion } from '../filter/conversion.js'
import type { Filters, StallSettings } from '../model/settings.js'
import { PageWriter } from '../output/page/writer.js'
import type { PageItem, PageOptions } from '../output/page/writer.js'
import { TraceEventWriter } from '../output/trace-event/writer.js'
import type { Input, Pipeline } from './pipeline.js'

/** These types pass every filter, because a timeline takes its names and its time unit from them. */
const FOR_LABELS = ['thread', 'process', 'stats'] as const

export function drawPage(
  pipeline: Pipeline,
  input: Input,
  settings: Filters & StallSettings,
  page: Omit<PageOptions, 'filters'>,
): AsyncIterable<Buffer> {
  // On a page, `state` and `minDur` choose the stalls. Cutting its lanes by them would hide each stall's cause.
  const filters = { ...settings, state: undefined, minDur: undefined }
  const records = new Conversion(filters, pipeline.warnings, FOR_LABELS)
  const stalls = new WorstStalls(settings, pipeline.warnings, page.limits)
  return pipeline.run(input, pipeline.track<PageItem>(records, stalls), new PageWriter({ ...page, filters }))
}

export function exportTraceEvents(pipeline: Pipeline, input: Input, filters: Filters): AsyncIterable<Buffer> {
  const records = new Conversion(filters, pipeline.warnings, FOR_LABELS)
  return pipeline.run(input, pipeline.track(records), new TraceEventWriter())
}
