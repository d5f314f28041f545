import fc from 'fast-check'
import t from 'tap'
import { convert, line, ns, pick, SEEDED, sw, wakeup } from '../../helpers.js'
import { simulation } from '../../simulator.js'
import { reason } from './fixtures.js'

await t.test('a simulated scheduler is recovered exactly from its text', async t => {
  let checked = 0
  const property = fc.asyncProperty(simulation, async truth => {
    const { of, stats } = await convert(truth.lines)
    const sorted = rows => rows.map(row => JSON.stringify(row)).sort()
    const states = of('thread_state').map(r => [
      r.tid,
      r.comm,
      r.state,
      r.ts,
      r.dur,
      r.waker_tid,
      r.waking_ts,
      r.incomplete,
    ])
    const wanted = truth.states.map(s => {
      return [
        s.tid,
        truth.names(s.tid),
        s.state,
        ns(s.start),
        (s.end - s.start) * 1000,
        s.waker,
        s.wakingAt && ns(s.wakingAt),
        s.isOpen && 'end',
      ]
    })
    const slices = of('sched_slice', { incomplete: undefined }).map(r => [r.cpu, r.tid, r.ts, r.dur, r.end_state])
    const wantedSlices = truth.slices.map(s => [s.cpu, s.tid, ns(s.start), (s.end - s.start) * 1000, s.endState])
    checked += wanted.length
    const [got, want] = [
      [sorted(states), sorted(slices), stats.bad_lines],
      [sorted(wanted), sorted(wantedSlices), 0],
    ]
    return JSON.stringify(got) === JSON.stringify(want) || !t.strictSame(got, want)
  })
  await fc.assert(property, { ...SEEDED, endOnFailure: true })
  t.ok(checked > 1000, 'the simulations were not trivial')
})

await t.test('switches make sched slices', async t => {
  const run = await convert([
    sw(0, 0, 0, 'R', 11),
    sw(100, 0, 11, 'R+', 12),
    sw(300, 0, 12, 'S', 0),
    sw(350, 1, 0, 'R', 13),
  ])
  t.strictSame(run.slices(0), ['11:R+ 0-100', '12:S 100-300', '0:? 300-350 end'])
  t.strictSame(run.states(0), [], 'idle has no states')
  t.strictSame(
    pick(run.of('thread_state', { state: 'R+' })[0], 'preempted_by_tid', 'preempted_by_comm', 'prio', 'cpu'),
    [12, 't12', 120, undefined],
  )

  const harmony = await convert([
    line(
      0,
      2,
      11,
      'sched_switch: prev_comm=tppmgr-idle-2 prev_pid=0 prev_prio=120 prev_state=R+ ==> next_comm=a next_pid=11 next_prio=-2 next_info=ff,12,1,0,0,0 cg=top',
      { tgid: 10 },
    ),
    wakeup(5, 3, 273, 12, { comm: 'tppmgr-idle-3', flags: '....' }),
    sw(70, 2, 11, 'S', 12),
  ])
  t.strictSame(pick(harmony.of('thread_state', { state: 'Running' })[0], 'tid', 'pid', 'next_info'), [
    11,
    10,
    'ff,12,1,0,0,0',
  ])
  t.strictSame(
    pick(harmony.of('thread_state', { state: 'R' })[0], 'waker_tid', 'waker_context'),
    [undefined, undefined],
    "HarmonyOS's idle is no waker",
  )
})

await t.test("HarmonyOS's idle is no thread and no waker, also where the prefix lacks its name", async t => {
  const unnamed = { comm: '<...>', flags: '....', tgid: 2 }
  const toIdle = 'prev_comm=a prev_pid=11 prev_prio=20 prev_state=S ==> next_comm=tppmgr-idle-0 next_pid=0 next_prio=-2'
  const run = await convert([line(0, 0, 273, `sched_switch: ${toIdle}`, unnamed), wakeup(5, 0, 273, 11, unnamed)])
  t.strictSame(pick(run.of('thread_state', { state: 'S' })[0], 'dur', 'waker_tid'), [5000, undefined])
  t.strictSame(run.of('thread', { tid: 273 }), [])
})

