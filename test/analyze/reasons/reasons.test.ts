import fc from 'fast-check'
import t from 'tap'
import { REASONS, reasonPhrase } from '../../../lib/analyze/reasons/index.js'
import { unwalked } from '../../../lib/analyze/reasons/unknown.js'
import { IntervalStore } from '../../../lib/analyze/walk/intervals.js'
import { cli, line, rowsOf, sample } from '../../helpers.js'
import { explained, MS } from '../stalls/fixtures.js'

const TASK = { flags: 'd..2.' }
const HARD = { flags: 'd.h1.' }
const SOFT = { flags: '..s1.' }
const at = (ms, cpu, tid, text, options = TASK) => line(Math.round(ms * MS), cpu, tid, text, options)
const nameOf = tid => (tid === 92 ? 'udk-irq-1' : tid === 93 ? 'ksoftirqd/0' : `t${tid}`)
const sw = (ms, cpu, prev, state, next, [prevPrio, nextPrio] = [120, 120]) =>
  at(
    ms,
    cpu,
    prev,
    `sched_switch: prev_comm=${nameOf(prev)} prev_pid=${prev} prev_prio=${prevPrio} prev_state=${state} ==> next_comm=${nameOf(next)} next_pid=${next} next_prio=${nextPrio}`,
  )
const wake = (ms, cpu, by, tid, to, options = TASK, prio = 120) =>
  ['sched_waking', 'sched_wakeup'].map(event =>
    at(ms, cpu, by, `${event}: comm=${nameOf(tid)} pid=${tid} prio=${prio} target_cpu=00${to}`, options),
  )
const attach = (ms, tid, path, root = 0) =>
  at(ms, 0, tid, `cgroup_attach_task: dst_root=${root} dst_id=2 dst_level=1 dst_path=${path} pid=${tid} comm=t${tid}`)
const throttle = (ms, tid, { ret = 1, caller = 'put_prev_entity', cpu = 0 } = {}) => [
  at(ms, cpu, tid, 'p1: (throttle_cfs_rq+0x0/0x330) cfs_rq=0xffff1000'),
  at(ms, cpu, tid, `p2: (${caller}+0x1c/0x120 <- throttle_cfs_rq) ret=${ret}`),
]
const unthrottle = ms => at(ms, 1, 0, 'p3: (unthrottle_cfs_rq+0x0/0x490) cfs_rq=0xffff1000', HARD)
const softirq = (ms, cpu, tid, edge, options = SOFT) =>
  at(ms, cpu, tid, `softirq_${edge}: vec=3 [action=NET_RX]`, options)
const issue = (ms, tid, sector) => at(ms, 0, tid, `block_rq_issue: 8,0 R 4096 () ${sector} + 8 [x]`)
const complete = (ms, cpu, tid, sector, options) =>
  at(ms, cpu, tid, `block_rq_complete: 8,0 R () ${sector} + 8 [0]`, options)

/** As "cpu_quota /pod 80, competition 12 4?", in ms. A question mark is a doubt. */
async function reasonsOf(lines, options = {}) {
  const { stalls } = await explained(lines, { tid: [11], ...options })
  return stalls.map(({ reasons }) =>
    reasons
      .map(({ reason, tid, resource, dur, doubtful }) =>
        [reason, tid, resource, `${dur / 1e6}${doubtful ? '?' : ''}`].filter(Boolean).join(' '),
      )
      .join(', '),
  )
}
const textOf = async (lines, options = {}) => (await explained(lines, { tid: [11], ...options })).text({ width: 400 })
const SLEEPS = { state: ['sleeping'] }
const start = [sw(0, 0, 0, 'R', 11), sw(0, 1, 0, 'R', 13)]

const overQuota = [
  start,
  attach(1, 11, '/pod'),
  throttle(20, 11),
  sw(20, 0, 11, 'R', 12),
  unthrottle(100),
  sw(104, 0, 12, 'R', 11),
]

