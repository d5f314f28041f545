import { gunzipSync } from 'node:zlib'
import fc from 'fast-check'
import { Profile } from 'pprof-format'
import t from 'tap'
import { criticalPath, toCriticalPath } from '../../lib/index.js'
import { PathAnalysis } from '../../lib/analyze/path/analysis.js'
import { GraphWriter } from '../../lib/analyze/path/graph.js'
import { RECORD_WRITER } from '../../lib/analyze/path/records.js'
import { TextWriter } from '../../lib/analyze/path/text.js'
import { Warnings } from '../../lib/model/warnings.js'
import { foldStacks } from '../../lib/output/folded.js'
import { Tracking } from '../../lib/pipeline/tracking.js'
import { brief, bytesOf, chunked, drain, eventsOf, mark, ns, rowsOf, sample, SEEDED, sw, waking } from '../helpers.js'
import { simulation } from '../simulator.js'

async function output(input, options) {
  const warnings = []
  const { items, error } = await drain(toCriticalPath({ ...options, onWarning: warning => warnings.push(warning) }), [
    bytesOf(input),
  ])
  if (error) throw error
  return { bytes: Buffer.concat(items), warnings }
}
const segmentsOf = async (input, options) =>
  rowsOf((await output(input, options)).bytes).filter(({ type }) => type === 'critical_path')
const pathOf = async (input, options) =>
  (await segmentsOf(input, options)).map(r => brief(r, `${r.depth}:${r.tid}:${r.state ?? '?'}`))

/** The reference: who is charged for one instant, worked out from the whole trace. */
function chargedAt(truth, tid, us, followCpu, depth = 0) {
  const covers = ({ start, end }) => start <= us && us < end
  const span = truth.states.find(state => state.tid === tid && covers(state))
  if (!span) return undefined
  const own = `${depth}:${tid}:${span.state}`
  if (span.state.startsWith('R') && span.state !== 'Running') {
    const runOn = (cpu, at) =>
      truth.states.find(run => run.state === 'Running' && run.firstCpu === cpu && run.start <= at && at < run.end)
    // No event shows a move, so it is taken to be when the first CPU idled.
    const { firstCpu = span.cpu, cpu = firstCpu } = span
    const changes = [span.start, ...truth.states.map(({ end }) => end).filter(at => at > span.start && at <= us)]
    const holder = followCpu && runOn(changes.every(at => runOn(firstCpu, at)) ? firstCpu : cpu, us)
    return holder ? `${depth + 1}:${holder.tid}:Running` : own
  }
  return (span.waker && us < span.wakingAt && chargedAt(truth, span.waker, us, followCpu, depth + 1)) || own
}

await t.test("the segments tile the root's time, and equal a whole-trace reference", async t => {
  let deepest = 0
  const property = fc.asyncProperty(
    simulation,
    fc.integer({ min: 11, max: 16 }),
    fc.boolean(),
    async (truth, tid, followCpu) => {
      const segments = await segmentsOf(truth.lines, { tid, followCpu })
      const borders = [...new Set(truth.states.flatMap(({ start, end, wakingAt }) => [start, end, wakingAt ?? start]))]
      let at = Math.min(truth.end, ...truth.states.filter(state => state.tid === tid).map(({ start }) => start))
      for (const { ts, dur, depth, tid: charged, state } of segments) {
        const end = at + dur / 1000
        const instants = [at, ...borders.filter(us => us > at && us < end)]
        if (
          ts !== ns(at) ||
          instants.some(us => chargedAt(truth, tid, us, followCpu) !== `${depth}:${charged}:${state}`)
        )
          return false
        deepest = Math.max(deepest, depth)
        at = end
      }
      return at === truth.end
    },
  )
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 80 }))
  t.ok(deepest >= 2, 'some chains had several wakers')
})

const frame = sample('android.txt')
const FRAME = { comm: 'RenderThread', slice: 'DrawFrame' }
const total = rows => rows.reduce((sum, { dur }) => sum + dur, 0)

