import { Readable } from 'node:stream'
import fc from 'fast-check'
import t from 'tap'
import { readRecords } from '../../lib/index.js'
import { Warnings } from '../../lib/model/warnings.js'
import { CounterCarry } from '../../lib/filter/counter-carry.js'
import { eventFilter } from '../../lib/filter/filter.js'
import { RECORD_TYPES } from '../../lib/pipeline/record-specs.js'
import {
  brief,
  bytesOf,
  chunked,
  convert,
  eventsOf,
  line,
  mark,
  ns,
  sample,
  SEEDED,
  sw,
  wakeup,
  withClockMarker,
} from '../helpers.js'
import { simulation } from '../simulator.js'

await t.test('each filter keeps the records that match it', async t => {
  const trace = [
    sw(0, 0, 0, 'R', 11),
    sw(100, 0, 11, 'D', 12, { tgid: 10 }),
    line(150, 1, 0, 'sched_blocked_reason: pid=11 iowait=1 caller=f'),
    wakeup(400, 0, 12, 11),
    sw(450, 0, 12, 'R+', 11),
    sw(500, 0, 11, 'S', 0),
    mark(600, 1, 13, 'x'),
  ]
  const kept = async options =>
    (await convert(trace, { type: ['thread_state', 'sched_slice'], ...options })).records.map(r =>
      brief(r, `${r.tid}:${r.state ?? 'slice'}`),
    )
  t.strictSame(await kept({ state: ['D', 'runnable'] }), ['11:D-IO 100-400', '11:R 400-450', '12:R+ 450-600 end'])
  t.strictSame(await kept({ pid: 10, minDur: 100_001 }), ['11:D-IO 100-400'])
  t.strictSame(await kept({ comm: /12$/g, cpu: [0] }), ['12:slice 100-450', '12:Running 100-450'])
  t.strictSame(await kept({ time: [ns(500), ns(501)], idle: false }), ['11:S 500-600 end', '12:R+ 450-600 end'])
  t.equal(
    (await convert(trace, { tid: 11, state: 'R' })).records[0].waker_tid,
    12,
    'a waker outside the filter stays right',
  )

  const holed = await convert([sw(0, 0, 11, 'S', 0), 'CPU:1 [LOST 1 EVENTS]', sw(9000, 0, 0, 'R', 11)], {
    tid: 11,
    minDur: 1000,
  })
  t.strictSame(
    holed.records.map(({ type }) => type),
    ['lost', 'stats'],
    'lost spans have no length to pass, and notices stay',
  )
})

const TWO_APPS = [
  sw(0, 0, 0, 'R', 10),
  sw(10, 0, 10, 'S', 11, { tgid: 10 }),
  mark(20, 0, 11, 'B|10|draw', { tgid: 10 }),
  mark(30, 0, 11, 'C|10|heap|5', { tgid: 10 }),
  mark(40, 0, 11, 'E', { tgid: 10 }),
  sw(50, 0, 11, 'S', 20, { tgid: 10 }),
  mark(60, 0, 20, 'C|20|heap|6', { tgid: 20 }),
  mark(70, 0, 20, 'C|20|queue|7', { tgid: 20 }),
  sw(80, 0, 20, 'S', 0, { tgid: 20 }),
]

await t.test('--process chooses by the name of the main thread, from the first span on', async t => {
  const options = { process: '^t10$', type: ['sched_slice', 'counter'] }
  const { records } = await convert(TWO_APPS, options)
  t.strictSame(
    records.map(({ tid, value }) => tid ?? value),
    [10, 5, 11],
  )
  t.strictSame((await convert((await convert(TWO_APPS)).text, options)).records, records, 'in saved records too')
  t.strictSame((await convert(TWO_APPS, { process: 't11' })).codes.at(-1), 'NO_MATCH')
})