await t.test('a CPU quota', async t => {
  t.strictSame(await reasonsOf(overQuota), ['cpu_quota /pod 80, competition 12 4'], 'lasts until its queue is let go')
  t.match(
    await textOf(overQuota),
    /throttled by the CPU quota of \/pod\n.*t12 \(12\) ran during the throttling, and is not to blame/s,
  )
  const busy = [start, attach(1, 11, '/pod')]
  const rest = [sw(30, 0, 11, 'R', 12), sw(60, 0, 12, 'R', 11)]
  t.strictSame(
    await reasonsOf([...busy, throttle(30, 11, { ret: 0 }), rest]),
    ['competition 12 30'],
    'can be taken back',
  )
  t.strictSame(
    await reasonsOf([...busy, throttle(20, 11), rest]),
    ['competition 12 30'],
    'is not of a thread that runs on',
  )
  t.strictSame(
    await reasonsOf([...busy, throttle(30, 11, { caller: 'enqueue_entity' }), rest]),
    ['competition 12 30'],
    'nor of a waker',
  )
  const sibling = [
    sw(0, 0, 0, 'R', 14),
    attach(1, 14, '/pod'),
    attach(1, 11, '/pod/app'),
    throttle(20, 14),
    sw(20, 0, 14, 'S', 12),
    wake(30, 1, 0, 11, 0, HARD),
  ]
  t.strictSame(
    await reasonsOf([...sibling, unthrottle(100), sw(100, 0, 12, 'R', 11)]),
    ['cpu_quota /pod/app 70'],
    'holds those woken below it',
  )
  t.strictSame(
    await reasonsOf([...sibling, sw(45, 0, 12, 'R', 11), unthrottle(100)]),
    ['competition 12 15'],
    'but none that gets the CPU in it',
  )
  const times = []
  await explained(overQuota, { minDur: 1e9, onThrottled: time => times.push(time) })
  t.match(times, [{ ts: 10.02e9, dur: 80e6, reason: 'cpu_quota', resource: '/pod' }])
})

await t.test('the command knows the probes under any name, in text and in saved events', async t => {
  const input = overQuota.flat().join('\n')
  for (const given of [input, cli(['events'], { input }).stdout])
    t.equal(
      rowsOf(cli(['explain', '--json', '--cgroup', '^/pod'], { input: given }).stdout)[0].reasons[0].reason,
      'cpu_quota',
    )
})

await t.test('the summary shows the quota, and from saved records a doubt', async t => {
  const input = overQuota.flat().join('\n')
  const text = cli(['summary'], { input }).stdout
  t.match(text, /t11 \(11\) +95% CPU quota \(\/pod\)/)
  t.match(text, /THROTTLED.*\n\/pod +20.0ms +84.0ms +80.0ms/)
  t.match(cli(['summary'], { input: cli([], { input }).stdout }).stdout, '100% behind t12 (12)?')
})

await t.test('without the probes, a wait that priorities do not explain is in doubt', async t => {
  const behind = (prio, ms) => [start, sw(20, 0, 11, 'R', 12, [120, prio]), sw(20 + ms, 0, 12, 'R', 11, [prio, 120])]
  t.strictSame(await reasonsOf(behind(139, 20)), ['competition 12 20?'])
  t.strictSame(await reasonsOf(behind(139, 19)), ['competition 12 19'])
  t.strictSame(await reasonsOf(behind(120, 30)), ['competition 12 30'])
  t.strictSame(await reasonsOf(behind(120, 80)), ['competition 12 80?'])
  t.strictSame(await reasonsOf(behind(49, 80)), ['competition 12 80'])
  t.match(await textOf(behind(139, 20)), /may not be to blame.*CPU quota.*throttle_cfs_rq/)
  const onPhone = [at(0, 1, 0, 'sched_blocked_reason: pid=99 iowait=0 caller=f+0x1/0x2'), behind(139, 20)]
  t.notMatch(await textOf(onPhone), /kprobe|live|irq_vectors/)
})

