import { readFileSync, writeFileSync } from 'node:fs'
import * as zlib from 'node:zlib'
import fc from 'fast-check'
import t from 'tap'
import { explain, readRecords } from '../../lib/index.js'
import { PERFETTO_LIMITS } from '../../lib/model/limits.js'
import { cli, convert, drain, eventsOf, mark, ns, pick, rowsOf, sample, SEEDED, sw, waking } from '../helpers.js'
import { bundleOf, encode, packetsOf, systemInfo, traceOf, WRITABLE } from '../protobuf.js'
import { zipOf } from './forms.js'

const timed = async input => (await eventsOf(input)).filter(event => 'ts' in event)
/** One packet with the events of these lines, which are all of one CPU. */
async function packet(lines, bundleFields = {}, packetFields = {}) {
  const events = await timed(lines)
  return { 1: { ...bundleOf(events[0].cpu, events), ...bundleFields }, 10: 2, ...packetFields }
}
const eventsWith = (...payloads) =>
  traceOf([{ 1: { 1: 0, 2: payloads.map(payload => ({ 1: 5, 2: 11, ...payload })) } }])
const spansOf = ({ records }) => records.filter(({ type }) => ['sched_slice', 'thread_state', 'slice'].includes(type))
const holesOf = run => run.of('lost').map((hole, at) => `${hole.cpu} ${run.named('lost')[at]}`)

const ANDROID = (await eventsOf(sample('android.txt'), { event: WRITABLE })).map(event => ({
  ...event,
  pid: undefined,
}))
const PACKETS = [systemInfo('5.10.0'), ...packetsOf(ANDROID, 5, { isCompact: true })]
const TRACE = traceOf(PACKETS)

await t.test('a trace gives the events that its text has, in order of time, however they are bundled', async t => {
  for (const name of ['android.txt', 'linux.txt']) {
    const all = await eventsOf(sample(name), { event: WRITABLE })
    // Equal times on different CPUs have no order.
    const events = all.toSorted((a, b) => a.ts - b.ts).map((event, at) => ({ ...event, ts: event.ts + at }))
    const brief = ({ event, name, ts, cpu, tid, context, args, fields }) =>
      JSON.stringify([event, name, ts, cpu, tid, context, fields ?? args])
    for (const size of [1, 7, 10_000])
      t.strictSame(
        (await timed(traceOf([...packetsOf(events, size)]))).map(brief),
        events.map(brief),
        `${name} ${size}`,
      )
  }
})

await t.test('compact switches give the same spans, once the first has primed its CPU', async t => {
  const events = await timed([
    sw(0, 0, 0, 'R', 11),
    sw(10, 0, 11, 'D', 12),
    waking(15, 0, 12, 11, { flags: 'd.h2.' }),
    mark(18, 0, 12, 'B|12|work'),
    sw(20, 0, 12, 'R+', 11),
    waking(25, 0, 11, 13),
    sw(30, 0, 11, 'S', 13),
    sw(40, 0, 13, 'S', 0),
  ])
  const run = await convert(traceOf([...packetsOf(events, 3, { isCompact: true })]))
  t.strictSame(run.slices(0), ['12:R+ 10-20', '11:S 20-30', '13:S 30-40', '0:? 40-40 end'])
  t.strictSame(run.states(11), ['D 10-15', 'R 15-20', 'Running 20-30', 'S 30-40 end'])
  t.strictSame(pick(run.of('thread_state', { tid: 11, state: 'R' })[0], 'waker_context', 'waker_tid'), [
    'hardirq',
    undefined,
  ])
  t.equal(run.of('thread_state', { tid: 13, state: 'R' })[0].waker_tid, 11)
})