await t.test('segments have stacks, and the options choose what the path covers', async t => {
  const segments = await segmentsOf(frame, FRAME)
  t.equal(total(segments), 20_990_000, "the slice's length")
  t.strictSame(segments.find(({ state }) => state === 'D-IO').stack, [
    'pid 610',
    'Binder:610_2',
    'allocateBuffer',
    'D-IO',
    'wait_on_page_bit+0x1c4/0x2c0',
  ])
  const own = await segmentsOf(frame, { ...FRAME, self: true })
  t.strictSame(own.find(({ state }) => state === 'S').stack, [
    'com.example.app',
    'RenderThread',
    'DrawFrame',
    'dequeueBuffer',
    'binder call to pid 610, code 3',
    'S',
  ])
  t.strictSame([total(own), own.every(({ depth }) => depth === 0)], [20_990_000, true])
  t.equal(
    total(await segmentsOf(frame, { ...FRAME, slice: 'DrawFrame|dequeue' })),
    20_990_000,
    'nested matches count once',
  )
  t.strictSame(await segmentsOf(frame, { ...FRAME, minDur: 21e6 }), [])
  t.equal(
    total(await segmentsOf(frame, { tid: 4312, minDur: 5e6 })),
    16_780_000,
    'one long wait, with its runnable part',
  )
  t.equal(total(await segmentsOf(frame, { pid: 4300, time: [812_405e6, 812_406e6] })), 2e6, 'two roots, clipped')

  const { items } = await drain(criticalPath(FRAME), await eventsOf(frame))
  t.strictSame([items.slice(0, -1), items.at(-1).type], [segments, 'stats'], 'the same from events')
})

await t.test('a later rename does not reach back into a path, however the input is chunked', async t => {
  const names = tid => (tid === 0 ? 'swapper' : `later${tid}`)
  const lines = [sw(0, 0, 11, 'S', 12), waking(50, 0, 12, 11), sw(60, 0, 12, 'S', 11)]
  const renamed = [...lines, waking(70, 0, 11, 12, { names }), sw(80, 0, 11, 'S', 12, { names })]
  t.strictSame(
    (await segmentsOf(renamed, { tid: 11 })).slice(0, 2).map(({ comm, stack }) => [comm, stack[0]]),
    [
      ['t12', 't12'],
      ['t11', 't11'],
    ],
  )
  const bytes = sample('linux.txt')
  for (const format of ['ndjson', 'text', 'folded']) {
    const bytesFor = async size =>
      Buffer.concat((await drain(toCriticalPath({ comm: '.', format }), chunked(bytes, [size]))).items).toString()
    t.equal(await bytesFor(500), await bytesFor(Infinity), format)
  }
})

await t.test('the encoder writes segments as JSON.stringify does', async t => {
  const options = { comm: '.', followCpu: true }
  for (const name of ['android.txt', 'lost-events.txt']) {
    const { items } = await drain(criticalPath(options), await eventsOf(sample(name)))
    const { bytes } = await output(sample(name), options)
    t.equal(bytes.toString(), items.map(item => `${JSON.stringify(item)}\n`).join(''), name)
  }
})

await t.test('a wait is written when the root next runs', async t => {
  const stream = toCriticalPath({ tid: 11 })
  stream.write(bytesOf([sw(0, 0, 11, 'S', 12), waking(50, 0, 12, 11), sw(60, 0, 12, 'S', 11)]))
  for await (const chunk of stream) {
    t.strictSame(
      rowsOf(chunk).map(({ tid }) => tid),
      [12, 11],
    )
    break
  }
})

