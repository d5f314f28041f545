// Draws the lanes that are in view.
import { COUNTER, LATE_FRAME } from './colors.js'
import { counterText } from './describe.js'
import { FOCUS_ID } from './focus.js'
import type { Heading, LaneBand } from './layout.js'
import { firstReaching, isLost, loadOf, rasterize } from './rows.js'
import type { Row, Span } from './rows.js'
import { ticksOf } from './scene.js'
import type { Scene } from './scene.js'
import type { Surface } from './surface.js'
import { CPUS_ID, valueOf } from './trace.js'

/** In CSS pixels. A span this wide gets an edge and its hatching, and a wider one its name. */
const EDGED_WIDTH = 4
const NAMED_WIDTH = 28

export class LanePainter {
  readonly #surface: Surface
  /** A row is drawn one pixel high and then stretched, which costs the same for ten spans as for 100,000. */
  readonly #strip: CanvasRenderingContext2D = document.createElement('canvas').getContext('2d')!
  #line: ImageData = new ImageData(1, 1)
  readonly #hatch: CanvasPattern

  constructor(surface: Surface) {
    this.#surface = surface
    this.#hatch = surface.context.createPattern(hatchTile(), 'repeat')!
  }

  paint(scene: Scene): void {
    const surface = this.#surface
    const { theme, scrollTop } = scene
    const width = Math.max(1, surface.context.canvas.width)
    if (this.#line.width !== width) {
      this.#line = new ImageData(width, 1)
      Object.assign(this.#strip.canvas, { width, height: 1 })
    }
    for (const time of ticksOf(scene).times) surface.fill(theme.grid, Math.round(scene.x(time)), 0, 1, surface.height)
    for (const band of scene.layout.between(scrollTop, scrollTop + surface.height)) {
      if (band.kind === 'heading') this.#paintHeading(scene, band)
      else this.#paintLane(scene, band)
    }
  }

  #paintHeading({ theme, scrollTop, range, trace, x }: Scene, { group, start, end, isOpen }: Heading): void {
    const surface = this.#surface
    surface.fill(group.id === FOCUS_ID ? theme.tint : theme.panel, 0, start - scrollTop, surface.width, end - start)
    surface.fill(theme.line, 0, start - scrollTop, surface.width, 1)
    if (isOpen) return
    // A folded group shows when it ran, and its late frames. Full height is one CPU for a process, and all of them for the CPUs.
    const full = group.id === CPUS_ID ? trace.cpus.size : 1
    const heights = loadOf(group.runs, range, surface.width).map(load => Math.min(1, load / full) * (end - start - 6))
    surface.bars(COUNTER.css, heights, 0, end - scrollTop - 2)
    for (const frame of group.lateFrames) {
      const [left, right] = [Math.max(-2, x(frame.start)), Math.min(surface.width, x(frame.end))]
      if (right >= left) surface.fill(LATE_FRAME.css, left, start - scrollTop + 2, Math.max(2, right - left), 4)
    }
  }

