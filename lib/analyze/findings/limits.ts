// `--limit`: each limit is passed, exceeded, or cannot be measured. A trace that shows too little never passes.
import type { DiagnosisRecord, Limit } from '../../model/finding-records.js'
import { percent, scaled } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { launchName } from './compare.js'
import type { Diagnosed } from './diagnosed.js'

type Result = NonNullable<DiagnosisRecord['limits']>[number]

interface Reading {
  /** What was measured. It is matched by this with a reading of the baseline. */
  readonly of: string
  readonly value: number
  /** The true value is not above this. It is `value` unless given. */
  readonly atMost?: number
  readonly detail?: string
}

interface Figure {
  readonly read: (diagnosis: DiagnosisRecord, isRelative: boolean) => Reading[]
  /** Why there may be no reading. */
  readonly lack: string
  /** The gaps in which a worse value can hide. */
  readonly hiddenBy: readonly string[]
}

const PARTIAL = ['cut_short', 'unread_lines', 'missing_cpus', 'no_match']
const OF_FRAMES = { lack: 'shows no drawn frames', hiddenBy: [...PARTIAL, 'lost_events', 'few_frames'] }
const OF_WAITS = [...PARTIAL, 'lost_events', 'missing_switches', 'too_short', 'no_sched', 'no_wakes']

const FIGURES: Readonly<Record<Limit['name'], Figure>> = {
  'late-frames': {
    ...OF_FRAMES,
    hiddenBy: [...OF_FRAMES.hiddenBy, 'no_refresh', 'busy_break'],
    read: ({ apps }) =>
      apps
        .filter(({ drawn }) => drawn > 0)
        .map(({ process, late, frames }) => ({
          of: `the share of late frames in ${shortened(process)}`,
          value: late / frames,
          detail: `${late} of ${frames}`,
        })),
  },
  'frame-p99': {
    ...OF_FRAMES,
    read: ({ apps }) =>
      apps.flatMap(({ process, p99 }) =>
        p99 === undefined ? [] : [{ of: `the p99 of the frames of ${shortened(process)}`, value: p99 }],
      ),
  },
  startup: {
    lack: 'shows no start-up',
    hiddenBy: PARTIAL,
    read: ({ launches }, isRelative) =>
      launches.map(one => ({
        of: launchName(one),
        value: isRelative ? Math.round(one.dur / one.stalls) : one.max,
        atMost: one.doubtful ? Infinity : undefined,
      })),
  },
  stall: {
    lack: 'shows no waits, frames or holds',
    hiddenBy: OF_WAITS,
    read({ longest_stall: longest, looked_at, min_dur, kernel_waits: kernel }) {
      const of = 'the longest stall'
      const leftOut = kernel && kernel.max > (longest?.dur ?? 0) && 'kernel threads are left out'
      const detail = [longest?.comm, leftOut].filter(Boolean).join('; ')
      if (longest) return [{ of, value: longest.dur, atMost: longest.doubtful ? Infinity : undefined, detail }]
      return looked_at.some(category => category !== 'startup') ? [{ of, value: 0, atMost: min_dur, detail }] : []
    },
  },
  'latency-p99': {
    lack: 'shows no waits for a CPU',
    hiddenBy: OF_WAITS,
    read: ({ latency_p99: value }) => (value === undefined ? [] : [{ of: 'the p99 of the waits for a CPU', value }]),
  },
}

export function limited(now: Diagnosed, limits: readonly Limit[], baseline: Diagnosed | undefined): Diagnosed {
  const results = limits.map(limit => check(limit, now.diagnosis, baseline?.diagnosis))
  return { ...now, diagnosis: { ...now.diagnosis, limits: results } }
}

function check(limit: Limit, now: DiagnosisRecord, baseline: DiagnosisRecord | undefined): Result {
  const { text, name, amount, isPercent, isRelative } = limit
  const { read, lack, hiddenBy } = FIGURES[name]
  const unmeasured = (headline: string): Result => ({ limit: text, result: 'unmeasured', headline })
  const show = (value: number): string => (name === 'late-frames' ? percent(value, 1) : scaled(value))
  const ticks = now.gaps.find(({ code }) => code === 'ticks')
  if (ticks && name !== 'late-frames') return unmeasured(ticks.headline)
  const readings = read(now, isRelative)
  if (readings.length === 0) return unmeasured(`The trace ${lack}.`)

  const past = isRelative ? read(baseline!, true) : []
  const judged = readings.flatMap(reading => {
    const old = past.find(({ of }) => of === reading.of)
    const base = old?.atMost ?? old?.value ?? Infinity
    const allowed = !isRelative ? amount : isPercent ? base * (1 + amount) : base + amount
    return allowed === Infinity ? [] : [{ ...reading, allowed, base }]
  })
  const [worst] = judged.sort((a, b) => b.value - b.allowed - (a.value - a.allowed))
  if (!worst) return unmeasured(`The baseline does not show ${readings[0]!.of}.`)
  const { of, value, allowed, base, detail, atMost } = worst
  const size = value === 0 && atMost !== undefined ? `under ${show(atMost)}` : show(value)
  const sentence = `${of} was ${size}${detail ? ` (${detail})` : ''}${isRelative ? `; before, ${show(base)}` : ''}.`
  const figures = { value, allowed, headline: sentence[0]!.toUpperCase() + sentence.slice(1) }
  if (value > allowed) return { limit: text, result: 'exceeded', ...figures }

  const gap = now.gaps.find(({ code }) => hiddenBy.includes(code))
  if (gap) return unmeasured(gap.headline)
  const open = judged.find(reading => (reading.atMost ?? 0) > reading.allowed)
  if (open?.atMost === Infinity) return unmeasured(`The trace does not show all of ${open.of}.`)
  if (open) return unmeasured(`Stalls under ${show(open.atMost!)} were not looked for. Give a lower --min-dur.`)
  return { limit: text, result: 'passed', ...figures }
}
