// Traces that show too little: diagnose must then be neither sure of a cause nor call them healthy.
import t from 'tap'
import { limited } from '../../../lib/analyze/findings/limits.js'
import { MAIN, RENDER, thread } from '../../phone.js'
import { explained } from '../stalls/fixtures.js'
import { diagnosed, flat, Machine, MS, scroll, task } from './fixtures.js'

const idle = cpu => thread(0, undefined, '<idle>', cpu)
const [db, spin] = [task(300, 'db'), task(301, 'spin')]
const game = task(500, 'game', 5)

/** As "idle_cpu 1901?", in ms. A question mark is a doubt. */
async function stallsOf(machine) {
  const { stalls } = await explained(machine.lines, { tid: [db.tid], ongoing: 0 })
  return stalls.map(
    ({ dur, reasons: [first] }) => `${first.reason} ${Math.round(dur / MS)}${first.doubtful ? '?' : ''}`,
  )
}

async function resultOf(trace, name, amount, options = {}) {
  const limit = { text: name, name, amount, isPercent: false, isRelative: false }
  return limited(await diagnosed(trace, options), [limit], undefined).diagnosis.limits[0].result
}

const draw = (phone, at, ui = 2, render = 3) =>
  phone
    .frame(at, { ui, render })
    .run(MAIN, at - 0.1, at + ui + 0.3)
    .run(RENDER, at + ui - 0.05, at + ui + render + 0.2)

function buffers(gapAt, count = 50) {
  const phone = new Machine(2600).ticks(16, 150, 16.66)
  for (let index = 0, at = 100; index < count; index++) phone.slice(game, 'queueBuffer', (at += gapAt(index)), at + 0.3)
  return phone
}

await t.test('a thread may have gone on where the trace does not show it', async t => {
  const preempted = () => new Machine().switch(90, idle(0), 'R', db).switch(100, db, 'R+', spin)
  t.strictSame(
    await stallsOf(preempted().switch(110, spin, 'S', idle(0))),
    ['idle_cpu 1901?'],
    'its CPU idles for ever',
  )

  const turns = () => preempted().switch(130, spin, 'S', db).switch(131, db, 'S', idle(0))
  t.strictSame(await stallsOf(turns()), ['competition 30'])
  const away = task(302, 'away', 3)
  const onePipe = turns()
    .event(idle(7), 10, 'sched_wakeup: comm=away pid=302 prio=120 target_cpu=003', 'd.h2.')
    .switch(50, idle(7), 'R', { ...away, cpu: 7 })
    .switch(51, { ...away, cpu: 7 }, 'S', idle(7))
  t.strictSame(await stallsOf(onePipe), ['competition 30?'], 'a CPU is missing')

  const slowWake = new Machine()
    .run(db, 10, 11)
    .event(idle(7), 100, 'sched_waking: comm=db pid=300 prio=120 target_cpu=000', 'd.h2.')
    .event(idle(0), 600, 'sched_wakeup: comm=db pid=300 prio=120 target_cpu=000', 'd.h2.')
    .switch(600.1, idle(0), 'R', db)
  t.strictSame(await stallsOf(slowWake), ['waking 500?'], 'the waking and the wakeup may be of two wakes')

  const filtered = preempted().switch(101, spin, 'S', task(310, 'other'))
  for (let at = 200; at < 900; at += 100)
    filtered.switch(at, task(at + 1000, 'other'), 'S', spin).switch(at + 1, spin, 'S', task(at + 2000, 'other'))
  t.strictSame(await stallsOf(filtered), [], 'a pid filter hides its next run')
  t.strictSame((await diagnosed(filtered)).gaps, ['missing_switches'])
})

await t.test('real-time throttling is sure only where the times fit it', async t => {
  const realTime = { ...db, prio: 49 }
  const passedOver = (ranFrom, dur) =>
    new Machine(3000)
      .run(spin, 2, 3)
      .switch(ranFrom, idle(0), 'R', realTime)
      .switch(1000, realTime, 'R+', spin)
      .switch(1000 + dur, spin, 'S', realTime)
      .switch(1001 + dur, realTime, 'S', idle(0))
  t.strictSame(await stallsOf(passedOver(50, 50)), ['rt_throttling 50'])
  t.strictSame(await stallsOf(passedOver(990, 50)), ['rt_throttling 50?'], 'its CPU had idled')
  t.strictSame(await stallsOf(passedOver(50, 1500)), ['rt_throttling 1500?'], 'longer than a period')
})

