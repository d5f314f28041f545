// Draws over the lanes: the chosen stall with its path, the marked range, and the chosen span with its arrows.
import { FOCUS_ID } from './focus.js'
import type { Focus } from './focus.js'
import type { Band, Extent } from './layout.js'
import { firstReaching } from './rows.js'
import type { Span, TimeRange } from './rows.js'
import type { Scene, Selected } from './scene.js'
import type { Surface } from './surface.js'
import type { Arrow } from './wakes.js'

/** A span with more links than this shows only the arrow of its main one. */
const MAX_ARROWS = 6
const LABEL_HEIGHT = 16

/** A place on the canvas. */
interface Spot {
  x: number
  y: number
}

export function paintOverlay(surface: Surface, scene: Scene): void {
  const bands = scene.layout.between(scene.scrollTop, scene.scrollTop + surface.height)
  if (scene.focus && !scene.found) paintFocus(surface, scene, scene.focus, bands)
  if (scene.measured) paintRange(surface, scene, scene.measured)
  if (scene.selected) paintSelection(surface, scene, scene.selected)
}

function paintRange(surface: Surface, scene: Scene, [start, end]: TimeRange): void {
  const [left, right] = [clampedX(surface, scene, start), clampedX(surface, scene, end)]
  surface.context.globalAlpha = 0.12
  surface.fill(scene.theme.accent, left, 0, right - left, surface.height)
  surface.context.globalAlpha = 1
  for (const x of [left, right]) surface.fill(scene.theme.ink, x - 0.5, 0, 1, surface.height)
}

/** A time's place, kept near the canvas: far-off coordinates lose their precision. */
function clampedX(surface: Surface, scene: Scene, time: number): number {
  return Math.max(-10, Math.min(surface.width + 10, Math.round(scene.x(time))))
}

function paintFocus(surface: Surface, scene: Scene, { stall, lit, wakes }: Focus, bands: Band[]): void {
  const { theme, scrollTop } = scene
  const [left, right] = [clampedX(surface, scene, stall.ts), clampedX(surface, scene, stall.ts + stall.dur)]
  // What lies outside the stall fades, but only while the stall is what is being looked at.
  if (right - left > surface.width / 5 && left < surface.width && right > 0) {
    surface.context.globalAlpha = 0.5
    surface.fill(theme.paper, 0, 0, left, surface.height)
    surface.fill(theme.paper, right, 0, surface.width - right, surface.height)
  }
  surface.context.globalAlpha = 0.6
  for (const x of [left, right]) surface.fill(theme.accent, x - 0.5, 0, 1, surface.height)
  surface.context.globalAlpha = 1

  for (const band of bands) {
    const top = band.start - scrollTop
    if (band.kind === 'heading' && band.group.id === FOCUS_ID) {
      const x = Math.min(Math.max(left, 0), Math.max(0, surface.width - surface.widthOf(stall.headline) - 16))
      surface.text(theme.accent, stall.headline, x + 6, top + 13, surface.width - x - 8)
    }
    const spans = band.kind === 'lane' && band.isFirst ? lit.get(band.owner) : undefined
    if (spans && band.kind === 'lane') paintLit(surface, scene, spans, band.rowsTop - scrollTop, band.rowHeight - 1)
  }
  if (scene.layout.bands[1]?.group.id !== FOCUS_ID) return
  const inView = wakes.filter(({ to }) => to.time >= scene.range[0] && to.time <= scene.range[1])
  let lastX = -Infinity
  for (const wake of inView.sort((a, b) => a.to.time - b.to.time)) {
    // Of a crowd of wakes, only as many are drawn as can be told apart.
    if (inView.length > 50 && scene.x(wake.to.time) - lastX < 12) continue
    lastX = scene.x(wake.to.time)
    const ends = paintArrow(surface, scene, wake, 0)
    // An interrupt has no lane to name it. Its label lies on the wait that it ended, and a chosen span brings its own.
    const hasRoom = ends && ends.to.x > surface.widthOf(wake.text) + 20
    if (hasRoom && inView.length <= 3 && !wake.from.owner && !scene.selected)
      paintLabel(surface, scene, wake.text, ends.to)
  }
}

/** Underlines the path. Stretches that nearly touch share a line. */
function paintLit(surface: Surface, scene: Scene, spans: Span[], top: number, height: number): void {
  for (let at = firstReaching(spans, scene.range[0]); at < spans.length && spans[at]!.start <= scene.range[1];) {
    const left = clampedX(surface, scene, spans[at]!.start)
    let right = clampedX(surface, scene, spans[at++]!.end)
    while (at < spans.length && scene.x(spans[at]!.start) - right < 3)
      right = clampedX(surface, scene, spans[at++]!.end)
    const width = Math.max(1, right - left)
    surface.fill(scene.theme.paper, left, top + height - 3, width, 1)
    surface.fill(scene.theme.accent, left, top + height - 2, width, 3)
  }
}

