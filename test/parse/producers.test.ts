import { deflateSync } from 'node:zlib'
import fc from 'fast-check'
import t from 'tap'
import { convert, eventsOf, line, mark, pick, sample, SEEDED, sw, waking } from '../helpers.js'

const eventOf = async text => (await eventsOf([line(0, 0, 11, text)]))[0]

async function sameArgs(t, pairs) {
  for (const [kernel, other] of pairs) {
    const [wanted, got] = [await eventOf(kernel), await eventOf(other)]
    t.strictSame([got.event, got.args, got.ts], [wanted.event, wanted.args, 10e9], other)
  }
}

await t.test('traceconv: fields in any order give the same args', async t => {
  const payloads = {
    task_newtask: ['pid=15', 'comm=a b', 'clone_flags=4001536', 'oom_score_adj=0'],
    sched_waking: ['comm=a', 'pid=11', 'prio=120', 'target_cpu=3'],
    sched_process_exit: ['comm=a', 'pid=11', 'prio=120'],
    sched_process_fork: ['parent_comm=a', 'parent_pid=1', 'child_comm=b c', 'child_pid=2'],
    sched_process_exec: ['filename=/bin/a', 'pid=1', 'old_pid=2'],
    regulator_set_voltage: ['name=ldo3', 'min=1', 'max=2'],
  }
  for (const [name, pairs] of Object.entries(payloads)) {
    const orders = fc.sample(fc.shuffledSubarray(pairs, { minLength: pairs.length }), SEEDED)
    const events = await eventsOf([pairs, ...orders].map(order => line(0, 0, 11, `${name}: ${order.join(' ')}`)))
    t.strictSame(events.slice(1, -1), Array(orders.length).fill(events[0]), name)
  }
})

await t.test('clone_flags are hex from the kernel and decimal from traceconv', async t => {
  // Threads of glibc, musl and Go; fork; vfork and posix_spawn; kernel threads; io_uring; a new namespace.
  const usual = [
    0x3d0f00, 0x7d0f00, 0x50f00, 0xd0f00, 0x1200000, 0x1200011, 0, 0x11, 0x4100, 0x4111, 0x800100, 0x800600, 0x800700,
    0x800711, 0x80810f00, 0x7c020000,
  ]
  for (const flags of usual) {
    for (const printed of [flags.toString(16), String(flags)]) {
      const { args } = await eventOf(`task_newtask: pid=15 comm=a clone_flags=${printed} oom_score_adj=0`)
      t.equal(args.clone_flags, flags, printed)
    }
  }
})

await t.test("traceconv: drivers' markers, and names with no space after them", async t => {
  await sameArgs(t, [
    ['clock_enable: gpu_clk state=1 cpu_id=0', 'clock_enable:gpu_clk state=1 cpu_id=0'],
    ['clock_disable: gpu_clk state=0 cpu_id=0', 'clock_disable:gpu_clk state=0 cpu_id=0'],
    ['tracing_mark_write: B|3|flush', 'tracing_mark_write:B|3|flush|0'],
    ['tracing_mark_write: C|3|fps|0', 'tracing_mark_write:C|3|fps|0'],
  ])
  const table = {
    'panel_write_generic:B|3|flush|0': { phase: 'B', pid: 3, name: 'flush' },
    'samsung_tracing_mark_write:E|3||0': { phase: 'E', pid: 3 },
    'sde_tracing_mark_write: pid=3 trace_name=a b trace_begin=1': { phase: 'B', pid: 3, name: 'a b' },
    'sde_tracing_mark_write: pid=3 trace_type=69 trace_name=a value=0': { phase: 'E', pid: 3, name: 'a' },
    'mali_tracing_mark_write: name=load pid=3 type=67 value=7': { phase: 'C', pid: 3, name: 'load', value: 7 },
  }
  for (const [text, fields] of Object.entries(table))
    t.strictSame(pick(await eventOf(text), 'event', 'name', 'fields'), ['other', text.split(':')[0], fields], text)
})

