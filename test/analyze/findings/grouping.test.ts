import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import t from 'tap'
import { FINDING_LIMITS } from '../../../lib/model/limits.js'
import { cli, sample, SEEDED } from '../../helpers.js'
import { MAIN, Phone, RENDER, thread } from '../../phone.js'
import { diagnosed, flat, inputOf, launch, linesOf, Machine, MS, run, scroll, task } from './fixtures.js'

const [API, HOG] = [task(11, 'api'), task(12, 'hog')]

await t.test('stalls with one victim and one cause are one finding, whatever their ids', async t => {
  const machine = new Machine().repeat(3, 200, (m, at, n) =>
    m.woken(task(20 + n, `worker-${n}`), task(30 + n, 'hog'), at, 60 + 10 * n),
  )
  const { findings, briefs } = await diagnosed(machine.woken(task(20, 'worker-0'), task(40, 'backup'), 900, 55))
  t.strictSame(briefs, ['cpu_wait worker-2 hog 3', 'cpu_wait worker-0 backup 1'])
  t.match(findings[0], { rank: 1, tid: 22, reason: 'competition', culprit_tid: 32, dur: 210 * MS, max: 80 * MS })
  t.equal(findings[0].max_ts, 10_420 * MS)
})

await t.test('each wait is in exactly one finding', async t => {
  const waits = fc.array(fc.tuple(fc.nat(3), fc.nat(2), fc.integer({ min: 5, max: 90 })), { maxLength: 19 })
  const property = fc.asyncProperty(waits, async planted => {
    const machine = new Machine()
    for (const [index, [victim, rival, dur]] of planted.entries())
      machine.woken(task(20 + victim, 'abcd'[victim]), task(30 + rival, 'xyz'[rival]), 20 + index * 100, dur)
    const { findings } = await diagnosed(machine)
    const wanted = {}
    for (const [victim, rival, dur] of planted.filter(([, , ms]) => ms >= 10))
      wanted['abcd'[victim] + 'xyz'[rival]] = (wanted['abcd'[victim] + 'xyz'[rival]] ?? 0) + dur * MS
    return (
      findings.length === Object.keys(wanted).length &&
      findings.every(({ comm, culprit_comm, dur, rank }, at) => wanted[comm + culprit_comm] === dur && rank === at + 1)
    )
  })
  await t.resolves(fc.assert(property, SEEDED))
})

await t.test('what a person sees comes first, and then who lost time', async t => {
  const phone = scroll(40, index => index % 10 === 5)
    .woken(task(53, 'sync', 6), task(54, 'index', 6), 100, 160)
    .woken(task(55, 'audio', 6, 50), task(56, 'mixer', 6, 40), 500, 70)
    .woken(task(57, 'backup', 6, 139), task(54, 'index', 6), 800, 900)
  const { briefs, findings, diagnosis, text } = await diagnosed(phone)
  t.strictSame(briefs, [
    'frames com.demo binder:60_1 4',
    'cpu_wait audio mixer 1',
    'cpu_wait sync index 1',
    'cpu_wait backup index 1 routine',
  ])
  t.match(findings[0], { reason: 'work', delay: 'binder', place: 'bindView', process: 'com.demo' })
  t.match(diagnosis, { verdict: 'problems', apps: [{ process: 'com.demo', frames: 40, late: 4 }] })
  t.match(flat(text()), /^4 of 40 frames were late in com.demo .* 1\. 4 late frames .*binder call.*in bindView/)
})

await t.test('threads that take turns rank behind a woken one that lost less time', async t => {
  const machine = new Machine().repeat(20, 80, (m, at) =>
    m.preempted(task(51, 'cruncher', 5), task(52, 'miner', 5), at, 24),
  )
  t.strictSame((await diagnosed(machine.woken(API, HOG, 100, 60))).briefs, [
    'cpu_wait api hog 1',
    'cpu_wait cruncher miner 20',
  ])
})

await t.test('time is told once', async t => {
  const phone = new Machine().ticks(16, 30).frame(80.5, { ui: 42 })
  phone.blocked(MAIN, 80.6, 40).run(RENDER, 122.4, 126).blocked(MAIN, 300, 120)
  t.strictSame((await diagnosed(phone)).briefs, ['frames com.demo - 1', 'blocked com.demo - 1'], 'a wait in a frame')
  t.strictSame((await diagnosed(launch(400))).briefs, ['startup com.demo - 1'], 'a hold in a start-up')
  const long = new Machine().ticks(16, 30).frame(80.5, { ui: 200 }).run(MAIN, 80.4, 281).run(RENDER, 280.4, 284)
  t.strictSame((await diagnosed(long)).briefs, ['frames com.demo - 1'], 'a hold that is one frame')
  t.strictSame(
    (await diagnosed(launch(400), { holds: true })).briefs,
    ['hold com.demo - 1'],
    'unless it alone is sought',
  )
})