function paintSelection(surface: Surface, scene: Scene, { hit, row, links }: Selected): void {
  const [left, right] = [clampedX(surface, scene, hit.span.start), clampedX(surface, scene, hit.span.end)]
  for (const { start, end } of scene.layout.rowsOf(hit))
    surface.outline(scene.theme.ink, 2, left - 1, start - scene.scrollTop, right - left + 2, end - start - 1)
  if (!row) return
  const [main, ...others] = links.flatMap(({ arrow }) => arrow ?? [])
  if (others.length < MAX_ARROWS) for (const arrow of others) paintArrow(surface, scene, arrow, row.start)
  const ends = main && paintArrow(surface, scene, main, row.start)
  if (ends)
    paintLabel(
      surface,
      scene,
      main.text,
      labelSpot(surface, scene, ends[main.far], ends[main.far === 'to' ? 'from' : 'to'], row),
    )
}

/** The far end of the arrow. If that is out of view, or in the chosen span's row, just beside that row. */
function labelSpot(surface: Surface, { scrollTop }: Scene, far: Spot, near: Spot, row: Extent): Spot {
  const [top, bottom] = [row.start - scrollTop - LABEL_HEIGHT / 2 - 2, row.end - scrollTop + LABEL_HEIGHT / 2 + 1]
  const isInView = (y: number): boolean => y >= LABEL_HEIGHT / 2 && y <= surface.height - LABEL_HEIGHT / 2
  if (isInView(far.y) && (far.y <= top || far.y >= bottom)) return far
  const isAbove = far.y <= near.y ? isInView(top) : !isInView(bottom)
  return { x: near.x, y: isAbove ? top : bottom }
}

function middleOf(band: Band): number {
  return band.kind === 'lane' ? band.rowsTop + (band.rowHeight - 1) / 2 : (band.start + band.end) / 2
}

/** An arrow from a dot. A waker without a lane, such as an interrupt, gets a short arrow from just above. */
function paintArrow(
  surface: Surface,
  scene: Scene,
  arrow: Arrow,
  nearY: number,
): Record<Arrow['far'], Spot> | undefined {
  const { layout, theme, scrollTop } = scene
  const target = layout.bandOf(arrow.to, nearY)
  const source = layout.bandOf(arrow.from, nearY)
  if (!target) return undefined
  const [x0, x1] = [clampedX(surface, scene, arrow.from.time), clampedX(surface, scene, arrow.to.time)]
  if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > surface.width) return undefined
  const y0 = (source ? middleOf(source) : middleOf(target) - 17) - scrollTop
  const direction = middleOf(target) - scrollTop >= y0 ? 1 : -1
  const y1 = middleOf(target) - scrollTop - direction * 2
  const neck = y1 - direction * 7
  const line = new Path2D(`M${x0} ${y0}C${x0} ${(y0 + neck) / 2} ${x1} ${(y0 + neck) / 2} ${x1} ${neck}`)
  const ends = new Path2D(`M${x1} ${y1}L${x1 - 4} ${neck}h8Z`)
  ends.moveTo(x0 + 3, y0)
  ends.arc(x0, y0, 3, 0, 2 * Math.PI)
  const { context } = surface
  Object.assign(context, { strokeStyle: theme.paper, lineWidth: 3.5, fillStyle: theme.ink })
  context.stroke(line)
  context.lineWidth = 2
  context.stroke(ends)
  Object.assign(context, { strokeStyle: theme.ink, lineWidth: 1.5 })
  context.stroke(line)
  context.fill(ends)
  return { from: { x: x0, y: y0 }, to: { x: x1, y: y1 } }
}

/** To the left of the spot, if there is room. */
function paintLabel(surface: Surface, { theme }: Scene, text: string, { x, y }: Spot): void {
  const shown = surface.fitted(text, Math.min(320, surface.width - 14))
  const width = surface.widthOf(shown) + 10
  const left =
    x - 8 - width > 0 ? Math.min(x, surface.width) - 8 - width : Math.max(2, Math.min(x + 8, surface.width - width))
  surface.context.fillStyle = theme.ink
  surface.context.beginPath()
  surface.context.roundRect(left, y - LABEL_HEIGHT / 2, width, LABEL_HEIGHT, 4)
  surface.context.fill()
  surface.text(theme.paper, shown, left + 5, y + 0.5)
}
