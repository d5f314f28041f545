import fc from 'fast-check'
import t from 'tap'
import { readRecords, trackSpans } from '../../../lib/index.js'
import { Warnings } from '../../../lib/model/warnings.js'
import { blockedFunctionOf } from '../../../lib/track/kernel/frames.js'
import { Tracker } from '../../../lib/track/tracker.js'
import {
  convert,
  drain,
  eventsOf,
  innerEventsOf,
  line,
  pick,
  samplePath,
  SEEDED,
  sw,
  track,
  wakeup,
  waking,
} from '../../helpers.js'

const stack = (us, cpu, tid, frames, heading = '<stack trace>') => [
  line(us, cpu, tid, heading),
  ...frames.split(' ').map(frame => ` => ${frame}`),
]
const userStack = (us, cpu, tid, frames) => stack(us, cpu, tid, frames, '<user stack trace>')
const SLEEP = 'trace_event_raw_event_sched_switch __traceiter_sched_switch __schedule schedule pipe_read'
const WAKE = 'trace_event_raw_event_sched_wakeup_template try_to_wake_up pipe_write'
const stacksOf = span => pick(span, 'kernel_stack', 'user_stack', 'waker_stack').map(frames => frames?.join(' '))
const firstSpan = (run, tid) => run.of('thread_state', { tid })[0]

await t.test('with a stack after every event, only those of switches and wakings are kept', async t => {
  const run = await convert([
    sw(0, 0, 11, 'S', 12),
    sw(1, 1, 13, 'R+', 14),
    ...stack(2, 0, 11, SLEEP),
    ...stack(2, 1, 13, '__schedule preempt_schedule_irq copy_page'),
    ...userStack(3, 0, 11, '/bin/a[+0x4a] /bin/a[+0x10]'),
    waking(4, 0, 12, 11),
    ...stack(5, 0, 12, WAKE),
    ...userStack(5, 0, 12, '/bin/b[+0x1]'),
    ...stack(6, 0, 12, 'interrupted_event'),
    wakeup(7, 0, 12, 11),
    ...stack(8, 0, 12, 'ttwu_do_wakeup'),
    sw(9, 0, 12, 'X', 0),
    ...stack(10, 0, 12, '__schedule do_task_dead'),
    sw(11, 0, 0, 'R', 11),
    ...stack(12, 0, 0, '__schedule schedule_idle'),
  ])
  const [wait, runnable, running] = run.of('thread_state', { tid: 11 })
  t.strictSame(stacksOf(wait), [
    '__schedule schedule pipe_read',
    '/bin/a[+0x4a] /bin/a[+0x10]',
    'try_to_wake_up pipe_write',
  ])
  t.equal(wait.blocked_function, 'pipe_read')
  t.strictSame([...stacksOf(runnable), ...stacksOf(running)].filter(Boolean), [])
  t.strictSame(pick(firstSpan(run, 13), 'state', 'kernel_stack', 'blocked_function'), [
    'R+',
    ['__schedule', 'preempt_schedule_irq', 'copy_page'],
    undefined,
  ])
  t.strictSame([run.of('thread', { tid: 12, final: true }).length, run.stats.unmatched_stacks], [1, 0])
})

await t.test('a stack without an event of its own is counted', async t => {
  const cases = {
    'at the start': stack(0, 0, 11, SLEEP),
    'after loss': [sw(0, 0, 11, 'S', 0), 'CPU:0 [LOST 2 EVENTS]', ...stack(1, 0, 11, SLEEP)],
    'of another thread': [sw(0, 0, 11, 'S', 12), ...stack(1, 0, 12, SLEEP)],
    'of an event that is off': [sw(0, 0, 11, 'S', 12), waking(1, 0, 12, 11), ...stack(2, 0, 12, SLEEP)],
    'without a heading': [sw(0, 0, 11, 'S', 12), ' => __schedule', ' => pipe_read'],
    'after its thread ran again': [sw(0, 0, 11, 'S', 0), sw(5, 1, 0, 'R', 11), ...stack(1, 0, 11, SLEEP)],
  }
  for (const [name, lines] of Object.entries(cases)) {
    const run = await convert(lines)
    t.strictSame([run.of('thread_state').flatMap(stacksOf).filter(Boolean), run.stats.unmatched_stacks], [[], 1], name)
  }
})

await t.test('frames after loss are not joined to those before it', async t => {
  const run = await convert([sw(0, 0, 11, 'S', 0), ...stack(1, 0, 11, 'schedule a'), 'CPU:0 [LOST 2 EVENTS]', ' => b'])
  t.strictSame(pick(firstSpan(run, 11), 'kernel_stack', 'incomplete'), [['schedule', 'a'], 'lost'])
})

