// The flags that lead from a finding to its worst stall, and those that narrowed the search.
import type { RunSettings, StallSettings } from '../../model/settings.js'
import { later } from '../../model/time.js'
import { seconds } from '../../output/text.js'
import type { StallReport } from '../stalls/report.js'
import type { StallKind } from '../stalls/rules.js'

type Settings = StallSettings & RunSettings

const MICROSECOND = 1000

export function explainArguments({ kind, record, timeUnit }: StallReport, settings: Settings): string[] {
  const { ts, dur, tid } = record
  // The window lies just inside the stall, so that it leaves out the thread's stalls before and after it.
  const isExact = timeUnit === 'ticks' || dur <= 2 * MICROSECOND
  const [from, to] = isExact ? [ts, ts + dur - 1] : [later(ts, MICROSECOND), later(ts, dur - MICROSECOND)]
  const window = [from, to].map(time => (isExact ? `${time}ns` : seconds(time))).join(',')
  const { minDur, reorder, runnableFrom, binderRunnable } = settings
  return [
    ...kindFlags(settings)[kind],
    ...flag('--min-dur', lengthText(minDur)),
    ...flag('--reorder', lengthText(reorder)),
    ...flag('--runnable-from', runnableFrom),
    ...(binderRunnable === false ? ['--no-binder-runnable'] : []),
    ...flag('-t', String(tid)),
    ...flag('--time', window),
  ]
}

/** Ids and times differ between any two runs, so those flags come without their values. */
export function narrowingFlags(settings: Settings): string[] {
  const { frames, startups, holds, binder, minDur, comm, process, cgroup, tid, pid, time, live } = settings
  const flags = kindFlags(settings)
  const switches = { frames, startups, holds, binder, tid, pid, time, children: live?.isChild }
  return [
    ...Object.entries(switches).flatMap(([name, value]) => (value ? [`--${name}`] : [])),
    ...flags.state,
    ...flags.slice,
    ...flag('--min-dur', lengthText(minDur)),
    ...Object.entries({ comm, process, cgroup }).flatMap(([name, pattern]) => flag(`--${name}`, pattern?.source)),
  ]
}

function kindFlags({ state, slice }: Settings): Record<StallKind, string[]> {
  return {
    state: flag('--state', state?.join(',')),
    slice: flag('--slice', slice?.source),
    binder: ['--binder'],
    frame: ['--frames'],
    startup: ['--startups'],
    hold: ['--holds'],
  }
}

function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : value.startsWith('-') ? [`${name}=${value}`] : [name, value]
}

function lengthText(dur: number | undefined): string | undefined {
  return dur === undefined ? undefined : dur % 1e6 === 0 ? `${dur / 1e6}ms` : `${Math.ceil(dur)}ns`
}
