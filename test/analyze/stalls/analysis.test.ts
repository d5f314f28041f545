import fc from 'fast-check'
import t from 'tap'
import { CpuSpeeds } from '../../../lib/analyze/stalls/cpu-speeds.js'
import { criticalPath, explain } from '../../../lib/index.js'
import { drain, eventsOf, line, mark, pick, receive, sample, SEEDED, send, sw, waking, wakeup } from '../../helpers.js'
import { simulation } from '../../simulator.js'
import { explained, MS, tick, wake } from './fixtures.js'

const total = rows => rows.reduce((sum, { dur }) => sum + dur, 0)
const EVERYTHING = { state: ['runnable', 'blocked', 'sleeping'], slice: /work/, minDur: 200_000, ongoing: 2e6 }

await t.test('causes add up to the stall and equal its critical path, however the events are batched', async t => {
  let followed = 0
  const property = fc.asyncProperty(simulation, async ({ lines }) => {
    const { stalls } = await explained(lines, EVERYTHING)
    if (JSON.stringify(stalls) !== JSON.stringify((await explained(lines, EVERYTHING, 1)).stalls)) return false
    const { items } = await drain(criticalPath({ comm: /^/, followCpu: true }), await eventsOf(lines))
    return stalls.every(({ ts, dur, utid, causes, ongoing, name }) => {
      if (total(causes) !== dur) return false
      const inside = ({ ts: start, dur: length }) =>
        Math.max(0, Math.min(ts + dur, start + length) - Math.max(ts, start))
      const runs = items.filter(({ root_utid, state }) => root_utid === utid && state === 'Running')
      const charged = causes.filter(({ cause }) => cause === 'running')
      if (ongoing || name) return true
      followed += charged.filter(({ via }) => via).length
      return (
        total(charged) === runs.reduce((sum, run) => sum + inside(run), 0) &&
        charged.every(
          cause => cause.dur === runs.reduce((sum, run) => sum + (run.utid === cause.utid ? inside(run) : 0), 0),
        )
      )
    })
  })
  await t.resolves(fc.assert(property, SEEDED))
  t.ok(followed > 10, 'some causes were behind other threads')
})

await t.test('a recording gives the causes that were planted in it', async t => {
  const { stalls } = await explained(sample('stalls.txt'), {
    state: ['runnable', 'blocked', 'sleeping'],
    minDur: 250e6,
  })
  const firstCause = tid => pick(stalls.find(stall => stall.tid === tid).causes[0], 'cause', 'tid', 'via')
  t.strictSame(firstCause(310), ['running', 311, [309]], 'a priority inversion')
  t.strictSame(firstCause(312), ['running', 313, undefined], 'a busy server')
  t.strictSame(firstCause(314), ['waiting', 315, undefined], 'a vfork')
  t.strictSame(firstCause(316), ['idle', undefined, undefined], 'a throttled task')
})

await t.test('a wait for a CPU starts at the waking, but not before the switch-out', async t => {
  const rest = [wakeup(15 * MS, 0, 0, 11), sw(20 * MS, 0, 0, 'R', 11)]
  const slow = [sw(0, 0, 11, 'S', 0), waking(MS, 1, 12, 11), ...rest]
  t.strictSame((await explained(slow)).briefs, ['11 R 1000-20000: waking 11 14000, idle - 5000'])
  const early = [sw(0, 0, 0, 'R', 11), waking(MS, 1, 12, 11), sw(2 * MS, 0, 11, 'S', 0), ...rest]
  t.strictSame((await explained(early)).briefs, ['11 R 2000-20000: waking 11 13000, idle - 5000'])
})

