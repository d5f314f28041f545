// Finds threads and processes by any name that they had, and spans by what they are called or where they blocked.
import { spansOf } from './hits.js'
import type { Hit } from './hits.js'
import type { Span } from './rows.js'
import type { Owner, Trace } from './trace.js'

export interface Found {
  /** The owners to list. One with a lower rank is a better match, and is listed first. */
  rankOf: Map<Owner, number>
  /** Spans that match, the longest first. */
  hits: Hit[]
  /** True for the spans that do not match, where others do. */
  isFaded: ((span: Span) => boolean) | undefined
}

/** The last rank, of an owner that matches only by its spans. */
const BY_SPANS = 5

/** Looks for the text in any case. */
export function search(trace: Trace, text: string): Found {
  const wanted = text.toLowerCase()
  const known = new Map<string, boolean>()
  const matches = (name: string): boolean => {
    if (!known.has(name)) known.set(name, name.toLowerCase().includes(wanted))
    return known.get(name)!
  }
  const rankOf = new Map<Owner, number>()
  const hits: Hit[] = []
  // Nothing fades if a lane was found by its name, since all of its spans are then wanted.
  let isOnlySpans = true
  for (const group of trace.groups) {
    for (const owner of group.owners) {
      const spans = spansOf(owner).filter(span => matches(searchedText(span)))
      for (const span of spans) hits.push({ owner, span })
      const rank = [
        owner.name.toLowerCase().startsWith(`${wanted} (`),
        owner.thread !== undefined && matches(owner.name),
        matches(group.name),
        matches(owner.name),
        owner.otherNames?.some(matches),
        spans.length > 0,
      ].indexOf(true)
      if (rank >= 0) rankOf.set(owner, rank)
      // A lane of async slices is named after them.
      if (rank >= 0 && rank < BY_SPANS && (owner.thread || spans.length === 0)) isOnlySpans = false
    }
  }
  hits.sort((a, b) => b.span.end - b.span.start - (a.span.end - a.span.start))
  const isFaded = (span: Span): boolean => searchedText(span) !== '' && !matches(searchedText(span))
  return { rankOf, hits, isFaded: hits.length > 0 && isOnlySpans ? isFaded : undefined }
}

/** Empty for a span that no search finds. CPU slices are left out, since their threads are found by name. */
function searchedText({ record, name }: Span): string {
  switch (record?.type) {
    case 'thread_state':
      return record.blocked_function ?? ''
    case 'io':
      return `request ${name} on disk ${record.device}, sector ${record.sector}, io_id ${record.io_id}`
    case 'sched_slice':
    case 'counter':
    case undefined:
      return ''
    default:
      return name
  }
}