  #paintLane(scene: Scene, band: LaneBand): void {
    const surface = this.#surface
    const { lane, rowHeight } = band
    if (band.isFirst) surface.fill(scene.theme.grid, 0, band.start - scene.scrollTop, surface.width, 1)
    for (const [depth, row] of lane.rows.entries()) {
      const top = band.rowsTop + depth * rowHeight - scene.scrollTop
      if (top + rowHeight < 0 || top > surface.height) continue
      if (lane.values) this.#paintCounter(scene, row, lane.values, top, rowHeight - 1)
      else if (row[0]?.record?.type === 'instant') this.#paintInstants(scene, row, top + rowHeight / 2)
      else this.#paintRow(scene, row, top, rowHeight - 1, band.group.id === FOCUS_ID)
    }
  }

  #paintRow(scene: Scene, row: Row, top: number, height: number, isPinned: boolean): void {
    const { range, x, theme, found } = scene
    const surface = this.#surface
    const pixels = new Uint32Array(this.#line.data.buffer)
    const wideSpans = rasterize(row, range, pixels, EDGED_WIDTH * surface.ratio, found?.isFaded)
    const edges = (span: Span): [number, number] => [Math.max(0, x(span.start)), Math.min(surface.width, x(span.end))]
    for (const span of wideSpans) {
      const last = Math.round(x(span.end) * surface.ratio) - 1
      // A gap parts a span from the next, unless a short one has been drawn there.
      if (span.color.alpha === 1 && pixels[last] === pixels[last - 1]) pixels[last]! &= 0x60ffffff
    }
    this.#strip.putImageData(this.#line, 0, 0)
    surface.context.drawImage(this.#strip.canvas, 0, top, pixels.length / surface.ratio, height)
    for (const span of wideSpans) {
      const [left, right] = edges(span)
      if (isLost(span)) surface.fill(this.#hatch, left, top, right - left, height)
      if (right - left < NAMED_WIDTH || span.color.alpha === 0) continue
      const ink = found?.isFaded?.(span) ? theme.faint : (span.color.ink ?? theme.faint)
      const start = labelStart(scene, left, right)
      const room = right - start - 7
      const label = labelsOf(span, isPinned).find(
        (text, at, all) => at === all.length - 1 || surface.widthOf(text) <= room,
      )
      if (!label) continue
      if (isLost(span))
        this.#paintDoubtfulLabel(
          scene,
          span.record?.type === 'lost' ? label : `${label}?`,
          start + 4,
          top + height / 2,
          room,
        )
      else surface.text(ink, label, start + 4, top + height / 2 + 0.5, room)
    }
  }

  /** Text cannot be read on hatching, so it gets a plain ground. */
  #paintDoubtfulLabel({ theme }: Scene, label: string, left: number, middle: number, room: number): void {
    const surface = this.#surface
    const text = surface.fitted(label, room)
    if (text) surface.fill(theme.paper, left - 2, middle - 6, surface.widthOf(text) + 4, 12)
    surface.text(theme.ink, text, left, middle + 0.5)
  }

  /** A diamond for each, or for each few pixels of a crowd, and its name if there is room before the next. */
  #paintInstants({ range, x, theme, found }: Scene, row: Row, middle: number): void {
    const surface = this.#surface
    let lastX = -Infinity
    for (let at = firstReaching(row, range[0]); at < row.length && row[at]!.start <= range[1]; at++) {
      const span = row[at]!
      const left = x(span.start)
      if (left - lastX < 3 || found?.isFaded?.(span)) continue
      lastX = left
      surface.context.fillStyle = theme.faint
      surface.context.fill(new Path2D(`M${left} ${middle - 4}l4 4-4 4-4-4Z`))
      const room = Math.min(surface.width, x(row[at + 1]?.start ?? range[1])) - left - 14
      if (room > NAMED_WIDTH) surface.text(theme.faint, span.name, left + 7, middle, room)
    }
  }

  /** Each pixel shows the highest value in it, so that a short peak is not lost. */
  #paintCounter(scene: Scene, row: Row, [low, high]: readonly [number, number], top: number, height: number): void {
    const surface = this.#surface
    const { range, x, theme } = scene
    const heights = new Float32Array(surface.width)
    const scale = surface.width / (range[1] - range[0])
    const named: Span[] = []
    for (let at = firstReaching(row, range[0]); at < row.length && row[at]!.start <= range[1]; at++) {
      const span = row[at]!
      const left = Math.max(0, Math.floor((span.start - range[0]) * scale))
      const right = Math.min(surface.width, Math.max(left + 1, (span.end - range[0]) * scale))
      const bar = Math.max(1, (height * (valueOf(span) - low)) / (high - low || 1))
      for (let column = left; column < right; column++) heights[column] = Math.max(heights[column]!, bar)
      if (right - left > 70) named.push(span)
    }
    surface.context.globalAlpha = 0.35
    surface.bars(COUNTER.css, heights, 0, top + height)
    surface.context.globalAlpha = 1
    for (const span of named) {
      const left = labelStart(scene, Math.max(0, x(span.start)), x(span.end))
      surface.text(theme.faint, counterText(span), left + 4, top + height / 2 + 0.5, x(span.end) - left - 7)
    }
  }
}

/** A span that reaches well into the chosen stall is named inside it, where it is not faded. */
function labelStart({ focus, x }: Scene, left: number, right: number): number {
  const edge = focus ? x(focus.stall.ts) : -Infinity
  return edge > left && Math.min(right, x.range()[1]!) - edge > edge - left ? edge : left
}

/** The first that fits is written. The last is cut short if need be. */
function labelsOf({ name, record }: Span, isPinned: boolean): string[] {
  if (record?.type === 'frame') return record.late ? [name, 'late', ''] : [name, '']
  if (record?.type !== 'thread_state') return [name]
  const { state_class: stateClass, cpu, blocked_function: blockedIn } = record
  // Most threads sleep most of the time, and saying so everywhere would drown the rest.
  if (stateClass === 'sleeping' && !isPinned) return []
  const detail = stateClass === 'running' ? cpu !== undefined && ` on CPU ${cpu}` : blockedIn && ` in ${blockedIn}`
  return [name + (detail || ''), name, name.replace(/\W.*/, ''), '']
}

/** Red and white stripes, so that one of them shows on any colour. */
function hatchTile(): HTMLCanvasElement {
  const tile = Object.assign(document.createElement('canvas'), { width: 8, height: 8 })
  const context = tile.getContext('2d')!
  const stripes = new Path2D('M-1 9L9-1M-2 2L2-2M6 10L10 6')
  Object.assign(context, { strokeStyle: '#ffffffb0', lineWidth: 3 })
  context.stroke(stripes)
  Object.assign(context, { strokeStyle: '#e5484d99', lineWidth: 0.8 })
  context.stroke(stripes)
  return tile
}
