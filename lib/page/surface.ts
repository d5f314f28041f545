// A canvas that is drawn on in CSS pixels and is sharp on any screen, with the shapes that the page uses.
import { printable } from '../output/text.js'
import type { Theme } from './colors.js'
import { splitAtId } from './dom.js'

const THEME_KEYS = ['paper', 'panel', 'line', 'grid', 'ink', 'faint', 'accent', 'tint'] as const

export function readTheme(): Theme {
  const style = getComputedStyle(document.documentElement)
  const colors = Object.fromEntries(THEME_KEYS.map(key => [key, style.getPropertyValue(`--${key}`)]))
  return { ...colors, font: `11px ${style.fontFamily}` } as Theme
}

export class Surface {
  readonly context: CanvasRenderingContext2D
  width: number = 0
  height: number = 0
  /** Device pixels to a CSS pixel. */
  ratio: number = 1
  readonly #canvas: HTMLCanvasElement
  readonly #letterWidths: Map<string, number> = new Map()

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas
    this.context = canvas.getContext('2d', { alpha: false })!
  }

  /** Takes the element's present size, and clears it. */
  begin(theme: Theme): void {
    const canvas = this.#canvas
    ;[this.width, this.height, this.ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio]
    const [width, height] = [Math.round(this.width * this.ratio), Math.round(this.height * this.ratio)]
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height]
    this.context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0)
    Object.assign(this.context, { font: theme.font, textBaseline: 'middle', imageSmoothingEnabled: false })
    // This turns ligatures off, which would change names such as "0x1".
    this.context.textRendering = 'optimizeSpeed'
    this.fill(theme.paper, 0, 0, this.width + 1, this.height + 1)
  }

  fill(style: string | CanvasPattern, x: number, y: number, width: number, height: number): void {
    this.context.fillStyle = style
    this.context.fillRect(x, y, width, height)
  }

  outline(style: string, lineWidth: number, x: number, y: number, width: number, height: number): void {
    Object.assign(this.context, { strokeStyle: style, lineWidth })
    this.context.strokeRect(x, y, width, height)
  }

  /** Writes as much of the text as fits in `room`. */
  text(style: string, text: string, x: number, y: number, room: number = Infinity): void {
    this.context.fillStyle = style
    this.context.fillText(this.fitted(text, room), x, y)
  }

  /** A thread's name is cut before its tid is. Where even the tid has no room, it is left out whole. */
  fitted(text: string, room: number): string {
    const whole = printable(text.slice(0, 300))
    if (this.widthOf(whole) <= room) return whole
    const [name, rest] = splitAtId(whole)
    const id = rest.slice(0, rest.indexOf(')') + 1)
    const short = id && this.#cut(name, room - this.widthOf(id))
    return short ? short + id : this.#cut(name, room)
  }

  #cut(text: string, room: number): string {
    if (this.widthOf(text) <= room) return text
    let [end, width] = [0, this.widthOf('…')]
    for (const letter of text) {
      if ((width += this.widthOf(letter)) > room) break
      end += letter.length
    }
    return end < 2 ? '' : `${text.slice(0, end)}…`
  }

  /** Adds up the letters, since measuring each of a frame's hundreds of labels is slow. */
  widthOf(text: string): number {
    let sum = 0
    for (const letter of text) {
      let width = this.#letterWidths.get(letter)
      if (width === undefined) this.#letterWidths.set(letter, (width = this.context.measureText(letter).width))
      sum += width
    }
    return sum
  }

  /** Bars that rise from `bottom`, one to a CSS pixel. Neighbours of one height are drawn together. */
  bars(style: string, heights: ArrayLike<number>, left: number, bottom: number): void {
    this.context.fillStyle = style
    for (let x = 0, next = 0; x < heights.length; x = next) {
      const height = Math.ceil(heights[x]!)
      while (next < heights.length && Math.ceil(heights[next]!) === height) next++
      if (height > 0) this.context.fillRect(left + x, bottom - height, next - x, height)
    }
  }
}