await t.test('a lone E ends a slice under any name that markers are written by', async t => {
  const slicesOf = async name => {
    const run = await convert(['B|3|flush', 'E', 'idle'].map((text, us) => line(us, 0, 11, `${name}: ${text}`)))
    return run.named('slice')
  }
  for (const name of [
    'gpu_tracing_mark_write',
    'tracing_mark_write.isra.0',
    '0xc01a2b3c',
    'bprint:      tracing_mark_write',
    'bputs:       tracing_mark_write',
  ]) {
    t.strictSame(await slicesOf(name), ['flush 0-1'], name)
    t.equal((await eventOf(`${name}: E`)).event, 'other')
  }
  for (const text of ['grade: E', 'bprint: grade: E', 'bprint: tracing_mark_write: idle'])
    t.equal((await eventOf(text)).fields, undefined, text)
})

await t.test("traceconv: its JSON's dump has no newlines, and numbers processes by their row", async t => {
  const processRow = (pid, name) => `root             ${pid}     0   00000   000 null 0000000000 S ${name}         null`
  const rows = [
    'PROCESS DUMP\nUSER           PID  PPID     VSZ    RSS WCHAN  PC S NAME                        COMM    \n',
    processRow(0, ''),
    processRow(500, 'org.example.notes'),
    processRow(1, ''),
    'USER           PID   TID CMD \n',
    'root         0 0 swapper',
    'root         1 501 Jit pool',
    'root         2 1 <...>',
    'root         0 77 x',
  ]
  for (const androidProcessDump of [rows.join(''), rows.join('\n')]) {
    const json = JSON.stringify({
      traceEvents: [],
      androidProcessDump,
      systemTraceEvents: `# tracer: nop\n${sw(0, 0, 0, 'R', 501)}\n`,
    })
    t.strictSame(
      (await eventsOf(json)).filter(({ event }) => event === 'process_dump').map(({ args }) => args),
      [
        { pid: 500, name: 'org.example.notes' },
        { pid: 1 },
        { pid: 500, tid: 501, comm: 'Jit pool' },
        { pid: 1, tid: 1 },
      ],
    )
    const run = await convert(json, {}, [7])
    t.strictSame([run.of('sched_slice')[0].pid, run.stats.bad_lines], [500, 0])
  }
})

await t.test('perf script: prefixes', async t => {
  const table = [
    ['     Web Content 2    11 [001]    10.000100:', [11, undefined, 'Web Content 2', 10_000_100_000]],
    ['a-1    10/11    [001]    10.000100123:          1', [11, 10, 'a-1', 10_000_100_123]],
    ['a    11 [001] K     2026-03-04 10:00:00.000100    10.000100:', [11, undefined, 'a', 10_000_100_000]],
    ['       a      11   1    10.000100:', [11, undefined, 'a', 10_000_100_000]],
    ['   11 [001]    10.000100:', [11, undefined, undefined, 10_000_100_000]],
    ['             :11    11 [001]    10.000100:', [11, undefined, undefined, 10_000_100_000]],
    ['             :-1    -1 [001]    10.000100:', [undefined, undefined, undefined, 10_000_100_000]],
    [':-1    10/-1    [001]    10.000100:', [undefined, undefined, undefined, 10_000_100_000]],
  ]
  for (const [prefix, wanted] of table) {
    const text = `${prefix}    irq:irq_handler_entry: irq=5 name=eth0`
    const [first, second] = await eventsOf([text, `${text} ffffffff81000010 __traceiter_irq+0x1 ([kernel.kallsyms])`])
    t.strictSame(
      [first.cpu, first.args, pick(first, 'tid', 'pid', 'comm', 'ts')],
      [1, { irq: 5, name: 'eth0' }, wanted],
      prefix,
    )
    t.strictSame(second, first)
  }
})

