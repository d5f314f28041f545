import fc from 'fast-check'
import t from 'tap'
import { parseEvents } from '../../lib/index.js'
import { convert, drain, eventsOf, line, pick, sample, SEEDED, sw } from '../helpers.js'

const first = async (...lines) => (await eventsOf(lines))[0]
const argsOf = async text => (await first(line(0, 0, 11, text))).args

await t.test('prefixes', async t => {
  const table = [
    ['a-11 [001] 10.000100:', [11, undefined, 'a', undefined, 10_000_100_000]],
    ['  a b-c-11     [001] d.h2  10.000100:', [11, undefined, 'a b-c', 'hardirq', 10_000_100_000]],
    ['a-11 (   10) [001] dn.s21. 10.000100123:', [11, 10, 'a', 'softirq', 10_000_100_123]],
    ['a-11 [001] (   10) d..2 10.000100:', [11, 10, 'a', 'task', 10_000_100_000]],
    ['<...>-11 (-------) [001] .... 10.000100:', [11, undefined, undefined, undefined, 10_000_100_000]],
    ['<11>-11 (    0) [001]10.000100: (+12)', [11, undefined, undefined, undefined, 10_000_100_000]],
    [
      '\tcom.example.a.long.name-11 [001] b..2. 35738115252:',
      [11, undefined, 'com.example.a.long.name', 'task', 35_738_115_252],
    ],
    [' a-1 [002] 3.4: -11      [001] d..2. 10.000100:', [11, undefined, 'a-1 [002] 3.4: ', 'task', 10_000_100_000]],
    ['a-1 [002-11    1d.H2.  259us+:', [11, undefined, 'a-1 [002', 'hardirq', 259_000]],
    ['[    9.615413][  T129]        a-11    1d..2.  259us :', [11, undefined, 'a', 'task', 259_000]],
    ['Dec 25 16:26:08 host kernel: [    9.615413] a-11    1d..2.  259us :', [11, undefined, 'a', 'task', 259_000]],
    [
      '         a b      11   1 9 00000002 0000000f [00565064] 617.041ms (+0.115ms):',
      [11, undefined, 'a b', 'hardirq', 5_656_676_000],
    ],
    ['audio:                a-11    [001]    10.000100:', [11, undefined, 'a', undefined, 10_000_100_000]],
    ['            a: b-11    [001]    10.000100:', [11, undefined, 'a: b', undefined, 10_000_100_000]],
  ]
  for (const [prefix, wanted] of table) {
    // The first line takes the general path, and the second the scanner's.
    const [general, scanned] = await eventsOf([
      `${prefix} cpu_idle: state=1 cpu_id=0`,
      `${prefix} cpu_idle: state=1 cpu_id=0`,
    ])
    t.strictSame(
      [general.event, general.cpu, pick(general, 'tid', 'pid', 'comm', 'context', 'ts')],
      ['cpu_idle', 1, wanted],
      prefix,
    )
    t.strictSame(scanned, general)
  }
})

await t.test('each layout of a switch gives the same args', async t => {
  const wanted = {
    prev_comm: 'k:5 [120] S',
    prev_pid: 30,
    prev_prio: 120,
    prev_state: 'S',
    next_comm: 'b',
    next_pid: 12,
    next_prio: -1,
  }
  for (const payload of [
    'prev_comm=k:5 [120] S prev_pid=30 prev_prio=120 prev_state=S ==> next_comm=b next_pid=12 next_prio=-1',
    'prev_comm=k:5 [120] S prev_pid=30 load=3 prev_prio=120 prev_state=S ==> next_comm=b next_pid=12 next_prio=-1 cg=top',
    'prev_comm=k:5 [120] S prev_pid=30 prev_prio=120 prev_state=1 next_comm=ARRAY[62, 00, 6f, 00] next_pid=12 next_prio=-1',
    'prev_comm=k:5 [120] S prev_pid=0x1e (30) prev_prio=0x78 (120) prev_state=0x1 (1) next_comm=b next_pid=0xc (12) next_prio=0xffffffff (-1)',
    '        k:5 [120] S:30 [120] S ==> b:12 [-1]',
    'task k:5 [120] S:30 [120] (S) ==> b:12 [-1]',
  ]) {
    t.strictSame(await argsOf(`sched_switch: ${payload}`), wanted, payload)
  }
})

