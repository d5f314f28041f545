import stringWidth from 'string-width'
import t from 'tap'
import { convert, mark, ns, pick, rowsOf, sample, sw, withClockMarker } from '../../helpers.js'
import { reportsOf, reportsOfRecords, tableOf, textOf, totalsOf, TRACE } from './fixtures.js'

await t.test('the figures of a small trace', async t => {
  const [report] = await reportsOf(TRACE)
  t.strictSame(pick(report, 'scope', 'ts', 'dur', 'events'), ['total', ns(0), 1e6, 11])
  t.strictSame(report.cpus, [
    { cpu: 0, busy_dur: 500_000, idle_dur: 500_000, irq_dur: 20_000, lost_dur: 0, switches: 4 },
  ])
  const usage = row =>
    pick(row, 'running_dur', 'runnable_dur', 'sleeping_dur', 'blocked_dur', 'switches', 'preemptions')
  t.strictSame(report.threads.map(usage), [
    [300_000, 100_000, 0, 500_000, 1, 0],
    [200_000, 300_000, 500_000, 0, 2, 1],
  ])
  t.strictSame(
    [report.processes[0].threads, usage(report.processes[0])],
    [2, [500_000, 400_000, 500_000, 500_000, 3, 1]],
  )
  t.strictSame(report.latency, { count: 2, p50: 100_000, p99: 300_000, max: 300_000, max_ts: ns(100) })
  t.strictSame(
    report.latency_histogram.map(({ from, count }) => [from, count]),
    [
      [64_000, 1],
      [128_000, 0],
      [256_000, 1],
    ],
  )
  t.strictSame(
    report.worst_waits.map(wait => pick(wait, 'tid', 'preempted_by_tid')),
    [
      [11, 12],
      [12, undefined],
    ],
  )
  t.strictSame(report.blocked_functions, [
    { name: 'read_page', count: 1, dur: 500_000, p50: 500_000, p99: 500_000, max: 500_000, max_ts: ns(400) },
  ])

  t.strictSame(
    (await totalsOf(TRACE, { sort: 'runnable', top: 1 })).threads.map(({ tid }) => tid),
    [11],
  )
  t.strictSame((await totalsOf(TRACE, { tid: [12], time: [ns(200), ns(600)] })).threads.map(usage), [
    [200_000, 0, 0, 200_000, 1, 0],
  ])
  const { binder_calls } = await totalsOf(sample('android.txt'))
  t.strictSame(pick(binder_calls[0], 'caller', 'server', 'code', 'queue_dur', 'serve_dur'), [
    'com.example.app',
    'Binder:610',
    3,
    42_000,
    14_958_000,
  ])
})

await t.test('lost spans stay out of the figures, and the heading reports the loss', async t => {
  const report = await totalsOf([sw(0, 0, 11, 'R+', 12), 'CPU:1 [LOST 9 EVENTS]', sw(5000, 0, 12, 'S', 11)])
  t.strictSame(pick(report, 'latency', 'worst_waits', 'lost_events', 'lost_spans'), [undefined, [], 9, 1])
  t.match(textOf(report), /^Trace: .*events\nEVENTS WERE LOST: 9, in 1 hole/)
})

await t.test('a trace and its saved records give the same JSON', async t => {
  for (const name of ['android', 'chain', 'lost-events']) {
    const fromText = await reportsOf(sample(`${name}.txt`))
    t.strictSame([reportsOfRecords(rowsOf(sample(`${name}.ndjson`))), fromText[0].threads.length > 0], [fromText, true])
  }
})

await t.test('when many threads come and go, the top rows stay exact', async t => {
  const rows = 64
  const lines = [sw(0, 0, 0, 'R', 1), sw(500, 0, 1, 'X', 2)]
  for (let tid = 2; tid < 2 * rows; tid++) lines.push(sw(500 + tid, 0, tid, 'X', tid + 1))
  const [report] = reportsOfRecords((await convert(lines)).records, { limits: { rows } })
  t.strictSame(
    [pick(report.threads[0], 'tid', 'running_dur'), report.threads.length + report.dropped_rows],
    [[1, 500_000], 2 * rows],
  )
  t.ok(report.threads.length <= rows)
})

await t.test('long names meet a cap on bytes, and the largest row stays', async t => {
  const slice = (us, dur, name) => [mark(us, 0, 11, `B|11|${name}`), mark(us + dur, 0, 11, 'E|11')]
  const small = Array.from({ length: 20 }, (_, at) => slice(1000 + 2 * at, 1, 'x'.repeat(1000 + at)))
  const { records } = await convert([...slice(0, 900, 'large'), ...small.flat()])
  const [{ slices, dropped_rows }] = reportsOfRecords(records, { limits: { nameBytes: 10_000 } })
  t.strictSame(
    [pick(slices[0], 'name', 'dur'), slices.length <= 6, slices.length + dropped_rows],
    [['large', 900_000], true, 21],
  )
})

