import fc from 'fast-check'
import t from 'tap'
import { GroupedSums } from '../../lib/analyze/walk/grouped-sums.js'
import { Timeline } from '../../lib/analyze/walk/timeline.js'
import { criticalPath } from '../../lib/index.js'
import { WALK_LIMITS } from '../../lib/model/limits.js'
import { CROWDS, HOLDER, seededRandom } from '../crowds.js'
import { drain, eventsOf, SEEDED } from '../helpers.js'
import { explained } from './stalls/fixtures.js'

const total = rows => rows.reduce((sum, { dur }) => sum + dur, 0)
const OPTIONS = { minDur: 1e6, ongoing: 0 }
const NO_STEPS = { firstSteps: 0, stepsPerEntry: 0 }
const EVERY_STEP = { firstSteps: 1e9, savedSteps: 1e9 }
const unknownShare = stall => total(stall.reasons.filter(({ reason }) => reason === 'unknown')) / stall.dur

async function within(limits, lines, options = {}) {
  const usual = { ...WALK_LIMITS }
  Object.assign(WALK_LIMITS, limits)
  try {
    return await explained(lines, { ...OPTIONS, ...options })
  } finally {
    Object.assign(WALK_LIMITS, usual)
  }
}

await t.test('groups add up any stretch as a loop does, also after the oldest intervals are dropped', t => {
  const lengths = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 100, maxLength: 600, size: 'max' })
  const stretches = fc.array(fc.tuple(fc.nat(99), fc.nat(600), fc.integer({ min: 190, max: 210 })), { maxLength: 8 })
  const property = fc.property(lengths, stretches, (lengths, stretches) => {
    const timeline = new Timeline()
    lengths.forEach((length, index) => timeline.add(200 * index, 200 * index + length, NaN, length))
    const add = numbers => numbers.reduce((sum, one) => sum + one, 0)
    const groups = new GroupedSums(
      timeline,
      (singles, sums) => add(singles.map(one => timeline.value(one))) + add(sums),
    )
    return stretches.every(([first, count, longest]) => {
      timeline.dropFirst(3)
      const asked = lengths.slice(timeline.dropped).slice(first, first + count)
      const tooLong = asked.findIndex(length => length > longest)
      const summed = tooLong < 0 ? asked : asked.slice(0, tooLong)
      const { sum = 0, next = first } = groups.sum(first, first + asked.length, longest) ?? {}
      return sum === add(summed) && next === first + summed.length
    })
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))
  t.end()
})

for (const [name, crowd] of Object.entries(CROWDS)) {
  await t.test(`threads ${name}: without steps, nobody is charged more than the plain walk charges`, async t => {
    const isConvoy = name.includes('convoy')
    const property = fc.asyncProperty(fc.nat(), fc.constantFrom(4, 1024), async (seed, overdraft) => {
      const lines = crowd(isConvoy ? 220 : 4, 300, seededRandom(seed))
      const tid = isConvoy ? [1150, 1200, 1219] : [1000, 1003]
      const { stalls } = await within({ ...NO_STEPS, overdraft }, lines, { tid })
      const { items: path } = await drain(criticalPath({ tid, followCpu: true }), await eventsOf(lines))
      t.equal(stalls.length, tid.length)
      for (const stall of stalls) {
        const own = path.filter(
          one => one.root_tid === stall.tid && one.ts >= stall.ts && one.ts < stall.ts + stall.dur,
        )
        const ran = tid => total(own.filter(one => one.state === 'Running' && (tid ?? one.tid) === one.tid))
        const runs = stall.causes.filter(({ cause }) => cause === 'running')
        t.strictSame([total(stall.causes), total(stall.reasons)], [stall.dur, stall.dur])
        t.ok(runs.every(({ tid, dur }) => dur <= ran(tid)) && total(runs) <= ran())
        if (overdraft > 4) t.ok(unknownShare(stall) < 0.25, 'the shared sums account for most of the time')
      }
    })
    await fc.assert(property, { ...SEEDED, numRuns: 5 })
  })

  await t.test(`threads ${name}: the main reason is the same without steps`, async t => {
    const lines = crowd(150, 1000, seededRandom(7))
    const mainReasons = ({ stalls }) => stalls.map(({ reasons: [{ reason, tid }] }) => [reason, tid])
    const tid = [1000, 1070, 1149]
    t.strictSame(
      mainReasons(await within(NO_STEPS, lines, { tid })),
      mainReasons(await within(EVERY_STEP, lines, { tid })),
    )
  })
}

await t.test(
  'a thread in the way that enters many slices gives one step of the path, and keeps its usual slice',
  async t => {
    const lines = CROWDS['behind one busy thread'](1, 2000, seededRandom(3))
    const { reports, text } = await explained(lines, { ...OPTIONS, wantsPath: () => true })
    const [{ record, path }] = reports
    t.strictSame(
      [record.causes[0].tid, record.causes[0].stack.slice(-2), path.length],
      [HOLDER, ['work', 'Running'], 1],
    )
    const { items: exact } = await drain(criticalPath({ tid: [1000], followCpu: true }), await eventsOf(lines))
    const share = total(exact.filter(({ stack }) => stack?.includes('work'))) / record.dur
    t.match(text(), `${Math.round(100 * share)}% in work`)
  },
)

await t.test('time that is not walked is unknown, and the text says how to have it walked', async t => {
  const lines = CROWDS['in a lock convoy'](100, 1000, seededRandom(1))
  const { stalls, text } = await within({ ...NO_STEPS, overdraft: 8 }, lines, { tid: [1099] })
  t.ok(unknownShare(stalls[0]) > 0.9)
  t.match(text(), /unknown: too many threads stalled at once.*with -t/s)
  t.match(stalls[0].reasons[0], { reason: 'unknown', resource: 'too many stalls' })
  t.match(text(), /By reason:\n.* not followed all the way, since too many threads stalled at once/)
  t.notMatch(text(), 'are missing')
})

await t.test('when the time after a signal is up, only a few more stalls are explained, with a warning', async t => {
  const lines = CROWDS['behind one busy thread'](150, 100, seededRandom(1))
  const { stalls, totals, warnings } = await explained(lines, { ...OPTIONS, outOfTime: AbortSignal.abort() })
  t.strictSame([stalls.length, totals.stalls], [100, 100])
  t.ok(warnings.some(({ code }) => code === 'OUT_OF_TIME'))
})
