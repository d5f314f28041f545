import t from 'tap'
import { convert, sw, wakeup, waking } from '../../helpers.js'

await t.test('missing events mark the spans that they may have ended', async t => {
  const run = await convert([
    sw(0, 1, 0, 'R', 11),
    sw(5, 0, 12, 'S', 13),
    wakeup(40, 1, 11, 14),
    'CPU:1 [LOST 940 EVENTS]',
    sw(2000, 1, 11, 'S', 14),
    sw(2100, 0, 13, 'S', 12),
    sw(2200, 1, 14, 'S', 11),
  ])
  t.strictSame(run.named('lost'), ['overrun 40-2000'])
  t.strictSame(run.slices(1).slice(0, 2), ['11:? 0-40 lost', '14:S 2000-2200'])
  t.strictSame(run.states(11).slice(0, 2), ['Running 0-40 lost', 'S 2000-2200'])
  t.strictSame(
    [run.states(12)[0], run.states(14)[0], run.states(13)[0]],
    ['S 5-2100 lost', 'R 40-2000 lost', 'Running 5-2100'],
  )
  t.strictSame([run.stats.lost_events, run.stats.holes, run.codes], [940, 1, ['LOST_EVENTS']])
  t.match(run.warnings[0].message, /larger buffer/)

  const wrapped = await convert([sw(0, 0, 11, 'S', 12), '##### CPU 1 buffer started ####', sw(500, 1, 0, 'R', 11)])
  t.strictSame([wrapped.named('lost'), wrapped.states(11)[0]], [['buffer_start 0-500'], 'S 0-500 lost'])

  const mismatch = await convert([sw(0, 0, 12, 'S', 11), sw(500, 0, 12, 'D', 0)])
  t.strictSame(
    [mismatch.slices(0)[0], mismatch.states(11), mismatch.states(12)[0]],
    ['11:? 0-500 lost', ['Running 0-500 lost'], 'S 0-500 lost'],
  )
  t.strictSame([mismatch.named('lost'), mismatch.stats.mismatched_switches], [['mismatch 0-500'], 1])
  t.strictSame(
    (await convert([sw(0, 0, 11, 'S', 12), 'CPU:1 [LOST 3 EVENTS]'])).states(11),
    ['S 0-0 lost'],
    'the input ends in the hole',
  )
})

await t.test('lines that are out of order never turn a thread back in time', async t => {
  const moved = [sw(0, 0, 0, 'R', 11), sw(100, 1, 0, 'R', 11)]
  const late = await convert([...moved, sw(100, 0, 11, 'R+', 12), sw(400, 1, 11, 'S', 0)])
  t.strictSame(
    [late.states(11), late.slices(0)[0]],
    [['Running 0-100', 'Running 100-400', 'S 400-400 end'], '11:R+ 0-100'],
  )
  t.equal((await convert([...moved, sw(200, 0, 13, 'S', 12)])).states(11)[0], 'Running 0-100 lost')

  const ghost = await convert([sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'X', 0), waking(50, 1, 12, 11)])
  t.strictSame(
    [ghost.of('thread', { tid: 11, final: true }).length, ghost.stats.out_of_order],
    [1, 1],
    'no new thread from before a death',
  )

  const stale = await convert([
    sw(0, 0, 11, 'S', 0),
    wakeup(20, 0, 0, 11),
    sw(30, 0, 0, 'R', 11),
    waking(10, 1, 12, 11),
    sw(40, 0, 11, 'S', 0),
    sw(900, 0, 0, 'R', 11),
  ])
  t.equal(stale.states(11)[3], 'S 40-900', 'a late waking does not end the next sleep')
  const ahead = await convert([
    sw(0, 0, 0, 'R', 11),
    wakeup(60, 1, 12, 11),
    sw(40, 0, 11, 'S', 0),
    sw(900, 0, 0, 'R', 11),
  ])
  t.strictSame(ahead.states(11).slice(1, 3), ['S 40-60', 'R 60-900'], 'a wakeup printed before an earlier switch-out')
})

await t.test('missing events are named', async t => {
  t.match((await convert([waking(0, 0, 12, 11)])).warnings, [
    { code: 'NO_SCHED_SWITCH', message: /sched:sched_switch/ },
  ])
  t.match((await convert([sw(0, 0, 11, 'S', 0)])).warnings, [{ code: 'NO_WAKE_EVENTS', message: /sched:sched_waking/ }])
  t.strictSame((await convert([waking(0, 0, 12, 11)], { type: 'slice' })).codes, [], 'unless nothing needs them')
})

await t.test('time that steps back on one CPU marks its slices, and much disorder gets a warning', async t => {
  const turns = (cpu, stamps) =>
    stamps.map((us, at) => sw(us, cpu, 10 * cpu + 11 + (at % 2), 'R+', 10 * cpu + 12 - (at % 2)))
  const back = await convert(turns(0, [500, 600, 100, 700, 800]))
  t.strictSame(back.slices(0).slice(0, 4), [
    '12:R+ 500-600',
    '11:R+ 600-600 lost',
    '12:R+ 600-700 lost',
    '11:R+ 700-800',
  ])
  const stamps = Array.from({ length: 50 }, (_, at) => at * 10)
  t.ok((await convert([...turns(0, stamps), ...turns(1, stamps)])).codes.includes('TIME_JUMP'))
})
