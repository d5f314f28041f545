import type { Diagnosed } from '../../analyze/findings/diagnosed.js'
import { checkDiagnoseSettings, DIAGNOSE_OPTIONS } from '../../api/options/diagnose.js'
import { choice, count, group, onSwitch } from '../../api/options/kinds.js'
import { openFile } from '../../input/sources.js'
import { usageError } from '../../model/errors.js'
import { defineCommand } from '../command.js'
import { printedIfBinary } from '../printers.js'
import { complain } from '../session.js'

const LIMIT_EXCEEDED_STATUS = 3

export const diagnose = defineCommand({
  name: 'diagnose',
  purpose: 'start here: what is wrong, worst first',
  wantsEvidence: true,
  options: {
    ...group('Reports:', {
      json: onSwitch('records in place of text, to keep as a baseline'),
      format: choice(['text', 'markdown'], 'text (default), or markdown for a pull request'),
      top: count('show this many findings in full; default: what fits 40 lines'),
    }),
    ...DIAGNOSE_OPTIONS,
  },
  examples: [
    'ftrace-stream diagnose trace.pftrace',
    'ftrace-stream diagnose --baseline main.json --limit startup=+10% trace.pftrace',
    'sudo ftrace-stream diagnose --live --save make.txt.gz -- make',
  ],
  async run(settings, session) {
    const { json, format, top, baseline: baselinePath, live } = settings
    if (json && format) throw usageError('give either --json or --format')
    if (typeof baselinePath === 'string' && session.output.overwrites(baselinePath))
      throw usageError(`the output would overwrite the baseline ${baselinePath}`)
    checkDiagnoseSettings(settings)
    const { judged, readBaseline, unmeasuredError } = await import('../../api/diagnose.js')
    const { narrowingFlags } = await import('../../analyze/findings/arguments.js')
    const { printed } = await import('../../analyze/findings/printed.js')
    // A bad baseline must fail before a live run begins.
    const baseline = await readBaseline({ ...settings, signal: session.signal }, (path, signal) =>
      printedIfBinary(openFile(path, signal), path, signal, message => session.onWarning({ message })),
    )
    const input = await session.openInput({ writesOnlyAtEnd: true })

    function refuseToNarrow({ narrowed_by = [] }: Diagnosed['diagnosis']): void {
      const flags = narrowingFlags(settings).join(' ')
      if (flags && flags !== narrowed_by.join(' '))
        throw usageError(`a saved diagnosis cannot be searched again with ${flags}. Give the trace itself`)
    }
    function settleStatus(diagnosed: Diagnosed): void {
      const exceeded = diagnosed.diagnosis.limits?.filter(({ result }) => result === 'exceeded') ?? []
      if (exceeded.length > 0) process.exitCode = LIMIT_EXCEEDED_STATUS
      // A build's log must say why it failed, also when the report goes elsewhere.
      if (!session.output.isTerminal)
        for (const { limit, headline } of exceeded) complain(`the limit ${limit} was exceeded. ${headline}`)
      const error = unmeasuredError(diagnosed)
      if (error) session.report(error)
    }
    return (async function* (): AsyncIterable<Buffer> {
      for await (const diagnosed of judged(input, settings, baseline)) {
        if (diagnosed.isSaved) refuseToNarrow(diagnosed.diagnosis)
        const timeOfDay = live && ((ts: number) => live.timeOfDay(ts))
        const style = { top, width: session.output.columns, files: session.keptFiles, timeOfDay }
        // The status is set first, since a reader such as `head` may close the pipe.
        settleStatus(diagnosed)
        yield Buffer.from(printed(diagnosed, json ? 'json' : (format ?? 'text'), style))
      }
    })()
  },
})