await t.test('a blocked reason outranks the stack, whenever it comes', async t => {
  const start = [sw(0, 0, 11, 'D', 12), ...stack(1, 0, 11, SLEEP)]
  const reason = us => line(us, 0, 12, 'sched_blocked_reason: pid=11 iowait=1 caller=lock_page+0x4/0x8')
  const stat = us => line(us, 0, 12, 'sched_stat_iowait: comm=t11 pid=11 delay=5 [ns]')
  const earlier = [sw(0, 1, 13, 'D', 0), line(0, 1, 0, 'sched_blocked_reason: pid=13 iowait=0 caller=x')]
  for (const [lines, name] of [
    [[...start, reason(2), wakeup(3, 0, 12, 11)], 'lock_page+0x4/0x8'],
    [[...earlier, ...start, wakeup(2, 0, 12, 11), reason(3)], 'lock_page+0x4/0x8'],
    [[...start, stat(2), wakeup(3, 0, 12, 11)], 'pipe_read'],
    [[...start, wakeup(2, 0, 12, 11), stat(3)], 'pipe_read'],
  ])
    t.strictSame(pick(firstSpan(await convert(lines), 11), 'state', 'blocked_function'), ['D-IO', name])
})

await t.test('a wait that ends at its waking gets its stacks, and leaves at its wakeup', async t => {
  const tracker = new Tracker({ runnableFrom: 'waking', warnings: new Warnings(() => {}) })
  const waitsAfter = async lines => {
    for (const event of await innerEventsOf(lines)) tracker.push(event)
    return tracker.takeRecords().filter(({ state }) => state === 'S')
  }
  const early = [sw(0, 2, 13, 'D', 0), ...stack(0, 2, 13, SLEEP), sw(1, 0, 11, 'S', 0), waking(2, 1, 12, 11)]
  t.strictSame(await waitsAfter([...early, ...stack(3, 1, 12, WAKE), ...stack(4, 0, 11, SLEEP)]), [])
  const [wait] = await waitsAfter([wakeup(5, 0, 0, 11)])
  t.strictSame(stacksOf(wait), ['__schedule schedule pipe_read', undefined, 'try_to_wake_up pipe_write'])
  t.strictSame(pick(wait, 'dur', 'blocked_function'), [1000, 'pipe_read'])
})

await t.test('the blocked function is the one that wchan gives', async t => {
  for (const [frames, name] of [
    ['__switch_to __schedule schedule schedule_preempt_disabled __mutex_lock.constprop.0 mutex_lock f', 'f'],
    ['__schedule+0x5/0x9 rwsem_down_read_slowpath+0x1/0x2 down_read+0x1/0x2 f+0x1/0x2', 'f+0x1/0x2'],
    ['schedule io_schedule bit_wait_io __wait_on_bit out_of_line_wait_on_bit __wait_on_buffer', '__wait_on_buffer'],
    ['schedule_rtlock rtlock_slowlock_locked rt_spin_lock schedule_on_each_cpu', 'schedule_on_each_cpu'],
    ['__sched_text_start schedule f', 'f'],
    ['arch_stack_walk trace_sched_switch __schedule schedule f', 'f'],
    ['schedule download_firmware', 'download_firmware'],
    ['0xffffffff81a0 0xffffffff81b0', undefined],
    ['__schedule schedule', undefined],
  ])
    t.equal(blockedFunctionOf(frames.split(' ')), name, frames)
})

await t.test("the tracer's frames of Linux 6.13 are left out, and still tell whose stack it is", async t => {
  const run = await convert([
    sw(0, 0, 11, 'S', 0),
    ...stack(1, 0, 11, `do_trace_event_raw_event_sched_switch ${SLEEP}`),
    sw(2, 1, 12, 'S', 0),
    ...stack(3, 1, 12, 'do_trace_event_raw_event_kmalloc f'),
  ])
  t.strictSame(firstSpan(run, 11).kernel_stack, ['__schedule', 'schedule', 'pipe_read'])
  t.equal(firstSpan(run, 11).blocked_function, 'pipe_read')
  t.equal(firstSpan(run, 12).kernel_stack, undefined)
})

await t.test("trace-cmd's first frame on the heading's line is kept", async t => {
  const run = await convert([sw(0, 0, 11, 'S', 0), line(1, 0, 11, 'kernel_stack:  \t=> schedule'), '\t=> pipe_read'])
  t.strictSame(firstSpan(run, 11).kernel_stack, ['schedule', 'pipe_read'])
})