await t.test('folded stacks and pprof add the path up by stack', async t => {
  const folded = String((await output(frame, { ...FRAME, format: 'folded' })).bytes)
    .trimEnd()
    .split('\n')
  t.ok(
    folded.includes(
      'com.example.app;RenderThread;DrawFrame;dequeueBuffer;binder call to pid 610, code 3;S;kworker/u8:3;kworker/u8:3;verity_work;Running 2330000',
    ),
  )
  t.equal(total(folded.map(row => ({ dur: Number(row.split(' ').at(-1)) }))), 20_990_000)

  const profile = Profile.decode(gunzipSync((await output(frame, { ...FRAME, format: 'pprof' })).bytes))
  const nameAt = id => profile.stringTable.strings[profile.function[Number(id) - 1].name]
  t.strictSame(
    profile.sample.map(({ locationId, value }) => `${locationId.map(nameAt).reverse().join(';')} ${value[0]}`).sort(),
    folded,
  )

  const awkward = [sw(0, 0, 0, 'R', 11, { names: () => 'a;b\nc' }), mark(0, 0, 11, 'B|0|\x1b[2J'), mark(9, 0, 11, 'x')]
  t.equal(String((await output(awkward, { tid: 11, format: 'folded' })).bytes), 'a\\x3bb\\nc;\\x1b[2J;Running 9000\n')
})

await t.test('text lists the longest first', async t => {
  const lines = [
    sw(0, 0, 11, 'S', 0),
    sw(0, 1, 12, 'D', 13),
    mark(0, 1, 13, 'B|13|io'),
    waking(700, 1, 13, 12),
    sw(750, 1, 13, 'S', 12),
    waking(900, 1, 12, 11),
    sw(1000, 0, 0, 'R', 11),
  ]
  t.strictSame(
    String((await output(lines, { tid: 11, format: 'text' })).bytes)
      .trimEnd()
      .split('\n'),
    [
      't11 (11) waited 1.00ms at 10.000000',
      '  90.0%  S 900us',
      '  70.0%    t12 (12) D 700us',
      '  70.0%      t13 (13) Running 700us in io',
      '  15.0%    t12 (12) Running 150us',
      '   5.0%    t12 (12) R 50.0us',
      '  10.0%  R 100us',
    ],
  )
})

await t.test('a chain of wakers deeper than the call stack', async t => {
  // Threads sleep from the root outwards, and are woken from the far end back.
  const LAST = 20_001
  const lines = []
  for (let tid = 1; tid < LAST; tid++) lines.push(sw(0, 0, tid, 'S', tid + 1))
  for (let tid = LAST, us = 10; tid > 1; tid--, us++)
    lines.push(waking(us, 0, tid, tid - 1), sw(us, 0, tid, 'S', tid - 1))
  const segments = await segmentsOf(lines, { tid: 1 })
  t.strictSame([segments[0].depth, total(segments)], [20_000, (LAST + 8) * 1000])
  t.match(String((await output(lines, { tid: 1, format: 'text' })).bytes), /\[20000\] t20001 \(20001\) Running/)
})

await t.test('the path of a trace with lost or damaged events', async t => {
  const cycle = [
    sw(0, 0, 11, 'S', 0),
    sw(0, 1, 12, 'S', 0),
    waking(50, 2, 12, 11),
    waking(50, 3, 11, 12),
    sw(50, 1, 0, 'R', 12),
    sw(60, 0, 0, 'R', 11),
  ]
  t.strictSame(await pathOf(cycle, { tid: 11 }), ['1:12:S 0-50', '0:11:R 50-60'], 'a cycle ends')

  const holed = [
    sw(0, 0, 0, 'R', 11),
    mark(10, 0, 11, 'x'),
    'CPU:0 [LOST 5 EVENTS]',
    sw(100, 0, 11, 'S', 12),
    waking(150, 0, 12, 11),
    sw(150, 0, 12, 'S', 11),
  ]
  t.strictSame(await pathOf(holed, { tid: 11 }), [
    '0:11:Running 0-10 lost',
    '0:11:? 10-100 lost',
    '1:12:Running 100-150',
  ])

  const endLost = [
    sw(0, 0, 0, 'R', 11),
    mark(10, 0, 11, 'B|11|work'),
    'CPU:0 [LOST 5 EVENTS]',
    sw(50, 0, 0, 'R', 11),
    mark(100, 0, 11, 'B|11|work'),
    mark(400, 0, 11, 'E|11'),
    sw(500, 0, 11, 'S', 0),
  ]
  t.strictSame(
    await pathOf(endLost, { tid: 11, slice: 'work', minDur: 1000 }),
    ['0:11:Running 100-400'],
    'a slice whose end was lost hides no other',
  )
})

