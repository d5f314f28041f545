// The stretch of time in view, and the wheel, drags and keys that move it.
import { scaleLinear } from 'd3-scale'
import type { ScaleLinear } from 'd3-scale'
import { select } from 'd3-selection'
import type { Selection } from 'd3-selection'
import { zoom, zoomIdentity } from 'd3-zoom'
import type { D3ZoomEvent, ZoomBehavior } from 'd3-zoom'
import type { TimeRange } from './rows.js'

/** In nanoseconds. */
const NARROWEST_VIEW = 100
/** How far a key moves the view in a second, in doublings or in widths. A tap counts as TAP_MS. */
const ZOOM_SPEED = 5
const PAN_SPEED = 1.2
const TAP_MS = 70

export class Viewport {
  range: TimeRange
  readonly #whole: TimeRange
  readonly #canvas: HTMLCanvasElement
  readonly #selection: Selection<HTMLCanvasElement, unknown, null, undefined>
  readonly #zoom: ZoomBehavior<HTMLCanvasElement, unknown>
  readonly #heldKeys: Set<string> = new Set()
  #pointerX: number | undefined

  constructor(canvas: HTMLCanvasElement, scroller: HTMLElement, whole: TimeRange, onMove: () => void) {
    this.range = this.#whole = whole
    this.#canvas = canvas
    this.#selection = select(canvas)
    const isSideways = (event: WheelEvent): boolean => Math.abs(event.deltaX) > Math.abs(event.deltaY)
    this.#zoom = zoom<HTMLCanvasElement, unknown>()
      .scaleExtent([1, Math.max(1, (whole[1] - whole[0]) / NARROWEST_VIEW)])
      .clickDistance(4)
      .filter((event: MouseEvent) =>
        event instanceof WheelEvent ? !event.shiftKey && !isSideways(event) : !event.button && !event.shiftKey,
      )
      .on('zoom', ({ transform, sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
        this.range = transform.rescaleX(this.#scaleOf(whole)).domain() as [number, number]
        if (sourceEvent instanceof MouseEvent && sourceEvent.type === 'mousemove')
          scroller.scrollTop -= sourceEvent.movementY
        onMove()
      })
    this.#selection.call(this.#zoom).on('dblclick.zoom', null)
    canvas.addEventListener(
      'wheel',
      event => {
        event.preventDefault()
        if (event.shiftKey) scroller.scrollTop += event.deltaY || event.deltaX
        else if (isSideways(event)) this.#panBy(event.deltaX / this.#width)
      },
      { passive: false },
    )
    canvas.addEventListener('pointermove', event => (this.#pointerX = event.offsetX))
    canvas.addEventListener('pointerleave', () => (this.#pointerX = undefined))
    addEventListener('keyup', event => this.#heldKeys.delete(event.code))
    addEventListener('blur', () => this.#heldKeys.clear())
    this.show(whole)
  }

  get #width(): number {
    return Math.max(1, this.#canvas.clientWidth)
  }

  get x(): ScaleLinear<number, number> {
    return this.#scaleOf(this.range)
  }

  #scaleOf(range: TimeRange): ScaleLinear<number, number> {
    return scaleLinear(range, [0, this.#width])
  }

  /** Shows the range, or the nearest one that is inside the trace. Call it after a change of width, too. */
  show([start, end]: TimeRange): void {
    const [first, last] = this.#whole
    const length = Math.min(last - first, Math.max(NARROWEST_VIEW, end - start))
    const from = Math.max(first, Math.min(last - length, (start + end - length) / 2))
    const transform = zoomIdentity.scale((last - first) / length).translate(-this.#scaleOf(this.#whole)(from), 0)
    this.#zoom.translateExtent([
      [0, -Infinity],
      [this.#width, Infinity],
    ])
    this.#zoom.transform(this.#selection, transform)
  }

  /** Shows a span with some room on both sides. */
  frame(start: number, end: number): void {
    const margin = end > start ? 0.12 * (end - start) : 5000
    this.show([start - margin, end + margin])
  }

  centerOn(time: number): void {
    const half = (this.range[1] - this.range[0]) / 2
    this.show([time - half, time + half])
  }

  /**
   * Moves the view for as long as W, A, S or D is held. Goes by the key's place, so that it suits any layout.
   * Returns false for any other key.
   */
  pressKey(code: string): boolean {
    if (!/^Key[WASD]$/.test(code)) return false
    if (this.#heldKeys.has(code)) return true
    this.#heldKeys.add(code)
    this.#moveByKey(code, TAP_MS)
    let moved = performance.now() + TAP_MS
    const moveOn = (now: number): void => {
      if (!this.#heldKeys.has(code)) return
      if (now > moved) this.#moveByKey(code, Math.min(now - moved, TAP_MS))
      moved = Math.max(moved, now)
      requestAnimationFrame(moveOn)
    }
    requestAnimationFrame(moveOn)
    return true
  }

  #moveByKey(code: string, milliseconds: number): void {
    const seconds = ((code === 'KeyW' || code === 'KeyD' ? 1 : -1) * milliseconds) / 1000
    if (code === 'KeyA' || code === 'KeyD') this.#panBy(PAN_SPEED * seconds)
    else this.#zoom.scaleBy(this.#selection, 2 ** (ZOOM_SPEED * seconds), [this.#pointerX ?? this.#width / 2, 0])
  }

  #panBy(widths: number): void {
    const [start, end] = this.range
    this.centerOn((start + end) / 2 + widths * (end - start))
  }
}
