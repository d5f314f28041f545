// What a trace could not have shown. A trace with any of these gaps is never called healthy.
import type { FindingCategory } from '../../model/finding-records.js'
import type { StatsRecord } from '../../model/records.js'
import { counted } from '../../model/warnings.js'
import type { Warnings } from '../../model/warnings.js'
import { scaled, seconds } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import type { TraceView } from '../../track/view.js'
import { appName } from '../frames/text.js'
import { functionName } from '../idle-waits.js'
import { NOTABLE_MISMATCHES } from '../stalls/machine.js'
import { whoIs } from '../stalls/report.js'
import type { StallReport, TotalsReport } from '../stalls/report.js'
import { DEFAULT_HOLD } from '../stalls/rules.js'
import { labelOf } from '../stalls/wording.js'
import type { BusyStretch } from './busy-threads.js'
import type { Gap } from './diagnosed.js'

export interface Reading {
  readonly view: TraceView
  readonly totals: TotalsReport
  readonly stats: StatsRecord
  /** The time that was looked at. */
  readonly dur: number
  readonly warnings: Warnings
  /** What the flags asked for. */
  readonly sought: readonly FindingCategory[]
  /** Whether any flag chose the kinds of stall. */
  readonly hasChosenKinds: boolean
  /** Whether any flag chose the threads or the time. */
  readonly isFiltered: boolean
  /** The reasons of the `lost` records. */
  readonly losses: ReadonlySet<string>
  /** The longest wait of a kernel thread that may have been a hang. */
  readonly kernelBlock: StallReport | undefined
  readonly busyStretch: BusyStretch | undefined
}

const SHORTEST_TRACE = 250e6
const FEWEST_FRAMES = 10
/** That of 120 Hz. Frames that are shorter are in time at any usual rate. */
const FAST_REFRESH = 8.3e6
/** A marker with a line break in it costs a line, and says nothing of the rest of the trace. */
const NOTABLE_BAD_LINES = 0.01
/** A pid filter leaves few events, and few switches that show it. */
const NOTABLE_MISMATCH_SHARE = 0.0005
const OF_STATES: readonly FindingCategory[] = ['cpu_wait', 'blocked', 'sleep', 'run']

/** The categories that were sought, less those for which the trace lacks the events. */
export function lookedAt({ view, totals, sought }: Reading): FindingCategory[] {
  return sought.filter(category => {
    if (OF_STATES.includes(category)) return view.hasSeen('sched_switch')
    if (category === 'frames') return totals.apps.length > 0
    if (category === 'startup') return totals.startups > 0
    if (category === 'hold') return totals.apps.length + totals.startups > 0 && view.hasSeen('tracing_mark_write')
    return view.hasSeen(category === 'binder' ? 'binder_transaction' : 'tracing_mark_write')
  })
}

export function lacksSwitches({ mismatched_switches: mismatches, events }: StatsRecord): boolean {
  return mismatches >= NOTABLE_MISMATCHES || mismatches > events * NOTABLE_MISMATCH_SHARE
}

