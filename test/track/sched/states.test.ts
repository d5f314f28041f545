import t from 'tap'
import { convert, line, ns, pick, receive, send, sw, wakeup, waking } from '../../helpers.js'
import { reason } from './fixtures.js'

const stat = (us, kind, tid) => line(us, 1, 0, `sched_stat_${kind}: comm=t${tid} pid=${tid} delay=490 [ns]`)

await t.test('each spelling of a state gives its name and class', async t => {
  const table = {
    'S sleeping': ['S', '1'],
    'I sleeping': ['I', 'D|N', '128', '1026', '0x80'],
    't sleeping': ['t', 't|K', '8'],
    'T sleeping': ['T|K', '4'],
    'D blocked': ['D', '2'],
    'DK blocked': ['D|K', 'D|W', '130'],
    'R runnable': ['R', '0'],
    'R+ runnable': ['R+', 'W', '256', '4096'],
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

await t.test('a blocked reason goes to its wait', async t => {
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

await t.test('a sender that its receiver preempts is R-B', async t => {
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