await t.test("perf script: call chains come as the kernel's stacks", async t => {
  const lines = [
    'dd    11 [001]    10.000100: sched:sched_switch: dd:11 [120] D ==> swapper/1:0 [120]',
    '\tffffffff81000010 __schedule+0x10 ([kernel.kallsyms])',
    '\t            1f20 ext4_sync+0x3 (/lib/modules/6.1/ext4.ko.xz)',
    '\t    7f3a10002000 ns::run(int, char (*) [3])+0x2b (/opt/my app/lib.so (deleted))',
    '\t           4a627 [unknown] (/bin/dd)',
    '\t          401000 main+0x1 (inlined)',
    '\tffffffffffffffff [unknown] ([unknown])',
    '',
    'dd    11 [001]    10.000200:     250000 cycles:ppp: ',
    '\t          401000 main',
    '',
  ]
  for (const input of [lines, lines.map(text => text.replace('\t', '    '))]) {
    const events = await eventsOf(input)
    t.strictSame(
      events.slice(0, -1).map(({ event, name, text }) => (name === 'stack_frame' ? text : (name ?? event))),
      [
        'sched_switch',
        'kernel_stack',
        '__schedule',
        'ext4_sync',
        'user_stack',
        'ns::run(int, char (*) [3])',
        '/bin/dd[+0x4a627]',
        'main',
        '0xffffffffffffffff',
        'cycles',
        'user_stack',
        'main',
      ],
    )
    t.strictSame(pick(events[2], 'ts', 'cpu', 'tid'), [10_000_100_000, 1, 11])
    t.strictSame(pick(events.at(-1).args, 'events', 'bad_lines'), [2, 0])
  }
})

await t.test('perf script: its own records are no events, but a loss is a loss', async t => {
  const events = await eventsOf([
    '# captured on: today',
    '            init     0 [000]     0.000000: PERF_RECORD_COMM: init:1/1',
    '               a    11 [002]    10.000100: PERF_RECORD_LOST lost 12',
    '               a    11 [002]    10.000200: sched:sched_wakeup: b:12 [120]<CANT FIND FIELD success> CPU:001',
  ])
  t.strictSame(
    events.map(({ args }) => args),
    [
      { reason: 'overrun', count: 12 },
      { comm: 'b', pid: 12, prio: 120, target_cpu: 1 },
      { lines: 4, events: 1, bad_lines: 0, time_unit: 'ns' },
    ],
  )
  const { error } = await convert(['perf  1234    10.000100:     250000 cpu-clock: ', '\t  401000 main (/bin/a)'])
  t.match(error.message, /"perf script" without CPUs/)
})

await t.test('hitrace: console lines, around text or zlib, are no damage', async t => {
  const [trace, clean] = [sample('android.txt'), await convert(sample('android.txt'))]
  const before =
    '2026/03/04 10:00:00 hitrace enter, running_state is RECORDING_SHORT_TEXT\n2026/03/04 10:00:00 start capture, please wait 10s ...\n'
  for (const body of [trace, deflateSync(trace)]) {
    const input = Buffer.concat([Buffer.from(before), body, Buffer.from('2026/03/04 10:00:10 TraceFinish done.\n')])
    for (const size of [Infinity, 13]) {
      const run = await convert(input, { strict: true }, [size])
      t.strictSame([run.error, run.spans, run.codes], [undefined, clean.spans, clean.codes])
    }
  }
})

await t.test('hitrace: old names may hold bars and numbers', async t => {
  const table = {
    'C|5|H:queue|3|depth 12': ['H:queue|3|depth', 12],
    'S|5|H:job|3|7 41': ['H:job|3|7', '41'],
    'S|5|H:job|C12|decode 41': ['H:job|C12|decode', '41'],
    'S|5|H:job 3|41|I30|cat 5': ['H:job 3', '41'],
    'C|5|H:load 3|12': ['H:load 3', 12],
  }
  for (const [text, wanted] of Object.entries(table)) {
    const { args } = await eventOf(`tracing_mark_write: ${text}`)
    t.strictSame([args.name, args.value ?? args.cookie], wanted, text)
  }
})

