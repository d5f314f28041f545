import fc from 'fast-check'
import t from 'tap'
import { BoundedMap } from '../../lib/model/bounded-map.js'
import { SEEDED } from '../helpers.js'

await t.test('past its cap, it gives up the oldest sixteenth', async t => {
  const evicted = []
  const map = new BoundedMap(32, { onEvict: (value, key) => evicted.push([key, value, map.has(key)]) })
  for (let key = 0; key < 32; key++) map.set(key, 'old')
  map.set(0, 'again')
  t.strictSame(evicted, [])
  map.set(32, 'new')
  t.strictSame(evicted, [
    [0, 'again', false],
    [1, 'old', false],
    [2, 'old', false],
  ])
})

await t.test('it never weighs more than its cap, and evicts only when it would', async t => {
  const steps = fc.array(fc.tuple(fc.nat(20), fc.integer({ min: -1, max: 60 })), { size: 'medium' })
  const property = fc.property(steps, all => {
    let hasEvicted
    const map = new BoundedMap(50, { weigh: weight => weight, onEvict: () => (hasEvicted = true) })
    const total = () => [...map.values()].reduce((sum, weight) => sum + weight, 0)
    return all.every(([key, weight]) => {
      const wouldWeigh = total() - (map.get(key) ?? 0) + weight
      hasEvicted = false
      if (weight < 0) map.clear()
      else if (weight === 0) map.delete(key)
      else map.set(key, weight)
      return total() <= 50 && hasEvicted === wouldWeigh > 50
    })
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))
})
