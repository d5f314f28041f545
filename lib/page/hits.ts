// A span together with its owner, and the id by which a URL names it.
import { MOMENT } from './colors.js'
import type { Focus } from './focus.js'
import type { Span } from './rows.js'
import type { Group, Owner, Trace } from './trace.js'

export interface Hit {
  owner: Owner
  span: Span
  /** The time in the span at which a link or an arrow key arrived. */
  at?: number
  /** Where it was clicked. A pinned thread is in two groups. */
  group?: Group
}

/** Stands in for a span where a link leads to a thread that has none at that time. */
export function momentOn(owner: Owner, at: number): Hit {
  return {
    owner,
    at,
    span: { start: at, end: at, name: `${owner.name}, whose state is not known here`, color: MOMENT },
  }
}

export function isMoment({ color }: Span): boolean {
  return color === MOMENT
}

export function isServerEnd({ owner, span: { record } }: Hit): boolean {
  return record?.type === 'binder' && owner.thread?.utid !== record.utid
}

export function spansOf(owner: Owner): Span[] {
  return owner.lanes.flatMap(lane => lane.rows).flat()
}

/**
 * "412" is a record by its index, and "412s" the server's end of that binder call. "t7" is a moment on utid 7.
 * "p0.3" is the fourth segment in the first lane of the chosen stall.
 */
export function idOf(trace: Trace, focus: Focus | undefined, hit: Hit): string {
  const { owner, span } = hit
  if (span.record) return `${trace.records.indexOf(span.record)}${isServerEnd(hit) ? 's' : ''}`
  if (isMoment(span)) return `t${owner.thread?.utid}`
  return `p${focus?.group.owners.indexOf(owner)}.${spansOf(owner).indexOf(span)}`
}

export function hitOfId(trace: Trace, focus: Focus | undefined, id: string, at: number | undefined): Hit | undefined {
  const [, kind, index, segment, server] = /^([tp]?)(\d+)(?:\.(\d+))?(s)?$/.exec(id) ?? []
  if (kind === 't') {
    const owner = trace.threads.get(Number(index))
    return owner && at !== undefined ? momentOn(owner, at) : undefined
  }
  if (kind === 'p') {
    const owner = focus?.group.owners[Number(index)]
    const span = owner && spansOf(owner)[Number(segment)]
    return span && { owner, span, at }
  }
  const record = trace.records[Number(index)]
  if (!record) return undefined
  for (const owner of trace.groups.flatMap(group => group.owners)) {
    const span = spansOf(owner).find(span => span.record === record)
    if (span && isServerEnd({ owner, span }) === Boolean(server)) return { owner, span, at }
  }
  return undefined
}
