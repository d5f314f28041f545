import fc from 'fast-check'
import t from 'tap'
import { convert, line, mark, ns, pick, SEEDED, send, sw } from '../helpers.js'
import { simulation } from '../simulator.js'

const START = 50e6
const turns = stamps => stamps.map((us, at) => sw(us, 0, 11 + (at % 2), 'R+', 12 - (at % 2)))

await t.test('one damaged timestamp, early or late, leaves no false span and spoils only its neighbours', async t => {
  for (const damaged of [START + 90e6, START + 2e6, START - 2e6, 0]) {
    const lines = [sw(START, 1, 13, 'S', 0), ...turns([START, START + 10, damaged, START + 30, START + 40])]
    for (const sizes of [[Infinity], [100]]) {
      const run = await convert(lines, { strict: true }, sizes)
      t.strictSame(
        run
          .of('sched_slice', { cpu: 0 })
          .map(({ ts, dur, incomplete }) => [(ts - ns(START)) / 1000, dur / 1000, incomplete]),
        [
          [0, 10, undefined],
          [10, 0, 'lost'],
          [30, 10, undefined],
          [40, 0, 'end'],
        ],
      )
      t.strictSame(
        [
          run.of('lost').map(record => pick(record, 'cpu', 'reason', 'dur')),
          run.stats.damaged_timestamps,
          run.error.code,
        ],
        [
          [
            [0, 'time_jump', 20_000],
            [1, 'time_jump', 20_000],
          ],
          1,
          'STRICT',
        ],
      )
    }
  }
})

await t.test('damage is found behind notices and stacks, and in up to three lines in a row', async t => {
  const [early, late] = [START - 9e6, START + 90e6]
  const damaged = us => sw(us, 0, 12, 'R+', 11)
  const table = {
    'before a loss': [[damaged(late), 'CPU:0 [LOST 3 EVENTS]'], 1],
    'early, before a loss': [[damaged(early), 'CPU:0 [LOST 3 EVENTS]'], 1],
    'before a clock marker': [[damaged(late), mark(0, 0, 11, 'trace_event_clock_sync: parent_ts=0')], 1],
    'with a stack of the same time': [[damaged(START + 2e6), line(START + 2e6, 0, 12, '<stack trace>'), ' => f'], 1],
    'early twice': [[early, early + 1].map(damaged), 2],
    'late three times': [[late, late + 1, late + 2].map(damaged), 3],
    'early, then late': [[early, late].map(damaged), 2],
    'late, then early': [[late, early].map(damaged), 2],
    'late, then less so': [[late * 2, late].map(damaged), 2],
  }
  for (const [name, [lines, count]] of Object.entries(table)) {
    const run = await convert([...turns([START, START + 10]), ...lines, ...turns([START + 30, START + 40])], {}, [100])
    t.strictSame(
      [run.slices(0).filter(slice => !/lost|end/.test(slice)), run.stats.damaged_timestamps, run.stats.clock_restarts],
      [['12:R+ 50000000-50000010', '12:R+ 50000030-50000040'], count, 0],
      name,
    )
    t.strictSame(new Set(run.of('lost').map(({ ts, dur }) => `${ts} ${dur}`)), new Set([`${ns(START + 10)} 20000`]))
  }
})

await t.test('each of several jumps ends the threads that have opened something since the last', async t => {
  const damaged = sw(90e6, 0, 11, 'S', 0)
  const run = await convert([
    sw(0, 0, 11, 'S', 12),
    damaged,
    sw(10, 0, 11, 'D', 13),
    mark(15, 1, 12, 'B|12|a'),
    damaged,
    sw(20, 0, 14, 'S', 11),
    sw(30, 0, 11, 'S', 0),
  ])
  t.strictSame(
    [run.states(11), run.states(13), run.named('slice')],
    [['S 0-0 lost', 'D 10-15 lost', 'Running 20-30', 'S 30-30 end'], ['Running 10-15 lost'], ['a 15-15 lost']],
  )
})

await t.test('a short trace that is given twice is a restart, and no damage', async t => {
  const { stats } = await convert(turns([0, 10, 3e6, 3e6 + 10, 0, 10, 3e6, 3e6 + 10]))
  t.strictSame([stats.damaged_timestamps, stats.clock_restarts], [0, 1])
})

await t.test('a clock that starts again ends all that is open, and tracking goes on', async t => {
  const first = [
    sw(START, 0, 13, 'X', 11),
    mark(START, 0, 11, 'B|11|old'),
    mark(START, 0, 11, 'S|11|job|1'),
    send(START + 5, 0, 11, 70),
  ]
  const run = await convert([
    ...first,
    sw(10, 0, 0, 'R', 11),
    mark(20, 0, 11, 'B|11|new'),
    mark(30, 0, 11, 'E'),
    sw(40, 0, 11, 'S', 13),
  ])
  t.strictSame(run.named('slice'), ['old 50000000-50000005 lost', 'job 50000000-50000005 lost', 'new 20-30'])
  t.strictSame([run.named('binder'), run.named('lost')], [['70 50000005-50000005 lost'], ['time_jump 10-10']])
  t.strictSame(run.states(11), ['Running 10-40', 'S 40-40 end', 'Running 50000000-50000005 lost'])
  t.strictSame([run.states(13)[0], run.stats.clock_restarts, run.codes[0]], ['Running 40-40 end', 1, 'TIME_JUMP'])
  t.equal((await convert(run.text, { strict: true })).error.code, 'STRICT', 'its saved records fail strict mode too')
})

await t.test('a pause is no damage, also at the end', async t => {
  const run = await convert(turns([0, 10, 5e6, 5e6 + 10, 9e6]), { strict: true })
  t.strictSame(
    [run.slices(0).slice(1, 4), run.error],
    [['11:R+ 10-5000000', '12:R+ 5000000-5000010', '11:R+ 5000010-9000000'], undefined],
  )
})

await t.test('wherever a timestamp is damaged, each whole span is one of the sound trace', async t => {
  const whole = ({ records }) =>
    records
      .filter(({ type, incomplete }) => type === 'sched_slice' && !incomplete)
      .map(record => pick(record, 'cpu', 'tid', 'ts', 'dur').join())
  let keptInAll = 0
  const property = fc.asyncProperty(
    simulation,
    fc.nat(),
    fc.constantFrom(' 1.', '90.'),
    async ({ lines }, choice, seconds) => {
      const first = lines.findIndex(text => text.includes('sched_switch')) + 1
      fc.pre(lines.length > first + 2)
      const at = first + (choice % (lines.length - first - 1))
      const sound = whole(await convert(lines))
      const run = await convert(lines.with(at, lines[at].replace(/10\.(?=\d{6}: )/, seconds)))
      const kept = whole(run)
      keptInAll += kept.length
      return (
        run.stats?.damaged_timestamps === 1 &&
        kept.every(slice => sound.includes(slice)) &&
        kept.length >= sound.length - 4 &&
        run.records.every(({ dur = 0 }) => dur < 1e9)
      )
    },
  )
  await t.resolves(fc.assert(property, SEEDED))
  t.ok(keptInAll > SEEDED.numRuns, `${keptInAll} spans were compared`)
})