await t.test('no limit passes on too little', async t => {
  t.equal(await resultOf(scroll(12), 'late-frames', 0.01), 'passed')
  t.equal(await resultOf(scroll(3), 'late-frames', 0.01), 'unmeasured', 'three frames')
  t.equal(await resultOf(scroll(12), 'stall', 100 * MS, { tid: [12345] }), 'unmeasured', 'no thread matches')
  const hang = new Machine().run(db, 10, 11, { state: 'D' })
  t.equal(await resultOf(hang, 'stall', 5000 * MS), 'unmeasured', 'a stall that has not ended')
  t.equal(await resultOf(hang, 'stall', 1000 * MS), 'exceeded')
  const noTicks = new Machine().repeat(20, 16.66, (phone, at) => draw(phone, at, 6, 7))
  t.strictSame((await diagnosed(noTicks)).gaps, ['no_refresh'])
  t.equal(await resultOf(noTicks, 'late-frames', 0.01), 'unmeasured', 'frames that are late at 120 Hz')
})

await t.test('a real-time kernel thread that starves is a finding', async t => {
  const machine = new Machine().woken(task(300, 'irq/24-eth0', 0, 49), task(301, 'spin', 0, 10), 100, 800)
  t.strictSame((await diagnosed(machine)).briefs, ['cpu_wait irq/24-eth0 spin 1'])
  t.equal(await resultOf(machine, 'stall', 100 * MS), 'exceeded')
})

await t.test('a break between frames is a pause only if the thread slept', async t => {
  const withBreak = () =>
    new Machine()
      .ticks(20, 40)
      .repeat(30, 16, (phone, at, index) => (index < 10 || index > 15) && draw(phone, at + 0.5))
  t.equal((await diagnosed(withBreak())).diagnosis.verdict, 'healthy')
  const busy = withBreak().run(MAIN, 171, 275)
  t.match((await diagnosed(busy)).diagnosis, { verdict: 'inconclusive', gaps: [{ headline: /busy for 107ms/ }] })
  const frozen = buffers(index => (index === 30 ? 900 : 16.66)).run(game, 100, 1900)
  t.equal(await resultOf(frozen, 'late-frames', 0), 'unmeasured')
})

await t.test("film's uneven gaps are not late frames", async t => {
  const lateOf = async gapAt => (await diagnosed(buffers(gapAt))).diagnosis.apps[0].late
  t.equal(await lateOf(index => (index % 2 ? 33.3 : 50)), 0, '24 a second')
  t.equal(await lateOf(index => (index % 5 === 1 || index % 5 === 3 ? 50 : 33.3)), 0, '25 a second')
  t.equal(await lateOf(index => (index === 20 ? 83.3 : index % 2 ? 33.3 : 50)), 1, 'but a dropped one is')
  t.equal(await lateOf(index => (index % 10 === 9 ? 50 : 33.3)), 5, 'and so are those of a game at 30')
  t.equal(await lateOf(index => (index % 15 >= 9 ? 50 : 33.3)), 18, 'even if it drops two in five')
})

await t.test('a kernel thread that is blocked for seconds is never called healthy', async t => {
  const [worker, display] = [task(70, 'kworker/6:2', 6), task(71, 'crtc_commit:128', 6)]
  const blocked = (machine, victim, caller) => {
    machine.blocked(victim, 100, 5000)
    if (caller)
      machine.event(idle(6), 5100.005, `sched_blocked_reason: pid=${victim.tid} iowait=0 caller=${caller}+0x1/0x9`)
    return diagnosed(machine)
  }
  const unclear = await blocked(new Machine(6000), worker)
  t.strictSame([unclear.diagnosis.verdict, unclear.gaps], ['inconclusive', ['kernel_blocked']])
  t.match(flat(unclear.text()), 'The kernel thread kworker/6:2 (70) was blocked for 5.00s. The trace does not show')
  t.strictSame((await blocked(scroll(90), worker, '__mutex_lock')).briefs, ['blocked kworker/6:2 - 1'], 'on a lock')
  t.match((await blocked(scroll(90), worker, 'flush_work')).diagnosis.gaps, [{ headline: /5\.00s at flush_work\./ }])
  t.equal((await blocked(scroll(90), worker, 'worker_thread')).diagnosis.verdict, 'healthy', 'it had no work')
  t.equal((await blocked(scroll(90), display)).diagnosis.verdict, 'healthy', "a phone's display idles so")
})

await t.test("a phone's audio thread may not wait as long as its other threads", async t => {
  const verdictOf = async (prio, dur) => {
    const phone = scroll(30).preempted(task(80, 'AudioOut_D', 6, prio), task(81, 'spin', 6, 50), 100, dur)
    return (await diagnosed(phone)).diagnosis.verdict
  }
  t.equal(await verdictOf(97, 90), 'problems')
  t.equal(await verdictOf(101, 30), 'problems', 'nice -19')
  t.equal(await verdictOf(97, 15), 'healthy')
  t.equal(await verdictOf(120, 90), 'healthy')
  const blocked = scroll(30).blocked(task(80, 'AudioOut_D', 6, 97), 100, 90)
  t.strictSame((await diagnosed(blocked)).briefs, ['blocked AudioOut_D - 1'])
})

