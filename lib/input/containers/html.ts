// Takes the trace out of systrace HTML. The rest of the page becomes blank lines, so that line numbers match the file.
import { TraceError } from '../../model/errors.js'
import { converted, TextCursor } from './text-cursor.js'

const SCRIPT_START = /<script\b[^>]{0,200}>/i
// The viewer's code holds look-alikes of the data tags, so it is skipped whole.
const CODE_END_OR_OLD_DATA = /<\/script>|var linuxPerfData = "\\\r{0,2}\n/
// The data is not escaped, so a marker may contain "</script>". The real end is followed by a tag, or by nothing.
const DATA_END = /<\/script>(?=\s{0,200}(?:<|$))/
const OLD_DATA_END = /(?:\\n)?";\s{0,200}<\/script>/
const JSON_START = /^\s*(?:\{\s*["}]|\[\s*[{\]])/

export async function* traceOfHtml(html: AsyncIterable<string>): AsyncIterable<string> {
  const page = new TextCursor(html)
  const skipTo = (landmark: RegExp): AsyncGenerator<string, string | undefined> =>
    converted(page.until(landmark), text => text.replace(/[^\n]+/g, ''))
  let hasTrace = false

  for (let tag = yield* skipTo(SCRIPT_START); tag !== undefined; tag = yield* skipTo(SCRIPT_START)) {
    const isData = /class=["']?trace-data/.test(tag)
    let end: string | undefined
    const start = await page.peek()
    if (isData && !JSON_START.test(start)) {
      // One block's last line must not run into the next block's first.
      if (hasTrace && !/^\s*\n/.test(start)) yield '\n'
      end = yield* page.until(DATA_END, '</')
    } else if (!isData && (yield* skipTo(CODE_END_OR_OLD_DATA))?.startsWith('var')) {
      yield '\n'
      end = yield* converted(page.until(OLD_DATA_END), oldLineEnds())
    } else {
      if (isData) yield* skipTo(DATA_END)
      continue
    }
    if (end === undefined)
      throw new TraceError('DAMAGED_INPUT', 'the HTML is cut short; everything before the cut was read')
    hasTrace = true
  }
  if (hasTrace) return
  throw new TraceError(
    'NOT_A_TRACE',
    'this is HTML without a systrace in it (no trace-data or linuxPerfData block). Capture text: adb shell atrace sched',
  )
}

/** The lines of `linuxPerfData` end in the three characters `\n\`. */
function oldLineEnds(): (piece: string) => string {
  let carry = ''
  return (piece: string): string => {
    const text = (carry + piece).replace(/\\n\\\r{0,2}\n/g, '\n')
    carry = /(?:\\n\\\r{0,2}|\\n|\\)?$/.exec(text.slice(-5))?.[0] ?? ''
    return text.slice(0, text.length - carry.length)
  }
}