await t.test('kernel threads get one line, and only those that nobody waited for', async t => {
  const worker = task(70, 'kworker/1:2', 1)
  const machine = new Machine().blocked(worker, 100, 80).blocked(API, 99, 81.1, worker).blocked(worker, 500, 300)
  const { briefs, diagnosis, text } = await diagnosed(machine)
  t.strictSame(briefs, ['blocked api kworker/1:2 1'])
  t.strictSame(diagnosis.kernel_waits, { stalls: 1, dur: 300 * MS, max: 300 * MS, comm: 'kworker/1:2' })
  t.equal(linesOf(text()).at(-1), 'Left out: 1 wait of kernel threads, up to 300ms (kworker/1:2).')
  t.strictSame((await diagnosed(machine, { comm: 'kworker' })).briefs, ['blocked kworker/1:2 - 2'], 'unless chosen')
  const starved = new Machine().woken(worker, task(71, 'spin', 1, 50), 100, 1500)
  t.strictSame((await diagnosed(starved)).briefs, ['cpu_wait kworker/1:2 spin 1'], 'or starved')
})

await t.test('a healthy trace gets three lines at most, which say what was looked at', async t => {
  const display = thread(81, 80, 'composer', 6)
  const phone = scroll(30).repeat(100, 16, (m, at) => m.blocked(display, at, 12))
  t.strictSame(linesOf(run(phone).stdout), [
    'Nothing wrong in 2.02s of trace: 30 frames of com.demo, none late.',
    'Looked at frames, holds, CPU waits and blocked waits of 10.0ms or more.',
    'Left out: 100 routine waits, up to 12.0ms (composer).',
  ])
  const withKernel = await diagnosed(phone.blocked(task(70, 'kworker/5:0', 5), 100, 15))
  t.strictSame(linesOf(withKernel.text()).slice(2), [
    'Left out: 101 routine and kernel waits, up to 15.0ms (kworker/5:0).',
  ])
  t.strictSame(linesOf(run(new Machine()).stdout), [
    'Nothing wrong in 2.00s of trace.',
    'Looked at CPU waits and blocked waits of 10.0ms or more. It has no frames.',
  ])
})

await t.test('a trace that could not show a problem is never healthy', async t => {
  const quiet = new Machine().lines
  const traces = {
    no_sched: scroll(30).lines.filter(line => !line.includes('sched_')),
    no_wakes: quiet.filter(line => !line.includes('sched_wak')),
    no_frames: new Machine().run(thread(90, 90, 'surfaceflinger', 1), 5, 6),
    lost_events: quiet.toSpliced(4, 0, 'CPU:7 [LOST 52 EVENTS]'),
    too_short: new Machine(50),
    ticks: quiet.map(line => line.replace(/(\d+)\.(\d{6}):/, '$1$2:')),
    unread_lines: quiet.toSpliced(4, 0, 'garbage', 'more garbage'),
    missing_cpus: new Machine().wake(task(5, 'far', 3), 10, task(9, 'clock', 7)),
  }
  for (const [code, trace] of Object.entries(traces)) {
    const { diagnosis, gaps, text } = await diagnosed(trace)
    t.strictSame([diagnosis.verdict, gaps], ['inconclusive', [code]], code)
    t.match(flat(text()), `This trace cannot show that all is well. ${diagnosis.gaps[0].headline}`)
  }
  t.strictSame((await diagnosed(new Machine(), { comm: 'nobody' })).gaps, ['no_match'])
  t.strictSame((await diagnosed(new Machine(), { time: [0, 5] })).gaps, ['too_short'])
  t.strictSame((await diagnosed(new Machine(), { startups: true })).gaps, ['no_startups'])
  t.strictSame((await diagnosed(new Phone().ticks(0, 50), { frames: true })).gaps, ['no_frames'])

  const whole = inputOf(new Machine().repeat(900, 2, (m, at) => m.run(API, at, at + 1)))
  const cut = cli(['diagnose'], { input: gzipSync(whole).subarray(0, -200) })
  t.match(cut, { status: 1, stdout: /^This trace cannot show that all is well.\nThe input is cut short/ })
  t.match(cli(['diagnose'], { input: sample('lost-events.txt') }).stdout, /Events were lost/, 'also beside findings')
})

await t.test('many findings fit one screen, and their number is capped', async t => {
  const letters = n => [...String(n)].map(digit => 'abcdefghij'[digit]).join('')
  const count = FINDING_LIMITS.groups + 100
  const machine = new Machine(count * 100 + 1000).woken(API, HOG, 5, 14).woken(API, HOG, count * 100 + 100, 800)
  machine.repeat(count, 100, (m, at, n) => m.woken(task(100 + n, `pool-${letters(n)}`), HOG, at, 60))
  const { findings, diagnosis, text } = await diagnosed(machine)
  t.ok(findings.length <= FINDING_LIMITS.groups)
  t.equal(findings[0].comm, 'api')
  t.equal(
    findings.reduce((sum, { stalls }) => sum + stalls, diagnosis.dropped_stalls),
    count + 2,
  )
  const lines = linesOf(text())
  t.ok(lines.length <= 40 && lines.every(line => line.length <= 80))
  t.match(text(50), /^50\. pool-/m)
})

await t.test("the headline's slice gets only its own share", async t => {
  const notesOf = async to =>
    (await diagnosed(launch(400).slice(MAIN, 'parse', 103, to))).findings[0].notes?.join(' ') ?? ''
  t.match(await notesOf(383), /\(70% in parse/)
  t.notMatch(await notesOf(494), /in parse/, 'which is not repeated if that is nearly all')
})
