import fc from 'fast-check'
import t from 'tap'
import { trackSpans } from '../../lib/index.js'
import { createEncoder, encodeRows } from '../../lib/output/ndjson/encoder.js'
import { giveBack } from '../../lib/output/ndjson/spare-buffers.js'
import { RECORD_SPECS } from '../../lib/pipeline/record-specs.js'
import { SAMPLES, stringified } from '../api/fixtures.js'
import { convert, drain, eventsOf, line, mark, SEEDED, sw, wakeup } from '../helpers.js'
import { simulation } from '../simulator.js'

const tracked = async (input, options) => (await drain(trackSpans(options), await eventsOf(input, options))).items

const anyText = fc.string({ unit: 'binary', maxLength: 40 }).map(text => text.replaceAll('\n', ' '))
const awkward = fc
  .tuple(anyText, anyText, fc.double({ noNaN: true, noDefaultInfinity: true }))
  .map(([a, b, value]) => [
    line(
      0,
      0,
      0,
      `sched_switch: prev_comm=x prev_pid=0 prev_prio=1 prev_state=R ==> next_comm=${a} next_pid=11 next_prio=-1 next_info=ff,1`,
    ),
    ...[`B|11|H:[a,b,c]#${a}|M62`, `G|11|${b}|${a}|7`, `C|11|${b}|${value}`, b].map((text, index) =>
      mark(index + 1, 0, 11, text),
    ),
    sw(10, 0, 11, 'D', 0),
    line(11, 0, 0, `irq_handler_entry: irq=5 name=${b}`),
    line(12, 0, 0, `sched_blocked_reason: pid=11 iowait=1 delay=5 caller=${a}`),
    wakeup(13, 0, 0, 11, { flags: 'd.h2.' }),
  ])

await t.test('parseEvents into trackSpans, through ndjson.stringify, equals toNdjson byte for byte', async t => {
  const inputs = fc.oneof(
    simulation.map(({ lines }) => lines),
    awkward,
  )
  const options = fc.record(
    { runnableFrom: fc.constantFrom('wakeup', 'waking'), tid: fc.constant(11) },
    { requiredKeys: [] },
  )
  const property = fc.asyncProperty(
    inputs,
    options,
    async (input, chosen) => (await stringified(await tracked(input, chosen))) === (await convert(input, chosen)).text,
  )
  await t.resolves(fc.assert(property, { ...SEEDED, examples: SAMPLES.map(input => [input, {}]) }))
  t.strictSame(await tracked(SAMPLES[1]), (await convert(SAMPLES[1])).records, 'unknown keys are absent, not undefined')
})

const encode = createEncoder(RECORD_SPECS)
const isEncodedPlainly = records => encode(records).equals(encodeRows(records))
const counter = (name, value = 1) => ({ type: 'counter', ts: 1, category: 'marker', name, value })
const segment = stack => ({ type: 'critical_path', ts: 1, dur: 1, utid: 1, tid: 1, depth: 0, stack })

await t.test('the writer prints numbers as JSON does', async t => {
  t.not(encode, encodeRows, 'WebAssembly runs')
  const edges = Array.from({ length: 22 }, (_, power) => [10 ** power - 1, 10 ** power, 1 - 10 ** power]).flat()
  const property = fc.property(fc.oneof(fc.maxSafeInteger(), fc.nat(), fc.double()), value =>
    isEncodedPlainly([counter('é', value)]),
  )
  const examples = [-0, 9e15 - 1, 9e15, ...edges].map(edge => [edge])
  t.doesNotThrow(() => fc.assert(property, { ...SEEDED, numRuns: 2000, examples }))
  t.ok(isEncodedPlainly(Array.from({ length: 10_000 }, (_, four) => counter('a', four * 10_001))), 'every four digits')
})

await t.test('a batch keeps its bytes until it is given back', async t => {
  const steps = fc.array(fc.record({ length: fc.nat(3000), isGivenBack: fc.boolean() }), { maxLength: 20 })
  const property = fc.property(steps, batches => {
    const kept = batches.flatMap(({ length, isGivenBack }, at) => {
      const records = [counter(`${at}`.repeat(length))]
      const bytes = encode(records)
      if (!isGivenBack) return [{ bytes, records }]
      // A second call must not lend the same memory to two batches.
      giveBack(bytes)
      giveBack(bytes)
      return []
    })
    return kept.every(({ bytes, records }) => bytes.equals(encodeRows(records)))
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))

  const long = encode([counter('a'.repeat(100))])
  giveBack(long)
  t.equal(encode([counter('b')]).buffer, long.buffer, 'the memory is used again')
})

await t.test('nothing changes when a part of the writer is full', async t => {
  const named = (count, length) => Array.from({ length: count }, (_, at) => counter(`${at}`.padEnd(length, 'é"')))
  const cases = {
    'many strings': named(9000, 8),
    'long strings': named(12, 30_000),
    'a string that is longer than the cache': named(1, 200_000),
    'one record that fills the output': [segment(Array(120).fill('x'.repeat(20_000)))],
    'lists around the length of the items': [0, 1000, 1010, 1020, 2030, 2040, 2050].map(n =>
      segment(Array(n).fill('')),
    ),
  }
  for (const [name, records] of Object.entries(cases))
    t.ok(isEncodedPlainly([counter('a'), ...records, counter('a'), ...records.slice(0, 2)]), name)
})

await t.test('a result is not changed by the next call', async t => {
  const first = encode([counter('a')])
  encode([counter('b')])
  t.equal(String(first), `${JSON.stringify(counter('a'))}\n`)
})