export function gapsOf(reading: Reading): Gap[] {
  const { view, totals, stats, warnings, sought, hasChosenKinds, isFiltered, losses, kernelBlock, busyStretch } =
    reading
  const { apps, isOfPhone, timeUnit, record } = totals
  const drawn = apps.reduce((sum, app) => sum + app.drawn, 0)
  const isInTicks = timeUnit === 'ticks'
  const hasSwitches = view.hasSeen('sched_switch')
  const seeksStates = sought.some(category => OF_STATES.includes(category))
  const hasWakes = view.hasSeen('sched_waking') || view.hasSeen('sched_wakeup')
  const busy = apps.find(app => app.busyBreak > 0 && app.late === 0)
  const hasLost =
    losses.has('overrun') ||
    losses.has('time_jump') ||
    (record.doubtful_stalls > 0 && !warnings.has('UNSEEN_CPU') && !lacksSwitches(stats))
  const doubtful =
    record.doubtful_stalls > 0 &&
    `, and ${counted(record.doubtful_stalls, 'long stretch', 'long stretches')} could not be judged`
  const gaps = {
    cut_short: warnings.isInputCut && 'The input is cut short or damaged, and its end was not read.',
    unread_lines:
      stats.bad_lines > stats.lines * NOTABLE_BAD_LINES &&
      `${counted(stats.bad_lines, 'line')} of ${stats.lines} could not be read.`,
    no_match: warnings.has('ROOT_NOT_FOUND') && stats.events > 0 && 'No thread of the trace matches the filters.',
    ticks: isInTicks && 'The clock counts ticks, so no length can be judged. Record with the clock "mono".',
    no_sched:
      seeksStates &&
      !hasSwitches &&
      'The trace has no scheduler events, so it cannot show waits. Record sched_switch and sched_waking.',
    no_wakes:
      seeksStates &&
      hasSwitches &&
      !hasWakes &&
      'The trace has no wakes, so it cannot show how long a woken thread waited for a CPU. Record sched_waking.',
    no_frames:
      sought.includes('frames') &&
      (isOfPhone || hasChosenKinds || !hasSwitches) &&
      drawn === 0 &&
      (isFiltered
        ? 'With these filters, the trace shows no drawn frames, so it cannot count late ones.'
        : 'The trace shows no drawn frames, so it cannot count late ones. If the screen was changing, record gfx and view ' +
          '(atrace), FrameTimeline (Perfetto), or ace and graphic (hitrace).'),
    few_frames:
      drawn > 0 &&
      drawn < FEWEST_FRAMES &&
      totals.startups === 0 &&
      `The trace has only ${counted(drawn, 'frame')}, too few to show that the screen moves smoothly.`,
    no_refresh:
      apps.some(app => app.refresh_assumed && app.drawn > 0 && app.max > FAST_REFRESH) &&
      "The trace does not show the display's rate. Frames were judged at 60 Hz, and more may be late. Record atrace's gfx.",
    busy_break:
      busy !== undefined &&
      `${shortened(appName(busy))} was busy for ${scaled(busy.busyBreak)} between two frames, and the trace does not show whether one was due.`,
    busy_thread:
      !busy &&
      !isInTicks &&
      sought.includes('hold') &&
      (busyStretch?.ran ?? 0) >= Math.max(DEFAULT_HOLD, totals.minDur ?? 0) &&
      busySentence(busyStretch!),
    kernel_blocked: !isInTicks && kernelBlock !== undefined && blockSentence(kernelBlock),
    no_markers:
      apps.length > 0 &&
      !view.hasSeen('tracing_mark_write') &&
      "The trace has no markers, so it cannot show holds, start-ups or what an app ran. Record atrace's gfx, view and am.",
    no_startups:
      hasChosenKinds && sought.includes('startup') && totals.startups === 0 && 'The trace shows no start-up.',
    lost_events: hasLost && `Events were lost${doubtful || ''}, so stalls may be missing. Record with a larger buffer.`,
    overwritten:
      !hasLost && losses.has('buffer_start') && "The buffer was full, so some CPUs' first events are missing.",
    missing_switches:
      seeksStates &&
      lacksSwitches(stats) &&
      'Switches are missing, as under a pid filter, so threads that seem to wait may have run, and stalls may be missing.',
    missing_cpus: warnings.has('UNSEEN_CPU') && 'Threads were queued on a CPU whose events are not in the trace.',
    too_short:
      !isInTicks &&
      reading.dur < SHORTEST_TRACE &&
      `The trace covers ${reading.dur > 0 ? `only ${scaled(reading.dur)}` : 'no time'}${isFiltered ? ' with these filters' : ''}, too little to judge by.`,
  }
  return Object.entries(gaps).flatMap(([code, headline]) => (headline ? [{ code, headline }] : []))
}

function busySentence({ thread, ran, start }: BusyStretch): string {
  return (
    `${labelOf(whoIs(thread))} ran for ${scaled(ran)} from ${seconds(start)}, with no frame and no pause. ` +
    'The trace does not show whether input or a frame had to wait.'
  )
}

function blockSentence({ who, record, place: { blockedFunction } }: StallReport): string {
  const length = `${record.incomplete ? 'at least ' : ''}${scaled(record.dur)}`
  const place = blockedFunction ? ` at ${shortened(functionName(blockedFunction))}` : ''
  return (
    `The kernel thread ${labelOf(who)} was blocked for ${length}${place}. ` +
    `The trace does not show whether it was stuck or had no work. See it with -t ${who.tid}.`
  )
}
