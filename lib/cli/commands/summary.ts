import type { Report } from '../../analyze/summary/report.js'
import type { SummaryStyle } from '../../analyze/summary/page.js'
import { group, onSwitch } from '../../api/options/kinds.js'
import { DEFAULT_TOP, SUMMARY, SUMMARY_OPTIONS } from '../../api/options/summary.js'
import { eachBatch } from '../../model/step.js'
import { Pipeline } from '../../pipeline/pipeline.js'
import { defineCommand } from '../command.js'
import type { Output } from '../output.js'

type Printer = (reports: readonly Report[]) => string

const HOME_AND_CLEAR = '\x1b[H\x1b[J'
/** This many tables fit on the screen of `--interval`. Each needs three lines besides its rows: title, header and a blank. */
const TABLES_ON_SCREEN = 4

export const summary = defineCommand({
  name: 'summary',
  purpose: 'print tables of CPU use and latency',
  options: { ...SUMMARY_OPTIONS, ...group(SUMMARY, { json: onSwitch('one line of JSON for each report') }) },
  examples: ['ftrace-stream summary --sort p99 --top 20 trace.txt', 'sudo ftrace-stream summary --live --interval 1s'],
  async run(settings, session) {
    const { json, top, sort, interval, live } = settings
    const { reportJson, trackSummary } = await import('../../api/summarize.js')
    const print: Printer = json
      ? reports => reports.map(report => `${reportJson(report, top)}\n`).join('')
      : await textPrinter(
          { top: top ?? DEFAULT_TOP, sort, timeOfDay: ts => live?.timeOfDay(ts) },
          interval !== undefined && session.output.isTerminal,
          session.output,
        )
    const format = eachBatch((reports: Report[]) => Buffer.from(print(reports)))
    const pipeline = new Pipeline(settings)
    const input = await session.openInput({ writesOnlyAtEnd: interval === undefined })
    return pipeline.run(input, trackSummary(pipeline, settings), format)
  },
})

async function textPrinter(
  chosen: Pick<SummaryStyle, 'top' | 'sort' | 'timeOfDay'>,
  redraws: boolean,
  output: Output,
): Promise<Printer> {
  const { summaryLines } = await import('../../analyze/summary/text.js')
  const style = (): SummaryStyle => ({ ...chosen, hasColor: output.hasColor, width: output.columns })
  const whole = (report: Report): string => `${summaryLines(report, style()).join('\n')}\n`
  // What does not fit would scroll, and the next redraw would start in the wrong place.
  const screenful = (report: Report): string => {
    const rows = Math.max(3, Math.floor(output.rows / TABLES_ON_SCREEN) - 3)
    const lines = summaryLines(report, { ...style(), top: Math.min(chosen.top, rows), maxCpus: Math.max(4, rows) })
    return `${lines.slice(0, output.rows - 1).join('\n')}\n`
  }
  return reports => {
    if (!redraws) return reports.map(report => whole(report) + (report.scope === 'interval' ? '\n' : '')).join('')
    const last = reports.at(-1)
    return last ? HOME_AND_CLEAR + (last.scope === 'total' ? whole(last) : screenful(last)) : ''
  }
}
