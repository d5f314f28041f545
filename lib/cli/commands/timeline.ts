import { readFileSync } from 'node:fs'
import { basename, join, parse } from 'node:path'
import { checkTimelineSettings, TIMELINE_OPTIONS } from '../../api/options/timeline.js'
import { defineCommand } from '../command.js'
import { intoNewFile } from '../new-file.js'

export const timeline = defineCommand({
  name: 'timeline',
  purpose: 'draw the trace and its stalls as HTML',
  options: TIMELINE_OPTIONS,
  examples: [
    'ftrace-stream timeline trace.txt -o page.html',
    'ftrace-stream timeline --frames systrace.html -o frames.html',
    'ftrace-stream timeline --format trace-event trace.txt -o trace.json',
  ],
  async run(settings, session) {
    checkTimelineSettings(settings)
    const { drawPage, exportTraceEvents } = await import('../../pipeline/timeline.js')
    const isPage = settings.format !== 'trace-event'
    const input = await session.openInput({ writesOnlyAtEnd: isPage || session.output.isTerminal })
    const files = session.files.filter(file => file !== '-')
    const bytes = isPage
      ? drawPage(input, settings, {
          // The build puts the template beside the command.
          template: readFileSync(new URL('timeline.html', import.meta.url), 'utf8'),
          title: files.map(file => basename(file)).join(', ') || 'Trace',
        })
      : exportTraceEvents(input, settings)
    return session.output.isTerminal ? intoNewFile(bytes, stemBeside(files[0]), isPage ? '.html' : '.json') : bytes
  },
})

/** "traces/boot.txt.gz" gives "traces/boot.timeline". */
function stemBeside(file: string | undefined): string {
  if (file === undefined || /^\/dev\/(stdin|fd\/)/.test(file)) return 'timeline'
  const { dir, name } = parse(file.replace(/\.gz$/, ''))
  return join(dir, `${name}.timeline`)
}
