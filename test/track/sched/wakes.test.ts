import t from 'tap'
import { convert, line, pick, sw, wakeup, wakeupNew, waking } from '../../helpers.js'

const HARDIRQ = { flags: 'd.h3.' }

await t.test('when a woken thread becomes runnable', async t => {
  const [enter, out, back] = [sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 0), sw(900, 0, 0, 'R', 11)]
  const middle = async (lines, options) => (await convert([enter, ...lines, back], options)).states(11).slice(1, -1)
  const both = [out, waking(300, 1, 12, 11), wakeup(310, 1, 12, 11)]
  t.strictSame(await middle(both), ['S 100-310', 'R 310-900'])
  t.strictSame(await middle(both, { runnableFrom: 'waking' }), ['S 100-300', 'R 300-900'])
  t.strictSame(await middle([out, waking(300, 1, 12, 11)]), ['S 100-300', 'R 300-900'], 'waking alone')
  t.strictSame(await middle([out]), ['S 100-900'], 'no wake')

  const early = [waking(98, 1, 12, 11), out, wakeup(105, 1, 12, 11)]
  t.strictSame(await middle(early), ['S 100-105', 'R 105-900'], 'waking before the switch-out')
  t.strictSame(await middle(early, { runnableFrom: 'waking' }), ['S 100-100', 'R 100-900'])
  t.strictSame(await middle([waking(50, 1, 12, 11), wakeup(55, 1, 12, 11), out]), ['S 100-900'], 'a spent wake')
  t.strictSame(
    await middle([waking(50, 0, 11, 11, HARDIRQ), out]),
    ['S 100-900'],
    "a waking on the thread's own CPU is spent at once",
  )
  t.strictSame(
    await middle([waking(50, 1, 12, 11), out, waking(600, 1, 12, 11)], { runnableFrom: 'waking' }),
    ['S 100-600', 'R 600-900'],
    'a later waking shows that the sleep was real',
  )
  t.strictSame(
    await middle([sw(100, 0, 11, 'R+', 0), waking(300, 1, 12, 11), wakeup(310, 1, 12, 11)]),
    ['R+ 100-900'],
    'no split',
  )
  t.strictSame((await convert([wakeupNew(5, 1, 12, 11), back])).states(11), ['R 5-900', 'Running 900-900 end'])
  t.strictSame(
    (await convert([out, waking(300, 1, 12, 11), sw(400, 1, 12, 'S', 0)])).states(11),
    ['S 100-300', 'R 300-400 end'],
    'woken at the end',
  )
})

await t.test('who is named as the waker', async t => {
  const wakerAfter = async (...lines) => {
    const run = await convert([sw(0, 0, 11, 'S', 12), ...lines, sw(900, 0, 12, 'S', 11)])
    const [wait, runnable] = run
      .of('thread_state', { tid: 11 })
      .map(r => pick(r, 'waker_tid', 'waker_context', 'waker_irq'))
    t.strictSame(wait, runnable, 'the wait and the runnable span agree')
    return wait
  }
  const softirq = line(90, 0, 12, 'softirq_entry: vec=3 [action=NET_RX]')
  t.strictSame(await wakerAfter(waking(100, 0, 12, 11), wakeup(110, 1, 0, 11, HARDIRQ)), [12, 'task', undefined])
  t.strictSame(await wakerAfter(wakeup(110, 0, 12, 11)), [12, 'task', undefined])
  t.strictSame(await wakerAfter(waking(100, 0, 12, 11, { flags: 'd.Z3.' })), [undefined, 'nmi', undefined])
  t.strictSame(await wakerAfter(waking(100, 1, 0, 11)), [undefined, 'task', undefined], 'idle')
  t.strictSame(await wakerAfter(waking(100, 0, 12, 11, { flags: '' })), [12, undefined, undefined])
  t.strictSame(await wakerAfter(softirq, waking(100, 0, 12, 11, { flags: '....' })), [undefined, 'softirq', 'NET_RX'])
  t.strictSame(
    await wakerAfter(softirq, waking(100, 0, 12, 11, { flags: 'd.H3.' })),
    [undefined, 'hardirq', undefined],
    'a timer on top of a softirq',
  )
})

await t.test("a wakeup with its switch-out's stamp counts only if no other wake follows", async t => {
  const tie = [sw(0, 1, 0, 'R', 11), waking(90, 0, 20, 11), wakeup(100, 0, 20, 11), sw(100, 1, 11, 'S', 0)]
  const enter = sw(500, 1, 0, 'R', 11)
  t.strictSame((await convert([...tie, enter])).states(11).slice(1, 3), ['S 100-100', 'R 100-500'])
  t.strictSame((await convert([...tie, wakeup(400, 0, 21, 11), enter])).states(11).slice(1, 3), [
    'S 100-400',
    'R 400-500',
  ])
})

await t.test('a wake is spent by a run that was missed, and by death', async t => {
  const missed = await convert([
    sw(0, 0, 11, 'S', 0),
    waking(50, 1, 20, 11),
    sw(200, 0, 11, 'S', 0),
    sw(900, 0, 0, 'R', 11),
  ])
  t.strictSame(missed.states(11), ['S 0-200 lost', 'S 200-900', 'Running 900-900 end'])
  const dead = await convert([sw(0, 1, 0, 'R', 11), waking(100, 0, 12, 11), sw(100, 1, 11, 'X', 0)])
  t.strictSame(dead.states(11), ['Running 0-100', 'X 100-100'])
})

await t.test('a second waking proves a run on a CPU that the input lacks', async t => {
  const wakes = [100, 200].map(us => waking(us, 1, 12, 11, { target: 3 }))
  const codesOf = async (lines, options) => (await convert([sw(0, 1, 0, 'R', 12), ...lines], options)).codes
  t.strictSame(await codesOf(wakes), ['UNSEEN_CPU'])
  t.strictSame(await codesOf(wakes.slice(1)), [], 'a thread may have last run there before the trace')
  t.strictSame(await codesOf([...wakes, sw(300, 3, 11, 'S', 0)]), [], 'that CPU only starts later')
  t.strictSame(await codesOf(wakes, { type: 'sched_slice' }), [])
})
