import t from 'tap'
import { trackSpans } from '../../../lib/index.js'
import { convert, drain, eventsOf, line, mark, pick, sw, track, wakeup } from '../../helpers.js'

await t.test('markers', async t => {
  const run = await convert(
    [
      'E',
      'B|11|outer',
      'B|11|x|y',
      'S|11|hold|7',
      'S|11|hold|7',
      'C|11|oops',
      'E|11',
      'F|11|hold|8',
      'F|11|hold|7',
      'G|11|net|a|4',
      'G|11|net|b|4',
      'H|11|net|4',
      'N|11|net|ping',
      'Exiting',
      'trace_event_clock_sync: name=1',
    ].map((text, us) => mark(us, 0, 11, text)),
  )
  t.strictSame(run.named('slice'), ['x|y 2-6', 'hold 3-8', 'b 10-11', 'outer 1-13 end', 'a 9-13 end'])
  t.strictSame(
    run.of('slice').map(({ depth }) => depth),
    [1, 0, 1, 0, 0],
  )
  t.strictSame(
    run.of('instant').map(r => pick(r, 'category', 'name', 'track')),
    [
      ['marker', 'ping', 'net'],
      ['text', 'Exiting', undefined],
      ['clock_sync', 'trace_event_clock_sync: name=1', undefined],
    ],
  )
  t.strictSame(
    pick(run.stats, 'unmatched_slice_ends', 'unmatched_async_ends', 'repeated_async_begins', 'malformed_markers'),
    [1, 1, 1, 1],
  )
})

await t.test('a slice says where its time went, if that is known', async t => {
  const parts = async lines =>
    pick(
      (await convert(lines)).of('slice')[0],
      'running_dur',
      'runnable_dur',
      'sleeping_dur',
      'blocked_dur',
      'incomplete',
    )
  const [enter, begin, sleep] = [sw(0, 0, 0, 'R', 11), mark(10, 0, 11, 'B|11|frame'), sw(110, 0, 11, 'S', 0)]
  const rest = [
    wakeup(410, 0, 0, 11),
    sw(460, 0, 0, 'R', 11),
    sw(500, 0, 11, 'D', 0),
    sw(700, 0, 0, 'R', 11),
    mark(800, 0, 11, 'E'),
  ]
  const unknown = [undefined, undefined, undefined, undefined]
  t.strictSame(await parts([enter, begin, sleep, ...rest]), [240_000, 50_000, 300_000, 200_000, undefined])
  t.strictSame(await parts([enter, begin, sleep, wakeup(410, 1, 0, 12)]), [100_000, 0, 300_000, 0, 'end'])
  t.strictSame(await parts([begin, sleep, ...rest]), [...unknown, undefined], 'begun before the first switch')
  t.strictSame(await parts([enter, begin, sleep, 'CPU:1 [LOST 1 EVENTS]', ...rest]), [...unknown, 'lost'])
})

await t.test('a marker with an impossible pid still nests', async t => {
  const run = await convert(['B|11|outer', 'B|-1|inner', 'E|-1', 'E'].map((text, us) => mark(us, 0, 11, text)))
  t.strictSame(run.named('slice'), ['inner 1-2', 'outer 0-3'])
})

await t.test('named ends', async t => {
  const table = {
    'a stray end closes nothing': ['B a,B b,E x,E b,E a', ['b 1-3', 'a 0-4']],
    'a misspelt end gives the time, and the last one counts': ['B a,B b,E x,E y,E a', ['b 1-3', 'a 0-4']],
    'a slice with no end at all is lost': ['B a,B b,B c,E x,E a', ['c 2-3', 'b 1-4 lost', 'a 0-4']],
    'a name that begins again ends at its noted time': ['B a,E x,B a,E x,B a,E a', ['a 0-1', 'a 2-3', 'a 4-5']],
    'without a noted time it nests in itself': ['B a,B a,E a,E a', ['a 1-2', 'a 0-3']],
    'a plain end closes the innermost': ['B a,B b,E x,E,E', ['b 1-3', 'a 0-4']],
  }
  for (const [name, [steps, wanted]] of Object.entries(table)) {
    const lines = steps.split(',').map((step, us) => mark(us, 0, 11, step.replace(' ', '|11|')))
    t.strictSame((await convert(lines)).named('slice'), wanted, name)
  }
  const late = await convert([
    sw(0, 0, 0, 'R', 11),
    ...['B|11|a', 'B|11|b', 'E|11|x'].map((text, us) => mark(10 * us, 0, 11, text)),
    sw(30, 0, 11, 'S', 0),
    sw(90, 0, 0, 'R', 11),
    mark(99, 0, 11, 'E|11|a'),
  ])
  t.strictSame(
    pick(late.of('slice')[0], 'name', 'running_dur', 'sleeping_dur'),
    ['b', 10_000, 0],
    'with the states up to it',
  )
})

