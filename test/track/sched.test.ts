import fc from 'fast-check'
import t from 'tap'
import { convert, line, ns, pick, receive, SEEDED, send, sw, wakeup, wakeupNew, waking } from '../helpers.js'
import { simulation } from '../simulator.js'

const HARDIRQ = { flags: 'd.h3.' }
const reason = (us, tid, text) => line(us, 1, 0, `sched_blocked_reason: pid=${tid} ${text}`)
const stat = (us, kind, tid) => line(us, 1, 0, `sched_stat_${kind}: comm=t${tid} pid=${tid} delay=490 [ns]`)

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

await t.test('rule 1: slices', async t => {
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

await t.test('rule 2: state letters', async t => {
  const table = {
    'S sleeping': ['S', '1'],
    'I sleeping': ['I', 'W', 'D|N', '128', '1026', '0x80'],
    't sleeping': ['t', 't|K', '8'],
    'T sleeping': ['T|K', '4'],
    'D blocked': ['D', '2'],
    'DK blocked': ['D|K', 'D|W', '130'],
    'R runnable': ['R', '0'],
    'R+ runnable': ['R+', '256', '4096'],
    'X dead': ['X', 'x', '16', '64'],
    'Z dead': ['Z', '32'],
    '? sleeping': ['?'],
  }
  for (const [wanted, spellings] of Object.entries(table)) {
    for (const letters of spellings) {
      const run = await convert([sw(0, 0, 11, letters, 0)])
      t.strictSame(
        [pick(run.of('thread_state')[0], 'state', 'state_class').join(' '), run.stats.unknown_states],
        [wanted, letters === '?' ? 1 : 0],
        letters,
      )
    }
  }
  const parked = await convert([sw(0, 0, 20, 'x', 0, { names: () => 'cpuhp/1' })])
  t.strictSame(parked.states(20), ['P 0-0 end'], "trace-cmd's x for a per-CPU thread is parked, not dead")
})

await t.test('rule 3: waking', async t => {
  const [enter, out, back] = [sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 0), sw(900, 0, 0, 'R', 11)]
  const middle = async (lines, options) => (await convert([enter, ...lines, back], options)).states(11).slice(1, -1)
  const both = [out, waking(300, 1, 12, 11), wakeup(310, 1, 12, 11)]
  t.strictSame(await middle(both), ['S 100-310', 'R 310-900'])
  t.strictSame(await middle(both, { runnableFrom: 'waking' }), ['S 100-300', 'R 300-900'])
  t.strictSame(await middle([out, waking(300, 1, 12, 11)]), ['S 100-300', 'R 300-900'], 'waking alone')
  t.strictSame(await middle([out]), ['S 100-900'], 'no wake')

  const early = [waking(98, 1, 12, 11), out, wakeup(105, 1, 12, 11)]
  t.strictSame(await middle(early), ['S 100-105', 'R 105-900'], 'waking before the switch-out')
  t.strictSame(await middle(early, { runnableFrom: 'waking' }), ['S 100-100', 'R 100-900'])
  t.strictSame(await middle([waking(50, 1, 12, 11), wakeup(55, 1, 12, 11), out]), ['S 100-900'], 'a spent wake')
  t.strictSame(
    await middle([waking(50, 0, 11, 11, HARDIRQ), out]),
    ['S 100-900'],
    "a waking on the thread's own CPU is spent at once",
  )
  t.strictSame(
    await middle([waking(50, 1, 12, 11), out, waking(600, 1, 12, 11)], { runnableFrom: 'waking' }),
    ['S 100-600', 'R 600-900'],
    'a later waking shows that the sleep was real',
  )
  t.strictSame(
    await middle([sw(100, 0, 11, 'R+', 0), waking(300, 1, 12, 11), wakeup(310, 1, 12, 11)]),
    ['R+ 100-900'],
    'no split',
  )
  t.strictSame((await convert([wakeupNew(5, 1, 12, 11), back])).states(11), ['R 5-900', 'Running 900-900 end'])
  t.strictSame(
    (await convert([out, waking(300, 1, 12, 11), sw(400, 1, 12, 'S', 0)])).states(11),
    ['S 100-300', 'R 300-400 end'],
    'woken at the end',
  )
})

await t.test('rule 4: the waker', async t => {
  const wakerAfter = async (...lines) => {
    const run = await convert([sw(0, 0, 11, 'S', 12), ...lines, sw(900, 0, 12, 'S', 11)])
    const [wait, runnable] = run
      .of('thread_state', { tid: 11 })
      .map(r => pick(r, 'waker_tid', 'waker_context', 'waker_irq'))
    t.strictSame(wait, runnable, 'the wait and the runnable span agree')
    return wait
  }
  const softirq = line(90, 0, 12, 'softirq_entry: vec=3 [action=NET_RX]')
  t.strictSame(await wakerAfter(waking(100, 0, 12, 11), wakeup(110, 1, 0, 11, HARDIRQ)), [12, 'task', undefined])
  t.strictSame(await wakerAfter(wakeup(110, 0, 12, 11)), [12, 'task', undefined])
  t.strictSame(await wakerAfter(waking(100, 0, 12, 11, { flags: 'd.Z3.' })), [undefined, 'nmi', undefined])
  t.strictSame(await wakerAfter(waking(100, 1, 0, 11)), [undefined, 'task', undefined], 'idle')
  t.strictSame(await wakerAfter(waking(100, 0, 12, 11, { flags: '' })), [12, undefined, undefined])
  t.strictSame(await wakerAfter(softirq, waking(100, 0, 12, 11, { flags: '....' })), [undefined, 'softirq', 'NET_RX'])
  t.strictSame(
    await wakerAfter(softirq, waking(100, 0, 12, 11, { flags: 'd.H3.' })),
    [undefined, 'hardirq', undefined],
    'a timer on top of a softirq',
  )
})

await t.test('rule 5: blocked reasons', async t => {
  const waitOf = async (state, lines, options) => {
    const run = await convert(
      [sw(0, 0, 0, 'R', 11), sw(10, 0, 11, state, 0), ...lines, sw(900, 0, 0, 'R', 11)],
      options,
    )
    t.equal(run.of('sched_slice')[0].end_state, state.replace('|', ''))
    return pick(run.of('thread_state', { ts: ns(10) })[0], 'state', 'iowait', 'blocked_function', 'blocked_delay')
  }
  const woken = wakeup(500, 1, 0, 11)
  t.strictSame(await waitOf('D', [reason(499, 11, 'iowait=1 caller=f+0x1/0x2 [ext4]'), woken]), [
    'D-IO',
    true,
    'f+0x1/0x2 [ext4]',
    undefined,
  ])
  t.strictSame(
    await waitOf('D|K', [woken, reason(501, 11, 'io_wait=0 caller=g delay=7'), reason(502, 11, 'iowait=1 caller=h')]),
    ['DK-NIO', false, 'g', 7],
  )
  t.strictSame(await waitOf('D', [stat(499, 'iowait', 11), stat(499, 'blocked', 11), woken]), [
    'D-IO',
    true,
    undefined,
    490,
  ])
  t.strictSame(
    await waitOf('D', [waking(490, 1, 0, 11), stat(499, 'blocked', 11), woken], { runnableFrom: 'waking' }),
    ['D-NIO', false, undefined, 490],
  )
  t.strictSame(await waitOf('D', [stat(499, 'blocked', 11), reason(499, 11, 'iowait=0 caller=f'), woken]), [
    'D-NIO',
    false,
    'f',
    490,
  ])
  t.strictSame(await waitOf('S', [reason(499, 11, 'iowait=0 caller=f'), woken]), ['S', false, 'f', undefined])
  t.strictSame(await waitOf('D', [woken]), ['D', undefined, undefined, undefined])

  const nap = at => [
    sw(at, 0, 11, 'S', 0),
    wakeup(at + 10, 1, 0, 11),
    reason(at + 11, 11, 'iowait=0 caller=f'),
    sw(at + 20, 0, 0, 'R', 11),
  ]
  const late = await convert([...nap(0), ...nap(100)])
  t.strictSame(
    late.of('thread_state', { state: 'S' }).map(r => r.blocked_function),
    [undefined, 'f'],
    'after one late reason, sleeps wait too',
  )
  t.equal(late.stats.unmatched_blocked_reasons, 1)
})

await t.test('rule 6: binder-runnable', async t => {
  const outcome = async (sent, rest, options) => {
    const run = await convert([sw(0, 0, 0, 'R', 11), sent, sw(20, 0, 11, 'R+', 12), ...rest], options)
    return [
      run.of('sched_slice', { tid: 11, ts: ns(0) })[0].end_state,
      run.of('thread_state', { tid: 11, ts: ns(20) })[0].state,
    ].join(' ')
  }
  const call = send(10, 0, 11, 70)
  const served = [receive(25, 0, 12, 70), sw(90, 0, 12, 'S', 11)]
  t.equal(await outcome(call, served), 'R-B R-B')
  t.equal(await outcome(send(10, 0, 11, 70, { reply: 1 }), served), 'R-B R-B', 'a reply counts')
  t.equal(
    await outcome(call, [sw(22, 1, 0, 'R', 11), receive(25, 0, 12, 70)]),
    'R-B R-B',
    'the sender may run again first',
  )
  t.equal(
    await outcome(call, [sw(22, 1, 0, 'R', 11), sw(23, 1, 11, 'S', 0), receive(25, 0, 12, 70)]),
    'R+ R+',
    'but not leave again',
  )
  t.equal(await outcome(call, served, { binderRunnable: false }), 'R+ R+')
  t.equal(await outcome(send(10, 0, 11, 70, { flags: 0x11 }), served), 'R+ R+', 'one-way')
  t.equal(await outcome(call, [receive(25, 1, 13, 70)]), 'R+ R+', 'another receiver')
  t.equal(await outcome(call, []), 'R+ R+', 'no answer by the end')
})

await t.test('rule 7: records leave at the event that makes them final', async t => {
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

await t.test('rule 8: loss', async t => {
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

await t.test('rule 9: disorder', async t => {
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

  const joined = await convert([sw(5e6, 0, 0, 'R', 11), sw(10, 0, 11, 'S', 12), sw(20, 0, 12, 'S', 0)])
  t.strictSame(
    joined.slices(0).slice(0, 2),
    ['11:S 5000000-5000000 lost', '12:S 5000000-5000000 lost'],
    'a clock that restarts',
  )
  t.ok(joined.codes.includes('TIME_JUMP'))
})

await t.test('rule 10: compact events', async t => {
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

await t.test('missing events are named', async t => {
  t.match((await convert([waking(0, 0, 12, 11)])).warnings, [
    { code: 'NO_SCHED_SWITCH', message: /sched:sched_switch/ },
  ])
  t.match((await convert([sw(0, 0, 11, 'S', 0)])).warnings, [{ code: 'NO_WAKE_EVENTS', message: /sched:sched_waking/ }])
  t.strictSame((await convert([waking(0, 0, 12, 11)], { type: 'slice' })).codes, [], 'unless nothing needs them')
})

await t.test("a wakeup with its switch-out's stamp counts only if no other wake follows", async t => {
  const tie = [sw(0, 1, 0, 'R', 11), waking(90, 0, 20, 11), wakeup(100, 0, 20, 11), sw(100, 1, 11, 'S', 0)]
  const enter = sw(500, 1, 0, 'R', 11)
  t.strictSame((await convert([...tie, enter])).states(11).slice(1, 3), ['S 100-100', 'R 100-500'])
  t.strictSame((await convert([...tie, wakeup(400, 0, 21, 11), enter])).states(11).slice(1, 3), [
    'S 100-400',
    'R 400-500',
  ])
})

await t.test('a wake is spent by a run that was missed, and by death', async t => {
  const missed = await convert([
    sw(0, 0, 11, 'S', 0),
    waking(50, 1, 20, 11),
    sw(200, 0, 11, 'S', 0),
    sw(900, 0, 0, 'R', 11),
  ])
  t.strictSame(missed.states(11), ['S 0-200 lost', 'S 200-900', 'Running 900-900 end'])
  const dead = await convert([sw(0, 1, 0, 'R', 11), waking(100, 0, 12, 11), sw(100, 1, 11, 'X', 0)])
  t.strictSame(dead.states(11), ['Running 0-100', 'X 100-100'])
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

await t.test('a name that imitates a timestamp and an event costs no switch', async t => {
  const names = tid => (tid === 12 ? '1.000000: a:' : 'x')
  const run = await convert([sw(0, 0, 11, 'S', 12, { names }), sw(9, 0, 12, 'S', 11, { names, comm: names(12) })])
  t.strictSame(pick(run.of('sched_slice')[0], 'comm', 'dur'), ['1.000000: a:', 9000])
})
