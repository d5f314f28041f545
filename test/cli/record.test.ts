import { gunzipSync } from 'node:zlib'
import t from 'tap'
import { bytesOf, cli, line, ROOT, rowsOf, sample, sw } from '../helpers.js'
import { ANDROID, EXPECTED } from './fixtures.js'
import { EVENTS, live as liveWithNotes, withoutNotes } from './live-run.js'

function live(...args) {
  const run = liveWithNotes(...args)
  return { ...run, ended: run.ended.then(result => ({ ...result, stdout: withoutNotes(result.stdout) })) }
}

const record = (t, ...args) => live(t, ['record', ...args])

await t.test('it sets up its own instance, streams, saves and cleans up', async t => {
  const { ended, left, read } = record(
    t,
    '--duration',
    '50ms',
    '--events',
    'irq,sched_migrate_task,block',
    '--buffer-size',
    '2m',
    '--save',
    'DIR/raw.txt',
  )
  const { status, stdout, stderr } = await ended
  t.strictSame([status, stdout, stderr, left()], [0, String(sample('android.ndjson')), '', []])
  t.equal(withoutNotes(read('raw.txt')), String(sample('android.txt')))
  t.strictSame(
    read('removed/set_event').trimEnd().split('\n').sort(),
    EVENTS.filter(event => event !== 'irq:tasklet_entry').sort(),
  )
  t.strictSame(
    ['buffer_size_kb', 'options/record-tgid', 'tracing_on'].map(file => read(`removed/${file}`)),
    ['2048\n', '1\n', '0\n'],
  )
})

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  await t.test(`${signal} writes the open spans and removes the instance`, async t => {
    const { child, until, ended, left } = record(t)
    await until(/sched_slice/)
    t.equal(left().length, 1)
    child.kill(signal)
    const result = await ended
    t.strictSame([result.signal, result.stdout, left()], [signal, String(sample('android.ndjson')), []])
  })
}

await t.test('a closed pipe removes the instance', async t => {
  const { child, ended, left, read } = record(t, '--save', 'DIR/raw.txt.gz')
  child.stdout.destroy()
  const { status, stderr } = await ended
  t.strictSame([status, stderr, left(), read('removed/tracing_on')], [0, '', [], '0\n'])
  t.strictSame(withoutNotes(gunzipSync(read('raw.txt.gz', null))), String(sample('android.txt')))
})

const FAILURES = [
  [
    'an unknown clock',
    ['--clock', 'sundial'],
    /^ftrace-stream: .*no clock "sundial"; it has local, global, mono, x86-tsc\n$/,
  ],
  ['a failed write', ['-o', '/dev/full'], /^ftrace-stream: cannot write \/dev\/full: no space left on device\n$/],
  [
    'a file that cannot be saved',
    ['--save', 'DIR/no/raw.txt'],
    /^ftrace-stream: cannot write .*raw.txt: no such file or directory\n$/,
  ],
  [
    'an unknown event',
    ['--events', 'sched_swtich'],
    /^ftrace-stream: this kernel has no event "sched_swtich"; see .*available_events.*\n$/,
  ],
]
for (const [name, args, message] of FAILURES) {
  await t.test(`${name} gets one line and leaves no instance`, async t => {
    const { ended, left } = record(t, ...args)
    const { status, stderr } = await ended
    t.strictSame([status, left()], [1, []])
    t.match(stderr, message)
  })
}

await t.test('no permission and no tracefs say what to do', async t => {
  process.env.FAKE_DENIED = '1'
  const { ended } = record(t)
  delete process.env.FAKE_DENIED
  t.match(await ended, {
    status: 1,
    stderr: /^ftrace-stream: cannot make the instance .*: permission denied; run it as root.*\n$/,
  })
  t.match(cli(['record', '--tracefs', `${ROOT}samples`]), {
    status: 1,
    stderr: /^ftrace-stream: no tracefs at .*mount -t tracefs.*\n$/,
  })
})

await t.test('markers are copied only while tracing is on, and the flags reach the instance', async t => {
  const { ended, read } = record(t, '--duration', '1ms', '--stacks', '--clock', 'mono')
  await ended
  const log = read('log').trimEnd().split('\n')
  t.strictSame(log.slice(-4), [
    'tracing_on 1',
    'options/copy_trace_marker 1',
    'options/copy_trace_marker 0',
    'tracing_on 0',
  ])
  t.equal(log.indexOf('options/copy_trace_marker 1'), log.length - 3)
  for (const entry of [
    'options/sym-addr 0',
    'trace_clock mono',
    'events/sched/sched_switch/trigger stacktrace if prev_state & 3',
  ])
    t.ok(log.includes(entry), entry)
})

