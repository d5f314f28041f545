import fc from 'fast-check'
import t from 'tap'
import { brief, convert, eventsOf, line, ns, pick, SEEDED, sw, track, wakeup, waking } from '../../helpers.js'

const IRQ = { flags: 'd.h1.' }
const WORKER = { comm: 'kworker/0:1H' }
const start = (us, tid, place, rwbs = 'R') => line(us, 0, tid, `block_getrq: 8,0 ${rwbs} ${place} [x]`)
const insert = (us, tid, place, rwbs = 'R') => line(us, 0, tid, `block_rq_insert: 8,0 ${rwbs} 0 () ${place} [x]`)
const issue = (us, tid, place, rwbs = 'R', options = {}) =>
  line(us, 0, tid, `block_rq_issue: 8,0 ${rwbs} 0 () ${place} [x]`, options)
const complete = (us, place, rwbs = 'R', error = 0) =>
  line(us, 1, 0, `block_rq_complete: 8,0 ${rwbs} () ${place} [${error}]`, IRQ)
const NOWHERE = '18446744073709551615 + 0'
const requestsOf = run => run.of('io').map(record => brief(record, `${record.tid ?? '?'}@${record.sector ?? '-'}`))

await t.test('every layout gives the same request', async t => {
  const layouts = [
    ['8,16 WS 0 () 64 + 8 [a]', '8,16 WS () 64 + 8 [-5]'],
    ['8,16 WS 4096 (2a 00) 64 + 8 [a] [b]', '8,16 WS (2a 00) 64 + 8 [-5]'],
    ['8,16 WS 4096 () 64 + 8 be,0,4 [a]', '8,16 WS () 64 + 8 0x2,0,4 [-5]'],
    [
      'dev=8388624 sector=64 nr_sector=8 bytes=4096 rwbs=WS comm=a cmd=',
      'dev=8388624 sector=64 nr_sector=8 errors=-5 rwbs=WS cmd=',
    ],
    [
      'bytes=4096 cmd= comm=a dev=2064 nr_sector=8 rwbs=WS sector=64',
      'cmd= dev=2064 nr_sector=8 rwbs=WS sector=64 error=-5',
    ],
  ]
  for (const [issued, completed] of layouts) {
    const run = await track([
      line(0, 0, 11, `block_rq_issue: ${issued}`),
      line(7, 0, 0, `block_rq_complete: ${completed}`),
    ])
    const values = pick(run.of('io')[0], 'dur', 'tid', 'io_id', 'device', 'rwbs', 'sector', 'bytes', 'errno')
    t.strictSame(values, [7000, 11, 1, '8,16', 'WS', 64, 4096, 5], issued)
  }
  const [event] = await eventsOf([issue(0, 11, '64 + 8', 'RCVHS')])
  t.match(event, { event: 'other', name: 'block_rq_issue', fields: { dev: '8,0', rwbs: 'RCVHS', nr_sector: 8 } })
})

await t.test('a request belongs to who asked for it, and never to a bystander', async t => {
  const run = await track([
    start(0, 11, '64 + 8'),
    insert(1, 22, '64 + 8'),
    issue(2, 22, '64 + 8'),
    issue(3, 13, '80 + 8', 'R', IRQ),
    insert(4, 14, '96 + 8', 'W'),
    issue(5, 15, '96 + 8', 'R'),
  ])
  t.strictSame(requestsOf(run), ['11@64 2-5 end', '?@80 3-5 end', '15@96 5-5 end'])
  t.strictSame(
    run.of('io').map(record => record.queued_ts),
    [ns(0), undefined, undefined],
  )
})

await t.test('merged requests keep the first asker', async t => {
  const run = await track([
    insert(0, 11, '64 + 8'),
    insert(1, 12, '72 + 8'),
    line(2, 0, 13, 'block_bio_frontmerge: 8,0 R 56 + 8 [x]'),
    line(3, 0, 13, 'block_rq_merge: 8,0 R 4096 () 72 + 8 [x]'),
    issue(4, 22, '56 + 24'),
    complete(5, '56 + 24'),
    issue(6, 14, '72 + 8'),
    complete(7, '72 + 8'),
  ])
  t.strictSame(requestsOf(run), ['11@56 4-5', '14@72 6-7'])
})

await t.test('a request that completes in parts and is requeued is one record', async t => {
  const run = await track([
    issue(0, 11, '64 + 16'),
    complete(2, '64 + 8', 'R', -5),
    line(3, 1, 0, 'block_rq_requeue: 8,0 R () 72 + 8 [0]'),
    insert(4, 22, '72 + 8'),
    issue(5, 22, '72 + 8'),
    complete(9, '72 + 8'),
    issue(10, 12, '72 + 8'),
  ])
  t.strictSame(requestsOf(run), ['11@64 0-9', '12@72 10-10 end'])
  t.strictSame(pick(run.of('io')[0], 'bytes', 'errno'), [8192, 5])
})