await t.test("the zeros that fill up trace-cmd's stacks are no frames", async t => {
  const run = await convert([
    sw(0, 0, 11, 'S', 0),
    ...stack(1, 0, 11, 'schedule kthread 0x0 0x0'),
    ...userStack(1, 0, 11, '0x0 0x0'),
  ])
  t.strictSame(stacksOf(firstSpan(run, 11)), ['schedule kthread', undefined, undefined])
})

await t.test('library users get one frozen array for equal stacks', async t => {
  const stacks = []
  for await (const { kernel_stack } of readRecords(samplePath('disk.txt')))
    if (kernel_stack?.includes('blkdev_read_iter')) stacks.push(kernel_stack)
  t.ok(stacks.length > 1)
  t.equal(new Set(stacks).size, 1)
  t.throws(() => stacks[0].push('mine'), TypeError)
})

await t.test('stacks are capped in depth and in number, and unused ones make room', async t => {
  const limits = { stacks: 2, stackFrames: 2 }
  const sleep = (us, tid) => [sw(us, 0, tid, 'S', 0), ...stack(us, 0, tid, `f${us} g h`)]
  const inTurn = await track(
    [0, 2, 4, 6].flatMap(us => [...sleep(us, 11), sw(us + 1, 0, 0, 'R', 11)]),
    { limits },
  )
  t.strictSame(
    inTurn.of('thread_state', { state: 'S' }).map(span => String(span.kernel_stack)),
    ['f0,g', 'f2,g', 'f4,g', 'f6,g'],
  )
  const atOnce = await track(
    [11, 12, 13].flatMap(tid => sleep(tid, tid)),
    { limits },
  )
  t.strictSame([firstSpan(atOnce, 13).kernel_stack, atOnce.stats.evicted], [undefined, 1])
})

await t.test('each thread gets its own stack, however the events of CPUs interleave', async t => {
  const property = fc.asyncProperty(fc.array(fc.nat(3), { minLength: 20 }), async turns => {
    const queues = await Promise.all(
      [0, 1, 2, 3].map(async cpu =>
        (await innerEventsOf([sw(0, cpu, 11 + cpu, 'D', 0), ...stack(0, cpu, 11 + cpu, `a${cpu} b${cpu} c`)])).slice(
          0,
          -1,
        ),
      ),
    )
    const tracker = new Tracker({ warnings: new Warnings(() => {}) })
    for (const event of [...turns.flatMap(cpu => queues[cpu].splice(0, 1)), ...queues.flat()]) tracker.push(event)
    tracker.end()
    const waits = tracker.takeRecords().filter(({ state }) => state === 'D')
    return (
      waits.length === 4 && waits.every(wait => String(wait.kernel_stack) === `a${wait.tid - 11},b${wait.tid - 11},c`)
    )
  })
  await t.resolves(fc.assert(property, SEEDED))
})

await t.test('written frames are joined by CPU, however they interleave', async t => {
  const linesOf = cpu => [
    sw(0, cpu, 11 + cpu, 'D', 21 + cpu),
    ...stack(0, cpu, 11 + cpu, SLEEP),
    waking(0, cpu, 21 + cpu, 11 + cpu),
    ...stack(0, cpu, 21 + cpu, `${WAKE} cpu${cpu}`),
    wakeup(0, cpu, 21 + cpu, 11 + cpu),
  ]
  const [first, second] = await Promise.all([0, 1].map(async cpu => (await eventsOf(linesOf(cpu))).slice(0, -1)))
  const waitsOf = async events =>
    (await drain(trackSpans(), events)).items
      .filter(({ type, state }) => state === 'D' || type === 'stats')
      .map(record => pick(record, 'kernel_stack', 'waker_stack', 'blocked_function', 'unmatched_stacks'))
  const inTurn = await waitsOf([...first, ...second])
  t.strictSame([inTurn[1][1].at(-1), inTurn[1][2], inTurn[2][3]], ['cpu1', 'pipe_read', 0])
  t.strictSame(await waitsOf(first.flatMap((event, at) => [event, second[at]])), inTurn)
})

await t.test("a waker's user frames are kept, unless an interrupt made the wake", async t => {
  const userFramesAfter = async flags => {
    const wake = [waking(2, 1, 12, 11, { flags }), ...stack(2, 1, 12, WAKE), ...userStack(2, 1, 12, 'unlock save')]
    const run = await convert([sw(0, 1, 0, 'R', 12), sw(1, 0, 11, 'S', 0), ...wake, sw(4, 0, 0, 'R', 11)])
    return firstSpan(run, 11).waker_user_stack
  }
  t.strictSame(await userFramesAfter('d..2.'), ['unlock', 'save'])
  t.equal(await userFramesAfter('d.h2.'), undefined)
})