await t.test('the kernel: sym-addr, and the payloads of 2.6.32', async t => {
  await sameArgs(t, [
    ['tracing_mark_write: B|5|draw', 'tracing_mark_write <ffffffff811a2b3c>: B|5|draw'],
    ['tracing_mark_write: B|5|draw', 'tracing_mark_write+0xdd/0x240 <ffffffff811a2b3c>: B|5|draw'],
    ['irq_handler_entry: irq=5 name=eth 0', 'irq_handler_entry: irq=5 handler=eth 0'],
    ['irq_handler_exit: irq=5 ret=handled', 'irq_handler_exit: irq=5 return=handled'],
    ['softirq_entry: vec=6 [action=SCHED]', 'softirq_entry: softirq=6 action=SCHED'],
    ['sched_process_fork: comm=a:1 pid=2 child_comm=b child_pid=3', 'sched_process_fork: parent a:1:2  child b:3'],
    ['sched_process_exit: comm=a pid=2 prio=120', 'sched_process_exit: task a:2 [120]'],
    ['sched_stat_iowait: comm=a pid=2 delay=9 [ns]', 'sched_stat_iowait: task: a:2 iowait: 9 [ns]'],
  ])
})

await t.test('trace-cmd -R prints the flags as a number', async t => {
  const events = await eventsOf([
    'a-11   1-0x9   10.000100: x: y',
    'a-11 [001]-0x10   10.000100: x: y',
    'a-11   1-0x1   10.000100: x: y',
  ])
  t.strictSame(
    events.slice(0, -1).map(({ cpu, context }) => `${cpu} ${context}`),
    ['1 hardirq', '1 softirq', '1 task'],
  )
})

await t.test('NuttX: wakes have no prio, and an end may not repeat its name', async t => {
  const run = await convert([
    sw(0, 0, 11, 'S', 0),
    waking(10, 0, 0, 11).replace(' prio=120', ''),
    sw(30, 0, 0, 'R', 11),
    mark(40, 0, 11, 'B|11|work+0x10/0x40'),
    mark(41, 0, 11, 'B|11|sched_lock:1'),
    mark(42, 0, 11, 'E|11|sched_lock:0'),
    mark(50, 0, 11, 'E|11|work+0x30/0x40'),
  ])
  t.strictSame(run.states(11).slice(0, 2), ['S 0-10', 'R 10-30'])
  t.strictSame(run.named('slice'), ['sched_lock:1 41-42', 'work+0x10/0x40 40-50'])
  t.notMatch(run.text, /null|NaN|undefined/)
  const cut = await convert([sw(0, 0, 11, 'S', 0), line(9, 0, 0, 'sched_waking: comm=a pid=1')])
  t.equal(cut.stats.bad_lines, 1, 'a wake that is cut short is still a bad line')
})

await t.test('input of which only a few lines parse gets a warning that says so', async t => {
  const run = await convert([mark(0, 0, 11, 'I|11|tap'), ...Array(30).fill('a line of some other log')])
  t.strictSame(run.codes.slice(5), ['BAD_LINES', 'FEW_EVENTS'])
  t.match(run.warnings.at(-1).message, /only 1 of 31 lines/)
})

await t.test('traceconv and trace-cmd give the same state letter different meanings', async t => {
  const pairs = state =>
    `prev_comm=a prev_pid=11 prev_prio=120 prev_state=${state} ==> next_comm=b next_pid=12 next_prio=120`
  const payloads = [pairs('W'), pairs('N'), pairs('K'), pairs('D|W'), 'a:11 [120] W ==> b:12 [120]']
  const events = await eventsOf(payloads.map((payload, us) => line(us, 0, 11, `sched_switch: ${payload}`)))
  t.strictSame(
    events.slice(0, -1).map(({ args }) => args.prev_state),
    ['R+', 'R+', 'I', 'D|W', 'I'],
  )
})