await t.test('for events, --process goes by the dump, or else by the main thread', async t => {
  const dump = [
    'PROCESS DUMP',
    'USER PID PPID VSZ RSS WCHAN PC S NAME COMM',
    'u0 20 1 100 20 poll 0 S org.notes app',
    '# tracer: nop',
  ]
  const events = await eventsOf([...dump, ...TWO_APPS])
  const tidsOf = process => events.filter(eventFilter({ process })).flatMap(({ tid }) => tid ?? [])
  t.strictSame([tidsOf(/t10/), tidsOf(/notes/), tidsOf(/t20/)], [[10, 11, 11, 11, 11], [20, 20, 20], []])
})

await t.test('--name chooses slices and counters', async t => {
  const { spans } = await convert(TWO_APPS, { name: 'draw|heap|t10' })
  t.strictSame(
    spans.map(({ name }) => name),
    ['heap', 'draw', 'heap'],
  )
})

await t.test("--time gives each counter's last sample before the window", async t => {
  const trace = ['a|1', 'b|2', 'a|3', 'a|4', 'b|5'].map((text, turn) => mark(10 * turn, 0, 11, `C|11|${text}`))
  const values = async (start, end, more) =>
    (await convert(trace, { time: [ns(start), ns(end)], ...more })).of('counter').map(({ value }) => value)
  t.strictSame(await values(25, 35), [2, 3, 4])
  t.strictSame(await values(22, 25), [2, 3], 'with no sample inside it')
  t.strictSame(await values(90, 95, { type: 'counter' }), [4, 5], 'with nothing after it')
  t.strictSame(await values(25, 35, { name: 'b' }), [2], 'the other filters still hold')

  const codes = []
  const carry = new CounterCarry(100, new Warnings(({ code }) => codes.push(code)), { entries: 2, bytes: 100 })
  for (const name of ['a', 'x'.repeat(100), 'b', 'c', 'a']) carry.keep({ type: 'counter', ts: 0, name })
  t.strictSame([carry.take().map(({ name }) => name), codes], [['a', 'b'], ['EVICTED']])
})

await t.test("every filter's output is a subset of the whole, however the input is chunked", async t => {
  const inputs = fc.oneof(
    simulation.map(({ lines }) => lines),
    fc.constantFrom(TWO_APPS, sample('android.txt'), sample('lost-events.txt')),
  )
  const ids = fc.subarray([0, 1, 10, 11, 12, 13, 20, 4312], { minLength: 1 })
  const moment = fc.oneof(
    fc.nat(300).map(ns),
    fc.nat(25e6).map(offset => 812.4e9 + offset),
  )
  const filter = fc.oneof(
    ...Object.entries({
      type: fc.subarray([...RECORD_TYPES], { minLength: 1, maxLength: 3 }),
      tid: ids,
      pid: ids,
      cpu: ids,
      comm: fc.constantFrom('1', 'e'),
      process: fc.constantFrom('1', 'e'),
      name: fc.constantFrom('a', 'cpu'),
      state: fc.subarray(['D', 'R+', 'running', 'sleeping'], { minLength: 1 }),
      minDur: fc.nat(100_000),
      time: fc.tuple(moment, moment).map(ends => ends.toSorted((a, b) => a - b)),
      idle: fc.constant(false),
    }).map(([key, value]) => fc.record({ [key]: value })),
  )
  const property = fc.asyncProperty(
    inputs,
    fc.array(filter, { minLength: 1, maxLength: 2 }),
    async (input, filters) => {
      const options = Object.assign({}, ...filters)
      const left = (await convert(input)).text.split('\n')
      const { text } = await convert(input, options)
      const isSubset = text.split('\n').every(row => left.includes(row) && left.splice(left.indexOf(row), 1))
      return isSubset && text === (await convert(input, options, [700])).text
    },
  )
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 150 }))
})

await t.test('--process gives the same for saved records, wherever a chunk ends', async t => {
  const rows = (await convert(TWO_APPS)).text.trimEnd().split('\n')
  const tids = async (input, sizes = [Infinity]) => {
    const found = []
    const chunks = Readable.from(chunked(bytesOf(input), sizes))
    for await (const { tid } of readRecords(chunks, { process: '^t10$', type: 'sched_slice' })) found.push(tid)
    return found
  }
  t.strictSame(await tids(rows, [40]), [10, 11])

  const [span, process] = [/"sched_slice".*"tid":10,/, /"process".*"t10"/].map(row => rows.find(text => row.test(text)))
  const far = [...Array(100).fill(span), ...Array(100).fill(rows.at(-1)), process, span]
  t.strictSame(
    [await tids(far), await tids(far, [2000])],
    [[10], [10]],
    'a name that comes much later counts from there',
  )
})