await t.test('tables fit 80 columns, line up, and print no control character', async t => {
  const names = tid => ({ 11: '日本語スレ', 12: 'a\x1b[2Jb\u009b' })[tid] ?? 'idle'
  const lines = [
    sw(0, 0, 0, 'R', 11, { names }),
    mark(1, 0, 11, `B|11|${'長い'.repeat(60)}`),
    sw(100, 0, 11, 'R+', 12, { names }),
    sw(4e9, 0, 12, 'R+', 11, { names }),
  ]
  const text = textOf(await totalsOf(lines))
  t.strictSame(
    text.split('\n').filter(row => stringWidth(row) > 80 || /\p{Cc}/u.test(row)),
    [],
  )
  const table = text
    .split('\n\n')
    .find(section => section.startsWith('Threads'))
    .split('\n')
    .slice(1)
  t.strictSame([table.length, new Set(table.map(row => stringWidth(row))).size], [3, 1])
})

await t.test('filters do not change the length of the report, idle time or the loss', async t => {
  t.strictSame(tableOf(await totalsOf(TRACE, { tid: [12] }), 'CPUs'), [
    'CPU CHOSEN % OTHERS IDLE % IRQ % SWITCHES',
    '0 300us 30.0% 20.0% 500us 50.0% 20.0us 2.0% 1',
  ])
  const lossy = sample('lost-events.txt')
  t.match(textOf(await totalsOf(lossy, { type: ['irq'] })), /EVENTS WERE LOST: 187/)
  t.notMatch(textOf(reportsOfRecords((await convert(lossy, { type: ['irq'] })).records)[0]), /no loss/)
})

await t.test('records saved without idle show no idle time', async t => {
  const [report] = reportsOfRecords((await convert(TRACE, { tid: [12] })).records)
  t.strictSame(tableOf(report, 'CPUs')[0], 'CPU BUSY % UNSEEN SWITCHES')
})

await t.test('a screen lists the busiest of many CPUs', async t => {
  const lines = [0, 1, 2].map(cpu => sw(100 * cpu, 2 - cpu, 0, 'R', 11 + cpu))
  const rows = tableOf(await totalsOf([...lines, sw(500, 0, 13, 'S', 0)]), 'CPUs (top 2 of 3)', { maxCpus: 2 })
  t.strictSame(
    rows.map(row => row.split(' ')[0]),
    ['CPU', '2', '1'],
  )
})

await t.test("a live summary shows the time of day, and none of the command's own waits", async t => {
  const report = await totalsOf([
    '# ftrace-stream: {"run":"r","note":"own","pid":10,"tids":[11]}',
    ...TRACE.with(6, sw(400, 0, 12, 'D', 11)),
  ])
  const style = { timeOfDay: ts => `14:03:07.${String((ts - ns(0)) / 1000).padStart(3, '0')}` }
  t.match(textOf(report, style), /^Trace: 1.00ms from 10.000000 \(14:03:07.000\), /)
  t.strictSame(tableOf(report, 'Worst waits', style).slice(1), ['100us 14:03:07.900 t12 (12) -'])
})

await t.test('the filters by process and by name choose the rows', async t => {
  const byProcess = await totalsOf(sample('android.txt'), { process: /example/ })
  t.strictSame(
    [byProcess.threads.map(row => row.comm), byProcess.binder_calls.length],
    [['RenderThread', 'com.example.app'], 1],
  )
  const byName = await totalsOf(sample('android.txt'), { name: /^Draw/ })
  t.strictSame(
    byName.slices.map(row => pick(row, 'name', 'process')),
    [['DrawFrame', 'com.example.app']],
  )
})

await t.test('a clock marker at time zero is no part of the extent', async t => {
  const options = { interval: 10e6 }
  const extents = reports => reports.map(report => pick(report, 'ts', 'dur'))
  const expected = extents(await reportsOf(sample('android.txt'), options))
  t.strictSame(expected.at(-1), [812_400_000_000, 23_400_000])
  for (const input of withClockMarker()) {
    const ofSaved = extents(reportsOfRecords((await convert(input)).records, options))
    t.strictSame([extents(await reportsOf(input, options)), ofSaved.at(-1)], [expected, expected.at(-1)])
  }
})