await t.test('each kind of payload gives the values of its text', async t => {
  const table = [
    [{ 18: { 1: 12, 2: 7, 3: 1 } }, 'sched_blocked_reason: pid=12 iowait=1 caller=f2fs_sync'],
    [{ 18: { 1: 12, 2: 99, 3: 0 } }, 'sched_blocked_reason: pid=12 iowait=0'],
    [{ 20: { 1: 'dl', 2: 12, 3: -1, 5: 2 } }, 'sched_waking: comm=dl pid=12 prio=-1 target_cpu=002'],
    [{ 58: { 1: 0xaa01, 2: 7 } }, 'workqueue_execute_start: work struct aa01: function f2fs_sync'],
    [{ 57: { 1: 0xaa01 } }, 'workqueue_execute_end: work struct aa01'],
    [{ 486: { 1: 0x7205 } }, 'binder_return: cmd=0x7205 BR_DEAD_REPLY'],
    [{ 54: { 1: 'binder_ioctl' } }, 'binder_locked: tag=binder_ioctl'],
    [{ 21: { 1: 'Rescheduling interrupts' } }, 'ipi_entry: (Rescheduling interrupts)'],
    [{ 559: { 1: 236 } }, 'local_timer_entry: vector=236'],
    [{ 24: {} }, 'softirq_entry: vec=0 [action=HI]'],
    [{ 13: { 1: 4294967295, 2: 3 } }, 'cpu_idle: state=4294967295 cpu_id=3'],
    [{ 12: { 1: 300, 2: 2000, 3: 4 } }, 'cpu_frequency_limits: min=300 max=2000 cpu_id=4'],
    [{ 16: { 1: 'bus', 2: 5e9, 3: 1 } }, 'clock_set_rate: bus state=5000000000 cpu_id=1'],
    [{ 322: { 1: 'gpu', 2: 710 } }, 'clk_set_rate: gpu 710'],
    [{ 321: { 1: 'gpu' } }, 'clk_disable: gpu'],
    [{ 63: { 1: 'ldo3' } }, 'regulator_enable_complete: name=ldo3'],
    [{ 65: { 1: 'ldo3', 2: 12, 3: 13 } }, 'regulator_set_voltage: name=ldo3 (12-13)'],
    [{ 113: { 1: 'suspend_enter', 2: 3, 3: 1 } }, 'suspend_resume: suspend_enter[3] begin'],
    [
      { 45: { 1: 0x11032c, 2: 64, 3: 8, 4: 4096, 5: 'WS', 6: 'a b', 7: '' } },
      'block_rq_issue: 259,300 WS 4096 () 64 + 8 [a b]',
    ],
    [
      { 125: { 1: 0xfe00, 2: -1, 3: 0, 5: 'FF', 6: '', 7: -5 } },
      'block_rq_complete: 254,0 FF () 18446744073709551615 + 0 [-5]',
    ],
    [{ 122: { 1: 0x800, 2: 64, 3: 8, 4: 'R', 5: 'a' } }, 'block_getrq: 8,0 R 64 + 8 [a]'],
    [
      { 546: { 1: 0x800, 2: 64, 3: 8, 4: 512, 5: 9, 6: 'R', 7: 'a', 8: '' } },
      'block_io_start: 8,0 R 512 () 64 + 8 [a]',
    ],
    [{ 329: { 1: 17, 2: [5, 0x7f00, -1] } }, 'sys_enter: NR 17 (5, 7f00, ffffffffffffffff)'],
    [{ 330: { 1: 17, 2: -2 } }, 'sys_exit: NR 17 = -2'],
    [{ 437: { 1: 2, 2: 7 } }, 'funcgraph_entry: func=f2fs_sync depth=2'],
    [{ 438: { 1: 1, 2: 2, 3: 7, 5: 4 } }, 'funcgraph_exit: func=f2fs_sync depth=2 rettime=4'],
    [{ 325: { 2: 'a', 4: 12, 6: 9 } }, 'signal_generate: sig=9 errno=0 code=0 comm=a pid=12 grp=1 res=0'],
    [{ 67: { 1: 0, 3: 12, 4: 'a', 7: '/pod' } }, 'cgroup_attach_task: dst_root=0 dst_id=2 dst_path=/pod pid=12 comm=a'],
    [{ 46: { 1: 0 } }, 'mm_vmscan_direct_reclaim_begin: order=0'],
    [{ 3: { 2: 'B|11|draw é \n' } }, 'tracing_mark_write: B|11|draw é '],
    [{ 3: { 2: 'E|11\r\nsecond line\n' } }, 'tracing_mark_write: E|11'],
    [{ 331: { 1: 4, 2: 'bus', 3: 11, 4: 5 } }, 'zero: C|11|bus|5'],
    [{ 331: { 1: 1, 2: 'a value=3 pid=2', 3: 11, 4: 0 } }, 'zero: B|11|a value=3 pid=2'],
    [{ 333: { 1: 11, 2: 'flush', 3: 66, 4: 0 } }, 'sde_tracing_mark_write: B|11|flush'],
    [{ 348: { 1: 11, 4: 'fps', 5: 67, 6: 60 } }, 'dpu_tracing_mark_write: C|11|fps|60'],
    [{ 349: { 1: 11, 4: 'blit', 5: 66 } }, 'g2d_tracing_mark_write: B|11|blit'],
    [{ 80: { 1: 11, 2: 'kick', 3: 1 } }, 'mdss_tracing_mark_write: B|11|kick'],
    [{ 467: { 1: 'cam', 2: 66, 3: 11, 4: 'read' } }, 'lwis_tracing_mark_write: B|11|read'],
    [
      {
        327: {
          1: 'sched_stat_iowait',
          2: [
            { 1: 'comm', 3: 'a b' },
            { 1: 'pid', 4: 12 },
            { 1: 'delay', 5: 900 },
          ],
        },
      },
      'sched_stat_iowait: comm=a b pid=12 delay=900 [ns]',
    ],
    [{ 70000: { 2: 253 } }, 'reschedule_entry: vector=253'],
  ]
  const descriptor = { 1: 70000, 2: { 1: 'reschedule_entry', 2: [{ 1: 'vector', 3: 2 }] } }
  const events = table.map(([payload]) => ({ 1: 5, 2: 11, ...payload }))
  const got = await timed(traceOf([{ 1: { 2: events, 11: descriptor }, 12: { 26: { 1: 7, 2: 'f2fs_sync' } } }]))
  const want = await timed(table.map(([, text]) => `a-11 [000] 1.000000: ${text}`))
  const brief = ({ event, name = event, args, fields = args }) => [name, fields]
  t.equal(want.length, table.length)
  t.strictSame(got.map(brief), want.map(brief))
})