await t.test('a blocked wait is chosen by the state that its late reason gives it', async t => {
  const blockedIn = (iowait, caller) => [
    sw(0, 0, 11, 'D', 12),
    wake(20 * MS, 0, 12, 11, 0),
    line(20 * MS, 0, 12, `sched_blocked_reason: pid=11 iowait=${iowait} caller=${caller}+0x10/0x20`),
    sw(20 * MS, 0, 12, 'S', 11),
  ]
  const count = async (lines, state) => (await explained(lines, { state })).stalls.length
  t.strictSame((await explained(blockedIn(1, 'read_page'), { state: ['D-IO'] })).briefs, [
    '11 D-IO 0-20000: running 12 20000',
  ])
  t.equal(await count(blockedIn(0, 'down_read'), ['D-IO']), 0)
  t.equal(await count(blockedIn(0, 'down_read'), ['D']), 1)
  t.equal(await count(blockedIn(0, 'worker_thread')), 0, 'a kernel thread that idles')
})

await t.test('a hang is reported at each doubling, and in full at its end', async t => {
  const ticks = Array.from({ length: 50 }, (_, index) => tick((index + 1) * 100 * MS))
  const starved = [sw(0, 0, 11, 'R+', 12), ...ticks, sw(5050 * MS, 0, 12, 'S', 11)]
  t.strictSame((await explained(starved)).briefs, [
    '11 R+ 0-1000000 ongoing: running 12 1000000',
    '11 R+ 0-2000000 ongoing: running 12 2000000',
    '11 R+ 0-4000000 ongoing: running 12 4000000',
    '11 R+ 0-5050000: running 12 5050000',
  ])
  t.equal((await explained(starved, { ongoing: 0 })).stalls.length, 1)
  t.equal((await explained(starved)).totals.stalled_dur, 5050e6, 'the totals count it once')

  const woken = [sw(0, 0, 11, 'S', 12), waking(10, 0, 12, 11), ...ticks.slice(0, 12)]
  t.match(
    (await explained(woken)).stalls[0],
    { tid: 11, state: 'R', ongoing: true, causes: [{ cause: 'unknown' }] },
    'in a trace without wakeups',
  )

  const call = [
    sw(0, 0, 0, 'R', 11),
    send(0, 0, 11, 7),
    sw(0, 0, 11, 'S', 12),
    receive(0, 0, 12, 7),
    ...ticks.slice(0, 12),
  ]
  t.match((await explained(call, { binder: true })).briefs[0], /^11 binder call.* ongoing: running 12 1000000$/)
})

await t.test('a binder call that the input ends in is charged to its server, as it was while ongoing', async t => {
  const call = [sw(0, 0, 0, 'R', 11), send(0, 0, 11, 7), sw(0, 0, 11, 'S', 0)]
  const serve = [sw(0, 1, 0, 'R', 12), receive(0, 1, 12, 7)]
  // The threads end in the order in which they were seen.
  for (const first of [[], [sw(0, 1, 12, 'R', 0)]]) {
    const { briefs } = await explained([first, call, serve, tick(1100 * MS), tick(1500 * MS)], { binder: true })
    t.strictSame(briefs, [
      '11 binder call to t12, code 3 0-1100000 ongoing: running 12 1100000',
      '11 binder call to t12, code 3 0-1500000 end: running 12 1500000',
    ])
  }
})

await t.test('a long hang keeps its cause when history is condensed', async t => {
  // 11 waits for 12, which gets a hundredth of a CPU that 13 and 14 share. 15 and 16 are busy elsewhere.
  const lines = [sw(0, 1, 11, 'D', 15), sw(0, 0, 12, 'R+', 13)]
  const ROUNDS = 1500
  for (let at = 0; at < ROUNDS * MS; at += MS) {
    lines.push(sw(at + 300, 1, 15, 'R+', 16), sw(at + 600, 0, 13, 'R+', 14), sw(at + 700, 1, 16, 'R+', 15))
    lines.push(sw(at + 990, 0, 14, 'R+', 12))
    if (at + MS < ROUNDS * MS) lines.push(sw(at + MS, 0, 12, 'R+', 13))
  }
  lines.push(...wake(ROUNDS * MS, 0, 12, 11, 1))
  const options = { tid: [11], state: ['blocked'], ongoing: 0 }
  const [exact] = (await explained(lines, options)).stalls
  const [condensed] = (await explained(lines, { ...options, historyLimits: { entries: 2000, nameBytes: 1e6 } })).stalls
  t.strictSame(
    condensed.causes.slice(0, 2).map(cause => pick(cause, 'tid', 'via')),
    [
      [13, [12]],
      [14, [12]],
    ],
  )
  t.equal(total(condensed.causes), exact.dur)
  for (const { cause, tid, dur } of condensed.causes.filter(({ cause }) => cause !== 'unknown'))
    t.ok(dur <= exact.causes.find(one => one.cause === cause && one.tid === tid).dur, `${tid} is not overcharged`)
  t.ok(total(condensed.causes.slice(0, 2)) > 0.9 * exact.dur)
  t.not(JSON.stringify(condensed), JSON.stringify(exact), 'the cap was met')
})

