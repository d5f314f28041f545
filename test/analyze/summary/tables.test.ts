import t from 'tap'
import { bytesOf, cli, line, mark, ns, pick, receive, sample, send, sw, wakeup } from '../../helpers.js'
import { reportsOfRecords, tableOf, totalsOf } from './fixtures.js'

const span = (type, us, dur, keys) => ({
  type,
  ts: ns(us),
  dur: dur * 1000,
  utid: 1,
  tid: 11,
  pid: 10,
  comm: 't11',
  ...keys,
})
const slice = (us, dur, tid, tgid, name) => [
  mark(us, 0, tid, `B|${tgid}|${name}`, { tgid, comm: 'RenderThread' }),
  mark(us + dur, 0, tid, `E|${tgid}`, { tgid, comm: 'RenderThread' }),
]
const named = (us, tgid, comm) => mark(us, 0, tgid, `I|${tgid}|start`, { tgid, comm })

await t.test("HarmonyOS's low priority numbers are not called real-time", async t => {
  const lines = [
    sw(0, 0, 13, 'S', 0).replace('next_prio=120', 'next_prio=65534'),
    sw(10, 0, 0, 'R+', 12).replace('next_prio=120', 'next_prio=20'),
    wakeup(100, 1, 14, 11),
    sw(5100, 0, 12, 'S', 11),
  ]
  for (const filter of [[], ['-t', '11']])
    t.match(cli(['summary', ...filter], { input: bytesOf(lines) }).stdout, '100% behind t12 (12)')
})

await t.test('the cause of a wait is who had the CPU, not the waker', async t => {
  const lines = [
    sw(0, 0, 0, 'R', 12).replace('next_prio=120', 'next_prio=49'),
    wakeup(100, 1, 13, 11),
    sw(5100, 0, 12, 'S', 11),
  ]
  t.strictSame(tableOf(await totalsOf(lines), 'Worst waits')[1], '5.00ms 10.000100 t11 (11) 100% behind RT t12 (12)')
  const wait = keys => span('thread_state', 0, 4000, { state: 'R', state_class: 'runnable', waker_tid: 13, ...keys })
  const [report] = reportsOfRecords([
    wait({ behind_tid: 12, behind_dur: 1e6, idle_dur: 3e6 }),
    wait({ behind_tid: 12, behind_prio: 120, behind_dur: 2e6, queue_inferred: true }),
    wait({}),
  ])
  t.strictSame(
    tableOf(report, 'Worst waits')
      .slice(1)
      .map(row => row.split('(11) ')[1]),
    ['75% its CPU was idle', '~50% behind tid 12', '-'],
  )
})

await t.test('slices are added up by process, without their serial numbers', async t => {
  const report = await totalsOf([
    named(0, 10, 'mail'),
    ...slice(10, 100, 11, 10, 'doFrame 641508'),
    ...slice(200, 300, 12, 10, 'doFrame 641509'),
    ...slice(600, 50, 21, 20, 'doFrame 7'),
    named(700, 20, 'maps'),
  ])
  t.strictSame(
    report.slices.map(row => pick(row, 'name', 'process', 'pid', 'count', 'p50', 'p99')),
    [
      ['doFrame', 'mail', 10, 2, 100_000, 300_000],
      ['doFrame', 'maps', 20, 1, 50_000, 50_000],
    ],
  )
})

await t.test('processes of one name are told apart, and a slice without an end gives a lower bound', async t => {
  const lines = [
    named(0, 10, 'app'),
    named(0, 20, 'app'),
    mark(0, 0, 10, 'B|10|load', { comm: 'app' }),
    ...slice(100, 50, 21, 20, 'load'),
  ]
  t.strictSame(tableOf(await totalsOf(lines), 'Slices').slice(1), [
    'load app (10) 1 >150us >150us >150us >150us 10.000000',
    'load app (20) 1 50.0us 50.0us 50.0us 50.0us 10.000100',
  ])
})

await t.test('binder calls are added up by process, and one-way calls come last', async t => {
  const call = (us, id, tid, server) => [
    send(us, 0, tid, id),
    receive(us + 10, 1, server, id),
    send(us + 30, 1, server, id + 1, { reply: 1, to: tid }),
    receive(us + 40, 0, tid, id + 1),
  ]
  const report = await totalsOf([
    ...call(0, 1, 11, 201),
    ...call(100, 3, 12, 202),
    send(200, 0, 11, 5, { flags: 0x11 }),
    receive(900, 1, 201, 5),
    // The processes are learnt only after the calls.
    ...[10, 11, 12].map(tid => mark(1000, 0, tid, 'I|10|x', { tgid: 10 })),
    named(1000, 200, 'server'),
  ])
  t.strictSame(
    report.binder_calls.map(row =>
      pick(row, 'caller', 'caller_pid', 'server', 'server_pid', 'oneway', 'count', 'dur', 'queue_dur'),
    ),
    [
      ['t10', 10, 'server', 200, false, 2, 80_000, 20_000],
      ['t10', 10, 'server', 200, true, 1, 700_000, 700_000],
    ],
  )
  t.strictSame(
    [tableOf(report, 'Binder calls').length, tableOf(report, 'One-way')[1]],
    [2, 't10 server 3 1 700us 700us 10.000200'],
  )
})