await t.test('symbols belong to one writer, until it clears them', async t => {
  const reason = (ts, writer, more) => ({ 1: { 2: { 1: ts, 18: { 1: 12, 2: 1 } } }, 10: writer, ...more })
  const symbol = name => ({ 12: { 26: { 1: 1, 2: name } } })
  const trace = [
    reason(1, 2, symbol('a')),
    reason(2, 3),
    reason(3, 2),
    reason(4, 2, { 13: 1, ...symbol('b') }),
    reason(5, 2, { 41: 1 }),
  ]
  t.strictSame(
    (await timed(traceOf(trace))).map(({ args }) => args.caller),
    ['a', undefined, 'a', 'b', undefined],
  )
})

await t.test("state bits are read by the kernel's release, wherever the trace gives it", async t => {
  const table = {
    '3.18.71-g1': { 0: 'R', 1: 'S', 0x400: 'R+', 0x401: 'R+', 0x402: 'R+', 0x82: 'D|K', 0x40: 'x', 0x200: 'P' },
    '4.4.1': { 0x800: 'R+', 0x402: 'I', 0x84: 'T' },
    '4.9.200': { 0x1000: 'R+', 0x1001: 'R+', 0x402: 'I', 0x40: 'x' },
    '4.14.117': { 0x100: 'R+', 0x1000: 'R+', 0x80: 'I', 0x40: 'P' },
    '6.1.0': { 0x100: 'R+', 0x80: 'I', 0x40: 'P', 0x10: 'X', 0x20: 'Z', 8: 't' },
    '': { 0x100: 'R+', 0x800: 'R+', 0x102: 'D|K', 0x402: 'D|N', 0x2001: 'S' },
  }
  for (const [release, states] of Object.entries(table)) {
    for (const isCompact of [false, true]) {
      const events = Object.keys(states).map((state, at) => {
        const args = { prev_pid: 11, prev_state: Number(state), next_comm: 'b', next_pid: 12, next_prio: 120 }
        return { event: 'sched_switch', ts: at + 1, args }
      })
      const got = await timed(
        traceOf([{ 1: bundleOf(0, events, { isCompact }) }, ...(release ? [systemInfo(release)] : [])]),
      )
      t.strictSame(
        got.map(({ args }) => args.prev_state),
        Object.values(states),
        release,
      )
    }
  }
})

