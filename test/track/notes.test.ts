import t from 'tap'
import { noteLine } from '../../lib/model/notes.js'
import { bytesOf, cli, convert, line, ns, pick, rowsOf, sw, wakeup } from '../helpers.js'

const note = args => noteLine({ run: 'r', ...args }).trimEnd()
const HOST = note({ note: 'host', hostname: 'db1', kernel: '6.12', ts: ns(0), time: '2026-03-04T10:00:00.000Z' })
const blocked = (tid, ...stack) => note({ note: 'blocked', tid, pid: tid, comm: 'writer', stack })
/** CPU 1 switches every 100 ms. */
const ticks = (from, to) =>
  Array.from({ length: to - from }, (_, at) =>
    sw((from + at) * 1e5, 1, 20 + ((from + at) % 2), 'S', 21 - ((from + at) % 2)),
  )
const explain = (lines, ...flags) => cli(['explain', '-q', ...flags], { input: bytesOf(lines) }).stdout
const stalls = lines => rowsOf(explain(lines, '--json')).filter(({ type }) => type === 'stall')

await t.test('a thread that was blocked already is a hang, with its place, cgroup, host and time', async t => {
  const cgroup = note({ note: 'cgroup', cgroup: '/db', tids: [11] })
  const trace = [HOST, cgroup, blocked(11, 'percpu_rwsem_wait', 'vfs_write'), blocked(12, 'kthread'), ...ticks(1, 13)]
  t.strictSame(
    stalls(trace).map(stall => pick(stall, 'tid', 'ongoing', 'dur', 'began_earlier', 'cgroup', 'hostname', 'time')),
    [
      [11, true, 1e9, true, '/db', 'db1', '2026-03-04T10:00:00.100Z'],
      [11, undefined, 1.1e9, true, '/db', 'db1', '2026-03-04T10:00:00.100Z'],
    ],
  )
  t.match(explain(trace), /writer \(11\).*so far\s+at vfs_write[^]*began earlier/)
})

await t.test('its wake ends the span, and its next wait is an ordinary one', async t => {
  const trace = [
    blocked(11),
    sw(0, 0, 0, 'R', 12),
    wakeup(50, 0, 12, 11),
    sw(60, 0, 12, 'S', 11),
    sw(70, 0, 11, 'D', 0),
  ]
  const { of, states } = await convert(trace)
  t.strictSame(states(11), ['D 0-50', 'R 50-60', 'Running 60-70', 'D 70-70 end'])
  t.strictSame(
    of('thread_state', { began_earlier: true }).map(({ waker_tid }) => waker_tid),
    [12],
  )
})

await t.test('a later note brings back a hang that a loss has hidden, and leaves a sound span alone', async t => {
  const start = [HOST, sw(0, 0, 0, 'R', 11), sw(10, 0, 11, 'D', 0), ...ticks(1, 3)]
  const hangs = middle =>
    stalls([...start, ...middle, ...ticks(4, 16)])
      .filter(({ ongoing }) => ongoing)
      .map(stall => pick(stall, 'ts', 'began_earlier'))
  const loss = ['CPU:1 [LOST 5 EVENTS]', ...ticks(3, 4)]
  t.strictSame(hangs(loss), [])
  t.strictSame(hangs([...loss, blocked(11)]), [[ns(4e5), true]])
  t.strictSame(hangs([...ticks(3, 4), blocked(11)]), [[ns(10), undefined]])
})

await t.test("the recorder's own threads have no stalls in a replay, and are still causes", async t => {
  const trace = [
    note({ note: 'own', pid: 50, tids: [50, 51] }),
    sw(0, 0, 0, 'R', 50),
    line(1, 0, 50, 'task_newtask: pid=52 comm=ftrace-stream clone_flags=3d0f00 oom_score_adj=0'),
    ...[51, 52, 11].map(tid => wakeup(10, 0, 50, tid)),
    sw(50_000, 0, 50, 'S', 11),
    sw(50_010, 0, 11, 'S', 51),
    sw(50_020, 0, 51, 'S', 52),
  ]
  t.strictSame(
    stalls(trace).map(({ tid, reasons }) => [tid, reasons[0].tid]),
    [[11, 50]],
  )
  t.notMatch(
    JSON.stringify(JSON.parse(cli(['summary', '--json'], { input: bytesOf(trace) }).stdout).worst_waits),
    /"tid":5[12]/,
  )
})

await t.test('the host passes filters, and a note alone makes no thread', async t => {
  const trace = [HOST, note({ note: 'cgroup', cgroup: '/', tids: [99] }), ...ticks(1, 3)]
  t.strictSame((await convert(trace)).of('thread', { tid: 99 }), [])
  t.match((await convert(trace, { tid: 20 })).records[0], { type: 'host', hostname: 'db1', ts: ns(0) })
})