await t.test('idle kernel threads stay out of the blocked tables', async t => {
  const names = tid => (tid > 20 ? `kworker/0:${tid}` : `t${tid}`)
  const wait = (us, dur, tid, state, caller) => [
    sw(us, 0, tid, state, 0, { names }),
    line(us + dur, 0, 0, `sched_blocked_reason: pid=${tid} iowait=0 caller=${caller}`),
    wakeup(us + dur, 0, 0, tid, { names }),
    sw(us + dur, 0, 0, 'R', tid, { names }),
  ]
  const report = await totalsOf([
    ...wait(0, 900, 21, 'D', 'worker_thread+0x98/0x4c0'),
    ...wait(1000, 30, 21, 'D', 'i2c_xfer+0x8/0x10'),
    ...wait(1100, 40, 21, 'D', 'i2c_xfer+0x8/0x10'),
    ...wait(1200, 500, 21, 'S', 'do_poll'),
    sw(2000, 0, 21, 'D', 0, { names }),
    mark(9000, 1, 11, 'I|11|end'),
  ])
  const rows = table => table.map(row => pick(row, 'name', 'dur'))
  t.strictSame(
    [rows(report.blocked_functions), rows(report.sleeping_functions)],
    [[['i2c_xfer+0x8/0x10', 70_000]], [['do_poll', 500_000]]],
  )
  t.strictSame(tableOf(report, 'Worst blocked').slice(1), ['40.0us 10.001100 kworker/0:21 (21) D-NIO i2c_xfer -'])
})

await t.test('syscalls, functions and workqueue items stay out of the table of markers', async t => {
  const of = (category, name, dur, keys) => span('slice', 0, dur, { category, name, ...keys })
  const [report] = reportsOfRecords([
    of('marker', 'draw', 1),
    of('syscall', 'syscall 17', 50, { ret: -11 }),
    of('syscall', 'syscall 17', 30, { ret: 4096 }),
    of('syscall', 'syscall 18', 20),
    of('function', 'vfs_read', 40),
    of('workqueue', 'vmstat_update', 5, { pid: 31 }),
    of('workqueue', 'vmstat_update', 5, { pid: 32 }),
  ])
  const starts = (title, cells) =>
    tableOf(report, title)
      .slice(1)
      .map(row => row.split(' ').slice(0, cells).join(' '))
  t.strictSame(
    [starts('Slices', 1), starts('Kernel functions', 1), starts('Kernel work', 3)],
    [['draw'], ['vfs_read'], ['vmstat_update workqueue 2']],
  )
  t.strictSame(
    report.syscalls.map(row => pick(row, 'name', 'count', 'errors', 'dur')),
    [
      ['syscall 17', 2, 1, 80_000],
      ['syscall 18', 1, 0, 20_000],
    ],
  )
})

await t.test('block I/O is added up by device and operation', async t => {
  const request = (device, rwbs, dur, keys) => span('io', 100, dur, { device, rwbs, bytes: 4096, ...keys })
  const [report] = reportsOfRecords([
    request('8,0', 'WS', 300, { queued_ts: ns(90) }),
    request('8,0', 'FWFS', 200, { errno: -5 }),
    request('8,0', 'RA', 90),
    request('8,0', 'FF', 80, { bytes: 0 }),
    request('8,16', 'DS', 70),
  ])
  t.strictSame(
    report.io.map(row => pick(row, 'device', 'operation', 'count', 'bytes', 'errors', 'queue_dur', 'max').join(' ')),
    [
      '8,0 write 2 8192 1 10000 300000',
      '8,0 read 1 4096 0 0 90000',
      '8,0 flush 1 0 0 0 80000',
      '8,16 discard 1 4096 0 0 70000',
    ],
  )
})

await t.test('a mainline recording fills the tables of requests, syscalls and blocked functions', async t => {
  const report = await totalsOf(sample('disk.txt'))
  t.match(tableOf(report, 'Block I/O').slice(1), [/^254,0 read 448KiB /, /^254,0 flush 0 /, /^254,0 write 64.0KiB /])
  t.equal(report.syscalls.find(({ name }) => name === 'pread64').count, 7)
  t.strictSame(
    report.blocked_functions.map(row => pick(row, 'name', 'count')),
    [['submit_bio_wait', 5]],
  )
  const [wait] = (await totalsOf(sample('disk.txt'), { top: 1 })).worst_blocked_waits
  t.ok(wait.kernel_stack.length > 1, '`top` cuts tables, not stacks')
})
