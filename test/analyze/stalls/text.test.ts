import fc from 'fast-check'
import stringWidth from 'string-width'
import t from 'tap'
import { wrapped } from '../../../lib/output/wrap.js'
import { line, mark, receive, sample, SEEDED, send, sw } from '../../helpers.js'
import { explained, MS, tick, wake } from './fixtures.js'

const textOf = async (input, options, style) => (await explained(input, options)).text(style)

await t.test('at most the top causes, and none under 5%', async t => {
  const lines = [
    sw(0, 0, 11, 'R+', 12),
    sw(70 * MS, 0, 12, 'S', 13),
    sw(97 * MS, 0, 13, 'S', 14),
    sw(100 * MS, 0, 14, 'S', 11),
  ]
  const firstStall = async style => (await textOf(lines, {}, style)).split(/\n\n|\n +\(/)[0].split('\n')
  const all = [
    '10.000000  t11 (11) waited 100ms for a CPU',
    '   70%  t12 (12) ran on CPU 0',
    '   27%  t13 (13) ran on CPU 0',
  ]
  t.strictSame(await firstStall(), all)
  t.strictSame(await firstStall({ top: 1 }), all.slice(0, 2))
  t.match((await firstStall({ timeOfDay: () => '14:03:07.123' }))[0], /^14:03:07.123 {2}t11/)
})

await t.test('with no stall, it says what it looked for and the longest that it saw', async t => {
  const lines = [sw(0, 0, 11, 'R+', 12), sw(3 * MS, 0, 12, 'R+', 11), sw(4 * MS, 0, 11, 'S', 12)]
  t.match(
    await textOf(lines),
    /^No stalls.*waits for a CPU and blocked waits of 10.0ms or more.*\n.*\n.*t11 \(11\) waited 3.00ms/,
  )
  t.match(await textOf(lines, { binder: true }), /two-way binder calls.*\n.*none of any length/)
})

await t.test('an inferred move is said, and the missing event is named once', async t => {
  const moved = at => [
    sw(at, 0, 0, 'R', 11),
    sw(at + 1, 0, 11, 'R+', 12),
    sw(at + 20 * MS, 1, 0, 'R', 11),
    sw(at + 21 * MS, 1, 11, 'S', 0),
    sw(at + 22 * MS, 0, 12, 'S', 0),
  ]
  const text = await textOf([...moved(0), ...moved(50 * MS)])
  t.strictSame([text.match(/is inferred/g).length, text.match(/sched_migrate_task/g).length], [2, 1])
})

await t.test('what ended a wait is said in words', async t => {
  const wokenIn = name => [
    sw(0, 0, 11, 'D', 0),
    line(20 * MS, 0, 0, `irq_handler_entry: irq=5 name=${name}`, { flags: 'd.h1.' }),
    wake(20 * MS, 0, 0, 11, 0, { flags: 'd.h2.' }),
  ]
  t.match(await textOf(wokenIn('arch_timer')), /100% {2}was blocked until a timer\n/)
  t.match(await textOf(wokenIn('ufshcd')), /until interrupt ufshcd\n/)
  t.match(
    await textOf([wake(0, 0, 11, 12, 1), sw(0, 1, 0, 'R', 12), sw(0, 0, 11, 'D', 0), tick(1500 * MS)]),
    /has been blocked 1.50s so far\n {2}100% {2}nothing has woken it/,
  )
  t.match(await textOf([sw(0, 0, 11, 'D', 0), tick(1500 * MS)]), /it has not run since, and the trace shows no wakes\n/)
})

await t.test('names stay text, and lines fit', async t => {
  const names = tid => (tid === 12 ? '\x1b[2J日本語' : `t${tid}`)
  t.match(
    await textOf([sw(0, 0, 11, 'R+', 12, { names }), sw(20 * MS, 0, 12, 'S', 11, { names })]),
    '\\x1b[2J日本語 (12)',
  )
  const text = await textOf(sample('android-lock.txt'), { frames: true }, { width: 50 })
  t.ok(text.split('\n').every(row => row.length <= 50))

  const phrase = fc.string({
    unit: fc.constantFrom('a', 'b', ' ', '語', '\n'),
    minLength: 1,
    maxLength: 90,
    size: 'max',
  })
  const property = fc.property(fc.array(phrase), fc.integer({ min: 30, max: 100 }), (phrases, width) => {
    const result = wrapped('lead  ', phrases, width)
    const letters = from => from.replace(/[^ab語]/g, '')
    return (
      result.split('\n').every(row => stringWidth(row) <= width) &&
      letters(result.slice(6)) === letters(phrases.join(''))
    )
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))
})

await t.test('a wait for the disk has its syscall, its stack and its request', async t => {
  const { stalls, text } = await explained(sample('disk.txt'), { state: ['D-IO'], minDur: 1, comm: /disk-write/ })
  t.match(text(), /for I\/O in pwrite64 at submit_bio_wait\n.*waited for block request 254,0 WS 64 KiB\n/)
  const { stack, io_id } = stalls[0].causes.find(({ cause }) => cause === 'waiting')
  t.strictSame([stack.slice(3, 5), stack.at(-1), typeof io_id], [['D-IO', 'submit_bio_wait'], '__schedule', 'number'])
})

await t.test('threads that share a CPU evenly are counted, not listed', async t => {
  const tids = [12, 13, 14, 15, 16, 17, 18, 19, 11]
  const lines = tids.map((tid, at) => sw(at * 5 * MS, 0, tids[at - 1] ?? 11, at ? 'S' : 'R+', tid))
  t.match(
    await textOf(lines),
    /for a CPU\n {3}75% {2}6 threads took turns on CPU 0, such as t14 \(14\)\n {3}13% {2}t12/,
  )
})

await t.test('a long chain of waits is given by its ends', async t => {
  const tids = [11, 12, 13, 14, 15, 16, 17]
  const lines = [
    ...tids.map(tid => sw(0, 0, tid, tid === 11 ? 'D' : 'S', tid + 1)),
    ...tids.toReversed().flatMap(tid => [wake(20 * MS, 0, tid + 1, tid, 0), sw(20 * MS, 0, tid + 1, 'S', tid)]),
  ]
  t.strictSame((await textOf(lines)).match(/(?<=- ).*/g), [
    't11 waited for t12 (12)',
    't12 waited for t13 (13)',
    'and so on, through 4 more waits',
    't17 waited for t18 (18)',
  ])
})

await t.test("HarmonyOS's priorities are not put as Linux's, also without next_info", async t => {
  const causeWith = async (idleName, idlePrio) => {
    const names = tid => (tid === 0 ? idleName : `t${tid}`)
    const lines = [
      sw(0, 0, 11, 'S', 0, { names }).replace('next_prio=120', `next_prio=${idlePrio}`),
      sw(5, 0, 0, 'R+', 11, { names }),
      sw(10, 0, 11, 'R+', 12).replace('next_prio=120', 'next_prio=20'),
      sw(20 * MS, 0, 12, 'S', 11),
    ]
    return (await textOf(lines)).split('\n')[1]
  }
  t.equal(await causeWith('swapper/0', 120), '  100%  t12 (12) ran on CPU 0, real-time priority 79')
  for (const idle of [
    ['tppmgr-idle-0', 120],
    ['idle/0', 120],
    ['other', 65534],
  ])
    t.equal(await causeWith(...idle), '  100%  t12 (12) ran on CPU 0')
})

await t.test('only the waits that were for I/O are called so', async t => {
  const wait = (from, to, state, iowait) => [
    sw(from * MS, 0, 11, state, 0),
    line(to * MS, 0, 0, `sched_blocked_reason: pid=11 iowait=${iowait} caller=read_page`),
    wake(to * MS, 0, 0, 11, 0, { flags: 'd.h2.' }),
    sw(to * MS, 0, 0, 'R', 11),
  ]
  const causeWith = async ioMs => {
    const waits = [wait(0, 9, 'S', 0), wait(9, 18, 'D', 0), wait(18, 18 + ioMs, 'D', 1)].flat(2)
    const lines = [sw(0, 0, 0, 'R', 11), mark(0, 0, 11, 'B|11|load'), waits, mark((18 + ioMs) * MS, 0, 11, 'E|11')]
    return (await textOf(lines, { slice: /load/ })).split('\n')[1]
  }
  t.match(await causeWith(10), ' 64%  slept until an interrupt')
  t.match(await causeWith(20), ' 53%  waited for I/O')
})

await t.test("a binder server on its caller's CPU is in the way only after its reply", async t => {
  const call = replyAt => [
    sw(0, 0, 0, 'R', 11),
    send(0, 0, 11, 70),
    sw(0, 0, 11, 'R+', 12),
    receive(0, 0, 12, 70),
    send(replyAt, 0, 12, 71, { to: 11, reply: 1 }),
    sw(20 * MS, 0, 12, 'S', 11),
    receive(20 * MS, 0, 11, 71),
  ]
  const causeLines = async replyAt =>
    (await textOf(call(replyAt), { binder: true })).split('\n\n')[0].split('\n').slice(1)
  t.strictSame(await causeLines(19 * MS), [
    '   95%  t12 (12) ran on CPU 0',
    '        - t11 waited for t12 (12)',
    '    5%  t12 (12) ran on CPU 0, and kept t11 from it',
  ])
  t.strictSame(await causeLines(1 * MS), [
    '   95%  t12 (12) ran on CPU 0, and kept t11 from it',
    '    5%  t12 (12) ran on CPU 0',
    '        - t11 waited for t12 (12)',
  ])
})

await t.test('a wait on the way to a cause is placed only where most of its time was', async t => {
  const hopOf = async names => {
    const waits = names.flatMap((name, index) => {
      const [from, to] = [index * 10 * MS, (index + 1) * 10 * MS]
      return [
        mark(from, 0, 11, `B|11|${name}`),
        sw(from, 0, 11, 'S', 0),
        ...wake(to, 1, 12, 11, 0),
        sw(to, 0, 0, 'R', 11),
        mark(to, 0, 11, 'E|11'),
      ]
    })
    const start = [sw(0, 0, 0, 'R', 11), sw(0, 1, 0, 'R', 12), mark(0, 0, 11, 'B|11|frame')]
    const text = await textOf([...start, ...waits, mark(30 * MS, 0, 11, 'E|11')], { slice: /frame/ })
    return text.split('\n')[2].trim()
  }
  t.equal(await hopOf(['load', 'draw', 'send']), '- t11 waited for t12 (12)')
  t.equal(await hopOf(['load', 'draw', 'draw']), '- t11 waited for t12 (12), in draw')
})
