// The toolkits that draw frames, and the markers by which each is known. A marker is given by the start of its name.
import { isRefresh } from './display.js'
import type { Display } from './display.js'

/** `surface` is any producer that paces itself. `timeline` is a frame that only FrameTimeline shows. */
export const TOOLKIT_NAMES = ['hwui', 'flutter', 'arkui', 'surface', 'timeline'] as const
export type ToolkitName = (typeof TOOLKIT_NAMES)[number]

/** What a callback's name says of its frame. */
export interface Announced {
  readonly id: number | undefined
  /** For a toolkit with a vsync of its own, which does not follow `VSYNC-app`. */
  readonly vsync?: { readonly ts: number; readonly refresh: number; readonly budget: number }
}

export interface Toolkit {
  readonly name: ToolkitName
  /** The UI thread's slice for one frame. `read` gives undefined for a name that only begins like one. */
  readonly callback?: {
    readonly marker: string
    read(name: string, ts: number, display: Display): Announced | undefined
  }
  /** The render thread's slice for one window of a frame. */
  readonly render?: string
  /** The slice that gives the finished frame to the compositor. */
  readonly handOver: string
  /** For a toolkit without slices of its own: the name of the thread that draws. */
  readonly producer?: RegExp
}

export const HWUI: Toolkit = {
  name: 'hwui',
  callback: { marker: 'Choreographer#doFrame', read: readChoreographer },
  render: 'DrawFrame',
  handOver: 'queueBuffer',
}

export const TOOLKITS: readonly Toolkit[] = [
  HWUI,
  {
    name: 'flutter',
    handOver: 'queueBuffer',
    // A long name is cut to 15 characters: io.flutter.1.ra
    producer: /^(?:\d+\.(?:gpu|raster)$|io\.flutter\.(?:\d+\.)?(?:gp|ra))/,
  },
  { name: 'arkui', callback: { marker: 'H:ReceiveVsync', read: readArkUi }, handOver: 'H:MarshRSTransactionData' },
]

/** Their own callbacks and buffers are no app's frames. */
export const COMPOSITORS = /(?:^|\/)(?:surfaceflinger|render_service)$/

export function isRenderThread({ comm }: { readonly comm: string | undefined }): boolean {
  return comm === 'RenderThread'
}

/** A vsync that is older than this when its callback runs is on another clock. */
const LONGEST_DELIVERY = 1e9

/** The number after `label`, which may be followed by a space. */
export function numberAfter(label: string, name: string): number | undefined {
  const at = name.indexOf(label)
  const digits = at < 0 ? undefined : /^ ?(\d{1,19})/.exec(name.slice(at + label.length))?.[1]
  return digits === undefined ? undefined : Number(digits)
}

// Choreographer#doFrame 191185
function readChoreographer(name: string): Announced | undefined {
  return /^Choreographer#doFrame(?:$| (?!- ))/.test(name) ? { id: numberAfter('doFrame', name) } : undefined
}

// H:ReceiveVsync name:WM_3000 dataCount: 24bytes now:5000000000 expectedEnd: 5008000000 vsyncId:100
function readArkUi(name: string, ts: number, { harmony, refresh: androidRefresh }: Display): Announced | undefined {
  if (/ name: ?rs\b/.test(name)) return undefined
  const now = numberAfter('now:', name) ?? NaN
  const allowed = (numberAfter('expectedEnd:', name) ?? NaN) - now
  const refresh = harmony?.period ?? (isRefresh(allowed) ? allowed : androidRefresh)
  const due = now + (harmony?.clockOffset ?? 0)
  const isOnClock = due >= 0 && due <= ts && (harmony !== undefined || ts - due < LONGEST_DELIVERY)
  const budget = allowed > 0 && allowed < LONGEST_DELIVERY ? allowed : refresh
  return { id: numberAfter('vsyncId:', name), vsync: { ts: isOnClock ? due : ts, refresh, budget } }
}

// H:VSync now:5000000000, period:8000000, refreshRate:120
export function readHarmonyTick(name: string, ts: number, display: Display): void {
  const now = numberAfter('now:', name)
  const period = numberAfter('period:', name) ?? 0
  if (now !== undefined) display.harmony = { period: isRefresh(period) ? period : undefined, clockOffset: ts - now }
}
