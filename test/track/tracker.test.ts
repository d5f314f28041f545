import t from 'tap'
import { convert, line, mark, ns, receive, sample, send, sw, track, wakeup } from '../helpers.js'
import { times } from './fixtures.js'

await t.test('each table has a cap, and what passes it is written as evicted', async t => {
  const limits = { sliceDepth: 40, openSpans: 200, threads: 300 }
  const cases = [
    ['slice', limits.sliceDepth, index => mark(index, 0, 11, 'B|11|x')],
    ['slice', limits.openSpans, index => mark(index, 0, 11 + (index % 100), 'B|11|x')],
    ['slice', limits.openSpans, index => mark(index, 0, 11, `S|11|x|${index}`)],
    ['slice', limits.openSpans, index => mark(index, 0, 11, 'G|11|track|x|1')],
    ['binder', limits.openSpans, index => send(index, 0, 11, index + 1, { flags: 1 })],
    ['thread_state', limits.threads, index => wakeup(index, 0, 0, index + 1)],
  ]
  for (const [type, cap, make] of cases) {
    const run = await track(times(cap + 1, make), { limits })
    const evicted = run.of(type, { incomplete: 'evicted' })
    t.strictSame(
      [run.of(type).length, evicted[0].ts, evicted.length, run.codes.includes('EVICTED')],
      [cap + 1, ns(0), run.stats.evicted, true],
      `${type}: all are written, the oldest first`,
    )
    t.ok(evicted.length <= Math.ceil((cap + 1) / 16))
  }
})

await t.test('choosing types skips work but changes no record', async t => {
  for (const name of ['linux.txt', 'android.txt', 'lost-events.txt']) {
    const all = await convert(sample(name))
    for (const type of new Set(all.records.map(record => record.type)))
      t.strictSame((await convert(sample(name), { type })).records, all.of(type), `${name} ${type}`)
  }
})

await t.test('long names count for more in a table, and those of threads are cut', async t => {
  const name = 'x'.repeat(2560)
  for (const text of [`B|11|${name}`, `G|11|track|${name}|1`]) {
    const run = await track(
      times(30, index => mark(index, 0, 11, text)),
      { limits: { openSpans: 110 } },
    )
    t.strictSame([run.of('slice').length, run.stats.evicted], [30, 20])
  }
  const run = await track(times(2, index => wakeup(index, 0, 0, 11, { names: () => name })))
  t.strictSame(
    run.of('thread').map(({ comm }) => comm),
    Array(2).fill(`${name.slice(0, 511)}…`),
  )
})

await t.test('a server whose replies match no call holds only so many', async t => {
  const lines = times(10, at => [
    send(at, 0, 20 + at, at + 1),
    receive(at, 1, 11, at + 1),
    send(at, 1, 11, 100 + at, { reply: 1, to: 999 }),
  ])
  const { stats } = await track(lines.flat(), { limits: { servedCalls: 4 } })
  t.strictSame([stats.evicted, stats.unmatched_binder_replies], [6, 10])
})

await t.test('a trace that shows the context of no wake says so', async t => {
  const lines = [sw(0, 0, 11, 'S', 12), wakeup(5, 0, 12, 11, { flags: '' })]
  t.strictSame((await convert(lines)).codes, ['NO_WAKE_CONTEXT'])
  t.strictSame((await convert(lines.toSpliced(1, 0, line(4, 0, 12, 'softirq_entry: vec=1')))).codes, [])
})

await t.test("a thread's process and open calls count towards the cap on threads", async t => {
  const mostAlive = async make => {
    const { records } = await track(times(1000, make).flat(), { limits: { threads: 300 } })
    let [alive, most] = [0, 0]
    for (const { type, final } of records) if (type === 'thread') most = Math.max(most, (alive += final ? -1 : 1))
    return most
  }
  const syscall = (index, options) => line(index, 0, index + 1, 'sys_read(fd: 3)', options)
  t.equal(await mostAlive(index => line(index, 0, index + 1, 'cpu_idle: state=1 cpu_id=0')), 301)
  t.equal(await mostAlive(index => syscall(index)), 151)
  t.equal(await mostAlive(index => syscall(index, { tgid: index + 1 })), 101)
})