await t.test('other clocks are brought to the boot clock by one offset', async t => {
  const at = (ts, fields) => ({ 1: { 2: { 1: ts, 3: { 2: 'E' } }, ...fields } })
  const timesOf = async packets => (await timed(traceOf(packets))).map(({ ts }) => ts)
  t.strictSame(await timesOf([at(100, { 5: 2, 6: 500, 7: 1500 }), at(200, { 5: 2, 6: 900, 7: 1700 })]), [1100, 1200])
  const snapshot = {
    6: {
      1: [
        { 1: 6, 2: 9000 },
        { 1: 5, 2: 1000 },
        { 1: 3, 2: 2000 },
      ],
    },
  }
  const frame = { 8: 1150, 58: 3, 76: { 5: { 1: 1 } } }
  t.strictSame(await timesOf([at(100, { 5: 4 }), at(200, { 5: 4 }), frame, snapshot]), [8100, 8150, 8200])
  t.strictSame(await timesOf([at(100, { 5: 1 })]), [100])
})

await t.test('another writer may overlap its bundles, mix their events up, and order its fields freely', async t => {
  const marker = ts => Buffer.concat([encode({ 3: { 2: `I|1|${ts}` } }), encode({ 2: 11 }), encode({ 1: ts })])
  const bundle = times => ({ 1: Buffer.concat([encode({ 2: times.map(marker) }), encode({ 1: 3 })]) })
  const padded = Buffer.from([0x0a, 0x82, 0x80, 0x80, 0x00, 0x50, 0x02])
  const events = await timed(Buffer.concat([padded, traceOf([bundle([30, 10, 50]), bundle([]), bundle([20, 40])])]))
  t.strictSame(
    events.map(({ ts, cpu, args }) => [ts, cpu, args.name]),
    [10, 20, 30, 40, 50].map(ts => [ts, 3, String(ts)]),
  )
})

await t.test('the process tree names what came before it', async t => {
  const tree = name => ({ 2: { 1: [{ 1: 10, 2: 1, 3: [name, '--flag'] }], 2: [{ 1: 11, 3: 10 }] } })
  const run = await convert(
    traceOf([await packet([sw(0, 0, 0, 'R', 11), sw(5, 0, 11, 'S', 0)]), tree('zygote'), tree('org.app')]),
  )
  t.equal(run.of('sched_slice', { tid: 11 })[0].pid, 10)
  t.strictSame([...new Set(run.of('process', { pid: 10 }).map(({ name }) => name))], ['org.app'])
})

await t.test("FrameTimeline's events take their place in time, and touch no CPU", async t => {
  const actual = { 1: 7, 2: 900, 3: 901, 4: 10, 5: 'TX - a=b', 6: 2, 7: 0, 8: 0, 9: 64, 11: 1 }
  const frames = [
    { 8: ns(9e6), 76: { 5: { 1: 7 } } },
    { 8: ns(2), 76: { 4: actual } },
    { 8: 5, 76: { 1: { 1: 6, 2: 1, 3: 5 } } },
  ]
  const sched = await packet([sw(0, 1, 0, 'R', 11), sw(5, 1, 11, 'R', 12)])
  const events = await timed(traceOf([sched, ...frames]))
  t.strictSame(
    events.map(({ event, name = event }) => name),
    ['expected_display_frame', 'sched_switch', 'actual_surface_frame', 'sched_switch', 'frame_end'],
  )
  t.match(events[2].fields, { cookie: 7, token: 900, pid: 10, layer: 'TX - a=b', present_type: 2, jank_type: 64 })
  t.strictSame(spansOf(await convert(traceOf([sched, ...frames]))), spansOf(await convert(traceOf([sched]))))
  t.notOk((await convert(traceOf(frames))).codes.includes('NO_EVENTS'))
})

