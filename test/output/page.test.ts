import { gunzipSync } from 'node:zlib'
import fc from 'fast-check'
import t from 'tap'
import { diagnose, explain } from '../../lib/index.js'
import { TIMELINE_LIMITS } from '../../lib/model/limits.js'
import { RecordPacker, unpackRecords } from '../../lib/output/page/data.js'
import { drawPage } from '../../lib/pipeline/timeline.js'
import {
  bytesOf,
  chunked,
  convert,
  drain,
  eventsOf,
  mark,
  ns,
  sample,
  SEEDED,
  sw,
  withClockMarker,
} from '../helpers.js'

/** The data of the page that the command would write. */
async function pageData(input, settings = {}, { limits = {}, sizes = [Infinity] } = {}) {
  const sources = [{ bytes: chunked(bytesOf(input), sizes) }]
  const page = { template: '<!--data-->', title: '', limits: { ...TIMELINE_LIMITS, ...limits } }
  let text = ''
  for await (const bytes of drawPage({ sources }, settings, page)) text += bytes
  const data = JSON.parse(String(gunzipSync(Buffer.from(text, 'base64'))))
  return { ...data, records: unpackRecords(data) }
}

const sorted = records => records.map(record => JSON.stringify(record)).toSorted()
const shifted = (record, by) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, /(^|_)ts$/.test(key) ? value + by : value]))
const isName = ({ type }) => ['thread', 'process', 'stats'].includes(type)

await t.test('the page holds every span of a trace, or of its saved records, key for key', async t => {
  const { records, text } = await convert(sample('android.txt'))
  for (const input of [sample('android.txt'), text]) {
    const data = await pageData(input)
    t.strictSame(
      sorted(data.records.filter(record => !isName(record)).map(record => shifted(record, data.origin))),
      sorted(records.filter(record => !isName(record))),
    )
  }
})

await t.test('packing keeps keys and values of any kind', async t => {
  const keys = fc.dictionary(fc.constantFrom('name', 'dur', 'kernel_stack', 'new key', 'constructor'), fc.jsonValue())
  const record = fc
    .tuple(fc.nat(), fc.nat(), keys)
    .map(([ts, waking_ts, rest]) => ({ type: 'slice', ts, waking_ts, ...rest }))
  fc.assert(
    fc.property(fc.array(record), records => {
      const packer = new RecordPacker()
      for (const record of records) packer.add(record, 0)
      return sorted(unpackRecords(JSON.parse(JSON.stringify(packer.packed())))).join() === sorted(records).join()
    }),
    SEEDED,
  )
  t.pass()
})

await t.test('times stay exact to the microsecond on an epoch clock', async t => {
  const lines = [mark(1, 0, 11, 'B|11|a'), mark(4, 0, 11, 'E')].map(text => text.replace(' 10.', ' 1790000010.'))
  const { origin, records } = await pageData(lines)
  t.match([origin, records.find(({ type }) => type === 'slice')], [1790000010e9, { ts: 1000, dur: 3000 }])
})

await t.test('filters cut the page, which keeps the names that it needs and no others', async t => {
  const data = await pageData(sample('android.txt'), { tid: [4312] })
  const namesOf = type => [...new Set(data.records.filter(record => record.type === type).map(record => record.name))]
  t.strictSame(namesOf('process').filter(Boolean), ['com.example.app'])
  t.strictSame([...new Set(data.records.filter(({ type }) => type === 'thread_state').map(({ tid }) => tid))], [4312])
  t.equal(data.filters, '-t 4312')
  t.strictSame(await pageData(sample('android.txt'), { tid: [4312] }, { sizes: [100] }), data, 'however it is chunked')

  const lines = [sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 12), sw(900, 0, 12, 'S', 0)]
  const late = await pageData(lines, { time: [ns(200), Infinity], type: ['sched_slice'] })
  t.strictSame(
    [late.window, late.records.map(({ tid }) => tid)],
    [
      [200_000, null],
      [12, 0],
    ],
  )
})