await t.test('records leave at the event that makes them final', async t => {
  const order = async lines =>
    (
      await convert([...lines, line(800, 3, 0, 'cpu_idle: state=1 cpu_id=3'), sw(900, 0, 0, 'R', 11)], {
        type: ['thread_state', 'counter'],
      })
    ).records
      .slice(0, 2)
      .map(r => r.state ?? r.type)
  t.strictSame(await order([sw(0, 0, 11, 'S', 0), wakeup(5, 1, 0, 11)]), ['S', 'counter'])
  t.strictSame(
    await order([sw(0, 0, 11, 'D', 0), wakeup(5, 1, 0, 11)]),
    ['counter', 'D'],
    'a blocked span waits for its reason',
  )
  t.strictSame(await order([sw(0, 0, 11, 'D', 0), wakeup(5, 1, 0, 11), reason(6, 11, 'iowait=1 caller=f')]), [
    'D-IO',
    'counter',
  ])
  t.strictSame(
    await order([sw(0, 0, 11, 'D', 0), wakeup(5, 1, 0, 11), 'CPU:2 [LOST EVENTS]']),
    ['D', 'counter'],
    'loss releases it',
  )
})

await t.test('compact events take their thread from their CPU', async t => {
  const next = (us, prev_state, next_pid) => ({
    event: 'sched_switch',
    ts: ns(us),
    cpu: 0,
    args: { prev_state, next_comm: 'n', next_pid, next_prio: 110 },
  })
  const wake = us => ({ event: 'sched_waking', ts: ns(us), cpu: 0, args: { comm: 'n', pid: 11, prio: 120 } })
  const run = await convert(
    [wake(0), next(10, 'R', 11), next(30, 'S', 12), wake(50), next(70, 'R+', 11)].map(event => JSON.stringify(event)),
  )
  t.strictSame([run.slices(0)[0], run.states(11).slice(0, 2)], ['12:R+ 30-70', ['S 30-50', 'R 50-70']])
  t.strictSame(
    [run.of('thread_state', { state: 'R' })[0].waker_tid, run.of('thread_state', { state: 'R+' })[0].prio],
    [12, 110],
  )
  t.strictSame(pick(run.stats, 'priming_switches', 'events_without_thread', 'events'), [1, 1, 5])
})

await t.test('every digit is right on any clock', async t => {
  const times = fc.tuple(fc.bigInt(0n, 2_000_000_000_000_000n), fc.bigInt(0n, 10_000_000n))
  const property = fc.asyncProperty(times, async ([start, length]) => {
    const at = (text, us) => text.replace('10.000000', `${us / 1_000_000n}.${String(us % 1_000_000n).padStart(6, '0')}`)
    const lines = [
      at(sw(0, 1, 0, 'R', 12), start),
      at(sw(0, 0, 0, 'R', 11), start),
      at(sw(0, 0, 11, 'S', 0), start + length),
    ]
    return (await convert(lines)).text.includes(
      `{"type":"sched_slice","ts":${start * 1000n},"dur":${length * 1000n},"cpu":0`,
    )
  })
  await t.resolves(fc.assert(property, { ...SEEDED, examples: [[[1798212504092869n, 3n]], [[8000001n, 3n]]] }))
})

await t.test('a name that imitates a timestamp and an event costs no switch', async t => {
  const names = tid => (tid === 12 ? '1.000000: a:' : 'x')
  const run = await convert([sw(0, 0, 11, 'S', 12, { names }), sw(9, 0, 12, 'S', 11, { names, comm: names(12) })])
  t.strictSame(pick(run.of('sched_slice')[0], 'comm', 'dur'), ['1.000000: a:', 9000])
})
