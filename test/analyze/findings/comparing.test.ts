import { writeFileSync } from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { diagnose } from '../../../lib/index.js'
import { cli, SEEDED } from '../../helpers.js'
import { diagnosed, flat, inputOf, launch, linesOf, Machine, run, scroll, task } from './fixtures.js'

/** `api` waits so many times for `rival`. `ids` shifts every id, as another boot would. */
const service = ({ times = 12, dur = 40, length = 5000, rival = 'hog', ids = 0 } = {}) =>
  new Machine(length).repeat(times, (length - 100) / times, (machine, at) =>
    machine.woken(task(11 + ids, `api-${ids}`), task(12 + ids, rival), Math.round(at), dur),
  )

async function changes(before, after) {
  const { diagnosis } = await diagnosed(after, { baseline: (await diagnosed(before)).records })
  return diagnosis.changes.map(({ change, category, rank = '-' }) => `${change} ${category} ${rank}`)
}

await t.test('findings match by name, and are scaled by the length of the run', async t => {
  t.strictSame(await changes(service(), service({ ids: 500 })), [])
  t.strictSame(await changes(service(), service({ times: 60, length: 25_000 })), [])
  t.strictSame(await changes(service(), service({ times: 60 })), ['worse cpu_wait 1'])
  t.strictSame(await changes(service({ times: 60 }), service()), ['better cpu_wait 1'])
  t.strictSame(await changes(service(), service({ rival: 'backup' })), ['new cpu_wait 1', 'gone cpu_wait -'])
})

await t.test('a change within noise is none, but one very long stall is a change', async t => {
  t.strictSame(await changes(service({ times: 1 }), service({ times: 4 })), [])
  t.strictSame(await changes(service({ times: 60 }), service({ times: 90 })), [])
  const slow = service({ times: 60 }).blocked(task(30, 'writer', 2), 100, 300)
  const { findings } = await diagnosed(slow, { baseline: (await diagnosed(service({ times: 60 }))).records })
  t.strictSame(
    findings.map(({ rank, comm, change }) => [rank, comm, change]),
    [
      [1, 'writer', 'new'],
      [2, 'api-0', 'none'],
    ],
    'the regression is first, though it lost less time',
  )
})

await t.test('two runs change in opposite ways when they swap places', async t => {
  const shape = fc.record({ times: fc.integer({ min: 1, max: 30 }), dur: fc.integer({ min: 10, max: 150 }) })
  const property = fc.asyncProperty(shape, shape, async (a, b) => {
    const [forth, back] = [await changes(service(a), service(b)), await changes(service(b), service(a))]
    const opposite = { new: 'gone', gone: 'new', worse: 'better', better: 'worse' }
    const swapped = back.map(text => opposite[text.split(' ')[0]])
    return String(forth.map(text => text.split(' ')[0])) === String(swapped)
  })
  await t.resolves(fc.assert(property, { ...SEEDED, numRuns: 25 }))
})

await t.test('frames are compared by their share, and start-ups by their length', async t => {
  const every = n => index => index % n === 0
  t.strictSame(await changes(scroll(60, every(20)), scroll(180, every(20))), [])
  t.strictSame(await changes(scroll(60, every(20)), scroll(60, every(12))), [])
  t.strictSame(await changes(scroll(60, every(20)), scroll(60, every(3))), ['worse frames -', 'worse frames 1'])
  t.strictSame(await changes(launch(400), launch(440)), [])
  t.strictSame(await changes(launch(400), launch(600)), ['worse startup 1'])
})

await t.test('what one trace cannot show is neither new nor gone', async t => {
  const blind = new Machine().ticks(0, 100).lines.filter(line => !line.includes('sched_'))
  t.strictSame(await changes(blind, service()), [])
  t.strictSame(await changes(service(), blind), [])
  t.strictSame(
    await changes(
      scroll(60, index => index % 2),
      service({ times: 0 }),
    ),
    [],
  )
  const { diagnosis } = await diagnosed(blind, { baseline: (await diagnosed(service())).records })
  t.strictSame(diagnosis.not_compared, ['Only the baseline shows CPU waits and blocked waits.'])
})