await t.test('condensed history never charges a thread more than exact history does', async t => {
  const property = fc.asyncProperty(simulation, fc.integer({ min: 20, max: 120 }), async ({ lines }, entries) => {
    const options = { ...EVERYTHING, ongoing: 0 }
    const exact = (await explained(lines, options)).stalls
    const { stalls } = await explained(lines, { ...options, historyLimits: { entries, nameBytes: 1e6 } })
    const ran = ({ causes }, utid) => causes.find(one => one.cause === 'running' && one.utid === utid)?.dur ?? 0
    return stalls.every(
      (stall, index) =>
        total(stall.causes) === exact[index].dur &&
        stall.causes.every(({ utid }) => !utid || ran(stall, utid) <= ran(exact[index], utid)),
    )
  })
  await t.resolves(fc.assert(property, SEEDED))
})

await t.test('in a crowd, the causes are capped and a thread that stands out is kept', async t => {
  const tids = Array.from({ length: 600 }, (_, index) => 100 + index)
  const lines = [sw(0, 0, 0, 'R', 12), ...tids.map(tid => wake(0, 0, 12, tid, 0))]
  let at = 0
  for (const tid of tids) lines.push(sw((at += tid === 401 ? 20 * MS : 100), 0, tid === 100 ? 12 : tid - 1, 'S', tid))
  const { stalls, text } = await explained(lines, { tid: [699, 350] })
  const last = stalls.at(-1)
  t.strictSame([last.causes.length, total(last.causes)], [2, last.dur])
  const [short] = (await explained(lines, { tid: [150], minDur: 1 })).stalls
  t.strictSame([short.causes.length, total(short.causes)], [33, short.dur])
  t.strictSame(pick(last.causes[1], 'tid', 'dur'), [400, 20e6])
  t.match(text(), /75% {2}many threads took turns on CPU 0\n {3}25% {2}t400/)
})

await t.test('without buffers, the callbacks that overran are the frames', async t => {
  const frames = [9, 7, 12, 20].flatMap((ms, index) => [
    mark((100 + 30 * index) * MS, 0, 11, `B|11|Choreographer#doFrame ${index}`),
    mark((100 + 30 * index) * MS, 0, 11, 'B|11|Choreographer#doFrame - resynced'),
    ...Array(2).fill(mark((100 + 30 * index + ms) * MS, 0, 11, 'E|11')),
  ])
  const vsyncs = [0, 8333, 16_667, 25_000, 90_000].map((us, index) => mark(us, 1, 12, `C|12|VSYNC-app|${index % 2}`))
  const slow = async lines =>
    pick((await explained([sw(0, 0, 0, 'R', 11), ...lines], { frames: true })).totals, 'slow_frames', 'frames')
  t.strictSame(await slow(frames), [1, 1])
  t.strictSame(await slow([...vsyncs, ...frames]), [3, 3])
})

