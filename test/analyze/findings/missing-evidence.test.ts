// Traces that show too little: diagnose must then be neither sure of a cause nor call them healthy.
import t from 'tap'
import { limited } from '../../../lib/analyze/findings/limits.js'
import { MAIN, RENDER, thread } from '../../phone.js'
import { explained } from '../stalls/fixtures.js'
import { diagnosed, Machine, MS, scroll, task } from './fixtures.js'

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
