// A span in words, for its tooltip, and its record in full, for the panel under the lanes.
import { counted } from '../model/warnings.js'
import { isTimeKey } from '../output/page/data.js'
import type { PageRecord } from '../output/page/data.js'
import { frequency, printable, threadLabel } from '../output/text.js'
import type { Clock } from './clock.js'
import { capitalized, element } from './dom.js'
import type { Hit } from './hits.js'
import { waitLinks } from './links.js'
import type { Span } from './rows.js'
import { valueOf } from './trace.js'
import type { Trace } from './trace.js'
import { wakerName } from './wakes.js'

const INCOMPLETE_TEXT: Readonly<Record<string, string>> = {
  end: 'Its end is not in the trace',
  lost: 'Events were lost, so its length is only a bound',
  evicted: 'It was cut short by a limit',
}

const DURATION_KEY = /(^|_)dur$|^(budget|refresh)$/

export function counterText(span: Span): string {
  const value = valueOf(span)
  if (span.record?.type !== 'counter' || span.record.category !== 'cpu')
    return value.toLocaleString('en-US', { maximumFractionDigits: 6 })
  if (span.name === 'cpu_idle') return value < 0 ? 'not idle' : `idle state ${value}`
  return frequency(value)
}

export function titleOf({ span }: Hit): string {
  return span.record?.type === 'counter' ? `${span.name}: ${counterText(span)}` : span.name
}

/** "14.3ms", or the bound that an incomplete span has. */
export function lengthOf({ start, end, record }: Span, clock: Clock): string {
  const incomplete = record && 'incomplete' in record ? record.incomplete : undefined
  return `${incomplete === 'lost' ? 'up to ' : incomplete ? 'at least ' : ''}${clock.duration(end - start)}`
}

export function tooltipOf(trace: Trace, hit: Hit, clock: Clock): Node[] {
  const { start, record } = hit.span
  const length = record?.type === 'instant' ? '' : `${lengthOf(hit.span, clock)} `
  const facts = [
    ...waitLinks(trace, hit).map(({ text }) => capitalized(text)),
    ...(record ? factsOf(record, clock) : []),
  ]
  return [
    element('b', '', titleOf(hit).slice(0, 500)),
    element('small', '', `${length}at ${clock.text(start)}${record ? `, on ${hit.owner.name}` : ''}`),
    ...facts.flatMap(fact => (fact ? [element('span', '', fact)] : [])),
  ]
}

function factsOf(record: PageRecord, clock: Clock): (string | false | undefined)[] {
  const bound = 'incomplete' in record && INCOMPLETE_TEXT[record.incomplete ?? '']
  switch (record.type) {
    case 'thread_state': {
      const {
        cpu,
        blocked_function: blockedIn,
        preempted_by_tid: preemptor,
        behind_tid: behind,
        behind_dur = 0,
        idle_dur,
      } = record
      const waker = wakerName(record)
      return [
        cpu !== undefined && `${record.state_class === 'running' ? 'On' : 'Then ran on'} CPU ${cpu}`,
        blockedIn !== undefined && `In ${blockedIn}`,
        preemptor !== undefined && `Preempted by ${threadLabel(record.preempted_by_comm, preemptor)}`,
        behind !== undefined && `${clock.duration(behind_dur)} behind ${threadLabel(record.behind_comm, behind)}`,
        idle_dur !== undefined && `Its CPU idled for ${clock.duration(idle_dur)}`,
        waker !== undefined && `Woken by ${waker}`,
        bound,
      ]
    }
    case 'slice': {
      const parts = (['running', 'runnable', 'sleeping', 'blocked'] as const).flatMap(state => {
        const dur = record[`${state}_dur`]
        return dur ? [`${clock.duration(dur)} ${state}`] : []
      })
      return [parts.join(', '), record.context && `Written in a ${record.context}`, bound]
    }
    case 'sched_slice':
      return [record.tid !== 0 && `Kernel priority ${record.prio}`, bound]
    case 'io':
      return [
        record.tid !== undefined && `For ${threadLabel(record.comm, record.tid)}`,
        record.errno !== undefined && `Failed: errno ${record.errno}`,
        bound,
      ]
    case 'frame':
      return [
        record.late === undefined && 'The trace does not show whether it was late',
        Boolean(record.late_by) && `Late by ${counted(record.late_by!, 'refresh', 'refreshes')}`,
        record.budget !== undefined && `It was allowed ${clock.duration(record.budget)}`,
        record.refresh_assumed && 'The refresh rate is not in the trace, and 60 Hz is assumed',
        !record.drawn && 'It drew nothing',
        record.jank_type && record.jank_type !== 'None' && `FrameTimeline: ${record.jank_type}`,
        bound,
      ]
    case 'startup':
      return [record.name, bound]
    case 'throttled':
      return ['It was ready to run, and this limit held it back']
    case 'lost':
      return [record.count === undefined ? record.reason : `${record.reason}: ${record.count} events`]
    default:
      return [bound]
  }
}

/** Every key of the record, with times in seconds. A time's tooltip has the number that the NDJSON has. */
export function recordList(record: PageRecord, clock: Clock): HTMLElement {
  const rows = Object.entries(record).map(([key, value]: [string, unknown]) => {
    const lines: unknown[] = Array.isArray(value) ? value : [value]
    const cell = element('dd', '')
    if (typeof value === 'number' && isTimeKey(key))
      Object.assign(cell, { textContent: clock.text(value), title: clock.integer(value) })
    else if (typeof value === 'number' && DURATION_KEY.test(key))
      Object.assign(cell, { textContent: clock.exactDuration(value), title: value })
    else
      cell.textContent = lines.map(line => printable(typeof line === 'string' ? line : JSON.stringify(line))).join('\n')
    return element('div', Array.isArray(value) ? 'list' : '', element('dt', '', key), cell)
  })
  return element('dl', '', ...rows)
}
