// Text for people: safe names and readable numbers.
import type { TimeUnit } from '../model/events.js'

// Control characters, and the ones that reverse or break a line.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** Text from a trace, with nothing in it that a terminal would act on. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, character => {
    const code = character.charCodeAt(0)
    return (
      SHORT_ESCAPES[character] ??
      (code < 256 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`)
    )
  })
}

export type Scale = readonly (readonly [size: number, unit: string])[]

export const NANOSECONDS: Scale = [
  [3600e9, 'h'],
  [1e9, 's'],
  [1e6, 'ms'],
  [1e3, 'us'],
  [1, 'ns'],
]

/** For counts, and for clocks without a unit. */
export const PLAIN: Scale = [
  [1e12, 'T'],
  [1e9, 'G'],
  [1e6, 'M'],
  [1e3, 'k'],
  [1, ''],
]

export const BYTES: Scale = [
  [2 ** 40, 'TiB'],
  [2 ** 30, 'GiB'],
  [2 ** 20, 'MiB'],
  [2 ** 10, 'KiB'],
  [1, 'B'],
]

/** About three digits: "1.25ms", "40.0us", "730ns". */
export function scaled(value: number, scale: Scale = NANOSECONDS): string {
  const step = scale.find(([size]) => value >= size * 0.9995)
  if (!step) return '0'
  const [size, unit] = step
  const amount = value / size
  return amount.toFixed(size === 1 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2) + unit
}

/** A timestamp as the trace prints it, so that it can be searched for there and given to --time. */
export function seconds(ts: number): string {
  const micros = String(Math.round(ts / 1000)).padStart(7, '0')
  return `${micros.slice(0, -6)}.${micros.slice(-6)}`
}

/** Prints a trace's times. */
export interface TimeText {
  readonly duration: (dur: number) => string
  readonly moment: (ts: number) => string
}

/** A clock that counts ticks has no known rate, so its numbers never get a unit of time. */
export function timeText(unit: TimeUnit | undefined): TimeText {
  if (unit === 'ticks') return { duration: dur => `${scaled(dur, PLAIN)} ticks`, moment: String }
  return { duration: dur => scaled(dur), moment: seconds }
}

export function frequency(khz: number): string {
  return khz < 1e6 ? `${Math.round(khz / 1e3)} MHz` : `${(khz / 1e6).toFixed(2)} GHz`
}

export function percent(part: number, whole: number): string {
  return whole > 0 ? `${((100 * part) / whole).toFixed(1)}%` : '-'
}

export function wholePercent(part: number, whole: number): string {
  return `${Math.round((100 * part) / whole)}%`
}

/** "RenderThread (7591)" */
export function threadLabel(comm: string | undefined, tid: number): string {
  return comm ? `${comm} (${tid})` : `tid ${tid}`
}
