import t from 'tap'
import { convert, line, mark, pick, sw, track } from '../../helpers.js'

const calls = (texts, options = {}) =>
  track(
    texts.map((text, us) => line(us, 0, 11, text)),
    options,
  )
const countsOf = run => pick(run.stats, 'unmatched_syscall_exits', 'unfinished_syscalls')

await t.test('every way to print a syscall', async t => {
  const path = 'int dfd: 0xffffff9c, const char * filename: 0x7f3d "/a) -> b"'
  for (const [texts, wanted] of [
    [
      ['sys_getpid()', 'sys_getpid -> 0x7e'],
      ['getpid', undefined, 126],
    ],
    [
      [`sys_openat(${path})`, 'sys_openat -> 0xfffffffffffffffe'],
      ['openat', path, -2],
    ],
    [
      ['sys_enter_rt_sigaction: sig: 0x00000002', 'sys_exit_rt_sigaction: 0x0'],
      ['rt_sigaction', 'sig: 0x00000002', 0],
    ],
    [
      ['sys_enter_close: __syscall_nr=3 fd=0x5', 'sys_exit_close: __syscall_nr=3 ret=0x0'],
      ['close', 'fd=0x5', 0],
    ],
    [
      ['sys_enter: NR 17 (5, 7f00, 0)', 'sys_exit: NR 17 = -11'],
      ['syscall 17', '5, 7f00, 0', -11],
    ],
    [
      ['sys_enter: id=17', 'sys_exit: id=17 ret=9'],
      ['syscall 17', undefined, 9],
    ],
    [
      ['sys_ptrace(a: 1)', 'sys_ptrace -> 0x20000000000001'],
      ['ptrace', 'a: 1', undefined],
    ],
    [
      ['sys_read(fd: 5)', 'sys_read -> 0xfffffff5'],
      ['read', 'fd: 5', -11],
    ],
    [
      ['sys_lseek(fd: 5)', 'sys_lseek -> 0xfffffff5'],
      ['lseek', 'fd: 5', 0xfffffff5],
    ],
    [
      ['sys_execveat(fd: 5)', 'sys_execve -> 0x0'],
      ['execveat', 'fd: 5', 0],
    ],
    [
      ['sys_enter: NR 15 (0)', 'sys_exit: NR -1 = 0'],
      ['syscall 15', '0', 0],
    ],
  ]) {
    const run = await calls(texts)
    const slices = run.of('slice').map(slice => pick(slice, 'name', 'arguments', 'ret', 'dur', 'incomplete'))
    t.strictSame([slices, countsOf(run)], [[[...wanted, 1000, undefined]], [0, 0]], texts[0])
  }
})

await t.test('named and raw events of one call make one slice, in either order', async t => {
  const [enters, exits] = [
    ['sys_enter: NR 0 (5)', 'sys_read(fd: 5)'],
    ['sys_exit: NR 0 = 1', 'sys_read -> 0x1'],
  ]
  const run = await calls([...enters, ...exits, ...enters.toReversed(), ...exits.toReversed()])
  t.strictSame(
    [run.named('slice'), countsOf(run)],
    [
      ['read 0-2', 'read 4-6'],
      [0, 0],
    ],
  )
  t.equal(run.of('slice')[0].arguments, 'fd: 5')
})

await t.test('a missing enter or exit is counted, and lends nothing to another call', async t => {
  const run = await calls([
    'sys_clone -> 0x0',
    'sys_read(fd: 5)',
    'sys_write(fd: 1)',
    'sys_close -> 0x0',
    'sys_rt_sigreturn()',
    'sys_getpid()',
    'sys_getpid -> 0xb',
  ])
  t.strictSame(run.named('slice'), ['read 1-2 lost', 'write 2-3 lost', 'getpid 5-6'])
  t.strictSame([run.of('slice')[1].ret, countsOf(run), run.stats.unmatched_slice_ends], [undefined, [2, 3], 0])
})

await t.test('exit ends with its thread, and exec goes on under the new tid', async t => {
  const options = { tgid: 11 }
  const run = await convert([
    sw(0, 0, 0, 'R', 11),
    sw(0, 1, 0, 'R', 12),
    line(1, 1, 12, 'sys_execve(filename: 4a)', options),
    line(2, 0, 11, 'sys_exit(error_code: 0)', options),
    sw(3, 0, 11, 'Z', 0, options),
    line(4, 1, 11, 'sched_process_exec: filename=/bin/b pid=11 old_pid=12', options),
    line(5, 1, 11, 'sys_execve -> 0x0', options),
  ])
  t.strictSame(
    [run.named('slice'), countsOf(run)],
    [
      ['exit 2-3 end', 'execve 1-5'],
      [0, 1],
    ],
  )
})

await t.test('a marker crosses the write that makes it, and loss marks a syscall', async t => {
  const write = (us, text) => [
    line(us, 0, 11, 'sys_write(fd: 3)'),
    mark(us + 1, 0, 11, text),
    line(us + 2, 0, 11, 'sys_write -> 0x4'),
  ]
  const run = await convert([
    ...write(0, 'B|11|draw'),
    ...write(3, 'E|11'),
    line(6, 0, 11, 'sys_read(fd: 5)'),
    'CPU:0 [LOST 9 EVENTS]',
    line(9, 0, 11, 'sys_read -> 0x1'),
  ])
  t.strictSame(run.named('slice'), ['write 0-2', 'draw 1-4', 'write 3-5', 'read 6-9 lost'])
})

await t.test('long arguments count towards the cap', async t => {
  const run = await calls([`sys_write(buf: ${'x'.repeat(2000)})`], { limits: { openSpans: 4 } })
  t.strictSame(run.named('slice'), ['write 0-0 evicted'])
})

await t.test("the function tracer's call of a function named sys_* is no syscall", async t => {
  const calls = ['sys_read(fd=3) <-do_syscall_64', 'sys_sync() <-do_syscall_64', 'sys_read(fd=3, count=1)']
  const run = await convert(calls.map((text, us) => line(us, 0, 11, text)))
  t.strictSame(run.of('slice'), [])
  const write = await convert([
    line(0, 0, 11, 'sys_write(fd: 1, buf: 0x1 "a) <-b")'),
    line(5, 0, 11, 'sys_write -> 0x6'),
  ])
  t.strictSame(write.named('slice'), ['write 0-5'], 'but text that a syscall writes may look like one')
})