await t.test('two requests for one sector overlap, but an unseen retry does not shift later ones', async t => {
  const both = await track([
    issue(0, 11, '64 + 8'),
    issue(1, 12, '64 + 8'),
    complete(2, '64 + 8'),
    complete(3, '64 + 8'),
  ])
  t.strictSame(requestsOf(both), ['11@64 0-2', '12@64 1-3'])
  const retried = await track([
    issue(0, 11, '64 + 8'),
    issue(1, 22, '64 + 8', 'R', WORKER),
    complete(2, '64 + 8'),
    issue(8, 12, '64 + 8'),
    complete(9, '64 + 8'),
  ])
  t.strictSame(requestsOf(retried), ['11@64 0-1 lost', '22@64 1-2', '12@64 8-9'])
})

await t.test('flushes and passthrough commands match on their device', async t => {
  const run = await track([
    start(0, 11, '0 + 0', 'FWS'),
    issue(1, 22, '0 + 0', 'FF', WORKER),
    line(2, 0, 12, 'block_rq_issue: 8,0 N 512 () 0 + 0 [x]'),
    line(3, 0, 13, 'block_rq_issue: 8,16 FF 0 () 0 + 0 [x]'),
    complete(4, NOWHERE, 'FF'),
    complete(5, '0 + 0', 'WS'),
    complete(6, '18446744073709551615 + 1', 'N'),
  ])
  t.strictSame(requestsOf(run), ['11@- 1-4', '12@- 2-6', '13@- 3-6 end'])
  t.strictSame([run.of('io')[1].bytes, run.stats.unmatched_io_completions], [512, 1])
})

await t.test('a completion that is printed before its issue still ends it', async t => {
  const run = await track([complete(1, '8 + 8'), complete(5, '64 + 8'), issue(2, 11, '64 + 8'), issue(6, 11, '8 + 8')])
  t.strictSame(requestsOf(run), ['11@64 2-5', '11@8 6-6 end'])
  t.equal(run.stats.unmatched_io_completions, 1)
})

await t.test('loss marks the requests across it, and the cap evicts the oldest', async t => {
  const lost = await track([
    insert(0, 12, '80 + 8'),
    issue(1, 11, '64 + 8'),
    'CPU:1 [LOST 3 EVENTS]',
    complete(5, '64 + 8'),
    issue(6, 13, '80 + 8'),
    complete(7, '80 + 8'),
  ])
  t.strictSame(requestsOf(lost), ['11@64 1-5 lost', '13@80 6-7'])
  const full = await track(
    [0, 1, 2].map(us => issue(us, 11, `${us * 8} + 8`)),
    { limits: { openSpans: 2 } },
  )
  t.strictSame([requestsOf(full)[0], full.stats.evicted], ['11@0 0-2 evicted', 1])
})

await t.test('requests that overlap and complete in any parts each get their own times', async t => {
  const request = fc.record({
    at: fc.nat(50),
    gaps: fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 4 }),
  })
  const property = fc.asyncProperty(fc.array(request, { minLength: 1 }), async requests => {
    const steps = []
    const wanted = requests.map(({ at, gaps }, index) => {
      let us = at
      steps.push([us, issue(us, 11 + index, `${index * 64} + ${gaps.length * 8}`)])
      gaps.forEach((gap, part) => steps.push([(us += gap), complete(us, `${index * 64 + part * 8} + 8`)]))
      return `${11 + index}@${index * 64} ${at}-${us}`
    })
    const run = await track(steps.toSorted((a, b) => a[0] - b[0]).map(step => step[1]))
    return String(requestsOf(run).sort()) === String(wanted.sort())
  })
  await t.resolves(fc.assert(property, SEEDED))
})

await t.test('a wait carries the id of the request that ended it, and of no other', async t => {
  const irq = (us, text) => line(us, 1, 0, text, IRQ)
  const [entry, exit] = ['irq_handler_entry: irq=5 name=disk', 'irq_handler_exit: irq=5 ret=handled']
  const done = complete(100, '64 + 8')
  const TASK = { flags: '.....' }
  const byThread = line(100, 1, 30, 'block_rq_complete: 8,0 R () 64 + 8 [0]', TASK)
  // Thread 11 asked for request 1, and thread 13 for request 2. Thread 12 asked for none.
  const cases = [
    ['the asker', 1, 11, 'D', [done], 110],
    ['the asker in io_getevents', 1, 11, 'S', [done], 110],
    ['another blocked thread', 1, 12, 'D', [done], 110],
    ['another thread that only sleeps', undefined, 12, 'S', [done], 110],
    ['another blocked thread, later', undefined, 12, 'D', [done], 500],
    ['the asker, much later', undefined, 11, 'D', [done], 5000],
    ['much later in the same handler', 1, 11, 'D', [irq(90, entry), done], 5000],
    ['after the handler', undefined, 11, 'D', [irq(90, entry), done, irq(105, exit)], 110],
    ['in the next handler', undefined, 11, 'D', [irq(90, entry), done, irq(105, exit), irq(106, entry)], 110],
    ['in a softirq that follows', undefined, 11, 'D', [done], 110, 0, { flags: 'd.s1.' }],
    ['after the request is done', undefined, 12, 'D', [done, irq(101, 'block_io_done: 8,0 R 0 () 64 + 0 [x]')], 110],
    ['after a completion without an issue', undefined, 12, 'D', [done, complete(101, '8 + 8')], 110],
    ['one of two', 1, 11, 'D', [done, complete(101, '80 + 8')], 110],
    ['across loss', undefined, 11, 'D', [done, 'CPU:1 [LOST 1 EVENTS]'], 110],
    ['by a handler thread', 1, 11, 'D', [byThread], 110, 30, TASK],
    ['in its next run', undefined, 11, 'D', [byThread, sw(101, 1, 30, 'S', 0), sw(102, 1, 0, 'R', 30)], 110, 30, TASK],
  ]
  for (const [name, id, tid, state, lines, us, by = 0, options = IRQ] of cases) {
    const run = await track([
      issue(0, 11, '64 + 8'),
      issue(1, 13, '80 + 8'),
      sw(2, 0, tid, state, 0),
      ...lines,
      waking(us, 1, by, tid, options),
      wakeup(us + 1, 0, 0, tid, IRQ),
    ])
    t.strictSame(
      run.of('thread_state', { tid }).map(record => record.io_id),
      [id, undefined],
      name,
    )
  }
})