await t.test('raw and vendor payloads', async t => {
  const pairs = [
    [
      'sched_wakeup: comm=y pid=2 prio=3 pid=11 prio=120 success=1 target_cpu=003',
      'sched_wakeup: y pid=2 prio=3:11 [120] success=1 CPU:003',
    ],
    [
      'binder_transaction: transaction=2 dest_node=1 dest_proc=306 dest_thread=0 reply=0 flags=0x1 code=0x3',
      'binder_transaction: debug_id=2 target_node=1 to_proc=306 to_thread=0 reply=0 code=0x3 flags=1',
    ],
    ['binder_return: cmd=0x7206 BR_TRANSACTION_COMPLETE', 'binder_return: [FAILED TO PARSE] cmd=29190'],
    ['softirq_entry: vec=9 [action=RCU]', 'softirq_entry: vec=0x9 (9)'],
    ['irq_handler_exit: irq=27 ret=handled', 'irq_handler_exit: irq=27 ret=1'],
    ['workqueue_execute_start: work struct 0xff40: function run', 'workqueue_execute_start: work=0xff40 function=run'],
    [
      'sched_process_fork: comm=a pid=1 child_comm=b child_pid=2',
      'sched_process_fork: parent_comm=a parent_pid=1 child_comm=b child_pid=2',
    ],
    [
      'task_newtask: pid=3 comm=a clone_flags=3d0f00 oom_score_adj=0',
      'task_newtask: pid=0x3 (3) comm=a clone_flags=0x3d0f00 (4001536) oom_score_adj=0x0 (0)',
    ],
    ['clock_set_rate: bus state=5 cpu_id=0', 'clock_set_rate: name=bus state=5 cpu_id=0'],
    ['suspend_resume: freeze[3] begin', 'suspend_resume: action=freeze val=3 start=1'],
  ]
  for (const [kernel, other] of pairs) {
    const args = await argsOf(kernel)
    t.strictSame([await argsOf(other), 'lines' in args], [args, false], other)
  }
  t.strictSame(await argsOf('task_rename: oldcomm=a pid=7 newcomm=b oom_score_adj=0'), {
    oldcomm: 'a pid=7',
    newcomm: 'b',
    oom_score_adj: 0,
  })
})

await t.test('markers', async t => {
  const table = {
    'B|11|': { phase: 'B', pid: 11, name: '' },
    'B|11|a|M62': { phase: 'B', pid: 11, name: 'a|M62' },
    'B|9|H:[a1,2b,0]#C##draw |M0538|k=v|w': {
      phase: 'B',
      pid: 9,
      name: 'H:C##draw',
      level: 'M',
      tag: '0538',
      chain_id: 'a1',
      span_id: '2b',
      parent_span_id: '0',
    },
    'B|9|H:[42]x': { phase: 'B', pid: 9, name: 'H:[42]x' },
    'E|9|M62': { phase: 'E', pid: 9 },
    'C|11|queue |main|3': { phase: 'C', pid: 11, name: 'queue |main', value: 3 },
    'C|11||-3|gfx': { phase: 'C', pid: 11, name: '', value: -3 },
    'C|11|H:load 7': { phase: 'C', pid: 11, name: 'H:load', value: 7 },
    'S|11|H:load|7|I30||k=v': { phase: 'S', pid: 11, name: 'H:load', cookie: '7', level: 'I', tag: '30' },
    'F|11|H:a b 7': { phase: 'F', pid: 11, name: 'H:a b', cookie: '7' },
    'G|11|net|fetch|4': { phase: 'G', pid: 11, name: 'fetch', track: 'net', cookie: '4' },
    'H|11|net|fetch|4': { phase: 'H', pid: 11, name: 'fetch', track: 'net', cookie: '4' },
    'B|x|y': { phase: 'malformed', name: 'B|x|y' },
    'E|x': { phase: 'malformed', name: 'E|x' },
    'S|11|no cookie': { phase: 'malformed', name: 'S|11|no cookie' },
    'sched_switch: prev_comm=ghost': { phase: 'text', name: 'sched_switch: prev_comm=ghost' },
    '': { phase: 'text', name: '' },
  }
  for (const [text, wanted] of Object.entries(table))
    t.strictSame(await argsOf(`tracing_mark_write: ${text}`), wanted, text)
  for (const name of [
    '0:',
    'print:',
    'tracing_mark_write+0xdd/0x240:',
    'print:   tracing_mark_write:',
    'print: 0xffff00000819ff24s:',
    'print: ip=tracing_mark_write buf=',
  ]) {
    const event = await first(line(0, 0, 11, `${name}${name.endsWith('=') ? '' : ' '}I|11|tap\0`))
    t.strictSame([event.event, event.args], ['tracing_mark_write', { phase: 'I', pid: 11, name: 'tap' }], name)
  }
})

