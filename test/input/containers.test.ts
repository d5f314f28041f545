import { constants, deflateSync, gunzipSync, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import t from 'tap'
import { CHUNK_BYTES } from '../../lib/input/sources.js'
import { readRecords } from '../../lib/index.js'
import { convert, eventsOf, sample, SEEDED, sw } from '../helpers.js'
import { clean, text } from './forms.js'

const lines = text.trimEnd().split('\n')
const viewer = `<script>\nconst tag = '<script class="trace-data">'\n// ${sw(0, 0, 1, 'S', 2)}\n${'x = 1;'.repeat(30_000)}</script>`
const block = data => `<script class="trace-data" type="application/text">\n${data}  </script>\n`
const html = `<!DOCTYPE html>\n<html><head>${viewer}</head><body>\n${block('{"traceEvents": []}')}${block('CGROUP DUMP\n#subsys\ncpu 2 1 1\n')}${block(text)}</body></html>\n`
const utf16 = string => Buffer.from(`\ufeff${string}`, 'utf16le')
const atrace = Buffer.concat([Buffer.from('capturing trace... done\nTRACE:\n'), deflateSync(text)])

const FORMS = {
  CRLF: text.replaceAll('\n', '\r\n'),
  "adb's CRCRLF": text.replaceAll('\n', '\r\r\n'),
  'a byte order mark': `\ufeff${text}`,
  'UTF-16LE': utf16(text.replaceAll('\n', '\r\n')),
  'UTF-16BE': utf16(text).swap16(),
  'trailing spaces': text.replaceAll('\n', '  \t\n'),
  'no indentation': text.replace(/^ +/gm, ''),
  'no final newline': text.trimEnd(),
  'a title and a prompt': `My trace\n\n$ sudo cat /sys/kernel/tracing/trace\n${text}`,
  'an atrace banner': `capturing trace... done\nTRACE:\n${text}`,
  'atrace -z': atrace,
  'atrace -z through an old adb': Buffer.from(atrace.toString('latin1').replaceAll('\n', '\r\n'), 'latin1'),
  gzip: gzipSync(text),
  'gzip in two members': Buffer.concat([gzipSync(text.slice(0, 1000)), gzipSync(text.slice(1000))]),
  'gzip with padding': Buffer.concat([gzipSync(text), Buffer.alloc(512)]),
  'atrace -z and a newline': Buffer.concat([atrace, Buffer.from('\r\n')]),
  HTML: html,
  'gzipped UTF-16 HTML': gzipSync(utf16(html)),
  'old HTML': `<html>${viewer}<script>\n  var linuxPerfData = "\\\r\n${lines.join('\\n\\\r\n')}\\n\\\r\n           dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n";\r\n  </script></html>`,
  'Chrome JSON': JSON.stringify(
    { traceEvents: Array(3000).fill({ type: 'x' }), systemTraceEvents: text, more: 1 },
    null,
    1,
  ),
  'Chrome JSON in ASCII': JSON.stringify({ systemTraceEvents: text }).replace(
    /[^ -~]/g,
    unit => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  ),
  'events as NDJSON': `\ufeff${(await eventsOf(text)).map(event => JSON.stringify(event)).join('\r\n')}`,
}

await t.test('every form gives the spans of the clean file', async t => {
  for (const [name, input] of Object.entries(FORMS)) {
    const run = await convert(input)
    t.strictSame(
      [run.error, run.spans, run.stats.bad_lines],
      [undefined, clean.spans, name.includes('title') ? 2 : 0],
      name,
    )
  }
})

await t.test('any chunking gives the same bytes', async t => {
  const inputs = [
    ...Object.values(FORMS).filter(input => input.length < 50_000),
    sample('dialects/default.txt'),
    html.replaceAll('x = 1;', ''),
    `${lines[6]}\n${'y'.repeat(70_000)}\n${lines[7]}`,
  ]
  for (const input of inputs) {
    const whole = await convert(input)
    const property = fc.asyncProperty(
      fc.array(fc.integer({ min: 1, max: 700 }), { minLength: 1 }),
      async sizes => (await convert(input, {}, sizes)).text === whole.text,
    )
    await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 3, examples: [[[1, 2, 7, 61]]] }))
  }
})

await t.test("line numbers are the HTML file's own", async t => {
  const page = html.replace(lines[10], 'not an event, only text')
  t.equal((await convert(page)).warnings[0].line, page.split('\n').indexOf('not an event, only text') + 1)
})