await t.test('the end of a malformed begin closes no other slice', async t => {
  for (const end of ['E', 'E|11', 'E|x', 'E|11|y']) {
    const texts = ['B|11|outer', 'B|x|y', 'B|11|inner', 'E', end, 'E']
    const run = await convert(texts.map((text, us) => mark(us, 0, 11, text)))
    t.strictSame([run.named('slice'), run.stats.unmatched_slice_ends], [['inner 2-3', 'outer 0-5'], 0], end)
  }
})

await t.test("markers in an interrupt nest apart from the interrupted thread's", async t => {
  const [hard, soft] = [{ flags: 'd.h2.', tgid: 10 }, { flags: '..s1.' }]
  const run = await convert([
    sw(0, 0, 0, 'R', 11),
    mark(1, 0, 11, 'B|11|draw'),
    mark(2, 0, 11, 'E', hard),
    mark(3, 0, 11, 'B|0|rx', soft),
    mark(4, 0, 11, 'B|0|vsync', hard),
    mark(5, 0, 11, 'C|7|level|1', hard),
    mark(5, 0, 11, 'I|7|tick', hard),
    mark(6, 0, 11, 'E', soft),
    mark(7, 0, 11, 'E'),
    sw(8, 0, 11, 'X', 12),
    mark(9, 0, 12, 'E', hard),
  ])
  t.strictSame(run.named('slice'), ['rx 3-6', 'draw 1-7', 'vsync 4-9'])
  t.strictSame(
    run.of('slice').map(record => pick(record, 'context', 'depth', 'running_dur')),
    [
      ['softirq', 0, undefined],
      [undefined, 0, 6000],
      ['hardirq', 0, undefined],
    ],
  )
  t.strictSame([run.of('counter')[0].writer_pid, run.of('instant')[0].context], [undefined, 'hardirq'])
})

await t.test('a counter names its real process if the marker names another', async t => {
  const run = await convert(['C|37722|heap|1', 'C|10|heap|2'].map((text, us) => mark(us, 0, 11, text, { tgid: 10 })))
  t.strictSame(
    run.of('counter').map(record => pick(record, 'pid', 'writer_pid')),
    [
      [37722, 10],
      [10, undefined],
    ],
  )
})

await t.test('a clock marker moves no clock and lists no thread', async t => {
  const sync = (us, tid) => mark(us, 0, tid, 'trace_event_clock_sync: parent_ts=0')
  const run = await convert([
    sync(0, 11),
    sw(5e6, 0, 0, 'R', 11),
    sw(5e6 + 9, 0, 11, 'S', 0),
    sync(0, 77),
    sync(9e6, 77),
  ])
  t.strictSame([run.states(11).at(-1), run.stats.out_of_order, run.of('lost')], ['S 5000009-5000009 end', 0, []])
  t.strictSame(
    run.of('instant').map(({ utid }) => utid),
    [1, 2, 2],
  )
  t.strictSame(
    run.of('thread', { final: true }).map(record => pick(record, 'tid', 'utid')),
    [[11, 1]],
  )
})

await t.test('a slice that begins out of order does not say where its time went', async t => {
  const run = await convert([
    mark(4000, 0, 11, 'B|11|a'),
    sw(0, 0, 0, 'R', 11),
    mark(100, 0, 11, 'B|11|b'),
    sw(2000, 0, 11, 'S', 0),
  ])
  t.strictSame(
    run.of('slice').map(({ running_dur }) => running_dur),
    [undefined, undefined],
  )
})

await t.test('an end need not repeat what follows a bar in the name of its begin', async t => {
  const texts = ['B|11|load|5', 'E|11|load', 'B|11|a|b c', 'E|11|a|b', 'B|11|draw|1', 'E|11|drawn|1', 'E|11|draw|2']
  const run = await convert(texts.map((text, us) => mark(us, 0, 11, text)))
  t.strictSame(run.named('slice'), ['load|5 0-1', 'a|b c 2-3', 'draw|1 4-6'])
})

await t.test('an overlong tag or chain id stays in the name, where the cap counts it', async t => {
  for (const name of [`H:a|I${'35'.repeat(500)}`, `H:[${'f'.repeat(1000)},1,0]#a`]) {
    const run = await track([mark(0, 0, 11, `B|11|${name}`)], { limits: { openSpans: 2 } })
    t.match(run.of('slice'), [{ name, incomplete: 'evicted' }])
  }
})

await t.test('an event with a field called phase is no marker', async t => {
  const lines = ['clk_set_phase: mmc_clk 90', 'clk_set_phase: name=mmc_clk phase=90'].map((text, us) =>
    line(us, 0, 11, text),
  )
  const saved = (await eventsOf(lines)).map(event =>
    event.event === 'other' ? { ...event, fields: { name: 'mmc_clk', phase: 90 } } : event,
  )
  for (const { items: records } of [
    await drain(trackSpans(), await eventsOf(lines)),
    await drain(trackSpans(), saved),
  ]) {
    t.strictSame(
      records.filter(({ type }) => ['slice', 'instant', 'counter'].includes(type)),
      [],
    )
    t.match(records.at(-1), { events: 2, bad_lines: 0 })
  }
})
