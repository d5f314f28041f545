// Draws the view on the two canvases, at most once for each frame of the display.
import type { Theme } from './colors.js'
import { byId } from './dom.js'
import type { Labels } from './labels.js'
import { LanePainter } from './paint-lanes.js'
import { paintOverlay } from './paint-overlay.js'
import { RulerPainter } from './paint-ruler.js'
import type { Scene } from './scene.js'
import { readTheme, Surface } from './surface.js'
import type { View } from './view.js'

export class Screen {
  onDraw: (() => void) | undefined
  readonly #view: View
  readonly #labels: Labels
  readonly #lanes: Surface = new Surface(byId('lanes'))
  readonly #ruler: Surface = new Surface(byId('ruler'))
  readonly #lanePainter: LanePainter = new LanePainter(this.#lanes)
  readonly #rulerPainter: RulerPainter
  #theme: Theme = readTheme()
  #isDrawDue: boolean = false

  constructor(view: View, labels: Labels) {
    this.#view = view
    this.#labels = labels
    this.#rulerPainter = new RulerPainter(this.#ruler, view.data)
    view.addEventListener('change', () => this.#drawSoon())
    new ResizeObserver(() => view.viewport.show(view.viewport.range)).observe(byId('lanes'))
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
      this.#theme = readTheme()
      this.#drawSoon()
    })
  }

  #drawSoon(): void {
    if (this.#isDrawDue) return
    this.#isDrawDue = true
    requestAnimationFrame(() => {
      this.#isDrawDue = false
      this.#draw()
    })
  }

  #draw(): void {
    const { trace, clock, viewport, lanes, selected, links, measured } = this.#view
    const scene: Scene = {
      trace,
      clock,
      theme: this.#theme,
      layout: lanes.layout,
      range: viewport.range,
      x: viewport.x,
      scrollTop: Math.round(lanes.scrollTop),
      focus: lanes.focus,
      found: lanes.found,
      selected: selected && { hit: selected, row: lanes.extentOf(selected), links },
      measured,
    }
    this.#lanes.begin(this.#theme)
    this.#ruler.begin(this.#theme)
    this.#lanePainter.paint(scene)
    paintOverlay(this.#lanes, scene)
    this.#rulerPainter.paint(scene, byId('labels').offsetWidth)
    this.#labels.show()
    this.onDraw?.()
  }
}