await t.test('what cannot be read is named, with a way to get text', async t => {
  const bytes = string => Buffer.from(string + '\0'.repeat(20), 'latin1')
  const tar = name => `${name.padEnd(257, '\0')}ustar`.padEnd(512, '\0') + text
  const table = [
    [bytes('\x17\x08Dtracing6'), /trace\.dat.*trace-cmd report -N/],
    [bytes('\r\n\x64\x32\x5c\r\n\x0c\x08\x06\x10'), /Perfetto.*adb pull/],
    [bytes('OHOSPROF'), /\.htrace.*hitrace/],
    [bytes('PERFILE2'), /perf script/],
    [bytes('SLOW\x03\0\x20\0'), /ART method trace/],
    ['*version\n3\ndata-file-overflow=false\n', /ART method trace/],
    [tar('a.txt'), /tar archive.*tar -xOf/],
    [gzipSync(tar('traces/a-name-of-some-length.txt')), /tar archive/],
    [JSON.stringify(clean.records), /JSON array.*jq -c '\.\[\]'/],
    [JSON.stringify(clean.records, null, 2), /JSON array/],
    ['[{"name":"a","ph":"X","ts":1}]', /Trace Event JSON/],
    [gzipSync(bytes('\x7fELF')), /binary data/],
    [Buffer.from(text, 'utf16le'), /UTF-16.*iconv/],
    [text.replaceAll('\n', '\r'), /CR alone.*tr '\\r' '\\n'/],
    ['# tracer: nop\n129 0 5653410986 type: 307\n', /noraw/],
    ['# tracer: nop\ncpu_idle: state=1 cpu_id=2\n', /echo context-info/],
    [' 0) ! 209.131 us  |  }\n', /funcgraph-abstime/],
    ['<!DOCTYPE html><html><script>1</script></html>', /HTML without/],
    ['{"traceEvents": []}', /systemTraceEvents/],
    ['{\n  "event": "cpu_idle"\n}\n', /jq -c/],
    ['{"event":"x","ts":"5","cpu":0}\n', /no row is a valid event/],
    ['{"event":"x","ts":5,"cpu":0}\r'.repeat(2), /CR alone/],
    ['Dear reader,\nthis is a letter.\n', /no ftrace event/],
  ]
  for (const [input, advice] of table) {
    const { error, text: output, warnings } = await convert(input)
    t.strictSame(
      [error.code, advice.test(error.message), output, warnings],
      ['NOT_A_TRACE', true, '', []],
      String(advice),
    )
  }
  for (const empty of ['', '\n', '# tracer: nop\n#\n']) {
    const run = await convert(empty)
    t.strictSame(
      [run.error, run.records.length, run.codes],
      [undefined, 1, ['NO_EVENTS']],
      'an empty trace is no error',
    )
  }
})

await t.test('endless input that is no trace is refused without reading it all', async t => {
  async function* letter() {
    for (;;) yield 'Yours sincerely, and at some length\n'.repeat(1000)
  }
  await t.rejects(readRecords(letter()).next(), { code: 'NOT_A_TRACE' })
})

await t.test('a cut file gives every record before the cut, the open spans, and then an error', async t => {
  const linux = sample('linux.txt')
  const packed = gzipSync(linux)
  const wholeLines = bytes => bytes.subarray(0, bytes.lastIndexOf('\n') + 1)
  const cut = packed.subarray(0, packed.length >> 1)
  const cutAt = html.indexOf(lines[30]) + 70
  const json = JSON.stringify({ systemTraceEvents: text })
  const table = {
    'cut gzip': [cut, wholeLines(gunzipSync(cut, { finishFlush: constants.Z_SYNC_FLUSH }))],
    'cut HTML': [html.slice(0, cutAt), lines.slice(0, 30)],
    'cut JSON': [json.slice(0, json.indexOf(lines[30]) + 70), lines.slice(0, 30)],
  }
  for (const [name, [input, readable]] of Object.entries(table)) {
    const [run, wanted] = [await convert(input), await convert(readable)]
    t.strictSame([run.error?.code, run.stats.type, run.spans], ['DAMAGED_INPUT', 'stats', wanted.spans], name)
  }
})

await t.test('corrupt compressed data loses at most one chunk of the text before the damage', async t => {
  const linux = sample('linux.txt')
  const readable = await convert(linux.subarray(0, linux.lastIndexOf('\n', linux.length - CHUNK_BYTES)))
  const table = {
    'a corrupt block': [gzipSync(linux, { finishFlush: constants.Z_FULL_FLUSH }), Buffer.alloc(500, 0xff)],
    'a wrong checksum': [gzipSync(linux).subarray(0, -8), Buffer.alloc(8)],
  }
  t.ok(readable.stats.events > 0)
  for (const [name, parts] of Object.entries(table)) {
    const { error, stats } = await convert(Buffer.concat(parts))
    t.strictSame([error?.code, stats.events >= readable.stats.events], ['DAMAGED_INPUT', true], name)
  }
})

await t.test('bytes after a whole compressed trace get one warning, and fail only strict mode', async t => {
  const table = {
    'junk, as real captures have': Buffer.concat([atrace, Buffer.alloc(17_600, 'UM\x87\xd0', 'latin1')]),
    'a second capture': Buffer.concat([atrace, atrace]),
    'a gap between members': Buffer.concat([gzipSync(text), Buffer.alloc(300_000), gzipSync(text)]),
  }
  const trailing = ({ codes }) => codes.filter(code => code === 'TRAILING_DATA').length
  for (const [name, input] of Object.entries(table)) {
    for (const size of [Infinity, 997]) {
      const run = await convert(input, {}, [size])
      t.strictSame([run.error, trailing(run), run.spans], [undefined, 1, clean.spans], name)
    }
    t.equal((await convert(input, { strict: true })).error?.code, 'STRICT', name)
  }
  t.equal(trailing(await convert(Buffer.concat([atrace, Buffer.from('\r\n\0\0')]))), 0, 'padding is no data')
})

await t.test('text from a web page or from a coloured grep gives the same spans', async t => {
  const clean = String(sample('android.txt'))
  const { spans } = await convert(clean)
  const forms = {
    'only no-break spaces': clean.replaceAll(' ', '\u00a0'),
    'no-break spaces in runs': clean.replaceAll('  ', '\u00a0 '),
    'coloured lines': clean.replace(/^.+$/gm, '\x1b[32m$&\x1b[0m'),
    grep: clean.replace(/Render|sched_/g, '\x1b[01;31m\x1b[K$&\x1b[m\x1b[K'),
  }
  for (const [name, form] of Object.entries(forms)) t.strictSame((await convert(form)).spans, spans, name)
})