// Thread 11 is woken for CPU 1 at 100 ms, and next seen on CPU 0 at 900 ms. CPU 1 has no events in between.
const CPU_0 = [
  sw(0, 0, 11, 'S', 12),
  waking(1e5, 0, 12, 11, { target: 1 }),
  sw(9e5, 0, 12, 'S', 11),
  sw(2e6, 0, 11, 'S', 0),
]
const CPU_1 = { before: [sw(10, 1, 0, 'R', 13)], after: [sw(1e6, 1, 14, 'S', 0), sw(2e6, 1, 0, 'R', 14)] }
async function stallsOf(trace) {
  const { items, error } = await drain(explain(), await eventsOf(trace))
  if (error) throw error
  return items.filter(({ type }) => type === 'stall')
}

await t.test('loss becomes a hole from its start to its end, and no span in it is sound', async t => {
  const [cpu0, before] = [await packet(CPU_0), await packet(CPU_1.before)]
  const stats = (phase, overrun) => ({ 34: { 1: phase, 2: [{ 1: 1, 3: overrun }] } })
  const cases = {
    'in the kernel': [stats(1, 5), before, await packet(CPU_1.after, { 3: 1 }), cpu0, stats(2, 47)],
    'told by an empty bundle': [before, { 1: { 1: 1, 3: 1 }, 10: 2 }, await packet(CPU_1.after), cpu0],
    'between packets': [before, { 10: 2, 42: 1 }, await packet(CPU_1.after), { ...cpu0, 10: 3, 42: 1 }],
  }
  for (const [name, packets] of Object.entries(cases)) {
    const run = await convert(traceOf(packets))
    t.strictSame(holesOf(run), ['1 overrun 10-1000000'], name)
    t.ok(run.states(11).includes('R 100000-900000 lost') && run.codes.includes('LOST_EVENTS'), name)
    t.equal(run.stats.lost_events, name === 'in the kernel' ? 42 : 0)
    t.strictSame(await stallsOf(traceOf(packets)), [], name)
  }
  const sound = traceOf([before, await packet([sw(1e6, 1, 13, 'S', 0)]), cpu0])
  t.equal((await stallsOf(sound)).length, 1, 'without loss, the same wait is a stall')
  const last = await convert(traceOf([before, cpu0, { 10: 2, 42: 1 }]))
  t.strictSame(holesOf(last), ['1 overrun 10-2000000'], 'a drop after the last bundle')
  const full = await convert(traceOf([before, cpu0, { 35: { 1: { 18: 3 } } }]))
  t.strictSame(holesOf(full), ['1 overrun 10-2000000'], 'a full buffer that discards')
  const counted = await convert(traceOf([stats(1, 0), before, cpu0, stats(2, 9)]))
  t.equal(counted.stats.lost_events, 9, 'loss that only the counts show')
})

await t.test('what only looks like loss is none', async t => {
  const goesOn = [sw(1e6, 1, 13, 'S', 0)]
  const first = await packet(CPU_1.before, { 3: 0, 10: 0 }, { 42: 1 })
  t.strictSame(holesOf(await convert(traceOf([first, await packet(goesOn, { 3: 0 })]))), [])
  const follows = await packet(goesOn, { 10: ns(10) }, { 42: 1 })
  t.strictSame(holesOf(await convert(traceOf([first, follows]))), [], "the dropped packets were another CPU's")
})

await t.test('a ring that has wrapped gives no false stall', async t => {
  // CPU 1's events before 1 s are gone. It may have woken thread 11, and run it, many times.
  const blocked = [sw(0, 0, 11, 'D', 12), waking(9e5, 0, 12, 11), sw(9e5, 0, 12, 'S', 11)]
  const [cpu0, late] = [await packet(blocked, {}, { 42: 1 }), await packet(CPU_1.after)]
  const config = { 33: { 2: [{ 1: { 1: 'linux.ftrace', 2: 1 } }] } }
  const cases = {
    'by the end of the bundle before': [cpu0, await packet(CPU_1.after, { 10: ns(1e6) })],
    'by the same in older versions': [cpu0, await packet(CPU_1.after, { 9: ns(1e6) })],
    "by the buffer's counts": [config, cpu0, late, { 35: { 1: [{ 3: 0 }, { 3: 12 }] } }],
  }
  for (const [name, packets] of Object.entries(cases)) {
    t.strictSame(holesOf(await convert(traceOf(packets))), ['1 buffer_start 0-1000000'], name)
    t.strictSame(await stallsOf(traceOf(packets)), [], name)
  }
  const otherBuffer = traceOf([config, cpu0, late, { 35: { 1: [{ 3: 12 }, { 3: 0 }] } }])
  t.equal((await stallsOf(otherBuffer)).length, 1, 'without a wrap, the same wait is a stall')
})

