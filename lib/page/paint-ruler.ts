// The top of the timeline: the whole trace in small, with the view's place in it, and under that the time axis.
import { scaleLinear } from 'd3-scale'
import type { PageData, PageStall } from '../output/page/data.js'
import { COUNTER } from './colors.js'
import { loadOf } from './rows.js'
import type { TimeRange } from './rows.js'
import { ticksOf } from './scene.js'
import type { Scene } from './scene.js'
import type { Surface } from './surface.js'
import { CPUS_ID } from './trace.js'

export const OVERVIEW_HEIGHT = 30
const STALL_COLOR = '#e5484d'

export class RulerPainter {
  readonly #surface: Surface
  readonly #stalls: readonly PageStall[]
  #load: Float32Array = new Float32Array()

  constructor(surface: Surface, { stalls, list }: PageData) {
    this.#surface = surface
    const notable = list.findings.flatMap(finding => (finding.isRoutine ? [] : finding.stalls))
    this.#stalls = list.opensOn === 'worst' ? stalls : notable.map(index => stalls[index]!)
  }

  /** The lanes start at `left`. */
  paint(scene: Scene, left: number): void {
    const surface = this.#surface
    const { theme, clock, range } = scene
    const axisY = (OVERVIEW_HEIGHT + surface.height) / 2
    this.#paintOverview(scene, left)
    const { times, step } = ticksOf(scene)
    for (const time of times) {
      const x = left + Math.round(scene.x(time))
      const label = clock.text(time, Number.isFinite(step) ? step : 1)
      surface.fill(theme.line, x, OVERVIEW_HEIGHT + 4, 1, surface.height)
      if (x + 4 + surface.widthOf(label) < surface.width) surface.text(theme.faint, label, x + 4, axisY + 1)
    }
    if (scene.measured) this.#paintRange(scene, scene.measured, left)
    surface.fill(theme.line, 0, OVERVIEW_HEIGHT, surface.width, 1)
    surface.fill(theme.line, left - 1, 0, 1, surface.height)
    const subject = this.#stalls.length > 0 ? 'load and stalls' : 'load'
    surface.text(theme.faint, `Whole trace: ${subject}`, 10, OVERVIEW_HEIGHT / 2 + 1, left - 14)
    surface.text(
      theme.faint,
      `${clock.duration(range[1] - range[0])} in view, axis in ${clock.unit}`,
      10,
      axisY + 1,
      left - 14,
    )
  }

  /** A bar on the axis, with the range's length in it or beside it. */
  #paintRange({ theme, clock, x }: Scene, [start, end]: TimeRange, left: number): void {
    const surface = this.#surface
    const [from, to] = [start, end].map(time => left + x.copy().clamp(true)(time)) as [number, number]
    if (x(end) < 0 || x(start) > x.range()[1]!) return
    const text = clock.duration(end - start)
    const width = surface.widthOf(text) + 10
    const beside = to + width < surface.width ? to : from - width
    const textLeft = to - from >= width ? (from + to - width) / 2 : beside
    surface.fill(theme.paper, textLeft, OVERVIEW_HEIGHT + 1, width, surface.height)
    surface.fill(theme.accent, from, OVERVIEW_HEIGHT + 1, Math.max(1, to - from), surface.height)
    const ink = to - from >= width ? theme.paper : theme.accent
    surface.text(ink, text, textLeft + 5, (OVERVIEW_HEIGHT + surface.height) / 2 + 1)
  }

  #paintOverview({ trace, theme, range, x: viewX }: Scene, left: number): void {
    const surface = this.#surface
    const width = viewX.range()[1]!
    if (this.#load.length !== width) {
      const runs = trace.groups.find(group => group.id === CPUS_ID)?.runs ?? []
      const load = loadOf(runs.length > 0 ? runs : trace.groups.flatMap(group => group.runs), trace.range, width)
      const peak = load.reduce((a, b) => Math.max(a, b), 1)
      this.#load = load.map(value => (value / peak) * (OVERVIEW_HEIGHT - 9))
    }
    const x = scaleLinear(trace.range, [left, left + width]).clamp(true)
    const [from, to] = [Math.round(x(range[0])), Math.round(x(range[1]))]
    surface.fill(theme.tint, from, 0, to - from, OVERVIEW_HEIGHT)
    surface.context.globalAlpha = 0.55
    surface.bars(COUNTER.css, this.#load, left, OVERVIEW_HEIGHT)
    surface.context.globalAlpha = 1
    for (const { ts, dur } of this.#stalls) surface.fill(STALL_COLOR, x(ts), 3, Math.max(2, x(ts + dur) - x(ts)), 3)
    surface.outline(theme.accent, 1, from + 0.5, 0.5, Math.max(1, to - from - 1), OVERVIEW_HEIGHT - 1)
  }
}
