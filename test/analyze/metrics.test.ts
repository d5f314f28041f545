import t from 'tap'
import { StallMetrics } from '../../lib/analyze/metrics.js'
import { StallAnalysis } from '../../lib/analyze/stalls/analysis.js'
import { Warnings } from '../../lib/model/warnings.js'

function metricsOf(stalls) {
  const metrics = new StallMetrics({ openHangs: 0 }, () => 0)
  const reasons = [
    { reason: 'cpu_quota', dur: 75e7 },
    { reason: 'waking', dur: 25e7 },
  ]
  metrics.count(stalls.map(stall => ({ type: 'report', record: { ts: 0, dur: 1e9, reasons, ...stall } })))
  return async name => {
    const { values } = await metrics.registry.getSingleMetric(`ftrace_stream_${name}`).get()
    return new Map(values.map(({ labels, value }) => [`${labels.reason} ${labels.cgroup}`, value]))
  }
}

await t.test('time is split by reason, a stall counts once, and an ongoing one not yet', async t => {
  const read = metricsOf([{ cgroup: '/a' }, { cgroup: '/a', ongoing: true }])
  t.strictSame(Object.fromEntries(await read('stalled_seconds_total')), { 'cpu_quota /a': 0.75, 'waking /a': 0.25 })
  t.strictSame(Object.fromEntries(await read('stalls_total')), { 'cpu_quota /a': 1 })
})

await t.test('10,000 cgroups at once: the first keep their series, and no stall is dropped', async t => {
  const stalls = await metricsOf(Array.from({ length: 10_000 }, (_, at) => ({ cgroup: `/${at}` })))('stalls_total')
  t.strictSame([stalls.size, stalls.get('cpu_quota /0'), stalls.get('cpu_quota other')], [201, 1, 9800])
})

await t.test('10,000 cgroups over a day: quiet ones give way, and a busy one keeps its count', async t => {
  const read = metricsOf(
    Array.from({ length: 10_000 }, (_, at) => ['/busy', `/${at}`].map(cgroup => ({ cgroup, ts: at * 9e9 }))).flat(),
  )
  const stalls = await read('stalls_total')
  t.strictSame([stalls.size, stalls.get('cpu_quota /busy'), stalls.get('cpu_quota /9999')], [200, 10_000, 1])
  t.equal((await read('stalled_seconds_total')).size, 400)
})

await t.test('a long name keeps its end', async t => {
  const stalls = await metricsOf([{ cgroup: `/${'😀'.repeat(300)}/end` }])('stalls_total')
  t.strictSame([...stalls.keys()], [`cpu_quota ...${'😀'.repeat(249)}/end`])
})

await t.test('a scrape before the first event finds no hangs', async t => {
  const metrics = new StallMetrics(new StallAnalysis({}, new Warnings()), () => 0)
  t.match(await metrics.registry.metrics(), /^ftrace_stream_open_hangs 0$/m)
})
