import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createReadStream, existsSync, readdirSync, readlinkSync, realpathSync } from 'node:fs'
import { Duplex, Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import t from 'tap'
import { criticalPath, parseEvents, readRecords, toNdjson, trackSpans } from '../../lib/index.js'
import {
  bytesOf,
  chunked,
  convert,
  drain,
  eventsOf,
  line,
  nodeCommand,
  ROOT,
  sample,
  samplePath,
  sw,
} from '../helpers.js'
import { SAMPLES, stringified } from './fixtures.js'

await t.test('a record leaves while the input stays open', async t => {
  const stream = toNdjson({ type: 'sched_slice' })
  t.ok(stream instanceof Duplex)
  stream.write(bytesOf([sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 0)]))
  const [chunk] = await once(stream, 'data')
  t.match(JSON.parse(chunk), { tid: 11, dur: 100_000 })
  stream.destroy()
})

await t.test('a reader that stalls holds the input back', async t => {
  let produced = 0
  function* endless() {
    for (;;)
      yield bytesOf(
        Array.from({ length: 200 }, () => sw(++produced, 0, 11 + (produced % 2), 'R+', 12 - (produced % 2))),
      )
  }
  const control = new AbortController()
  const running = pipeline(Readable.from(endless()), toNdjson({ signal: control.signal }), new Writable({ write() {} }))
  for (let before = -1; produced !== before && produced < 50_000; await sleep(100)) before = produced
  t.ok(produced < 50_000, `it took ${produced} lines`)
  control.abort()
  await t.rejects(running, { code: 'ABORT_ERR' })
})

await t.test('readRecords gives the records of a path or a stream', async t => {
  const all = async (source, options) => Readable.from(readRecords(source, options)).toArray()
  const { records } = await convert(SAMPLES[1])
  t.strictSame(await all(samplePath('android.txt')), records)
  t.strictSame(await all(pathToFileURL(samplePath('android.txt'))), records)
  t.strictSame(await all(Readable.from([SAMPLES[1].toString()])), records)
  t.strictSame(
    await all(samplePath('android.ndjson'), { type: 'binder' }),
    records.filter(({ type }) => type === 'binder'),
    'saved records',
  )
  await t.rejects(all(samplePath('missing')), { code: 'READ_FAILED', message: /no such file/ })
  await t.rejects(all(samplePath('lost-events.txt'), { strict: true }), { code: 'STRICT' })
  const control = new AbortController()
  const waiting = all(new Readable({ read() {} }), { signal: control.signal })
  control.abort()
  await t.rejects(waiting, { name: 'AbortError', code: 'ABORT_ERR' })

  const quiet = new ReadableStream({ start: controller => controller.enqueue(SAMPLES[1]) })
  const later = new AbortController()
  setTimeout(() => later.abort(), 100)
  await t.rejects(all(quiet, { signal: later.signal }), { code: 'ABORT_ERR' }, 'a quiet web stream')

  const missing = createReadStream(samplePath('missing'))
  const unread = readRecords(missing)
  await new Promise(resolve => missing.on('close', resolve))
  await t.rejects(unread.next(), { code: 'READ_FAILED' }, 'a stream that failed before the first read')
})

await t.test('a writer may reuse its buffer once the write is done', async t => {
  const stream = toNdjson()
  const output = stream.toArray()
  const buffer = Buffer.alloc(500)
  for (const chunk of chunked(SAMPLES[1], [buffer.length]))
    await new Promise(resolve => stream.write(buffer.subarray(0, chunk.copy(buffer)), resolve))
  stream.end()
  t.equal(Buffer.concat(await output).toString(), String(sample('android.ndjson')))
})

await t.test('a pipeline ends well if the file goes on long after its trace', async t => {
  const json = JSON.stringify({ systemTraceEvents: String(SAMPLES[1]), traceEvents: Array(100_000).fill({ ph: 'X' }) })
  const output = await pipeline(chunked(bytesOf(json), [65_536]), toNdjson(), source => source.toArray())
  t.equal(Buffer.concat(output).toString(), String(sample('android.ndjson')))
})

await t.test('strict on trackSpans alone fails for a skipped line, after all the records', async t => {
  const events = await eventsOf([sw(0, 0, 0, 'R', 11), 'no event'])
  const { items, error } = await drain(trackSpans({ strict: true }), events)
  t.strictSame([error?.code, items.at(-1).type], ['STRICT', 'stats'])
  t.equal((await convert(await stringified(items), { strict: true })).error?.code, 'STRICT', 'so do its saved records')
})

