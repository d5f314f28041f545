import { writeFileSync } from 'node:fs'
import t from 'tap'
import { LiveNotes } from '../../lib/input/live-notes.js'
import { Proc } from '../../lib/input/proc.js'
import { rowsOf } from '../helpers.js'

const status = (state, switches = 5) =>
  `Name:\tState:\tD\nState:\t${state} (x)\nvoluntary_ctxt_switches:\t${switches}\nnonvoluntary_ctxt_switches:\t1\n`
const processOf = (pid, cgroup, state, files = {}) => ({
  [pid]: { cgroup, task: { [pid]: { status: status(state), comm: `t${pid}\n`, ...files } } },
})

function notesOn(t, processes, sharesPids = true) {
  const root = t.testdir(Object.assign({ self: { task: { 50: {}, 51: {} } } }, ...processes))
  const instance = { ownPid: 50, clock: 'mono', probes: [], now: () => 7e9 }
  return { root, notes: new LiveNotes(instance, new Proc(root), sharesPids) }
}

const read = (text, kind) => rowsOf(text.replaceAll('# ftrace-stream: ', '')).filter(({ note }) => note === kind)
const cgroups = text => read(text, 'cgroup').map(({ cgroup, tids }) => `${cgroup} ${tids}`)

await t.test('the first notes have the host, our threads, cgroups, and where threads are blocked', async t => {
  const stack = '[<0>] nfs_wait_bit_killable+0x11/0x70 [nfs]\n[<0>] vfs_write+0x1/0x2\n'
  const text = notesOn(t, [
    processOf(11, '0::/web\n', 'D', { stack }),
    processOf(12, '5:cpuset:/no\n4:cpu,cpuacct:/old\n0::/no\n', 'D', { wchan: 'pipe_lock' }),
    processOf(13, '0::/web\n', 'D', { wchan: '0' }),
    processOf(14, '', 'S'),
  ]).notes.first()
  t.match(read(text, 'host'), [{ ts: 7e9, clock: 'mono', time: /^\d{4}-.*Z$/ }])
  t.match(read(text, 'own'), [{ pid: 50, tids: [50, 51] }])
  t.strictSame(cgroups(text), ['/web 11,13', '/old 12'])
  t.strictSame(
    read(text, 'blocked').map(({ comm, stack }) => [comm, ...stack]),
    [['t11', 'nfs_wait_bit_killable', 'vfs_write'], ['t12', 'pipe_lock'], ['t13']],
  )
})

await t.test('a thread that ran while tracing started is not noted as blocked', async t => {
  const { root, notes } = notesOn(t, [processOf(11, '', 'D'), processOf(12, '', 'D'), processOf(13, '', 'S')])
  writeFileSync(`${root}/11/task/11/status`, status('D', 6))
  writeFileSync(`${root}/12/task/12/status`, status('R'))
  writeFileSync(`${root}/13/task/13/status`, status('D'))
  t.strictSame(read(notes.first(), 'blocked'), [])
})

await t.test('a pid namespace gives no note of a thread', async t => {
  const text = notesOn(t, [processOf(11, '0::/web\n', 'D')], false).notes.first()
  t.strictSame([cgroups(text), read(text, 'blocked'), read(text, 'own')[0].tids], [[], [], []])
})

await t.test('a cgroup namespace gives no cgroups', async t => {
  const text = notesOn(t, [processOf(2, '0::/../..\n', 'S'), processOf(11, '0::/\n', 'D')]).notes.first()
  t.strictSame([cgroups(text), read(text, 'blocked').length], [[], 1])
})

await t.test(
  'a process that is started inside a cgroup is looked up, with the children that it has by then',
  async t => {
    const { notes } = notesOn(
      t,
      [11, 12, 13].map(pid => processOf(pid, '0::/job\n', 'S')),
    )
    const birth = (tid, pid, clone_flags) => ({ event: 'task_newtask', tid, args: { pid, clone_flags } })
    notes.first()
    notes.observe([birth(1, 11, 0x200004100), birth(11, 12, 0), birth(1, 13, 0)])
    t.strictSame([cgroups(notes.later()), notes.later()], [['/job 11,12'], ''])
  },
)

await t.test('after lost events, /proc is read again, but not for each loss', async t => {
  const { notes } = notesOn(t, [processOf(11, '0::/web\n', 'D')])
  const blockedAfterLoss = () => {
    notes.observe([{ event: 'lost' }])
    return [notes.later(), notes.later()].map(text => read(text, 'blocked').length)
  }
  notes.first()
  t.strictSame(
    [blockedAfterLoss(), blockedAfterLoss()],
    [
      [0, 1],
      [0, 0],
    ],
  )
})