await t.test('real-time and deadline threads', async t => {
  const gaveWay = (prio, later = prio) => [
    sw(0, 0, 0, 'R', 11, [120, prio]),
    sw(950, 0, 11, 'R+', 12, [prio, 120]),
    sw(1000, 0, 12, 'R+', 11, [120, later]),
  ]
  t.strictSame(await reasonsOf(gaveWay(9)), ['rt_throttling 50'])
  t.strictSame(await reasonsOf(gaveWay(-1)), ['deadline_throttling 50'])
  t.strictSame(await reasonsOf(gaveWay(9, 120)), ['competition 12 50?'], 'it had lost its priority')
  const woken = [sw(0, 0, 11, 'S', 12, [9, 120]), wake(5, 0, 12, 11, 0, HARD, 9), sw(35, 0, 12, 'R+', 11, [120, 9])]
  t.strictSame(await reasonsOf(woken), ['no_preemption 12 30?'])
})

await t.test('interrupts', async t => {
  const hardirq = (ms, edge) =>
    at(ms, 0, 12, `irq_handler_${edge}: irq=30 ${edge === 'entry' ? 'name=eth0' : 'ret=handled'}`, HARD)
  const [leaves, returns] = [sw(1, 0, 11, 'R+', 12), sw(21, 0, 12, 'S', 11)]
  t.strictSame(
    await reasonsOf([
      start,
      leaves,
      softirq(5, 0, 12, 'entry'),
      hardirq(6, 'entry'),
      hardirq(7, 'exit'),
      softirq(9, 0, 12, 'exit'),
      returns,
    ]),
    ['competition 12 16, interrupt NET_RX 3, interrupt eth0 1'],
    'the innermost counts',
  )
  t.strictSame(
    await reasonsOf([start, leaves, hardirq(6, 'entry'), hardirq(9, 'entry'), returns]),
    ['competition 12 20'],
    'an entry alone proves nothing',
  )
  t.strictSame(
    await reasonsOf([
      start,
      sw(1, 0, 11, 'R+', 93),
      softirq(1, 0, 93, 'entry'),
      softirq(2, 0, 93, 'exit'),
      softirq(2, 0, 93, 'entry'),
      sw(4, 0, 93, 'R+', 12),
      returns,
    ]),
    ['competition 12 17, interrupt NET_RX 3'],
    'a softirq rests while its thread is switched out',
  )
})

await t.test('a packet leads to its sender only if a thread alone raised NET_RX', async t => {
  const after = (...raises) =>
    reasonsOf(
      [
        start,
        sw(1, 0, 11, 'S', 0),
        ...raises.map(how => softirq(50, 1, 13, 'raise', how)),
        softirq(51, 1, 13, 'entry'),
        wake(51, 1, 13, 11, 0, SOFT),
        softirq(51, 1, 13, 'exit'),
      ],
      SLEEPS,
    )
  t.strictSame(await after(TASK), ['work 13 50'])
  t.strictSame(await after(HARD), ['network 11 NET_RX 50'])
  t.strictSame(await after(TASK, HARD), ['network 11 NET_RX 50'])
})

await t.test('a kill is not followed, though the kernel logs it after the wake', async t => {
  const signalled = (sig, ms = 50.2) => [
    start,
    sw(1, 0, 11, 'S', 0),
    wake(50, 1, 13, 11, 0),
    sw(50.1, 0, 0, 'R', 11),
    at(ms - 0.1, 0, 11, 'signal_generate: sig=17 errno=0 code=0 comm=t9 pid=9 grp=1 res=0'),
    at(ms, 1, 13, `signal_generate: sig=${sig} errno=0 code=0 comm=t11 pid=11 grp=1 res=0`),
    sw(60, 1, 13, 'S', 0),
  ]
  t.strictSame(await reasonsOf(signalled(15), SLEEPS), ['waiting 11 49'])
  t.match(
    await textOf(signalled(9), SLEEPS),
    /until it was sent SIGKILL\n.*t13 \(13\) ended the wait, and did not cause it/,
  )
  t.strictSame(await reasonsOf(signalled(15, 58), SLEEPS), ['waiting 11 49'], 'even if its CPU is held back')
  t.strictSame(await reasonsOf(signalled(17), SLEEPS), ['work 13 49'])
})