/** Runs the analysis itself, which takes limits. Gives its batches. */
async function batchesOf(lines, settings, writer, limits) {
  const codes = []
  const warnings = new Warnings(({ code }) => codes.push(code))
  const step = new Tracking([new PathAnalysis(settings, warnings, writer, limits)], { warnings })
  return { codes, batches: [...step.push({ kind: 'events', events: await eventsOf(lines) }), ...step.end()] }
}

await t.test('history and stacks are bounded', async t => {
  const TURNS = 3000
  const long = [sw(0, 0, 11, 'S', 12)]
  for (let us = 1; us <= TURNS; us++) long.push(sw(us, 0, 13 - (us % 2), 'R+', 12 + (us % 2)))
  long.push(waking(TURNS + 1, 0, 12, 11), sw(TURNS + 1, 0, 12, 'S', 11))
  const root = { tid: [11] }
  const small = { entries: 1000, nameBytes: 1e6 }

  const whole = await batchesOf(long, root, RECORD_WRITER)
  t.ok(
    whole.batches.length > 5 && whole.batches.every(batch => batch.length <= 512),
    'a long wait is written as it goes',
  )

  const { codes, batches } = await batchesOf(long, root, RECORD_WRITER, small)
  const segments = batches.flat().slice(0, -1)
  t.strictSame(
    [segments[0].tid, segments[0].incomplete, segments.at(-1).tid, total(segments), codes],
    [11, 'evicted', 12, (TURNS + 1) * 1000, ['HISTORY_EVICTED']],
  )
  const textOf = async (...rest) => (await batchesOf(...rest)).batches.flat().join('')
  t.match(await textOf(long, root, new TextWriter({ width: 80 }), small), /S [\d.]+ms \[evicted\]/)
  t.match(await textOf(long, root, new GraphWriter(foldStacks), small), /^t11;S;\(history evicted\) \d+$/m)

  const named = [sw(0, 0, 11, 'S', 12)]
  for (let us = 1; us < 100; us += 2)
    named.push(mark(us, 0, 12, `B|12|${String(us).padEnd(1000, 'x')}`), mark(us + 1, 0, 12, 'E'))
  named.push(waking(200, 0, 12, 11), sw(200, 0, 12, 'S', 11))
  t.strictSame(
    (await batchesOf(named, root, RECORD_WRITER, { entries: 1000, nameBytes: 9000 })).codes,
    ['HISTORY_EVICTED'],
    'names',
  )
  const folded = await textOf(named, root, new GraphWriter(foldStacks, { stacks: 1000, nameBytes: 9000 }))
  t.ok(folded.length < 10_000 && folded.includes('(other stacks) 42000'), "a graph's names")
})

await t.test('text names a binder server, and fits the terminal', async t => {
  const text = String((await output(sample('android-lock.txt'), { pid: 4300, minDur: 5e6, format: 'text' })).bytes)
  t.match(text, /binder call to system_server, code 3/)
  t.ok(text.split('\n').every(row => row.length <= 80))
  const ticks = [sw(0, 0, 11, 'S', 12), sw(900, 0, 12, 'S', 11)].map(row => row.replace(/ 10\.(\d{6}):/, ' 10$1:'))
  t.match(
    String((await output(ticks, { tid: 11, format: 'text' })).bytes),
    /^t11 \(11\) waited 900 ticks at 10000000\n/,
  )
})

