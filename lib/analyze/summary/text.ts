// A summary report as tables for people. Tables for which the trace has nothing are left out.
import { counted, grouped } from '../../model/warnings.js'
import { Page } from './page.js'
import type { SummaryStyle } from './page.js'
import type { Report } from './report.js'
import { TABLES } from './tables/index.js'

export function summaryLines(report: Report, style: SummaryStyle): string[] {
  const page = new Page(report, style)
  for (const table of TABLES) table.print(report, page)
  return [...headingLines(report, page), ...page.sections.flatMap(lines => ['', ...lines])]
}

function headingLines(report: Report, page: Page): string[] {
  const { scope, ts, dur, cpus, events, bad_lines, lost_events, holes, mismatched_switches, lost_spans } = report
  // Saved records that lack `stats` were filtered, and may lack their `lost` records too.
  const isWhole = holes + mismatched_switches + lost_spans === 0 && (scope === 'interval' || events !== undefined)
  // The count of CPUs is left out if it may be too low: filters drop CPUs, and so does a lack of sched_switch.
  const listsAllCpus =
    cpus.some(cpu => cpu.busy_dur + cpu.idle_dur > 0) && cpus.every(cpu => cpu.other_dur === undefined)
  const timeOfDay = ts !== undefined && page.style.timeOfDay?.(ts)
  const facts = [
    page.time.duration(dur) +
      (ts === undefined ? '' : ` from ${page.time.moment(ts)}`) +
      (timeOfDay ? ` (${timeOfDay})` : ''),
    listsAllCpus && counted(cpus.length, 'CPU'),
    events !== undefined && counted(events, 'event'),
    isWhole && 'no loss',
  ]
  const bufferHoles = holes - report.time_jump_holes
  const problems = [
    bufferHoles > 0 &&
      `EVENTS WERE LOST: ${lost_events > 0 ? grouped(lost_events) : 'an unknown number'}, in ${counted(bufferHoles, 'hole')}. Use a larger buffer.`,
    report.time_jump_holes > 0 && 'TIME JUMPED: a timestamp is damaged, or this is several traces joined.',
    mismatched_switches > 0 &&
      `EVENTS ARE MISSING: ${counted(mismatched_switches, 'switch', 'switches')} did not follow from the one before.`,
    lost_spans > 0 && `Left out of these figures: ${counted(lost_spans, 'span')} marked "lost".`,
    bad_lines && `Not understood: ${counted(bad_lines, 'line')}.`,
    report.dropped_rows > 0 && `Dropped to save memory: ${counted(report.dropped_rows, 'small row')}.`,
    report.time_unit === 'ticks' && 'The clock has no known rate, so every duration is a count of ticks.',
  ]
  return [
    `${page.paint('bold', scope === 'total' ? 'Trace' : 'Interval')}: ${facts.filter(Boolean).join(', ')}`,
    ...problems.filter(problem => typeof problem === 'string').map(problem => page.paint('yellow', problem)),
  ]
}