await t.test('lines without a parser are kept, and are not bad', async t => {
  const texts = [
    'kgsl_clk: d_name=kgsl 3d0 __proto__=on',
    'try_to_wake_up <-swake_up_one',
    'sys_close(fd: 3)',
    'sys_close -> 0x0',
    'sched_stat_wait: comm=new\nline pid=3 delay=1 [ns]',
    '<stack trace>\n => schedule',
  ]
  const events = await eventsOf(texts.map(text => line(0, 0, 11, text)))
  t.strictSame(
    events.slice(0, -1).map(({ name }) => name),
    [
      'kgsl_clk',
      'function',
      'syscall_enter',
      'syscall_exit',
      'sched_stat_wait',
      'continuation',
      'kernel_stack',
      'stack_frame',
    ],
  )
  t.strictSame(
    [Object.entries(events[0].args), events.at(-2).text],
    [
      [
        ['d_name', 'kgsl 3d0'],
        ['__proto__', 'on'],
      ],
      'schedule',
    ],
  )
  t.strictSame(events.at(-1).args, { lines: 8, events: 6, bad_lines: 0, time_unit: 'ns' })
})

await t.test('function_graph with absolute times', async t => {
  const run = await convert([
    '   10.000000 |   1)    <idle>-0    |               |  /* sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=two',
    'lines next_pid=11 next_prio=120 */',
    ' ------------------------------------------',
    ' 1)    <idle>-0    =>   two-11  ',
    '   10.000010 |   1)               |  /* B|11|job */',
    '   10.000020 |   1)     two-11     | # 2273.511 us |  }',
    '   10.000030 |   1)     two-11     |  d..2. |               |    /* E */',
  ])
  t.strictSame([run.named('slice'), run.of('slice')[0].comm, run.stats.bad_lines], [['job 10-30'], 'two\nlines', 0])
})

await t.test('one buffer, printed in ten ways, gives the same switches', async t => {
  const switchesOf = async name => {
    const events = await eventsOf(sample(`dialects/${name}.txt`))
    t.equal(events.at(-1).args.bad_lines, 0, name)
    return events
      .filter(({ event }) => event === 'sched_switch')
      .map(({ cpu, args }) => [cpu, args.prev_pid, args.next_pid, args.next_comm.trim(), args.prev_state[0]])
  }
  const wanted = await switchesOf('default')
  t.ok(wanted.some(row => row[3] === 'new\nline'))
  for (const name of [
    'record-tgid',
    'noirq-info',
    'latency-format',
    'sysrq-z-console',
    ...['', '-t', '-l', '-N', '-R'].map(flag => `trace-cmd-report${flag}`),
  ]) {
    t.strictSame(await switchesOf(name), wanted, name)
  }
})

await t.test('a bad line costs only itself', async t => {
  const good = [sw(0, 0, 0, 'R', 11), sw(90, 0, 11, 'S', 0)]
  const other = sw(5, 1, 12, 'S', 13)
  const table = {
    'stray text': 'FROM y',
    'a cut payload': other.slice(0, -14),
    'two lines spliced': other.slice(0, 110) + other,
    'a CPU past the limit': other.replace('[001]', '[8192]'),
    'a huge tid': other.replace('next_pid=13', 'next_pid=99999999999'),
    'a line past the limit': other + ' '.repeat(70_000) + 'x',
  }
  const clean = await convert(good)
  for (const [name, bad] of Object.entries(table)) {
    const run = await convert([good[0], bad, good[1]])
    t.strictSame([run.spans, run.stats.bad_lines, run.warnings[0].line], [clean.spans, 1, 2], name)
  }
  const many = await convert([good[0], ...Array(20).fill('junk that is no event')])
  t.strictSame(many.codes.slice(0, 6), [...Array(5).fill('BAD_LINE'), 'BAD_LINES'], 'only the first few are shown')
})

