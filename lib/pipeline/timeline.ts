// The timeline's two outputs: the page, and the trace-event export.
import { SideListAnalysis } from '../analyze/timeline/side-list.js'
import { Conversion } from '../filter/conversion.js'
import { refuseDiagnosis, TraceError } from '../model/errors.js'
import { HeldError } from '../model/held-error.js'
import type { TraceRecord } from '../model/records.js'
import type { Filters, RunSettings, StallSettings } from '../model/settings.js'
import type { Warning } from '../model/warnings.js'
import { fillTemplate, PageWriter } from '../output/page/writer.js'
import type { PageContent, PageItem, PageOptions } from '../output/page/writer.js'
import { TraceEventWriter } from '../output/trace-event/writer.js'
import { Pipeline } from './pipeline.js'
import type { Input } from './pipeline.js'

/** These types pass every filter, because a timeline takes its names and its time unit from them. */
const FOR_LABELS = ['thread', 'process', 'stats'] as const

/** The records to draw. A saved diagnosis has none, and would give an empty timeline. */
class Spans extends Conversion {
  override advance(records: TraceRecord[], isLast?: boolean): TraceRecord[][] {
    refuseDiagnosis(records)
    return super.advance(records, isLast)
  }
}

/** Damaged input still gives a page, which says what went wrong. The error is thrown after it. */
export async function* drawPage(
  input: Input,
  settings: Filters & StallSettings & RunSettings,
  { template, ...page }: Omit<PageOptions, 'filters'> & { template: string },
): AsyncIterable<Buffer> {
  const warnings: Warning[] = []
  const onWarning = (warning: Warning): void => {
    warnings.push(warning)
    settings.onWarning?.(warning)
  }
  const pipeline = new Pipeline({ ...settings, onWarning })
  // On a page, `state` and `minDur` choose the stalls. Filtering the lanes by them too would hide each stall's cause.
  const filters = { ...settings, state: undefined, minDur: undefined }
  const records = new Spans(filters, pipeline.warnings, FOR_LABELS)
  const stalls = new SideListAnalysis(settings, pipeline.warnings, page.limits)
  const results = pipeline.run(input, pipeline.track<PageItem>(records, stalls), new PageWriter({ ...page, filters }))
  const error = new HeldError()
  let content: PageContent | undefined
  for await (content of error.guard(results));
  if (content) yield fillTemplate(template, { ...content, warnings: [...earlyEnd(error), ...messagesOf(warnings)] })
  error.throwIfHeld()
}

/** The quotes of single bad lines come last, since the page has room for only a few warnings at once. */
function messagesOf(warnings: readonly Warning[]): string[] {
  const isQuote = ({ code }: Warning): number => Number(code === 'BAD_LINE')
  return warnings.toSorted((a, b) => isQuote(a) - isQuote(b)).map(({ message }) => message)
}

function earlyEnd({ isHeld, reason }: HeldError): string[] {
  if (!isHeld || (reason instanceof TraceError && reason.code === 'STRICT')) return []
  return [`this is not the whole trace: ${reason instanceof TraceError ? reason.message : 'reading was interrupted'}`]
}

export function exportTraceEvents(input: Input, settings: Filters & RunSettings): AsyncIterable<Buffer> {
  const pipeline = new Pipeline(settings)
  const records = new Spans(settings, pipeline.warnings, FOR_LABELS)
  return pipeline.run(input, pipeline.track(records), new TraceEventWriter())
}