await t.test('it is read by path, from a pipe, compressed and packed, and `events` reads back', async t => {
  const folder = t.testdir()
  const lossy = traceOf([...PACKETS, { 1: { 1: 0, 3: 1 }, 10: 2 }, { 8: ANDROID[9].ts, 76: { 5: { 1: 7 } } }])
  const { text, error, stats } = await convert(lossy)
  t.strictSame([error, stats.events, stats.bad_lines], [undefined, ANDROID.length + 1, 0])
  const forms = {
    plain: lossy,
    gzip: zlib.gzipSync(lossy),
    zip: zipOf({ 'notes.txt': 'hello\n', 'other.pb': encode({ 1: 'a\x01', 2: 5 }), 'a.pftrace': lossy }),
    deflated: traceOf([{ 50: zlib.deflateSync(lossy) }]),
    ...(zlib.zstdCompressSync && { zstd: traceOf([{ 133: zlib.zstdCompressSync(lossy) }]) }),
  }
  for (const [name, bytes] of Object.entries(forms)) {
    t.equal((await convert(bytes, {}, [1, 30, 500])).text, text, name)
    writeFileSync(`${folder}/${name}`, bytes)
    const records = []
    for await (const record of readRecords(`${folder}/${name}`)) records.push(record)
    t.strictSame(records, rowsOf(text), name)
  }
  t.equal(cli([], { input: lossy }).stdout, text)
  t.equal(cli([`${folder}/plain`], { env: { TMPDIR: `${folder}/none` } }).stdout, text, 'a plain file is not copied')
  t.match(cli([], { input: lossy, env: { TMPDIR: `${folder}/none` } }), { status: 1, stderr: /Set TMPDIR/ })
  t.equal(cli([], { input: cli(['events', `${folder}/plain`]).bytes }).stdout, text)
})

await t.test('a snapshot is NDJSON that gives the same stall', async t => {
  const input = traceOf([await packet(CPU_0), await packet([...CPU_1.before, sw(2e6, 1, 13, 'S', 0)])])
  const [stall] = rowsOf(cli(['explain', '--json', '--snapshots', t.testdir()], { input }).stdout)
  t.match(stall, { tid: 11, dur: 8e8, snapshot: /\.ndjson/ })
  const [again] = rowsOf(cli(['explain', '--json'], { input: readFileSync(stall.snapshot) }).stdout)
  t.strictSame(pick(again, 'ts', 'dur', 'causes'), pick(stall, 'ts', 'dur', 'causes'))
})

await t.test('events without a parser are counted, and damaged ones are warned of', async t => {
  const good = { 3: { 2: 'I|11|tap' } }
  const unknown = await convert(eventsWith({ 313: { 1: 1 } }, { 327: { 1: 'vendor_thing' } }, good))
  t.strictSame([unknown.stats.events, unknown.stats.bad_lines, unknown.codes.includes('BAD_LINES')], [3, 0, false])
  const cases = {
    'a negative tid': eventsWith({ 20: { 2: -5 } }, good),
    'a string past its message': eventsWith({ 20: Buffer.from([0x0a, 0x7f, 0x61]) }, good),
    'no time': eventsWith({ ...good, 1: undefined }, good),
    'columns that differ': Buffer.concat([
      traceOf([{ 1: { 4: { 1: 5, 2: [0, 0], 3: 1, 4: 1, 5: 'a', 6: 0 } } }]),
      eventsWith(good),
    ]),
    'another machine': Buffer.concat([traceOf([{ 1: { 2: { 1: 5, ...good } }, 98: 7 }]), eventsWith(good)]),
  }
  for (const [name, trace] of Object.entries(cases)) {
    const run = await convert(trace, { strict: true })
    t.strictSame([run.stats.events, run.stats.bad_lines, run.error?.code], [1, 1, 'STRICT'], name)
  }
})