await t.test('after a hole, only what the later events vouch for is charged', async t => {
  const lines = [
    sw(0, 0, 11, 'R+', 12),
    tick(MS, 1),
    'CPU:1 [LOST 5 EVENTS]',
    tick(5 * MS, 1),
    sw(30 * MS, 0, 12, 'S', 11),
  ]
  const { briefs, text } = await explained(lines)
  t.strictSame(briefs, ['11 R+ 0-30000 lost: running 12 25000, unknown 11 5000'])
  t.match(text(), /waited 25.0ms to 30.0ms for a CPU\n.*\n.*unknown: events were lost/)

  const doubtful = await explained([...lines.slice(0, 3), tick(25 * MS, 1), lines[4]])
  t.strictSame([doubtful.stalls, doubtful.totals.doubtful_stalls], [[], 1])
  t.match(doubtful.text(), 'Events were lost in 1 long stretch')

  const frame = (us, name) => mark(us, 0, 11, `B|11|${name}`)
  const endLost = [sw(0, 0, 0, 'R', 11), frame(1, 'DrawFrames 1'), lines[1], lines[2], lines[3]]
  const after = await explained([...endLost, frame(6 * MS, 'DrawFrame'), mark(30 * MS, 0, 11, 'E')], { frames: true })
  t.strictSame(after.briefs, ['11 DrawFrame 6000-30000: running 11 24000'], 'a frame whose end was lost hides no other')
})

await t.test("a stall after a hole is followed through a waker's wait that began before it", async t => {
  const lines = [
    sw(0, 1, 12, 'S', 13),
    tick(MS, 2),
    'CPU:2 [LOST 5 EVENTS]',
    tick(5 * MS, 2),
    sw(10 * MS, 0, 11, 'D', 0),
    wake(40 * MS, 1, 13, 12, 1),
    sw(40 * MS, 1, 13, 'S', 12),
    wake(41 * MS, 1, 12, 11, 0),
    sw(41 * MS, 0, 0, 'R', 11),
  ]
  t.strictSame((await explained(lines)).briefs, ['11 D 10000-41000: running 13 30000 via 12, running 12 1000'])
})

await t.test('time that runs twice is kept apart', async t => {
  const lines = [
    sw(5000 * MS, 0, 11, 'R+', 12),
    tick(5020 * MS),
    sw(0, 0, 13, 'R+', 14),
    tick(10),
    sw(30 * MS, 0, 14, 'S', 13),
  ]
  const { stalls } = await explained(lines)
  t.strictSame(
    stalls.map(({ tid, incomplete, causes }) => [tid, incomplete, causes[0].tid]),
    [[13, undefined, 14]],
  )
  for (const batchSize of [1, Infinity])
    t.strictSame(
      pick((await explained(lines, {}, batchSize)).totals, 'ts', 'dur'),
      [15e9, 50e6],
      'the stretches add up',
    )
  const frame = [mark(40 * MS, 0, 13, 'B|13|DrawFrame'), ...[1, 2, 3].map(step => tick(step * 500 * MS))]
  t.match((await explained([...lines, ...frame], { frames: true })).briefs[0], /^13 DrawFrame 40000-1500000 ongoing/)
})

await t.test('a report can carry its path', async t => {
  const { reports } = await explained(sample('android-lock.txt'), { frames: true, wantsPath: () => true })
  const [{ record, path }] = reports
  t.strictSame([path[0].ts, total(path)], [record.ts, record.dur])
  t.equal(Math.max(...path.map(({ via }) => via.length)), 3)
})

await t.test('the library gives plain records, and its choice of threads', async t => {
  const events = await eventsOf(sample('android-lock.txt'))
  const { items } = await drain(explain({ binder: true, process: 'example' }), events)
  t.strictSame(
    items.map(({ type }) => type),
    ['stall', 'stall_totals', 'stats'],
  )
  t.strictSame(items, JSON.parse(JSON.stringify(items)))
  t.strictSame(pick(items[0], 'name', 'binder_id'), ['binder call to system_server, code 3', 7001])
  t.match((await explained(sample('android-lock.txt'), { tid: [9] })).warnings, [{ code: 'ROOT_NOT_FOUND' }])
})

await t.test('no frequency is kept for a CPU that cannot exist', async t => {
  const keeps = cpu => {
    const cpuSpeeds = new CpuSpeeds()
    cpuSpeeds.add({ type: 'counter', ts: 1, category: 'cpu', name: 'cpu_frequency', value: 1000, cpu })
    return cpuSpeeds.usualFrequency([{ cpu, start: 1, end: 2, dur: 1 }]) === 1000
  }
  t.strictSame([keeps(8191), keeps(8192)], [true, false])
})