await t.test('a choice that can have no effect gets a warning that says why', async t => {
  const messages = async (input, options) =>
    (await convert(input, options)).warnings.map(({ message }) => message).join()
  const saved = (await convert(TWO_APPS)).text
  for (const input of [TWO_APPS, saved])
    t.match(await messages(input, { time: [0, 2e9] }), /outside the trace, which runs from 10.000000 to 10.000080/)
  t.notMatch(await messages(TWO_APPS, { time: [ns(80), Infinity] }), /outside/)
  t.match(await messages(TWO_APPS, { type: 'stall' }), /stall records come only from "explain --json"/)
  t.match(await messages(saved, { runnableFrom: 'waking' }), /finished records/)
  t.equal(await messages(saved, { type: 'stall' }), '')
})

await t.test('types that pass every other filter get no warning that nothing passed', async t => {
  t.notOk((await convert(TWO_APPS, { type: ['lost', 'stats'], cpu: 0 })).codes.includes('NO_MATCH'))
  t.ok((await convert(TWO_APPS, { type: ['lost', 'sched_slice'], cpu: 9 })).codes.includes('NO_MATCH'))
})

await t.test('the extent of a trace in ticks is given as --time takes it', async t => {
  const trace = [70, 950].map(ticks => `t11-11 [000] ..... ${ticks}: tracing_mark_write: I|11|tap`)
  for (const input of [trace, (await convert(trace)).text]) {
    const { warnings } = await convert(input, { time: [1e9, 2e9] })
    t.match(warnings.find(({ code }) => code === 'NO_MATCH').message, /runs from 70ns to 950ns$/)
  }
})

await t.test('a clock marker at time zero does not hide that a window is outside the trace', async t => {
  for (const input of withClockMarker()) {
    for (const form of [input, (await convert(input)).text]) {
      const { warnings } = await convert(form, { time: [1e9, 2e9] })
      t.match(warnings.find(({ code }) => code === 'NO_MATCH').message, /which runs from 812.400000 /)
    }
  }
})

await t.test("a package's whole name finds a process that is known only by the last 15 bytes of it", async t => {
  const trace = TWO_APPS.map(text => text.replaceAll('t10', 's.nexuslauncher').replaceAll('t20', 'launcher'))
  const events = await eventsOf(trace)
  const table = {
    'com.google.android.apps.nexuslauncher': [10, 11],
    '^(org\\.notes|com\\.google\\.android\\.apps\\.nexuslauncher)$': [10, 11],
    'com.google.android.apps.nexuslauncher2': [],
    'com.android.example.launcher': [],
    '^(?!launcher|s|com.google.android.apps.nexuslauncher)': [],
  }
  for (const [process, tids] of Object.entries(table)) {
    const { records } = await convert(trace, { process, type: 'sched_slice' })
    const chosen = events.filter(eventFilter({ process: new RegExp(process) })).flatMap(({ tid }) => tid ?? [])
    t.strictSame([records.map(({ tid }) => tid), [...new Set(chosen)]], [tids, tids], process)
  }
})

await t.test('--process keeps the threads that only a dump shows, however many they are', async t => {
  const threads = Array.from({ length: 100 }, (_, index) => `u0 500 ${501 + index} worker`)
  const dump = ['PROCESS DUMP', 'USER PID PPID VSZ RSS WCHAN PC S NAME COMM', 'u0 500 1 100 20 poll 0 S org.notes app']
  const trace = [...dump, 'USER PID TID CMD', ...threads, '# tracer: nop', ...TWO_APPS]
  t.equal((await convert(trace, { process: 'notes' })).of('thread').filter(({ final }) => final).length, 100)
})
