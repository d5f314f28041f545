// What is said about the whole page: its title and facts, its warnings, and the legend.
import { counted } from '../model/warnings.js'
import { printable } from '../output/text.js'
import { LATE_FRAME, LEGEND } from './colors.js'
import { byId, capitalized, element, styled } from './dom.js'
import type { View } from './view.js'

export function showHeader(view: View): void {
  const { data, trace, clock } = view
  document.title = `${printable(data.title)} - timeline`
  byId('title').textContent = printable(data.title)
  const holes = trace.records.filter(record => record.type === 'lost').length
  const facts = [
    clock.duration(trace.range[1] - trace.range[0]),
    data.filters && `cut by ${printable(data.filters)}`,
    holes > 0 && `events lost in ${counted(holes, 'place')}`,
    trace.cpus.size > 0 && counted(trace.cpus.size, 'CPU'),
    counted(trace.threads.size, 'thread'),
    counted(trace.spanCount, 'span'),
  ]
  const text = trace.spanCount > 0 ? facts.filter(Boolean).join(' · ') : 'There is nothing to draw'
  Object.assign(byId('facts'), { textContent: text, title: text })
  byId('show-all').addEventListener('click', () => view.showAll())
}

/** Shows the trace's warnings, after those about the link that was opened. */
export function showNotices({ data }: View, aboutLink: readonly string[]): void {
  const notices = [...aboutLink, ...data.warnings]
  byId('notices').hidden = notices.length === 0
  // A warning may begin with a file's or an event's name, whose case must stay.
  const sentence = (text: string): string => (/^[a-z]+ /.test(text) ? capitalized(text) : text)
  byId('notices').replaceChildren(...notices.map(text => element('li', '', sentence(text))))
}

export function showLegend({ data, trace }: View): void {
  const colors = new Map(LEGEND)
  for (const record of trace.records) {
    if (record.type === 'frame' && record.late) colors.set('Late frame', LATE_FRAME)
    else if (record.type === 'throttled')
      colors.set(capitalized(trace.reasons.text({ reason: record.reason })), trace.reasons.color(record.reason))
  }
  const entries = [...colors].map(([name, { css }]): [Node, string] => [styled('swatch', { background: css }), name])
  if (data.filters || trace.records.some(({ type }) => type === 'lost'))
    entries.push([styled('swatch hatched', {}), 'Events lost'])
  if (data.stalls.length > 0) entries.push([styled('swatch path', {}), "The stall's path"])
  byId('legend').replaceChildren(...entries.map(entry => element('li', '', ...entry)))
}
