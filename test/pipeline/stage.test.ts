import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import t from 'tap'
import { HeldError } from '../../lib/model/held-error.js'
import { join, Stage } from '../../lib/pipeline/stage.js'
import { SEEDED } from '../helpers.js'

/** The numbers below `count`, and then `failure` if there is one. */
async function* numbers(count, failure) {
  for (let number = 0; number < count; number++) yield number
  if (failure) throw failure
}

function run(source, ...steps) {
  const error = new HeldError()
  return join(
    source,
    steps.map(step => new Stage(step, error)),
    error,
  )
}

async function collect(items, isSlow = false) {
  const seen = []
  try {
    for await (const item of items) if (seen.push(item) % 3 === 0 && isSlow) await new Promise(setImmediate)
  } catch (error) {
    seen.push(error.message)
  }
  return seen
}

const closing = name => ({ push: item => [item], end: () => [name] })

await t.test('a step is asked for its next batch only when there is room', async t => {
  let made = 0
  const endless = {
    *push() {
      for (;;) yield made++
    },
    end: () => [],
  }
  for await (const _ of run(numbers(1), endless, closing('end'))) {
    await sleep(20)
    break
  }
  t.ok(made < 10, `${made} were made`)
})

await t.test('an error comes after all that the later stages hold', async t => {
  const failsAt = at => ({
    *push(item) {
      if (item === at) throw new Error('step')
      yield item
    },
    end: () => ['not reached'],
  })
  t.strictSame(await collect(run(numbers(2, new Error('source')), closing('a'), closing('b'))), [
    0,
    1,
    'a',
    'b',
    'source',
  ])
  t.strictSame(await collect(run(numbers(Infinity), failsAt(2), closing('b'))), [0, 1, 'b', 'step'])
  t.strictSame(await collect(run(numbers(Infinity), closing('a'), failsAt(2))), [0, 1, 'step'])
  t.strictSame(
    await collect(run(numbers(9), failsAt(0), closing('b'))),
    ['step'],
    'a stage without input writes nothing',
  )
})

await t.test('every batch arrives in order, however many each step gives and however slow the reader', async t => {
  const counts = fc.array(fc.nat(3), { minLength: 1, maxLength: 4 })
  const property = fc.asyncProperty(
    fc.nat(6),
    fc.array(counts, { minLength: 1, maxLength: 3 }),
    fc.boolean(),
    async (count, plans, isSlow) => {
      const stepOf = plan => {
        let turn = 0
        const push = item => Array.from({ length: plan[turn++ % plan.length] }, (_, copy) => `${item}.${copy}`)
        return { push, end: () => push('end') }
      }
      const expected = plans
        .map(stepOf)
        .reduce((items, step) => [...items.flatMap(step.push), ...step.end()], [...Array(count).keys()])
      return String(await collect(run(numbers(count), ...plans.map(stepOf)), isSlow)) === String(expected)
    },
  )
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 300 }))
})

await t.test('long work lets the event loop turn, and loses no output', async t => {
  let now = 0
  t.capture(performance, 'now', () => now)
  const work = fc.array(fc.array(fc.record({ gives: fc.boolean(), isLong: fc.boolean() }), { maxLength: 5 }))
  const property = fc.asyncProperty(work, fc.boolean(), async (inputs, isSlow) => {
    let missedTurns = 0
    const step = {
      *push(input) {
        for (const { gives, isLong } of inputs[input]) {
          let hasTurned = false
          setImmediate(() => (hasTurned = true))
          if (isLong) now += 1000
          yield gives ? input : []
          if (isLong && !hasTurned) missedTurns++
        }
      },
      end: () => [],
    }
    const seen = await collect(run(numbers(inputs.length), step, closing('end')), isSlow)
    const expected = inputs.flatMap((parts, input) => parts.filter(({ gives }) => gives).map(() => input))
    return missedTurns === 0 && seen.join() === [...expected, 'end'].join()
  })
  await t.resolves(fc.assert(property, SEEDED))
})