await t.test('only a softirq thread is followed, and only since it was woken', async t => {
  const pathWith = name => {
    const names = tid => (tid === 21 ? name : `t${tid}`)
    const lines = [
      sw(0, 0, 11, 'S', 0),
      sw(0, 1, 21, 'S', 12, { names, comm: name }),
      waking(50, 1, 12, 21, { names, flags: 'd.h3.' }),
      sw(400, 1, 12, 'S', 21, { names }),
      waking(450, 1, 21, 11, { comm: name, flags: 'd.s3.' }),
      sw(450, 0, 0, 'R', 11),
    ]
    return pathOf(lines, { tid: 11 })
  }
  t.strictSame(await pathWith('ktimers/1'), ['0:11:S 0-50', '1:21:R 50-400', '1:21:Running 400-450'])
  t.strictSame(await pathWith('bystander'), ['0:11:S 0-450'])
})

await t.test("a window does not charge a softirq thread's earlier work to a wait", async t => {
  const comm = 'ksoftirqd/1'
  const names = tid => (tid === 21 ? comm : `t${tid}`)
  const lines = [
    sw(0, 0, 11, 'S', 0),
    sw(10, 1, 0, 'R', 21, { names }),
    sw(30, 1, 21, 'S', 0, { names, comm }),
    sw(90, 1, 0, 'R', 21, { names }),
    waking(100, 1, 21, 11, { comm, flags: 'd.s3.' }),
    sw(100, 0, 0, 'R', 11),
  ]
  const pathUntil = us => pathOf(lines, { tid: 11, time: [ns(0), ns(us)] })
  t.strictSame(await pathUntil(25), ['0:11:S 0-25'])
  t.strictSame(await pathUntil(95), ['0:11:S 0-90', '1:21:Running 90-95'])
})

await t.test('an empty path comes with its reason', async t => {
  const reasons = async options => (await output(frame, { tid: 4312, ...options })).warnings.map(w => w.message)
  t.strictSame(await reasons({ minDur: 1e9, format: 'text' }), [
    'no root thread has a wait known to last 1.00s or more. The longest is 16.8ms',
  ])
  t.strictSame(await reasons({ minDur: 1e9, slice: 'DrawFrame' }), [
    'no root thread has a matching slice known to last 1.00s or more. The longest is 21.0ms',
  ])
  const time = [812_402_200_000, 812_402_300_000]
  t.strictSame(await reasons({ time, format: 'text' }), ['no root thread has a wait in the time window'])
  t.strictSame(await reasons({ time }), [])
  t.strictSame(await reasons({ minDur: 16e6 }), [])
})

await t.test('a choice of roots that is missing or matches nothing gets a message', async t => {
  t.throws(() => criticalPath({}), { code: 'BAD_OPTION' })
  t.match((await output(frame, { tid: 9 })).warnings, [
    { code: 'ROOT_NOT_FOUND', message: /busiest are: RenderThread \(tid 4312, pid 4300\), logd/ },
  ])
  t.match((await output(frame, { pid: [9, 10], comm: 'Render' })).warnings, [
    { message: 'no thread matches pid 9 or 10 and the name /Render/. The busiest' },
  ])
  t.match((await output(frame, { tid: 4312, slice: 'nothing' })).warnings, [{ code: 'NO_MATCHING_SLICE' }])
  t.match((await output([sw(0, 0, 11, 'S', 0)], { tid: 11 })).warnings, [
    { message: /sched:sched_waking and sched:sched_wakeup/ },
  ])
})

await t.test("a stack goes on with the kernel's frames, and text names the request", async t => {
  const textOf = async format => String((await output(sample('disk.txt'), { comm: 'disk', self: true, format })).bytes)
  t.match(
    await textOf('folded'),
    /^pid 126;disk-write;pwrite64;D-IO;submit_bio_wait;entry_.*;vfs_write;.*;io_schedule_timeout;.*;__schedule \d+$/m,
  )
  t.match(await textOf('text'), /% {2}D-IO [\d.]+.s in pwrite64 at submit_bio_wait, 254,0 WS 64 KiB\n/)
})
