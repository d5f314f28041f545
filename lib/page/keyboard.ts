// The keys. The arrow keys walk through every heading and span, whether it is in the window or not.
import { byId } from './dom.js'
import type { Hit } from './hits.js'
import type { Labels } from './labels.js'
import { firstReaching } from './rows.js'
import type { Row, Span, TimeRange } from './rows.js'
import type { View } from './view.js'

type Step = 1 | -1

export function listenToKeys(view: View, labels: Labels): void {
  /** Returns false for a key that is left to the browser. */
  function act({ key, code, shiftKey, target }: KeyboardEvent): boolean {
    const { selected } = view
    const link = view.links.find(({ target }) => target)
    if (key === '/') byId<HTMLInputElement>('search').select()
    else if (key === '0') view.showAll()
    else if (key === 'Escape') view.letGo()
    else if (code === 'KeyF') view.zoomToChosen()
    else if (code === 'KeyM' && selected) view.measure([selected.span.start, selected.span.end])
    else if (key === 'ArrowDown' || key === 'ArrowUp') moveToRow(view, labels, key === 'ArrowDown' ? 1 : -1)
    else if (key === 'ArrowRight' || key === 'ArrowLeft') moveInRow(view, key === 'ArrowRight' ? 1 : -1)
    else if (key === 'Enter' && link && !(target as Element).closest('button, summary')) view.follow(link.target!)
    else if (key === 'Tab') return moveToHeading(view, labels, shiftKey ? -1 : 1)
    else return view.viewport.pressKey(code)
    return true
  }
  addEventListener('keydown', event => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && act(event)) event.preventDefault()
  })
}

/** Only the headings near the window exist as buttons, so the browser's own Tab would miss the others. */
function moveToHeading({ lanes }: View, labels: Labels, step: Step): boolean {
  const { focused } = labels
  const headings = lanes.layout.bands.filter(band => band.kind === 'heading')
  const next = focused && headings[headings.indexOf(focused) + step]
  if (next) labels.focus(next)
  return next !== undefined
}

/** Goes to the next heading, or to the next row that has a span in view. */
function moveToRow(view: View, labels: Labels, step: Step): void {
  const { lanes, selected, viewport } = view
  const [from, to] = viewport.range
  const y = (labels.focused ?? (selected && lanes.extentOf(selected)))?.start ?? lanes.scrollTop - step
  const time = Math.round(timeOf(selected, viewport.range))
  const { bands } = lanes.layout
  for (let at = Math.min(firstReaching(bands, y + 1), bands.length - 1); bands[at]; at += step) {
    const band = bands[at]!
    if (band.kind === 'heading') {
      if ((band.start - y) * step > 0) return labels.focus(band)
      continue
    }
    const rows = [...band.lane.rows.entries()].filter(
      ([depth]) => (band.rowsTop + depth * band.rowHeight - y) * step > 0,
    )
    for (const [, row] of step > 0 ? rows : rows.reverse()) {
      const span = nearestSpan(row, time)
      if (!span || span.end < from || span.start > to) continue
      byId('lanes').focus({ preventScroll: true })
      return view.select({ owner: band.owner, span, group: band.group, at: time })
    }
  }
}

/** The time that moving up and down keeps to. */
function timeOf(selected: Hit | undefined, [from, to]: TimeRange): number {
  const { start = from, end = to } = selected?.span ?? {}
  const time = selected?.at ?? (Math.max(from, start) + Math.min(to, end)) / 2
  return time >= from && time <= to ? time : (from + to) / 2
}

function nearestSpan(row: Row, time: number): Span | undefined {
  const at = firstReaching(row, time)
  const [before, next] = [row[at - 1], row[at]]
  return before && (!next || time - before.end < next.start - time) ? before : next
}

function moveInRow(view: View, step: Step): void {
  if (!view.selected) return
  const { owner, span, group } = view.selected
  const rows = owner.lanes.flatMap(lane => lane.rows)
  const row = rows.find(spans => spans.includes(span))
  // A moment is in no row, and lies between the spans of the first.
  const next = row ? row[row.indexOf(span) + step] : rows[0]![firstReaching(rows[0]!, span.start) + Math.min(0, step)]
  if (!next) return
  byId('lanes').focus({ preventScroll: true })
  view.bringIntoView({ owner, span: next, group })
}