await t.test('the thread that lets a stopped one go on is not charged', async t => {
  t.strictSame(await reasonsOf([start, sw(1, 0, 11, 'T', 0), wake(50, 1, 13, 11, 0)], SLEEPS), ['stopped 11 49'])
})

await t.test('a wake without flags, by another process, is in doubt', async t => {
  const lines = [start, sw(1, 0, 11, 'S', 0), wake(50, 1, 13, 11, 0, { flags: '....' })]
  t.strictSame(await reasonsOf(lines, SLEEPS), ['work 13 49?'])
})

await t.test('I/O', async t => {
  const done = [complete(301, 1, 13, 8, HARD), wake(301, 1, 13, 11, 0, HARD)]
  const held = (...others) => [
    start,
    attach(0, 11, '/pod'),
    sw(1, 0, 11, 'D', 12),
    ...others,
    issue(298, 12, 8),
    ...done,
  ]
  const blocked = { state: ['blocked'] }
  t.strictSame(await reasonsOf(held(), blocked), ['io_throttling 11 8,0 297, io 11 8,0 3'])
  t.strictSame(await reasonsOf(held(issue(1, 12, 64), complete(201, 1, 13, 64, HARD)), blocked), [
    'io 11 8,0 203, io_throttling 11 8,0 97',
  ])
  t.strictSame(
    await reasonsOf([...held(issue(1, 12, 64)), sw(302, 0, 12, 'S', 11)], blocked),
    ['io 11 8,0 300'],
    'a request in flight keeps the disk busy',
  )
})

await t.test("HarmonyOS's completion thread is not charged for a slow disk", async t => {
  const bare = { flags: '....' }
  const read = (asker, inHandler) =>
    [
      sw(0, 0, 0, 'R', asker),
      sw(0, 1, 92, 'S', 0),
      asker ? issue(1, asker, 8) : [],
      asker === 11 ? [] : sw(1, 0, asker, 'S', 11),
      sw(1, 0, 11, 'S', 0),
      inHandler ? at(31, 1, 0, 'irq_handler_entry: irq=557 name=ufshcd', bare) : [],
      sw(31, 1, 0, 'R', 92),
      complete(31, 1, 92, 8, bare),
      wake(31, 1, 92, 11, 0, bare),
      sw(32, 0, 0, 'R', 11),
    ].flat()
  for (const inHandler of [false, true]) {
    t.strictSame(await reasonsOf(read(11, inHandler), SLEEPS), ['io 11 8,0 30'])
    t.match(await reasonsOf(read(14, inHandler), SLEEPS), [/^\w+ 11 [^,]*30$/], 'nor for the request of another thread')
  }
})

await t.test('reclaim is cut out of a slice exactly', async t => {
  const lines = [
    start,
    at(1, 0, 11, 'tracing_mark_write: B|11|request'),
    at(3, 0, 11, 'mm_compaction_begin: zone_start=0x1 mode=sync'),
    softirq(10, 0, 11, 'entry'),
    softirq(12, 0, 11, 'exit'),
    at(33, 0, 11, 'mm_compaction_end: status=success'),
    at(36, 0, 11, 'tracing_mark_write: E|11'),
  ]
  t.strictSame(await reasonsOf(lines, { slice: /request/ }), ['reclaim 11 28, work 11 5, interrupt NET_RX 2'])
})

await t.test('a slice gets only its own share, and a lock its kind', async t => {
  const mark = (ms, text) => at(ms, 0, 11, `tracing_mark_write: ${text}`)
  const frame = [
    start,
    mark(0, 'B|11|frame'),
    mark(0, 'B|11|measure'),
    mark(52, 'E|11'),
    mark(52, 'B|11|layout'),
    mark(100, 'E|11'),
    mark(100, 'E|11'),
  ]
  t.match(await textOf(frame, { slice: /frame/ }), '52% in measure, 48% in layout')
  t.match(
    (await explained(sample('stalls.txt'), { ...SLEEPS, comm: /locker/, minDur: 2e8 })).text(),
    'waited for holder (309) on a futex',
  )
})

