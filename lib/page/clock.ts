// Times as text. Inside the page, a time counts from the origin.
import type { PageData } from '../output/page/data.js'
import { NANOSECONDS, timeText } from '../output/text.js'

export class Clock {
  readonly #origin: bigint
  readonly #inTicks: boolean

  constructor({ origin, timeUnit }: Pick<PageData, 'origin' | 'timeUnit'>) {
    this.#origin = BigInt(origin)
    this.#inTicks = timeUnit === 'ticks'
  }

  get unit(): string {
    return this.#inTicks ? 'ticks' : 'seconds'
  }

  /** As a record has it. */
  integer(time: number): string {
    return String(this.#origin + BigInt(Math.round(time)))
  }

  /** In the trace's own seconds, with the decimals that `step` needs. Without a step, as the trace prints it. */
  text(time: number, step: number = Math.round(time) % 1000 === 0 ? 1000 : 1): string {
    const integer = this.integer(time)
    if (this.#inTicks) return integer
    const sign = integer.startsWith('-') ? '-' : ''
    const digits = integer.slice(sign.length).padStart(10, '0')
    const decimals = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step))))
    return sign + digits.slice(0, -9) + (decimals > 0 ? `.${digits.slice(-9).slice(0, decimals)}` : '')
  }

  /** The reverse of `text`. Like --time, it also takes "12.95s" and "5000ns". */
  parse(text: string): number | undefined {
    const [, whole, fraction = '', inNanoseconds] = /^(\d{1,20})(?:(?:\.(\d{0,9}))?s?|(ns))$/.exec(text) ?? []
    if (whole === undefined) return undefined
    return Number(BigInt(this.#inTicks || inNanoseconds ? whole : whole + fraction.padEnd(9, '0')) - this.#origin)
  }

  /** With every digit: "14.31ms". */
  exactDuration(dur: number): string {
    if (this.#inTicks) return `${dur} ticks`
    const [size, unit] = NANOSECONDS.find(([size]) => size <= Math.min(Math.abs(dur), 1e9)) ?? [1, '']
    return `${dur / size}${unit}`
  }

  duration(dur: number): string {
    return timeText(this.#inTicks ? 'ticks' : 'ns').duration(dur)
  }
}