await t.test('a stack is written as a heading and its frames, and is whole however its lines arrive', async t => {
  const lines = [sw(0, 0, 11, 'S', 0), ...stack(1, 0, 11, SLEEP), ...userStack(1, 0, 11, 'main'), sw(5, 0, 0, 'R', 11)]
  const events = await eventsOf(lines)
  t.strictSame(
    events.slice(6, 9).map(({ name, text, fields }) => [name, text, fields]),
    [
      ['stack_frame', 'pipe_read', { frame: 'pipe_read' }],
      ['user_stack', '<user stack trace>', {}],
      ['stack_frame', 'main', { frame: 'main' }],
    ],
  )
  t.equal((await eventsOf(lines, { event: 'stack_frame' })).length, 6)
  const whole = await convert(lines)
  t.strictSame(stacksOf(firstSpan(whole, 11)), ['__schedule schedule pipe_read', 'main', undefined])
  t.equal((await convert(lines, {}, [7])).text, whole.text)
  const saved = events.map(event => JSON.stringify(event))
  t.equal((await convert(saved, {}, [50])).text, whole.text)
  const oneByOne = async function* () {
    for (const event of events) yield await new Promise(resolve => setImmediate(resolve, event))
  }
  t.strictSame((await drain(trackSpans(), oneByOne())).items, whole.records)
})

await t.test("the addresses that trace-cmd's plugin adds are no part of a frame", async t => {
  const frames = ['=> schedule (ffffffff8265b59a)', '=> pipe_read (ffffffff81ca6694)']
  const run = await convert([sw(0, 0, 11, 'S', 0), line(1, 0, 11, 'kernel_stack:  <stack trace >'), ...frames])
  t.strictSame(pick(firstSpan(run, 11), 'kernel_stack', 'blocked_function'), [['schedule', 'pipe_read'], 'pipe_read'])
})

await t.test('lock internals and trampolines are not where a thread blocked', async t => {
  const between = [
    '__ww_rt_mutex_lock',
    '__ww_mutex_lock.constprop.0',
    'rwsem_optimistic_spin',
    '[FTRACE TRAMPOLINE]',
    "[unknown/kretprobe'd]",
    'arch_rethook_trampoline+0x0/0x50',
    'bpf_trampoline_6442456+0x4d/0x1000',
    'ftrace_regs_call+0x5/0x52',
  ]
  for (const frame of between) {
    const frames = ['__schedule', 'schedule', frame, 'drm_modeset_lock'].map(name => ` => ${name}`)
    const run = await convert([
      sw(0, 0, 11, 'D', 12),
      line(1, 0, 11, '<stack trace>'),
      ...frames,
      sw(9, 0, 12, 'S', 11),
    ])
    t.equal(firstSpan(run, 11).blocked_function, 'drm_modeset_lock', frame)
  }
})

const perfSwitch = (time, prev, next) =>
  `a ${prev} [000] ${time}: sched:sched_switch: prev_comm=a prev_pid=${prev} prev_prio=120 prev_state=D ==> next_comm=a next_pid=${next} next_prio=120`
const perfWait = async (...lines) => {
  const run = await convert([perfSwitch('10.000000', 11, 12), ...lines, '', perfSwitch('10.000009', 12, 11)])
  return [...stacksOf(firstSpan(run, 11)).slice(0, 2), run.stats.bad_lines]
}

await t.test("perf's frames are the kernel's only in the kernel's own files", async t => {
  const kernel = ['\tffffffff810a1b2c schedule+0x2 ([kernel.kallsyms])', '\t    1b2c ext4_sync_file+0x2 ([ext4])']
  const files = ['[JIT app cache]', '[JIT] tid 11', '[anon:dalvik-jit-code-cache]', '[vectors]', '/opt/vmlinux-tools/a']
  for (const file of files)
    t.strictSame(await perfWait(...kernel, `\t9c51fd34 wait (${file})`), ['schedule ext4_sync_file', 'wait', 0], file)
  const vsyscall = '\tffffffffff600000 gettimeofday ([vsyscall])'
  t.strictSame(await perfWait(...kernel, vsyscall), ['schedule ext4_sync_file', 'gettimeofday', 0])
})

await t.test("the source lines among perf's frames are passed over", async t => {
  const sources = ['  core.c:100', '  ??:0', '  libc.so.6[8a3b2]', '  dead beef.c:7 (inlined)', '|100      x = 1;']
  for (const source of sources) {
    const frames = ['\tffffffff810a1b2c schedule ([kernel.kallsyms])', source, '\t1b2c main (/bin/a)', source]
    t.strictSame(await perfWait(...frames), ['schedule', 'main', 0], source)
  }
})