await t.test('cgroups are inherited, and the unified hierarchy wins', async t => {
  const fork = (ms, tid, flags) => at(ms, 0, 11, `task_newtask: pid=${tid} comm=t clone_flags=${flags} oom_score_adj=0`)
  const input = [
    start,
    attach(1, 11, '/cpuset', 3),
    attach(2, 11, '/pod'),
    attach(3, 11, '/blkio', 4),
    fork(4, 21, '1200000'),
    fork(5, 22, '200000000'),
    sw(6, 0, 11, 'S', 21),
  ]
    .flat()
    .join('\n')
  const threads = rowsOf(cli(['--type', 'thread'], { input }).stdout).filter(({ final }) => final)
  t.strictSame(
    threads.map(({ tid, cgroup }) => `${tid} ${cgroup}`),
    ['11 /pod', '13 undefined', '21 /pod', '22 undefined'],
  )
  const slices = rowsOf(cli(['--type', 'sched_slice', '--cgroup', 'pod'], { input }).stdout)
  t.strictSame(
    slices.map(({ tid }) => tid),
    [11, 21],
  )
})

await t.test('reasons add up to their stall, however the history is condensed or the input is cut', async t => {
  const options = { state: ['runnable', 'blocked', 'sleeping'], minDur: 1e6 }
  const whole = await explained(sample('stalls.txt'), options)
  t.strictSame((await explained(sample('stalls.txt'), options, 7)).stalls, whole.stalls)
  const small = await explained(sample('stalls.txt'), { ...options, historyLimits: { entries: 200, nameBytes: 1e6 } })
  const sum = reasons => reasons.reduce((total, { dur }) => total + dur, 0)
  t.ok(whole.stalls.length > 20)
  t.strictSame(
    [...whole.stalls, ...small.stalls].filter(({ dur, reasons }) => dur !== sum(reasons)),
    [],
  )
  t.equal(sum(whole.totals.reasons), whole.totals.stalled_dur)
})

await t.test('intervals give the exact time in any stretch, and never more once they are coarse', async t => {
  const lengths = fc.array(fc.tuple(fc.nat(9), fc.integer({ min: 1, max: 9 })), { maxLength: 60 })
  fc.assert(
    fc.property(lengths, fc.nat(600), fc.nat(600), (pairs, from, length) => {
      const intervals = new IntervalStore(1000, () => -Infinity).table().of(0)
      let [end, exact] = [0, 0]
      for (const [gap, dur] of pairs) {
        intervals.add(end + gap, (end += gap + dur))
        exact += Math.max(0, Math.min(end, from + length) - Math.max(end - dur, from))
      }
      const [before, all] = [intervals.within(from, from + length), intervals.within(0, end)]
      intervals.coarsen()
      return before === exact && intervals.within(from, from + length) <= exact && intervals.within(0, end) === all
    }),
    { seed: 1 },
  )
  t.pass('in all cases')
})

await t.test('evidence stays under its cap through a long stall, and keeps its sum', async t => {
  const store = new IntervalStore(400, () => -Infinity)
  const intervals = store.table().of('NET_RX')
  let most = 0
  for (let index = 0; index < 50_000; index++) {
    intervals.add(10 * index, 10 * index + 3)
    if (store.needsPruning) store.prune(0)
    most = Math.max(most, intervals.length)
  }
  t.ok(most <= 400, `${most} intervals`)
  t.equal(intervals.within(0, 500_000), 150_000)
})

await t.test('each reason has a name, a colour and a phrase of its own', async t => {
  const reasons = REASONS.filter(reason => reason !== unwalked)
  for (const valueOf of [({ name }) => name, ({ color }) => color, ({ name }) => reasonPhrase({ reason: name })])
    t.equal(new Set(reasons.map(valueOf)).size, reasons.length)
})
