import fc from 'fast-check'
import t from 'tap'
import { convert, eventsOf, line, pick, SEEDED } from '../../helpers.js'

/** `tid` undefined leaves out the column that funcgraph-proc adds. */
function graph(us, cpu, tid, micros, text) {
  const task = tid === undefined ? '' : `   ${tid ? `t${tid}` : '<idle>'}-${tid}    | `
  return `   10.${String(us).padStart(6, '0')} |   ${cpu}) ${task}  ${(micros && `${micros} us`).padEnd(12)}|  ${text}`
}
const switchOf = (prev, next) =>
  `/* sched_switch: prev_comm=t${prev} prev_pid=${prev} prev_prio=120 prev_state=S ==> next_comm=t${next} next_pid=${next} next_prio=120 */`
const callsOf = run => run.of('slice').map(({ tid, depth }, at) => `${tid} ${depth} ${run.named('slice')[at]}`)

await t.test("the fields of a call, under each of the tracer's options", async t => {
  for (const [text, wanted] of [
    ['f.isra.0() {', { step: 'entry', function: 'f.isra.0', depth: 0 }],
    ['  f [xfs]();', { step: 'leaf', function: 'f [xfs]', depth: 1 }],
    ['f(); /* = -22 */', { step: 'leaf', function: 'f', depth: 0, ret: -22 }],
    [
      'f(a=0x1, b=2); /* <-g+0x4/0x9 ret=0x10 */',
      { step: 'leaf', function: 'f', depth: 0, arguments: 'a=0x1, b=2', ret: 16 },
    ],
    ['f(a=1) { /* <-g+0x4/0x9 */', { step: 'entry', function: 'f', depth: 0, arguments: 'a=1' }],
    ['}', { step: 'exit', depth: 0 }],
    ['} /* f */', { step: 'exit', function: 'f', depth: 0 }],
    ['} /* f = 0x0 */', { step: 'exit', function: 'f', depth: 0, ret: 0 }],
    ['} /* f ret=0xffff888100000000 */', { step: 'exit', function: 'f', depth: 0, ret: -0x777f00000000 }],
  ])
    t.strictSame((await eventsOf([graph(0, 0, 11, '', text)]))[0].fields, wanted, text)
})

await t.test('calls keep their printed durations, and nest within one microsecond', async t => {
  const run = await convert([
    graph(0, 0, 11, '', 'outer() {'),
    graph(0, 0, 11, '0.250', '  a();'),
    graph(0, 0, 11, '0.500', '  b(); /* = -22 */'),
    graph(1, 0, 11, '1.125', '}'),
    line(2, 0, 11, 'funcgraph_entry:      + 10.500 us  |  c();'),
  ])
  t.strictSame(callsOf(run), ['11 1 a 0-0.25', '11 1 b 0.25-0.75', '11 0 outer 0-1.125', '11 0 c 2-12.5'])
  t.equal(run.of('slice')[1].ret, -22)
})

await t.test('entries and exits that were not made into a graph give the same calls', async t => {
  const callsIn = async (outer, inner, innerEnd, outerEnd) => {
    const entries = [outer, inner].map((text, at) => line(at, 0, 11, `funcgraph_entry: ${text}`))
    const exits = [innerEnd, outerEnd].map((text, at) => line(3 + at, 0, 11, `funcgraph_exit: ${text}`))
    const run = await convert([...entries, ...exits])
    return [...callsOf(run), run.of('slice')[0]?.ret]
  }
  t.strictSame(
    await callsIn(
      '--> f (4)',
      '--> g (5)',
      '<-- g (5) (start: 1f000  end: 1f8ca) over: 0 retval: ffffffffffffffea',
      '<-- f (4) (start: 1ec18  end: 1fbb8) over: 0',
    ),
    ['11 1 g 1-3.25', '11 0 f 0-4', -22],
    'trace-cmd report -N',
  )
  t.strictSame(
    await callsIn(
      'func=f depth=4',
      'depth=5 func=g',
      'func=g depth=5 overrun=0 calltime=1f000 rettime=1f8ca',
      'calltime=125976 depth=4 func=f overrun=0 rettime=129976',
    ),
    ['11 1 g 1-3', '11 0 f 0-4', undefined],
    'trace-cmd report -R and traceconv',
  )
})

await t.test('a call goes on across switches and CPUs, and each idle task has its own', async t => {
  const run = await convert([
    graph(0, 0, 0, '', switchOf(0, 11)),
    graph(1, 0, 11, '', 'schedule() {'),
    graph(2, 0, 11, '', switchOf(11, 0)),
    graph(3, 0, 0, '', 'idle0() {'),
    graph(4, 1, 0, '', 'idle1() {'),
    graph(5, 0, 0, '2.000', '}'),
    graph(6, 1, 0, '2.000', '}'),
    graph(8, 1, 0, '', switchOf(0, 11)),
    graph(9, 1, 11, '2.000', '} /* schedule */'),
  ])
  t.strictSame(callsOf(run), ['0 0 idle0 3-5', '0 0 idle1 4-6', '11 0 schedule 1-9'])
  t.strictSame(pick(run.of('slice')[2], 'running_dur', 'sleeping_dur'), [2000, 6000])
})

await t.test('without the task column, the banner says when the thread changes', async t => {
  const run = await convert([
    ' 0)    <idle>-0    =>    t-1-11  ',
    graph(1, 0, undefined, '', 'schedule() {'),
    graph(2, 0, undefined, '', switchOf(11, 12)),
    graph(3, 0, undefined, '1.000', '  switch_mm();'),
    ' ------------------------------------------',
    ' 0)    t-1-11    =>    t12-12  ',
    graph(5, 0, undefined, '1.000', 'f();'),
  ])
  t.strictSame(callsOf(run), ['11 1 switch_mm 3-4', '12 0 f 5-6', '11 0 schedule 1-5 end'])
})

