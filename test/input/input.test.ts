import { PassThrough } from 'node:stream'
import { deflateSync, gunzipSync, gzipSync, constants } from 'node:zlib'
import fc from 'fast-check'
import t from 'tap'
import { readRecords } from '../../lib/index.js'
import { brief, bytesOf, cli, convert, eventsOf, mark, rowsOf, sample, SEEDED, sw, wakeup, waking } from '../helpers.js'

const text = `${sample('android.txt')}${mark(803e6, 0, 4300, 'I|4300|café 😀 "q" \\n </script> x', { tgid: 4300 })}\n`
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
const clean = await convert(text)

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
  const table = [
    [bytes('\x17\x08Dtracing6'), /trace\.dat.*trace-cmd report -N/],
    [bytes('\n\x64\x32\x5c\x0a\x0c\x08\x06\x10'), /Perfetto.*traceconv systrace/],
    [bytes('OHOSPROF'), /\.htrace.*hitrace/],
    [bytes('PK\x03\x04'), /zip.*unzip -p/],
    [gzipSync(bytes('\x7fELF')), /binary data/],
    [Buffer.from(text, 'utf16le'), /UTF-16.*iconv/],
    [text.replaceAll('\n', '\r'), /CR alone.*tr '\\r' '\\n'/],
    ['# tracer: nop\n129 0 5653410986 type: 307\n', /noraw/],
    ['# tracer: nop\ncpu_idle: state=1 cpu_id=2\n', /echo context-info/],
    [' 0) ! 209.131 us  |  }\n', /funcgraph-abstime/],
    ['<!DOCTYPE html><html><script>1</script></html>', /HTML without/],
    ['{"traceEvents": []}', /systemTraceEvents/],
    ['{\n  "event": "cpu_idle"\n}\n', /jq -c/],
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

await t.test('damage gives every record before it, the open spans, and then an error', async t => {
  const linux = sample('linux.txt')
  const packed = gzipSync(linux)
  const wholeLines = bytes => bytes.subarray(0, bytes.lastIndexOf('\n') + 1)
  const cut = packed.subarray(0, packed.length >> 1)
  const sound = gzipSync(linux.subarray(0, 100_000), { finishFlush: constants.Z_FULL_FLUSH })
  const cutAt = html.indexOf(lines[30]) + 70
  const json = JSON.stringify({ systemTraceEvents: text })
  const table = {
    'cut gzip': [cut, wholeLines(gunzipSync(cut, { finishFlush: constants.Z_SYNC_FLUSH }))],
    'a corrupt block': [Buffer.concat([sound, Buffer.alloc(500, 0xff)]), wholeLines(linux.subarray(0, 100_000))],
    'a wrong checksum': [Buffer.concat([packed.subarray(0, -8), Buffer.alloc(8)]), linux],
    'a wrong checksum around JSON': [Buffer.concat([gzipSync(json).subarray(0, -8), Buffer.alloc(8)]), text],
    'cut HTML': [html.slice(0, cutAt), lines.slice(0, 30)],
    'cut JSON': [json.slice(0, json.indexOf(lines[30]) + 70), lines.slice(0, 30)],
  }
  for (const [name, [input, readable]] of Object.entries(table)) {
    const [run, wanted] = [await convert(input), await convert(readable)]
    t.strictSame([run.error?.code, run.stats.type, run.spans], ['DAMAGED_INPUT', 'stats', wanted.spans], name)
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

await t.test('a bad NDJSON row is counted, and the rest are read', async t => {
  const rows = (await eventsOf(text)).map(event => JSON.stringify(event))
  const bad = [
    'null',
    '{"event":',
    '{"event":"sched_switch","ts":1,"cpu":0,"args":{"next_pid":"x"}}',
    '{"event":"cpu_idle","ts":-1,"cpu":0}',
  ]
  const run = await convert([...rows.slice(0, 9), ...bad, ...rows.slice(9)])
  t.strictSame([run.spans, run.stats.bad_lines], [clean.spans, 4])
})

await t.test('several files are merged by time', async t => {
  const all = sample('lost-events.txt').toString('latin1').split('\n')
  const cpuOf = row => Number(/\[00(\d)\] \S{5} |^CPU:(\d)/.exec(row)?.slice(1).join(''))
  const perCpu = [0, 1, 2, 3].map(cpu => Buffer.from(`${all.filter(row => cpuOf(row) === cpu).join('\n')}\n`, 'latin1'))
  const folder = t.testdir({
    cpu0: perCpu[0],
    cpu1: gzipSync(perCpu[1]),
    cpu2: perCpu[2],
    cpu3: perCpu[3],
  })
  const paths = names => names.map(name => `${folder}/${name}`)
  const merged = rowsOf(cli(['-q', ...paths(['cpu3', 'cpu1', 'cpu0', 'cpu2'])]).stdout)
  const { records } = await convert(Buffer.from(all.filter(row => cpuOf(row) >= 0).join('\n'), 'latin1'), {
    reorder: 1e9,
  })
  t.strictSame(merged, records)
  t.ok(records.some(({ type }) => type === 'lost'))
})

await t.test('a merge ends where one input is damaged, since the events that end later spans are missing', async t => {
  const cpu0 = [sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 0), wakeup(5000, 0, 0, 11), sw(5010, 0, 0, 'R', 11)]
  // The part that is cut off woke thread 11 at 300, and ran it.
  const cpu1 = gzipSync(bytesOf([sw(50, 1, 0, 'R', 12), sw(200, 1, 12, 'S', 0)]), {
    finishFlush: constants.Z_FULL_FLUSH,
  })
  const holed = cpu0.toSpliced(2, 0, 'CPU:0 [LOST 3 EVENTS]')
  const cwd = t.testdir({ cpu0: bytesOf(cpu0), holed: bytesOf(holed), cpu1 })
  const sleeps = ({ stdout }) =>
    rowsOf(stdout)
      .filter(({ state, tid }) => state === 'S' && tid === 11)
      .map(record => brief(record, 'S'))

  const run = cli(['-q', 'cpu0', 'cpu1'], { cwd })
  t.match(run, { status: 1, stderr: /cpu1: the compressed data is cut short/ })
  t.strictSame([sleeps(run), rowsOf(run.stdout).at(-1).lines], [['S 100-200 end'], 6])
  t.strictSame(sleeps(cli(['-q', 'holed', 'cpu1'], { cwd })), ['S 100-200 lost'], 'a hole that had begun still counts')
})

await t.test('reorder', async t => {
  const late = [
    sw(0, 0, 11, 'S', 0),
    wakeup(310, 0, 0, 11, { flags: 'd.h2.' }),
    sw(320, 0, 0, 'R', 11),
    waking(300, 1, 12, 11),
  ]
  const wakerOf = async options => (await convert(late, options)).of('thread_state', { state: 'R' })[0].waker_tid
  t.strictSame([await wakerOf({}), await wakerOf({ reorder: 5e6 })], [undefined, 12])

  const pipe = new PassThrough()
  pipe.write(`${late.join('\n')}\n`)
  for await (const record of readRecords(pipe, { reorder: 5e6, state: 'R' })) {
    t.equal(record.waker_tid, 12, 'it lets go when the pipe stays quiet')
    break
  }
  t.ok(pipe.destroyed)
})

await t.test('text from a web page or from a coloured grep gives the same spans', async t => {
  const clean = String(sample('android.txt'))
  const { spans } = await convert(clean)
  const forms = {
    'only no-break spaces': clean.replaceAll(' ', '\u00a0'),
    'no-break spaces in runs': clean.replaceAll('  ', '\u00a0 '),
    grep: clean.replace(/Render|sched_/g, '\x1b[01;31m\x1b[K$&\x1b[m\x1b[K'),
  }
  for (const [name, form] of Object.entries(forms)) t.strictSame((await convert(form)).spans, spans, name)
})

await t.test('NDJSON is events or records, by its first row, however it is chunked', async t => {
  const records = String(sample('android.ndjson'))
  const events = cli(['events', 'samples/android.txt']).stdout
  for (const sizes of [[Infinity], [100]]) {
    const eventsFirst = await convert(events + records, {}, sizes)
    t.strictSame(
      [eventsFirst.spans, eventsFirst.stats.bad_lines],
      [rowsOf(records).slice(0, -1), rowsOf(records).length],
    )
    const recordsFirst = await convert(`${records}${events}${sw(0, 0, 11, 'S', 0)}\n`, {}, sizes)
    t.strictSame(
      [recordsFirst.text, recordsFirst.warnings.at(-1).message],
      [records, `skipped ${rowsOf(events).length + 1} lines in all`],
    )
  }
})