await t.test('wrong options and events get coded errors', async t => {
  for (const options of [
    { tid: '11' },
    { type: 'slices' },
    { minDur: '5ms' },
    { comm: '(' },
    { state: 'runable' },
    { time: [2, 1] },
    { min_dur: 1 },
  ]) {
    t.throws(() => toNdjson(options), { code: 'BAD_OPTION' }, JSON.stringify(options))
  }
  const { items, error } = await drain(trackSpans(), [
    ...(await eventsOf([sw(0, 0, 0, 'R', 11)])),
    { event: 'sched_switch' },
  ])
  t.strictSame([error.code, items.at(-1).type], ['BAD_EVENT', 'stats'])
})

await t.test('changing one event changes no other', async t => {
  const text = line(0, 0, 0, 'cpu_idle: state=1 cpu_id=0')
  const { items } = await drain(parseEvents({ event: 'cpu_idle' }), [bytesOf([text, text, text])])
  items[1].args.state = 7
  t.strictSame(
    items.map(({ args }) => args.state),
    [1, 7, 1],
  )
})

await t.test('a kept record does not keep its chunk of input alive', async t => {
  const script = `
    import { readRecords } from './dist/lib/index.js'
    function* chunks() {
      for (let i = 1; i <= 1500; i++) yield '#'.repeat(60000) + '\\nlong-name-' + (10000 + i) + '-' + i + ' [000] 1.000000: tracing_mark_write: I|1|a long marker name ' + i + '\\n'
    }
    const kept = []
    for await (const record of readRecords(chunks())) kept.push(record)
    gc()
    console.log(JSON.stringify([kept.length, process.memoryUsage().heapUsed]))`
  const { stdout } = spawnSync(...nodeCommand(['--expose-gc', '--input-type=module', '-e', script]), { cwd: ROOT })
  const [count, heap] = JSON.parse(stdout)
  t.strictSame([count, heap < 30e6], [4501, true], 'the input was 90 MB')
})

await t.test('a writer may reuse its event once the write is done', async t => {
  const stream = trackSpans({ type: 'instant' })
  const output = stream.toArray()
  const event = { event: 'tracing_mark_write', ts: 0, cpu: 0, tid: 1, args: { phase: 'I', name: '' } }
  for (event.args.name of ['a', 'b', 'c']) await new Promise(resolve => stream.write(event, resolve))
  stream.end()
  t.strictSame(
    (await output).map(({ name }) => name),
    ['a', 'b', 'c'],
  )
})

await t.test('readRecords closes its file on every way out', async t => {
  const file = `${t.testdir({ 'long.txt': Buffer.concat(Array(20).fill(sample('linux.txt'))) })}/long.txt`
  const isOpen = () =>
    readdirSync('/proc/self/fd').some(
      fd => existsSync(`/proc/self/fd/${fd}`) && readlinkSync(`/proc/self/fd/${fd}`) === realpathSync(file),
    )

  const control = new AbortController()
  await readRecords(file, { signal: control.signal }).next()
  t.ok(isOpen())
  control.abort()
  t.notOk(isOpen(), 'an abort between two reads')
  for await (const _ of readRecords(file)) break
  t.notOk(isOpen(), 'a loop that is left')
  for (const options of [{ signal: AbortSignal.abort() }, { wrong: 1 }]) {
    const stream = createReadStream(file)
    await t.rejects(readRecords(stream, options).next())
    t.ok(stream.destroyed, `a failure before the first read: ${Object.keys(options)}`)
  }
})

await t.test('a buffer in place of a stream, and missing options, get errors with a code', async t => {
  await t.rejects(readRecords(SAMPLES[0]).next(), { code: 'BAD_OPTION', message: /Readable.from/ })
  t.throws(() => criticalPath(), { code: 'BAD_OPTION', message: /choose the root threads/ })
})

await t.test('readRecords says what it takes when it is given something else', async t => {
  for (const input of [undefined, 0, { path: 'trace.txt' }])
    await t.rejects(readRecords(input).next(), { code: 'READ_FAILED', message: /takes a path.*, not / })
})

await t.test('bytes written to a stream of events get a pointer to parseEvents', async t => {
  t.match((await drain(trackSpans(), [sample('android.txt')])).error, { code: 'BAD_EVENT', message: /parseEvents/ })
})

await t.test('a number given as a string is called a string', async t => {
  t.throws(() => toNdjson({ tid: '4312' }), { message: 'tid must be a whole number, not the string "4312"' })
})