await t.test("the wait for a flush ends after the empty request's completion", async t => {
  const run = await track([
    sw(0, 0, 11, 'D', 22),
    issue(1, 22, '0 + 0', 'FF', WORKER),
    complete(100, NOWHERE, 'FF'),
    complete(600, '0 + 0', 'WS'),
    waking(610, 1, 0, 11, IRQ),
    wakeup(611, 1, 0, 11, IRQ),
  ])
  t.equal(run.of('thread_state', { state: 'D' })[0].io_id, 1)
})

await t.test(
  'without flags, a request that an interrupt issued has no thread, whatever types are asked for',
  async t => {
    const lines = [
      line(0, 0, 11, 'irq_handler_entry: irq=5 name=disk', { flags: '' }),
      issue(1, 11, '64 + 8', 'R', { flags: '' }),
      line(2, 0, 11, 'irq_handler_exit: irq=5 ret=handled', { flags: '' }),
      complete(9, '64 + 8'),
    ]
    for (const options of [{}, { type: ['io'] }]) t.strictSame(requestsOf(await convert(lines, options)), ['?@64 1-9'])
  },
)

await t.test('a request that was requeued before a hole does not swallow the next one at its place', async t => {
  const requeue = line(1, 0, 11, 'block_rq_requeue: 8,0 R () 64 + 8 [0]')
  const next = [insert(50, 12, '64 + 8'), issue(60, 13, '64 + 8'), complete(70, '64 + 8')]
  const run = await track([issue(0, 11, '64 + 8'), requeue, 'CPU:1 [LOST 3 EVENTS]', ...next])
  t.strictSame(requestsOf(run), ['11@64 0-60 lost', '12@64 60-70'])
})

await t.test('two requests that are queued for one sector each keep an asker', async t => {
  const started = (us, tid) => line(us, 0, tid, 'block_io_start: 8,0 R 4096 () 64 + 8 [x]')
  const run = await track([
    ...[11, 12].flatMap((tid, at) => [start(at, tid, '64 + 8'), started(at, tid), insert(at, tid, '64 + 8')]),
    issue(2, 11, '64 + 8'),
    issue(3, 22, '64 + 8', 'R', WORKER),
    complete(4, '64 + 8'),
    complete(5, '64 + 8'),
    issue(6, 13, '64 + 8'),
  ])
  t.strictSame(requestsOf(run), ['11@64 2-4', '12@64 3-5', '13@64 6-6 end'])
})

await t.test('of two requests for one sector, a worker issues the one that is inserted', async t => {
  const place = '64 + 8'
  const run = await track([
    start(0, 11, place),
    insert(1, 11, place),
    start(2, 12, place),
    issue(3, 22, place, 'R', WORKER),
  ])
  t.strictSame(requestsOf(run), ['11@64 3-3 end'])
})

await t.test('a request that was merged without an event does not displace later ones', async t => {
  const run = await track([start(0, 11, '64 + 8'), start(5, 12, '64 + 8'), issue(6, 22, '64 + 8', 'R', WORKER)])
  t.strictSame(requestsOf(run), ['12@64 6-6 end'])
})

await t.test('a zone append ends at a completion of its size, further on in its zone', async t => {
  for (const rwbs of ['ZAS', 'NS']) {
    const run = await track([
      issue(0, 11, '1024 + 8', rwbs),
      issue(1, 11, '1024 + 16', rwbs),
      issue(2, 11, '1024 + 8', rwbs),
      issue(3, 12, '4096 + 8', rwbs),
      complete(10, '1024 + 16', rwbs),
      complete(11, '4200 + 8', rwbs),
      complete(12, '1040 + 8', rwbs),
      complete(13, '512 + 8', rwbs),
      complete(14, '1048 + 8', rwbs),
    ])
    t.strictSame(requestsOf(run), ['11@1024 1-10', '12@4096 3-11', '11@1024 0-12', '11@1024 2-14'], rwbs)
    t.equal(run.stats.unmatched_io_completions, 1, 'nothing was issued below sector 512')
  }
})