await t.test('a baseline is a trace or saved --json, and a damaged one is refused', async t => {
  const saved = run(service(), '--json').stdout
  const records = linesOf(saved).map(line => JSON.parse(line))
  const folder = t.testdir({
    'old.txt': inputOf(service()),
    'old.json': saved,
    'crlf.json': `\ufeff${saved.replaceAll('\n', '\r\n')}`,
    'pretty.json': records.map(record => `${JSON.stringify(record, null, 2)}\n`).join(''),
    'array.json': JSON.stringify(records, null, 2),
    'cut.json': linesOf(saved).slice(1).join('\n'),
    'later.json': saved.replace('"version":1', '"version":2'),
    'spans.json': cli([], { input: inputOf(service()) }).stdout,
    'empty.json': '',
  })
  const against = (name, trace = service({ times: 60 })) => run(trace, '--baseline', `${folder}/${name}`)
  const { stdout } = against('old.txt')
  t.match(
    flat(stdout),
    /^Against the baseline: 1 worse\. 1\. Worse: api-0 waited .* 60 times.* Before: 12 times, 480ms/,
  )
  for (const name of ['old.json', 'crlf.json', 'pretty.json', 'array.json']) t.equal(against(name).stdout, stdout, name)
  t.match(against('old.json', service({ ids: 7 })).stdout, /^No change against the baseline, beyond noise\.\n/)
  const refusals = {
    'cut.json': /is not whole/,
    'later.json': /version 2/,
    'spans.json': /no diagnosis/,
    'empty.json': /no events/,
    'none.json': /no such file/,
  }
  for (const [name, message] of Object.entries(refusals))
    t.match((await diagnosed(service(), { baseline: `${folder}/${name}` })).error, { message }, name)
  t.match(against('cut.json'), { status: 1, stdout: /^$/ })
  t.equal(run(service(), '--baseline', `${folder}/old.json`, '-o', `${folder}/old.json`).status, 2)
  t.equal(
    cli(['diagnose', `${folder}/old.json`]).stdout.split('ftrace')[0],
    cli(['diagnose', `${folder}/old.txt`]).stdout.split('ftrace')[0],
  )
})

await t.test('the stored format of version 1 is still a baseline', async t => {
  const baseline = 'test/formats/0.3.0-diagnosis.ndjson'
  t.match(cli(['diagnose', '--baseline', baseline, '--limit', 'late-frames=+0%', 'samples/android-frames.txt']), {
    status: 0,
    stdout: /^No change against the baseline, beyond noise\.\n/,
  })
  t.match(cli(['diagnose', baseline]), { status: 0, stdout: /^1\. \d+ late frames? of /m })
})

await t.test('a limit is passed, exceeded, or cannot be measured', async t => {
  const janky = scroll(40, index => index % 10 === 0)
  const lossy = service().lines.toSpliced(4, 0, 'CPU:7 [LOST 52 EVENTS]')
  const unfinished = launch(400).lines.filter(line => !line.includes('F|'))
  const cases = [
    [janky, 'late-frames=10%', 'passed'],
    [janky, 'late-frames=9.9%', 'exceeded'],
    [janky, 'frame-p99=40ms', 'passed'],
    [janky, 'frame-p99=25ms', 'exceeded'],
    [janky, 'startup=1s', 'unmeasured'],
    [launch(400), 'startup=400ms', 'passed'],
    [launch(400), 'startup=399ms', 'exceeded'],
    [unfinished, 'startup=1s', 'exceeded'],
    [unfinished, 'startup=5s', 'unmeasured'],
    [service(), 'late-frames=5%', 'unmeasured'],
    [service(), 'stall=40ms', 'passed'],
    [service(), 'stall=39ms', 'exceeded'],
    [service(), 'latency-p99=50ms', 'passed'],
    [service(), 'latency-p99=2ms', 'exceeded'],
    [service({ dur: 8 }), 'stall=10ms', 'passed'],
    [service({ dur: 8 }), 'stall=5ms', 'unmeasured'],
    [lossy, 'stall=1s', 'unmeasured'],
    [lossy, 'stall=20ms', 'exceeded'],
    [service().lines.filter(line => !line.includes('sched_wak')), 'latency-p99=1s', 'unmeasured'],
    [new Machine(50), 'stall=1s', 'unmeasured'],
  ]
  for (const [trace, limit, result] of cases) {
    const { diagnosis, error } = await diagnosed(trace, { limit })
    t.strictSame(
      [diagnosis.limits[0].result, error?.code],
      [result, result === 'unmeasured' ? 'UNMEASURED' : undefined],
      limit,
    )
  }
})

await t.test('limits set the exit status', async t => {
  const baseline = `${t.testdir()}/main.json`
  writeFileSync(baseline, run(launch(400), '--json').stdout)
  const gate = (trace, limit) => run(trace, '--baseline', baseline, '--limit', limit)
  t.match(gate(launch(430), 'startup=+10%,startup=+30ms'), { status: 0, stdout: /Limit startup=\+10% passed/ })
  const failed = gate(launch(450), 'startup=+10%')
  t.equal(failed.status, 3)
  t.match(flat(failed.stdout), 'Limit startup=+10% EXCEEDED. The cold start of com.demo was 450ms; before, 400ms.')
  t.match(gate(scroll(20), 'late-frames=+10%'), { status: 1, stderr: /cannot be measured. The baseline does not show/ })
  for (const limit of ['startup=+10%', 'speed=5ms', 'stall=5', 'stall=5%', 'late-frames=5', 'stall'])
    t.throws(() => diagnose({ limit }), { code: 'BAD_OPTION' }, limit)
  t.equal(run(service(), '--limit', 'startup=+10%').status, 2)
})

await t.test('a command that shows spans refuses a saved diagnosis', async t => {
  for (const trace of [service(), new Machine()])
    for (const args of [['summary'], ['timeline'], ['timeline', '--format', 'trace-event']])
      t.match(cli(args, { input: run(trace, '--json').stdout }), { status: 1, stdout: /^$/, stderr: /holds no spans/ })
})