await t.test('a trace with neither ftrace nor frames is refused, with the way to record', async t => {
  const { error, text } = await convert(traceOf([systemInfo('6.1'), { 2: { 1: { 1: 10 } } }]))
  t.match([error.code, error.message, text], ['NOT_A_TRACE', /neither.*adb shell perfetto/, /^$/])
})

await t.test('a cut file gives all up to its last whole packet, then an error', async t => {
  const ends = PACKETS.map((_, at) => traceOf(PACKETS.slice(0, at + 1)).length)
  const property = fc.asyncProperty(fc.integer({ min: ends[1], max: TRACE.length }), async length => {
    const whole = ends.findLast(end => end <= length)
    const [cut, want] = [await convert(TRACE.subarray(0, length)), await convert(TRACE.subarray(0, whole))]
    return cut.text === want.text && (whole === length ? !cut.error : /cut short/.test(cut.error.message))
  })
  await t.resolves(fc.assert(property, SEEDED))
  const junk = await convert(Buffer.concat([TRACE, Buffer.from('junk')]))
  t.strictSame([junk.text, junk.error.code], [(await convert(TRACE)).text, 'DAMAGED_INPUT'])
})

await t.test('a length, a nesting or an inflated size past its cap is refused at once', async t => {
  const deflated = bytes => traceOf([{ 50: zlib.deflateSync(bytes) }])
  const cases = [
    [Buffer.from([0x0a, 0xff, 0xff, 0xff, 0xff, 0x7f, 0x08]), /longer than 16 MiB/],
    [deflated(deflated(TRACE)), /compressed more than once/],
    [deflated(Buffer.alloc(PERFETTO_LIMITS.packetBytes + 1)), /unpacks to more than 16 MiB/],
  ]
  const { text } = await convert(TRACE)
  for (const [bad, message] of cases) {
    const neverEnding = async function* () {
      yield Buffer.concat([TRACE, bad])
      await new Promise(() => {})
    }
    const records = []
    const read = async () => {
      for await (const record of readRecords(neverEnding())) records.push(record)
    }
    await t.rejects(read(), { code: 'TOO_LARGE', message })
    t.strictSame(records, rowsOf(text))
  }
  const endless = {
    1: {
      2: [
        { 1: 5, 313: Buffer.alloc(2 ** 20) },
        { 1: 9, 313: {} },
      ],
    },
  }
  const { error } = await convert(Buffer.concat(Array(70).fill(deflated(traceOf([endless])))))
  t.match(error, { code: 'TOO_LARGE', message: /overlap in time/ })
})

await t.test('no mutation crashes the reader, or gives a negative time', async t => {
  const rich = traceOf([
    ...PACKETS,
    await packet(CPU_0, { 3: 1, 5: 2, 6: 5, 7: 900, 10: 77 }, { 12: { 26: { 1: 1, 2: 'f' } }, 42: 1 }),
    { 8: 5, 58: 3, 76: { 4: { 1: 7, 4: 10, 5: 'layer' } } },
    {
      2: { 1: { 1: 10, 3: 'app' }, 2: { 1: 11, 3: 10 } },
      6: {
        1: [
          { 1: 6, 2: 9 },
          { 1: 3, 2: 2 },
        ],
      },
      35: { 1: { 3: 1 } },
    },
  ])
  const mutations = fc.array(fc.tuple(fc.nat(rich.length - 1), fc.nat(255)), { minLength: 1, maxLength: 6 })
  const property = fc.asyncProperty(fc.noBias(mutations), async changes => {
    const bytes = Buffer.from(rich)
    for (const [at, byte] of changes) bytes[at] = byte
    const { records, error } = await convert(bytes)
    if (error && error.name !== 'TraceError') throw error
    return records.every(({ ts = 0, dur = 0 }) => Number.isInteger(ts) && Number.isInteger(dur) && ts >= 0 && dur >= 0)
  })
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: Number(process.env.FUZZ_RUNS ?? 200) }))
})