await t.test("the list has explain's longest stalls, each with a path that tiles it", async t => {
  const settings = { minDur: 1e6 }
  const { items } = await drain(explain(settings), await eventsOf(sample('linux.txt')))
  const all = items.filter(({ type }) => type === 'stall').toSorted((a, b) => b.dur - a.dur)
  const { stalls, origin, list } = await pageData(sample('linux.txt'), settings, { limits: { listedStalls: 5 } })
  t.strictSame(
    stalls.slice(0, list.worstCount).map(({ ts, dur, threads }) => [ts + origin, dur, threads[0].utid]),
    all.slice(0, 5).map(({ ts, dur, utid }) => [ts, dur, utid]),
  )
  t.match(list.worstNote, new RegExp(`^${all.length} stalls.* the worst 5`))
  for (const { ts, dur, path } of stalls)
    t.equal(
      path.reduce((end, segment) => (segment.ts === end ? end + segment.dur : NaN), ts),
      ts + dur,
    )

  const [cut] = (await pageData(sample('android-lock.txt'), { frames: true }, { limits: { segmentsOfStall: 1 } }))
    .stalls
  t.strictSame(
    cut.path.map(({ chain }) => chain.map(utid => cut.threads.find(thread => thread.utid === utid).tid)),
    [[4300, 1290, 1251, 5105]],
  )
})

await t.test(
  '--min-dur chooses stalls and cuts no lane, and a stall with lost events is ranked by its sure length',
  async t => {
    const lines = [
      sw(0, 0, 0, 'R', 11),
      sw(10, 0, 11, 'R', 12),
      'CPU:1 [LOST 7 EVENTS]',
      sw(20, 1, 0, 'R', 13),
      sw(90_000, 0, 12, 'R', 11),
      sw(110_000, 0, 11, 'S', 12),
    ]
    const { stalls, records } = await pageData(lines, { minDur: 15e6 })
    t.strictSame(
      stalls.map(({ threads, dur }) => [threads[0].tid, dur]),
      [
        [11, 89.99e6],
        [12, 20e6],
      ],
    )
    t.ok(records.some(({ type, dur }) => type === 'thread_state' && dur === 10_000))
  },
)

await t.test('past a cap it refuses, and says what to do', async t => {
  const refusal = { code: 'TOO_LARGE', message: /at most 100 spans.*--time or -p.*explain --snapshots/ }
  await t.rejects(pageData(sample('linux.txt'), {}, { limits: { pageSpans: 100 } }), refusal)
  const longNames = Array.from({ length: 40 }, (_, us) => mark(us, 0, 11, `I|11|${us}${'x'.repeat(30_000)}`))
  await t.rejects(pageData(longNames, {}, { limits: { pageBytes: 2 ** 20 } }), { message: /at most 1 MiB/ })
})

await t.test('the list says what was left out as doubtful', async t => {
  const lines = [sw(0, 1, 0, 'R', 12), sw(10, 0, 11, 'D', 0), 'CPU:1 [LOST 7 EVENTS]', sw(50_000, 1, 0, 'R', 11)]
  t.match(
    (await pageData(lines)).list.worstNote,
    /^No stalls.* Events were lost in 1 long stretch, left out as doubtful.$/,
  )
})

await t.test('a clock marker is not drawn', async t => {
  const { origin, records } = await pageData(withClockMarker()[0])
  t.equal(origin + Math.min(...records.map(({ ts }) => ts)), 812_400_000_000)
})

await t.test("each finding lists its own longest stalls, and has diagnose's count", async t => {
  const settings = { limits: { listedStalls: 1, stallsOfFinding: 3, listedFindings: 8 } }
  const { stalls, list, origin } = await pageData(sample('stalls.txt'), { minDur: 2e5 }, settings)
  const { items } = await drain(
    diagnose({ minDur: 2e5, state: ['runnable', 'blocked'] }),
    await eventsOf(sample('stalls.txt')),
  )
  const findings = items.filter(({ type }) => type === 'finding')
  t.ok(findings.length > 8 && findings.slice(0, 8).some(finding => finding.stalls > 3))
  t.strictSame(
    list.findings.map(finding => [
      finding.headline,
      finding.stallCount,
      finding.stalls.length,
      stalls[finding.stalls[0]].ts + origin,
    ]),
    findings
      .slice(0, 8)
      .map(finding => [finding.headline, finding.stalls, Math.min(3, finding.stalls), finding.max_ts]),
  )
  t.ok(stalls.every(({ path }) => path.length > 0))
  t.equal(list.closing[0], `${findings.length - 8} more findings not listed.`)
})
