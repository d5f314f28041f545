// What the pointer does: the tooltip, the line at its time, clicks, and drags that mark a range or move the view.
import { tooltipOf } from './describe.js'
import { byId } from './dom.js'
import type { Hit } from './hits.js'
import { OVERVIEW_HEIGHT } from './paint-ruler.js'
import { spanNear } from './rows.js'
import type { Screen } from './screen.js'
import type { View } from './view.js'

/** In pixels. A shorter drag is a click. */
const SHORTEST_DRAG = 4

export function listenToPointer(view: View, screen: Screen): void {
  const canvas = byId('lanes')
  const ruler = byId('ruler')
  let pointer: PointerEvent | undefined

  const showPointer = (): void => {
    showTimeLine(view, pointer && (pointer.target === canvas || isOnAxis(pointer)) ? pointer : undefined)
    showTooltip(view, pointer?.target === canvas ? pointer : undefined)
  }
  // What lies under a pointer that stays still changes with the view.
  screen.onDraw = showPointer
  for (const target of [canvas, ruler]) {
    for (const type of ['pointermove', 'pointerup', 'pointerleave'] as const) {
      target.addEventListener(type, event => {
        pointer = type === 'pointerleave' ? undefined : event
        showPointer()
      })
    }
  }

  canvas.addEventListener('pointerdown', event => {
    canvas.focus({ preventScroll: true, focusVisible: false } as FocusOptions)
    if (event.shiftKey) markRange(view, event)
  })
  canvas.addEventListener('click', event => {
    // The first click can open the panel and move the lanes from under the second.
    if (event.detail < 2 && !event.shiftKey) view.select(hitAt(view, event))
  })
  canvas.addEventListener('dblclick', () => view.zoomToChosen())
  ruler.addEventListener('pointermove', event => (ruler.style.cursor = isOnAxis(event) ? 'col-resize' : 'pointer'))
  ruler.addEventListener('pointerdown', event => {
    if (xOf(event) < 0) return
    if (isOnAxis(event)) return markRange(view, event)
    const [first, last] = view.trace.range
    followDrag(event, to => view.viewport.centerOn(first + (xOf(to) / canvas.clientWidth) * (last - first)))
  })
}

function isOnAxis({ clientY }: MouseEvent): boolean {
  return clientY - byId('ruler').getBoundingClientRect().top >= OVERVIEW_HEIGHT
}

/** In pixels from the left of the lanes. */
function xOf({ clientX }: MouseEvent): number {
  return clientX - byId('lanes').getBoundingClientRect().left
}

/** Calls `onMove` for the press itself, and for each move until the release. */
function followDrag(press: PointerEvent, onMove: (event: PointerEvent) => void): void {
  if (press.button !== 0) return
  const target = press.target as HTMLElement
  target.setPointerCapture(press.pointerId)
  target.addEventListener('pointermove', onMove)
  target.addEventListener('lostpointercapture', () => target.removeEventListener('pointermove', onMove), { once: true })
  onMove(press)
}

function markRange(view: View, press: PointerEvent): void {
  const timeAt = (event: PointerEvent): number => Math.round(view.viewport.x.clamp(true).invert(xOf(event)))
  const start = timeAt(press)
  followDrag(press, event => {
    const end = timeAt(event)
    if (Math.abs(event.clientX - press.clientX) >= SHORTEST_DRAG)
      view.measure(start < end ? [start, end] : [end, start])
    else if (view.measured) view.measure(undefined)
  })
}

function hitAt({ lanes, viewport: { x } }: View, event: MouseEvent): Hit | undefined {
  const down = event.clientY - byId('lanes').getBoundingClientRect().top
  const y = down + lanes.scrollTop
  const [band] = lanes.layout.between(y, y)
  if (band?.kind !== 'lane' || down > lanes.height) return undefined
  const row = band.lane.rows[Math.floor((y - band.rowsTop) / band.rowHeight)]
  const span = row && spanNear(row, x.invert(xOf(event)), x.invert(2) - x.invert(0))
  return span && { owner: band.owner, span, group: band.group }
}

function showTimeLine({ viewport: { x }, clock, lanes }: View, event: PointerEvent | undefined): void {
  const line = byId('time-line')
  const left = event ? xOf(event) : -1
  line.hidden = left < 0 || left > x.range()[1]!
  if (!event || line.hidden) return
  const top = byId('ruler').getBoundingClientRect().top + OVERVIEW_HEIGHT
  const height = byId('lanes').getBoundingClientRect().top + lanes.height - top
  Object.assign(line.style, { left: `${event.clientX}px`, top: `${top}px`, height: `${height}px` })
  line.classList.toggle('leftward', event.clientX > innerWidth - 160)
  line.firstElementChild!.textContent = clock.text(x.invert(left), x.invert(1) - x.invert(0))
}

function showTooltip(view: View, event: PointerEvent | undefined): void {
  const tooltip = byId('tooltip')
  const hit = event?.buttons === 0 ? hitAt(view, event) : undefined
  tooltip.hidden = !hit
  if (!event) return
  byId('lanes').style.cursor = event.shiftKey ? 'col-resize' : event.buttons ? 'grabbing' : hit ? 'pointer' : 'grab'
  if (!hit) return
  tooltip.replaceChildren(...tooltipOf(view.trace, hit, view.clock))
  Object.assign(tooltip.style, { left: '0', top: '0' })
  const { offsetWidth: width, offsetHeight: height } = tooltip
  const top = event.clientY + 18 + height > innerHeight ? event.clientY - height - 10 : event.clientY + 18
  Object.assign(tooltip.style, { left: `${Math.min(event.clientX + 12, innerWidth - width - 6)}px`, top: `${top}px` })
}
