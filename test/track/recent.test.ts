import fc from 'fast-check'
import t from 'tap'
import { Recent } from '../../lib/track/frames/recent.js'
import { SEEDED } from '../helpers.js'

await t.test('the median is that of the values that are kept', async t => {
  const SIZE = 7
  const step = fc.oneof({ weight: 9, arbitrary: fc.record({ value: fc.nat(12) }) }, fc.record({ keep: fc.nat(4) }))
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), steps => {
    const recent = new Recent(SIZE)
    let kept = []
    return steps.every(({ value, keep }) => {
      if (value === undefined) recent.keepLast(keep)
      else recent.add(value)
      kept = value === undefined ? kept.slice(Math.max(0, kept.length - keep)) : [...kept, value].slice(-SIZE)
      return recent.median === kept.toSorted((a, b) => a - b)[kept.length >> 1]
    })
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))
})