await t.test('a stack in the latency format does not move the clock', async t => {
  const run = await convert([
    graph(1, 0, 11, '', 'schedule() {'),
    graph(2, 0, 11, '', switchOf(11, 0)),
    '     t11-11        0d..2.   75us!: <stack trace>',
    ' => pipe_read',
    graph(8, 0, 0, '', switchOf(0, 11)),
    graph(9, 0, 11, '8.000', '}'),
  ])
  t.strictSame([callsOf(run), run.of('lost')], [['11 0 schedule 1-9'], []])
  t.strictSame(run.of('thread_state', { state: 'S' })[0].kernel_stack, ['pipe_read'])
})

await t.test('a missing entry or exit spoils only its own call', async t => {
  const run = await convert([
    graph(0, 0, 11, '9.000', '    } /* before */'),
    graph(1, 0, 11, '', '  a() {'),
    graph(2, 0, 11, '', '    b() {'),
    graph(3, 0, 11, '1.000', '      }'),
    graph(4, 0, 11, '3.000', '  }'),
    graph(5, 0, 11, '', '  c() {'),
    graph(6, 0, 11, '', '  d() {'),
    graph(7, 0, 11, '1.000', '  } /* e */'),
  ])
  t.strictSame(callsOf(run), ['11 1 b 2-4 lost', '11 0 a 1-4', '11 0 c 5-6 lost', '11 0 d 6-7 lost'])
  t.equal(run.stats.unmatched_function_exits, 3)
})

await t.test('any tree of calls gives slices within a microsecond of the truth, which nest', async t => {
  const { call } = fc.letrec(tie => ({
    call: fc.record({
      gap: fc.integer({ min: 1, max: 1500 }),
      inner: fc.oneof({ maxDepth: 3 }, fc.constant([]), fc.array(tie('call'), { maxLength: 3 })),
    }),
  }))
  const property = fc.asyncProperty(call, async root => {
    const lines = []
    const truth = []
    let now = 0
    const print = (ns, dur, text) =>
      lines.push(graph(Math.floor(ns / 1000), 0, 11, dur && (dur / 1000).toFixed(3), text))
    function play({ gap, inner }, indent) {
      const start = (now += gap)
      if (inner.length > 0) print(start, '', `${indent}f() {`)
      for (const one of inner) play(one, `${indent}  `)
      now += gap
      print(inner.length > 0 ? now : start, now - start, indent + (inner.length > 0 ? '}' : 'f();'))
      truth.push([start, now - start, indent.length / 2])
    }
    play(root, '')
    const slices = (await convert(lines)).of('slice')
    return (
      slices.length === truth.length &&
      slices.every(({ ts, dur, depth }, at) => {
        const parent = slices.slice(at).find(other => other.depth === depth - 1)
        const [start, length, trueDepth] = truth[at]
        const isInside = !parent || (parent.ts <= ts && ts + dur <= parent.ts + parent.dur)
        return isInside && depth === trueDepth && Math.abs(ts - 10e9 - start) < 1000 && Math.abs(dur - length) < 1000
      })
    )
  })
  await t.resolves(fc.assert(property, SEEDED))
})

await t.test('without the duration column, timestamps measure the calls', async t => {
  for (const columns of ['    t11-11     | ', '    t11-11     |  ..... | ', '']) {
    const texts = ['f() {', '  /* B|11|job */', '  g() {', '    h();', '  }', '  /* E|11 */', '}']
    const run = await convert([
      ' 2)    <idle>-0    =>    t11-11    ',
      ...texts.map((text, us) => `   10.00000${us} |   2) ${columns}${text}`),
    ])
    t.strictSame(callsOf(run), ['11 2 h 3-3 lost', '11 1 g 2-4', '11 0 job 1-5', '11 0 f 0-6'], columns)
    t.equal(run.stats.bad_lines, 0)
  }
})

await t.test('a marker that looks like the task column is a marker', async t => {
  const [event] = await eventsOf([graph(0, 0, undefined, '', '/* C|11|cpu-1|5 */')])
  t.match([event.tid, event.args], [undefined, { name: 'cpu-1', value: 5 }])
})

await t.test('the count that funcgraph-overrun prints after an exit is no bad line', async t => {
  const run = await convert([graph(0, 0, 11, '', 'f() {'), graph(2, 0, 11, '2.000', '}'), ' (Overruns: 0)'])
  t.strictSame([callsOf(run), run.stats.bad_lines], [['11 0 f 0-2'], 0])
})

await t.test("the latency tracers' display-graph counts time from the start of the buffer", async t => {
  const run = await convert([
    '# tracer: irqsoff',
    '        3 us |   4)    bash-1507   |  d..2. |               |  irq_enter_rcu() {',
    '        4 us |   4)    bash-1507   |  d..2. |   0.431 us    |    preempt_count_add();',
    '       11 us |   4)    bash-1507   |  d.h1. |   7.903 us    |  }',
    '    bash-1507      4d..1.   66us : <stack trace>',
    ' => do_idle',
  ])
  const calls = run.of('slice').map(({ name, ts, dur, depth, tid }) => [name, ts, dur, depth, tid])
  t.strictSame(calls, [
    ['preempt_count_add', 4000, 431, 1, 1507],
    ['irq_enter_rcu', 3000, 7903, 0, 1507],
  ])
  t.match(run.stats, { bad_lines: 0, out_of_order: 0 })
})