const realLines = ['linux.txt', 'android.txt', 'dialects/latency-format.txt', 'dialects/trace-cmd-report.txt'].map(
  name => sample(name).toString('latin1').split('\n'),
)
const mutation = fc.record({
  line: fc.nat(59),
  at: fc.nat(200),
  kind: fc.constantFrom('cut', 'splice', 'flip', 'number', 'drop', 'swap'),
  byte: fc.nat(255),
})
const damaged = fc
  .tuple(fc.constantFrom(...realLines), fc.nat(2000), fc.array(mutation, { minLength: 1, maxLength: 40, size: 'max' }))
  .map(([all, from, mutations]) => {
    const start = from % Math.max(1, all.length - 60)
    const lines = all.slice(start, start + 60)
    for (const { line: index, at, kind, byte } of mutations) {
      const [text, otherIndex] = [lines[index], byte % lines.length]
      const cut = at % (text.length + 1)
      let numbers = at % 12
      if (kind === 'swap') [lines[index], lines[otherIndex]] = [lines[otherIndex], text]
      else if (kind === 'cut') lines[index] = text.slice(0, cut)
      else if (kind === 'splice') lines[index] = text.slice(0, cut) + lines[otherIndex].slice(byte % 100)
      else if (kind === 'flip') lines[index] = text.slice(0, cut) + String.fromCharCode(byte) + text.slice(cut + 1)
      else if (kind === 'number')
        lines[index] = text.replace(/\d+/g, digits => (numbers-- === 0 ? '9'.repeat(1 + (byte % 30)) : digits))
      else lines[index] = `CPU:${byte % 4} [LOST EVENTS]`
    }
    return [sw(0, 7, 0, 'R', 9999), ...lines].map(text => Buffer.from(`${text}\n`, 'latin1'))
  })

await t.test('damaged lines never cause a crash, invalid JSON, a negative duration or an overlap', async t => {
  const property = fc.asyncProperty(damaged, async lines => {
    const { records, error, text } = await convert(Buffer.concat(lines))
    const ends = new Map()
    const isApart = record => {
      const track = { sched_slice: `cpu ${record.cpu}`, thread_state: `utid ${record.utid}` }[record.type]
      if (!track || !Number.isSafeInteger(record.ts)) return true
      const isAfter = record.ts >= (ends.get(track) ?? 0)
      ends.set(track, record.ts + record.dur)
      return isAfter
    }
    const spans = records.filter(record => 'dur' in record).sort((a, b) => a.ts - b.ts || a.dur - b.dur)
    return (
      !error &&
      records.at(-1).type === 'stats' &&
      !text.includes(':null') &&
      spans.every(span => Number.isInteger(span.dur) && span.dur >= 0 && isApart(span))
    )
  })
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 400 }))
})

await t.test('event names that begin alike, or are long, are told apart each time', async t => {
  const stem = 'a_name_that_is_long_enough_to_be_cut'
  const names = [21, 22, 23, 24, 25, 36].flatMap(length => [...'xy'].map(last => stem.slice(0, length - 1) + last))
  const lines = [...names, ...names].map((name, at) => line(at, 0, 11, `${name}:${at % 3 ? ' a=1' : ''}`))
  t.strictSame(
    (await eventsOf(lines)).slice(0, -1).map(({ name }) => name),
    [...names, ...names],
  )
})

await t.test('the scanner and the general path agree, also on damaged lines', async t => {
  const property = fc.asyncProperty(damaged, async ([opener, ...lines]) => {
    for (const bytes of lines.slice(0, 25)) {
      if (bytes.indexOf('\n') < bytes.length - 1) continue
      // A line after a PROCESS DUMP title is never scanned.
      const eventsAfter = async between =>
        (await drain(parseEvents(), [Buffer.concat([opener, Buffer.from(between), bytes])])).items.slice(1, -1)
      if (JSON.stringify(await eventsAfter('')) !== JSON.stringify(await eventsAfter('PROCESS DUMP\n'))) return false
    }
    return true
  })
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 30 }))
})
