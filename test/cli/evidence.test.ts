// What a live run does to the kernel besides tracing the scheduler, and what it leaves.
import { readdirSync, readFileSync } from 'node:fs'
import t from 'tap'
import { bytesOf, sw } from '../helpers.js'
import { EVENTS, live } from './live-run.js'

const BUFFER = bytesOf([sw(0, 0, 0, 'R', 11), sw(5, 0, 11, 'S', 0)])
const OTHER_TOOL = 'p:kprobes/mine do_sys_open\n'
const MORE = ['irq:softirq_raise', 'signal:signal_generate', 'rust_binder:binder_transaction', 'ftrace_stream_7:x']
const KERNEL = { available_events: [...EVENTS, ...MORE].join('\n'), kprobe_events: OTHER_TOOL }

async function run(t, args, files = {}) {
  const running = live(t, [...args, '--duration', '1ms'], BUFFER, { ...KERNEL, ...files })
  const { status, stderr } = await running.ended
  const lines = file => running.read(file).trimEnd().split('\n')
  const group = `ftrace_stream_${running.child.pid}`
  const events = lines('removed/set_event').map(event => event.replace(group, 'GROUP'))
  // To the stand-in kernel, the command is in a pid namespace.
  const warnings = stderr.split('\n').filter(line => line && !/pid namespace|no wake events/.test(line))
  return { ...running, status, events, warnings, log: lines('log') }
}

const PLAIN = [...EVENTS.slice(0, 4), 'rust_binder:binder_transaction']

await t.test('explain records evidence, filtered, and takes only its own kprobes away', async t => {
  const { events, log, warnings, read, left } = await run(t, ['explain', '--live'])
  const probes = ['GROUP:cfs_throttle', 'GROUP:cfs_throttled', 'GROUP:cfs_unthrottle']
  t.strictSame(events, [...PLAIN, 'irq:softirq_entry', 'block:block_rq_issue', ...MORE.slice(0, 2), ...probes])
  for (const entry of [
    'events/sched/sched_switch/trigger stacktrace if prev_state & 2',
    'events/irq/softirq_raise/filter vec == 3',
    'syscall_user_buf_size 0',
  ])
    t.ok(log.includes(entry), entry)
  t.strictSame([warnings, read('kprobe_events'), left()], [[], OTHER_TOOL, []])
})

await t.test('what the user asks for is not filtered, and no wildcard takes the kprobes of another run', async t => {
  const { events, log } = await run(t, ['explain', '--live', '--stacks', '--events', '*'])
  t.strictSame([events.includes('ftrace_stream_7:x'), log.filter(entry => entry.includes('/filter'))], [false, []])
  t.ok(log.includes('events/sched/sched_switch/trigger stacktrace if prev_state & 3'))
})

for (const args of [['record'], ['explain', '--live', '--no-evidence']]) {
  await t.test(`${args.join(' ')} records none`, async t => {
    const { events, log } = await run(t, args)
    t.strictSame([events, log.filter(entry => entry.includes('trigger'))], [PLAIN, []])
  })
}

await t.test('a function that the kernel lacks costs one warning, and no kprobe is enabled or noted', async t => {
  const args = ['explain', '--live', '--save', 'DIR/raw.txt']
  const { status, events, warnings, read } = await run(t, args, { missing_function: 'unthrottle_cfs_rq' })
  t.strictSame([status, events.filter(event => event.includes('GROUP')), read('kprobe_events')], [0, [], OTHER_TOOL])
  t.match(warnings.join('\n'), /^.*cannot watch CPU quotas \(this kernel has no function unthrottle_cfs_rq\).*$/)
  t.notMatch(read('raw.txt'), '"probes"')
})

await t.test('a kernel without stacks costs one warning, unless they were asked for', async t => {
  const { status, warnings } = await run(t, ['explain', '--live'], { no_triggers: '' })
  t.match([status, warnings.length, warnings[0]], [0, 1, /cannot record stacks \(invalid argument\)/])
  const asked = live(t, ['explain', '--live', '--stacks'], BUFFER, { no_triggers: '' })
  t.match(await asked.ended, { status: 1, stderr: /leave out --stacks/ })
})

await t.test(
  "a killed run's instance and kprobes are removed, and those of live runs and other tools stay",
  async t => {
    const probe = pid => `p:ftrace_stream_${pid}/cfs_throttle throttle_cfs_rq\n`
    const kept = `${OTHER_TOOL}${probe('1_2')}${probe('viewer')}`
    const { warnings, left, read } = await run(t, ['record'], {
      instances: {
        'ftrace-stream-9000001': {},
        'ftrace-stream-1-2': { open_file: '' },
        'ftrace-stream-viewer': {},
        rasdaemon: {},
      },
      kprobe_events: kept + probe(9000001) + probe(9000002),
    })
    t.strictSame([left(), read('kprobe_events')], [['ftrace-stream-1-2', 'ftrace-stream-viewer', 'rasdaemon'], kept])
    t.match(warnings, [/removed what a killed run had left: ftrace-stream-9000001, ftrace-stream-9000002$/])
  },
)

await t.test('the threads are called ftrace-stream', { skip: process.platform !== 'linux' }, async t => {
  const { child, until, ended } = live(t, ['record'])
  await until(/sched_slice/)
  const folder = `/proc/${child.pid}/task`
  const names = readdirSync(folder).map(tid => readFileSync(`${folder}/${tid}/comm`, 'utf8'))
  child.kill()
  await ended
  t.strictSame([...new Set(names)], ['ftrace-stream\n'])
})

await t.test('it warns when its output is not read, and it falls behind', async t => {
  const buffer = bytesOf(Array.from({ length: 40_000 }, (_, us) => sw(us, 0, 11 + (us % 2), 'S', 12 - (us % 2))))
  const { child, ended } = live(t, ['record'], buffer)
  child.stdout.pause()
  await new Promise(resolve => child.stderr.on('data', text => /behind/.test(text) && resolve()))
  child.stdout.resume()
  child.kill()
  t.match((await ended).stderr, /warning: [\d.]+ s behind the kernel/)
})
