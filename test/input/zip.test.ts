import { text as textOf } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { traceOfZip } from '../../lib/input/containers/zip.js'
import { convert, sample, sw } from '../helpers.js'
import { clean, text, zipOf } from './forms.js'

const html = `<html><script>${'x\n'.repeat(100_000)}</script><script class="trace-data">\n${text}</script></html>`
const clutter = {
  'run/': '',
  '__MACOSX/run/._trace.html': text,
  'run/notes.txt': `It stalled here:\n${sw(0, 0, 11, 'D', 0)}\nSee the trace.\n`,
  'run/dmesg.txt': '[    9.615413] usb 1-1: reset: done\n',
  'run/report.html': '<html><body>slow</body></html>',
  'run/screen.png': '\x89PNG\0\0',
}

await t.test('a zip with one trace gives the spans of that trace', async t => {
  const table = {
    deflated: zipOf({ 'trace.txt': text }),
    stored: zipOf({ 'trace.txt': text }, { method: 0 }),
    'HTML among other files, from macOS': zipOf({ ...clutter, 'run/trace.html': html }, { flags: 8 }),
    'gzip inside': zipOf({ 'trace.gz': gzipSync(text), ...clutter }),
    'no header': zipOf({ pipe: text.replace(/^#.*\n/gm, ''), ...clutter }),
    'a zip inside': zipOf({ 'trace.zip': zipOf({ '../trace': text }) }),
  }
  for (const [name, zip] of Object.entries(table)) {
    const run = await convert(zip, {}, [501])
    t.strictSame([run.error, run.spans, run.codes], [undefined, clean.spans, clean.codes], name)
  }
})

await t.test('each dialect is found among other files', async t => {
  for (const name of ['linux.txt', 'linux.ndjson', 'dialects/trace-cmd-report-l.txt', 'dialects/sysrq-z-console.txt']) {
    const [run, wanted] = [await convert(zipOf({ ...clutter, trace: sample(name) })), await convert(sample(name))]
    t.equal(run.text, wanted.text, name)
  }
})

await t.test('a zip that cannot be read is refused before any output', async t => {
  const table = [
    [
      zipOf({ 'before.txt': text, ...clutter, 'after.html': html }),
      /2 traces: "before.txt", "after.html"\. .*unzip -p/,
    ],
    [zipOf(clutter), /no ftrace text.*"run\/notes.txt"/],
    [zipOf({}), /empty/],
    [zipOf({ 'trace.dat': '\x17\x08Dtracing6\0\0\0\0\0\0' }), /trace-cmd report/],
    [zipOf({ trace: text }, { flags: 1 }), /encrypted/],
    [zipOf({ trace: text }, { method: 12 }), /compression method 12/],
  ]
  for (const [zip, advice] of table) {
    const { error, text: output } = await convert(zip)
    t.strictSame([error.code, advice.test(error.message), output], ['NOT_A_TRACE', true, ''], error.message)
  }
})

await t.test('a damaged zip gives the records before the damage, then an error', async t => {
  const zip = zipOf({ trace: sample('linux.txt') })
  const cut = await convert(zip.subarray(0, zip.length >> 1))
  t.strictSame([cut.error.code, cut.stats.events > 500], ['DAMAGED_INPUT', true])

  const changed = zipOf({ trace: text }, { method: 0 })
  changed.write('X', changed.indexOf('café'))
  const run = await convert(changed)
  t.strictSame([run.error.code, run.spans.length], ['DAMAGED_INPUT', clean.spans.length])
})

await t.test('a zip is refused if a damaged file in it may be a second trace', async t => {
  const table = {
    'corrupt deflate': zipOf({ first: text, second: text }).fill(0xff, 35, 45),
    'only a wrong checksum': zipOf({ first: text, second: text }, { method: 0 }).fill(0, 35, 100),
    'a corrupt gzip inside': zipOf({ first: gzipSync(text).fill(0xff, 10, 20), second: text }),
  }
  for (const [name, zip] of Object.entries(table)) {
    const { error, text: output } = await convert(zip)
    t.strictSame([error?.code, /damaged in "first"/.test(error?.message), output], ['DAMAGED_INPUT', true, ''], name)
  }
})

await t.test('the search for the trace unpacks only so much of the other files', async t => {
  const zip = zipOf({ video: Buffer.alloc(4e6), trace: text })
  // Its checksum is wrong, which would show if it were read to its end.
  zip[zip.indexOf('PK\x01\x02') + 16] ^= 1
  const byStart = async bytes => {
    for await (const chunk of bytes) return Number(chunk[0] !== 0)
  }
  t.equal(await textOf(traceOfZip([zip], byStart, 1e6)), text)
  await t.rejects(textOf(traceOfZip([zip], byStart, 5e6)), /damaged in "video"/)
  const byWhole = async bytes => Number((await textOf(bytes)) === text)
  await t.rejects(textOf(traceOfZip([zip], byWhole, 1e6)), /unpacks to over 1 GiB before its trace is known/)
})