await t.test('a main thread that is busy with no slice after its last frame is never called healthy', async t => {
  const app = () => new Machine(9000).ticks(20, 40).repeat(30, 16, (phone, at) => draw(phone.request(at - 5), at + 0.5))
  const busy = await diagnosed(app().run(MAIN, 1000, 2000).run(MAIN, 2001, 3000).run(MAIN, 5000, 5050))
  t.strictSame([busy.diagnosis.verdict, busy.gaps], ['inconclusive', ['busy_thread']])
  t.match(flat(busy.text()), 'com.demo (400) ran for 2.00s from 11.000000, with no frame and no pause.')
  t.strictSame((await diagnosed(app().switch(1000, idle(0), 'R', MAIN))).gaps, ['busy_thread'], 'to the end')
  const messages = app().repeat(100, 50, (phone, at) => phone.run(MAIN, 1000 + at, 1020 + at))
  t.equal((await diagnosed(messages)).diagnosis.verdict, 'healthy', 'it sleeps between its messages')
  const held = await diagnosed(app().run(MAIN, 1000, 3000).slice(MAIN, 'load', 1001, 2999))
  t.strictSame([held.briefs, held.gaps], [['hold com.demo - 1'], []], 'a hold is told once')
})

await t.test('a finding is not certain if events prove to be missing only after its stalls', async t => {
  const waits = () => new Machine().woken(db, { ...spin, prio: 110 }, 100, 80).run(game, 50, 51)
  const doubtOf = async trace => (await diagnosed(trace)).findings.map(({ doubtful, advice }) => [doubtful, !!advice])
  const withLoss = machine => {
    const { lines } = machine.run(game, 500, 501)
    const next = lines.findIndex(line => line.includes('10.499990'))
    return lines.toSpliced(next, 0, 'CPU:5 [LOST 9 EVENTS]')
  }
  t.strictSame(await doubtOf(waits()), [[undefined, true]])
  t.strictSame(await doubtOf(withLoss(waits())), [[true, false]], 'a loss that is reported late')
  t.strictSame(await doubtOf(withLoss(waits().run(game, 300, 301))), [[undefined, true]], 'a loss after the stall')
  t.match((await explained(withLoss(waits()))).text(), 'Events proved to be missing in 1 stall above')
  t.equal((await explained(withLoss(waits().run(game, 300, 301)))).totals.stalls_in_holes, undefined)

  const filtered = waits().switch(600, task(1600, 'other'), 'S', db).switch(601, db, 'S', task(2600, 'other'))
  t.strictSame(await doubtOf(filtered), [[true, false]], 'a pid filter')
  for (let at = 700; at < 1200; at += 100)
    filtered.switch(at, task(at + 1000, 'other'), 'S', db).switch(at + 1, db, 'S', task(at + 2000, 'other'))
  const { stalls, totals } = await explained(filtered.lines)
  t.strictSame([stalls[0].reasons[0].doubtful, totals.reasons[0].doubtful], [undefined, true], 'so too the totals')
})

await t.test('advice rests on the priority that a rival took on as it ran', async t => {
  const realTime = { ...spin, prio: 49 }
  const other = task(302, 'other')
  const behind = () =>
    new Machine()
      .event(idle(7), 5, 'p1: (throttle_cfs_rq+0x0/0x330) cfs_rq=0xffff1000')
      .event(idle(7), 5.1, 'p2: (put_prev_entity+0x1c/0x120 <- throttle_cfs_rq) ret=0')
      .switch(90, idle(0), 'R', db)
      .switch(100, db, 'R+', spin)
  const adviceOf = async machine => (await diagnosed(machine, { tid: [db.tid] })).findings[0].advice
  const table = {
    'it sleeps': behind().switch(900, realTime, 'S', db),
    'it is preempted': behind().switch(900, realTime, 'R', other).switch(901, other, 'S', db),
    'it has run again': behind()
      .switch(900, realTime, 'R', other)
      .switch(901, other, 'S', realTime)
      .switch(902, realTime, 'S', db),
  }
  for (const [name, machine] of Object.entries(table))
    t.equal(await adviceOf(machine), 'Shorten the runs of spin, or give it another CPU', name)
  t.match(await adviceOf(behind().switch(900, spin, 'S', db)), /^Compare cpu\.weight/)
})
