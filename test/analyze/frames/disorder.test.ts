import fc from 'fast-check'
import t from 'tap'
import { convert, SEEDED } from '../../helpers.js'
import { GPU, MAIN, Phone, RENDER, SYSTEM, thread } from '../../phone.js'
import { explained } from '../stalls/fixtures.js'

const THREADS = [MAIN, RENDER, GPU, SYSTEM, thread(442, 400, '1.raster', 5)]
const MARKERS = [
  'Choreographer#doFrame',
  'Choreographer#doFrame 1',
  'Choreographer#doFrame - resynced to 2 in 1ms',
  'draw',
  'Choreographer#scheduleVsyncLocked',
  'Choreographer#onVsync 1',
  'DrawFrame',
  'DrawFrames 2',
  'dequeueBuffer',
  'queueBuffer',
  'Trace GPU completion fence 1',
  'waiting for GPU completion 1',
  'monitor contention with owner',

  'H:ReceiveVsync now:5 expectedEnd: 1',
  'H:VSync now:9, period:8000000',
  'H:MarshRSTransactionData',
  'activityResume',
]
const on = fc.constantFrom(...THREADS)
const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.tuple(on, fc.constantFrom(...MARKERS)).map(
      ([by, name]) =>
        (phone, at) =>
          phone.slice(by, name, at),
    ),
  },
  { weight: 6, arbitrary: on.map(by => (phone, at) => phone.mark(by, at, 'E', '')) },
  { weight: 2, arbitrary: on.map(by => (phone, at) => phone.run(by, at, at + 3)) },
  fc.constantFrom('S', 'F').map(phase => (phone, at) => phone.mark(SYSTEM, at, phase, 'launching: a|0')),
  fc.constant((phone, at) => phone.ticks(at, 4)),
  fc.constant((phone, at) => phone.frame(at)),
  fc.tuple(fc.nat(2), fc.nat(255)).map(
    ([id, jank]) =>
      (phone, at) =>
        phone.timeline(id, [at, at + 16], [at + 1, at + 30], jank),
  ),
)
const steps = fc.array(fc.tuple(step, fc.constantFrom(0, 1, 5, 20, 150, 2500)), { maxLength: 60, size: 'max' })

await t.test('markers in any order give sound records, and stalls that add up', async t => {
  const property = fc.asyncProperty(steps, fc.nat(), fc.nat(), async (plan, swapped, lost) => {
    const phone = new Phone().ticks(1, 2)
    let at = 1
    for (const [act, gap] of plan) act(phone, (at += gap))
    const { lines } = phone
    lines.splice(swapped % lines.length, 0, ...lines.splice((swapped + 1) % lines.length, 1))
    if (lost % 3 === 0) lines.splice(1 + (lost % lines.length), 0, 'CPU:0 [LOST 9 EVENTS]')
    const { of, error } = await convert(lines)
    const isCount = value => Number.isInteger(value) && value >= 0
    const areSound = of('frame').every(
      ({ ts, dur, late, late_by }) => [ts, dur].every(isCount) && late_by > 0 === (late === true),
    )
    const { stalls } = await explained(lines, { frames: true, startups: true, holds: true })
    const addsUp = ({ dur }, parts) => parts.reduce((sum, part) => sum + part.dur, 0) === dur
    return (
      !error &&
      areSound &&
      stalls.every(stall => [stall.delays, stall.reasons, stall.causes].every(parts => addsUp(stall, parts)))
    )
  })
  await t.resolves(fc.assert(property, SEEDED))
})
