import type { TraceRecord } from '../model/records.js'
import type { PageData } from '../output/page/data.js'

/** A fill that reads on light and on dark paper. */
export interface Color {
  css: string
  /** Red, green and blue as the low three bytes of a canvas pixel. */
  rgb: number
  alpha: number
  /** For text on it. Undefined where the paper shows through. */
  ink: string | undefined
}

function color(hex: string, alpha: number = 1): Color {
  const [red = 0, green = 0, blue = 0] = [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16))
  const isLight = 0.299 * red + 0.587 * green + 0.114 * blue > 140
  return {
    css: `rgb(${red} ${green} ${blue} / ${alpha})`,
    rgb: red | (green << 8) | (blue << 16),
    alpha,
    ink: alpha < 1 ? undefined : isLight ? '#14171c' : '#fff',
  }
}

// The states have the hues that Perfetto gives them.
const RUNNING = color('#3a8a3f')
const RUNNABLE = color('#a3c246')
const BLOCKED_ON_IO = color('#ff9900')
const BLOCKED = color('#b05c58')
const SLEEPING = color('#8a94a3', 0.2)
const NOTHING = color('#8a94a3', 0)
const INTERRUPT = color('#9a6dd7')
const SOFT_INTERRUPT = color('#c7a8ee')
const NOT_KNOWN = color('#b9bec6')
const FRAME_ON_TIME = color('#8fcf9f')
export const LATE_FRAME: Color = color('#d92d35')
export const LOST: Color = color('#e5484d', 0.3)
/** Marks the stand-in for a span, which is only ever outlined. */
export const MOMENT: Color = color('#8a94a3', 0)
export const COUNTER: Color = color('#5b8fd6')

export const LEGEND: readonly (readonly [string, Color])[] = [
  ['Running', RUNNING],
  ['Runnable', RUNNABLE],
  ['Sleeping', SLEEPING],
  ['Blocked', BLOCKED],
  ['Blocked on I/O', BLOCKED_ON_IO],
  ['Interrupt', INTERRUPT],
]

// No green, and no strong red or orange: those mean states.
const NAME_COLORS: readonly Color[] =
  '#7fb2f0 #f0a8c4 #6fcbd0 #e8c872 #b3a5f2 #f2b08c #8fc7e8 #d9a2e3 #c9b79c #93a8e8 #84d4bd #e6b3b0 #a9bfd1'
    .split(' ')
    .map(hex => color(hex))

const colorOfName: Map<string, Color> = new Map()

/** Digits are left out, so that "DrawFrame 17" and "DrawFrame 18" look alike. */
function nameColor(name: string): Color {
  let found = colorOfName.get(name)
  if (!found) {
    let hash = 0
    for (const letter of name.replace(/\d+/g, '')) hash = (hash * 31 + letter.codePointAt(0)!) >>> 0
    colorOfName.set(name, (found = NAME_COLORS[hash % NAME_COLORS.length]!))
  }
  return found
}

function threadColor(utid: number): Color {
  return NAME_COLORS[utid % NAME_COLORS.length]!
}

/** The reasons' names and colours, which the command hands to the page. */
export class Reasons {
  readonly #styles: Map<string | undefined, { label: string; color: Color }>

  constructor(styles: PageData['reasons']) {
    this.#styles = new Map(
      Object.entries(styles).map(([name, style]) => [name, { ...style, color: color(style.color) }]),
    )
  }

  /** "CPU quota, /pod" */
  text({ reason, resource }: { reason: string; resource?: string | undefined }): string {
    return [this.#styles.get(reason)?.label ?? reason, resource].filter(Boolean).join(', ')
  }

  /** With `utid`, time in which that thread simply had a CPU gets the colour that the thread has there. */
  color(reason: string | undefined, utid?: number): Color {
    if (utid !== undefined && (reason === 'work' || reason === 'competition')) return threadColor(utid)
    return this.#styles.get(reason)?.color ?? NOT_KNOWN
  }
}

export function colorOf(record: TraceRecord, name: string): Color {
  switch (record.type) {
    case 'thread_state':
      if (record.state_class === 'running') return RUNNING
      if (record.state_class === 'runnable') return RUNNABLE
      if (record.state_class === 'blocked') return record.iowait ? BLOCKED_ON_IO : BLOCKED
      return SLEEPING
    case 'sched_slice':
      return record.tid === 0 ? NOTHING : threadColor(record.utid)
    case 'irq':
      return record.category === 'softirq' ? SOFT_INTERRUPT : INTERRUPT
    case 'frame':
      return record.late === undefined ? NOT_KNOWN : record.late ? LATE_FRAME : FRAME_ON_TIME
    case 'lost':
      return LOST
    case 'counter':
      return COUNTER
    default:
      return nameColor(name)
  }
}

/** The colours and the font that page.css gives for the present colour scheme. */
export type Theme = Record<'paper' | 'panel' | 'line' | 'grid' | 'ink' | 'faint' | 'accent' | 'tint' | 'font', string>
