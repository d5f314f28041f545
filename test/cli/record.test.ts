import { readdirSync, readFileSync } from 'node:fs'
import t from 'tap'
import { cli, ROOT, sample, start } from '../helpers.js'

const EVENTS = [
  'sched:sched_switch',
  'sched:sched_waking',
  'sched:sched_migrate_task',
  'task:task_newtask',
  'irq:softirq_entry',
  'irq:tasklet_entry',
  'block:block_rq_issue',
]

function record(t, ...args) {
  const tracefs = t.testdir({
    instances: {},
    available_events: `${EVENTS.join('\n')}\n`,
    buffer: sample('android.txt'),
  })
  const running = start(
    ['record', '--tracefs', tracefs, ...args.map(arg => arg.replace('DIR', tracefs))],
    ['--import', `${ROOT}test/cli/fake-kernel.js`],
  )
  return {
    ...running,
    left: () => readdirSync(`${tracefs}/instances`),
    read: file => readFileSync(`${tracefs}/${file}`, 'utf8'),
  }
}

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
  t.equal(read('raw.txt'), String(sample('android.txt')))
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
  const { child, ended, left, read } = record(t)
  child.stdout.destroy()
  const { status, stderr } = await ended
  t.strictSame([status, stderr, left(), read('removed/tracing_on')], [0, '', [], '1\n'])
})

const FAILURES = [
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