for (const command of [['events'], ['summary', '--json'], ['critical-path', '-t', '4312']]) {
  await t.test(`${command[0]} --live gives what it gives for the same text in a file`, async t => {
    const { ended, left } = live(t, [...command, '--live', '--duration', '1ms'])
    t.strictSame([(await ended).stdout, left()], [cli([...command, ANDROID]).stdout, []])
  })
}

const COMMANDS = [
  ['its status is passed on, and its output goes to stderr', ['--', 'sh', '-c', 'echo hi; exit 7'], 7, 'hi\n'],
  ['its death by a signal is passed on', ['--', 'sh', '-c', 'kill -9 $$'], 137, ''],
  [
    'it may be missing',
    ['--', 'no-such-program'],
    127,
    'ftrace-stream: cannot run "no-such-program": command not found\n',
  ],
  ['it is ended with the trace', ['--duration', '50ms', '--', 'sleep', '600'], 0, ''],
]
for (const [name, args, status, stderr] of COMMANDS) {
  await t.test(`a traced command: ${name}`, async t => {
    const { ended, left } = record(t, ...args)
    t.strictSame([await ended, left()], [{ status, signal: null, stdout: EXPECTED, stderr }, []])
  })
}

await t.test('with -o, a traced command keeps standard output', async t => {
  const { ended, read } = record(t, '-o', 'DIR/out', '--', 'echo', '--help', '-q=1')
  t.strictSame([(await ended).stdout, withoutNotes(read('out'))], ['--help -q=1\n', EXPECTED])
})

await t.test('SIGTERM reaches a traced command', async t => {
  const script = 'trap "echo ended >&2; exit" TERM; echo ready >&2; while :; do sleep 0.05; done'
  const { child, ended, left } = record(t, '--', 'sh', '-c', script)
  child.stderr.once('data', () => child.kill('SIGTERM'))
  t.strictSame(
    [await ended, left()],
    [{ status: null, signal: 'SIGTERM', stdout: EXPECTED, stderr: 'ready\nended\n' }, []],
  )
})

await t.test('a copy that cannot be saved ends the trace, and loses no record', async t => {
  const { status, stdout, stderr } = await record(t, '--save', '/dev/full').ended
  t.strictSame(
    [status, stdout, stderr],
    [1, EXPECTED, 'ftrace-stream: cannot write /dev/full: no space left on device\n'],
  )
})

await t.test('--children keeps the command and its descendants, and nothing of a later owner of a tid', async t => {
  const born = (us, by, tid, flags) =>
    line(us, 0, by, `task_newtask: pid=${tid} comm=x clone_flags=${flags} oom_score_adj=0`)
  const runs = (us, tid) => [sw(us, 1, 0, 'R', tid), sw(us + 1, 1, tid, 'S', 0)]
  const buffer = bytesOf([
    born(0, 50, 51, '3d0f00'),
    born(1, 50, 60, '1200000'),
    born(2, 60, 61, '3d0f00'),
    born(3, 61, 62, '1200000'),
    born(4, 9, 63, '1200000'),
    ...[51, 60, 61, 62, 63].flatMap((tid, turn) => runs(10 + 2 * turn, tid)),
    born(30, 9, 62, '1200000'),
    ...runs(40, 62),
  ])
  const { stdout } = await live(t, ['record', '--type', 'sched_slice', '--children', '--', 'true'], buffer).ended
  t.strictSame(
    rowsOf(stdout).map(({ tid }) => tid),
    [60, 61, 62],
  )
})

for (const signal of ['SIGQUIT', 'SIGUSR2']) {
  await t.test(`${signal} ends the run at once, and still removes the instance`, async t => {
    const { child, until, ended, left } = record(t)
    await until(/sched_slice/)
    child.kill(signal)
    t.strictSame([(await ended).signal, left()], [signal, []])
  })
}

await t.test('the saved copy may not be the output under another name', async t => {
  const folder = t.testdir({ out: '', link: t.fixture('symlink', 'out') })
  t.match(cli(['record', '--tracefs', folder, '-o', `${folder}/out`, '--save', `${folder}/link`]), {
    status: 2,
    stderr: /need different files/,
  })
})
