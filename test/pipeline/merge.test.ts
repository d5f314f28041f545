import { Readable } from 'node:stream'
import { constants, gzipSync } from 'node:zlib'
import t from 'tap'
import { eachBatch } from '../../lib/model/step.js'
import { EventSelection } from '../../lib/filter/event-selection.js'
import { Pipeline } from '../../lib/pipeline/pipeline.js'
import { brief, bytesOf, cli, convert, rowsOf, sample, sw, wakeup } from '../helpers.js'

await t.test('several files are merged by time', async t => {
  const all = sample('lost-events.txt').toString('latin1').split('\n')
  const cpuOf = row => Number(/\[00(\d)\] \S{5} |^CPU:(\d)/.exec(row)?.slice(1).join(''))
  const perCpu = [0, 1, 2, 3].map(cpu => Buffer.from(`${all.filter(row => cpuOf(row) === cpu).join('\n')}\n`, 'latin1'))
  const folder = t.testdir({
    cpu0: perCpu[0],
    cpu1: gzipSync(perCpu[1]),
    cpu2: perCpu[2],
    cpu3: perCpu[3],
  })
  const paths = names => names.map(name => `${folder}/${name}`)
  const merged = rowsOf(cli(['-q', ...paths(['cpu3', 'cpu1', 'cpu0', 'cpu2'])]).stdout)
  const { records } = await convert(Buffer.from(all.filter(row => cpuOf(row) >= 0).join('\n'), 'latin1'), {
    reorder: 1e9,
  })
  t.strictSame(merged, records)
  t.ok(records.some(({ type }) => type === 'lost'))
})

await t.test('a merge ends where one input is damaged, since the events that end later spans are missing', async t => {
  const cpu0 = [sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 0), wakeup(5000, 0, 0, 11), sw(5010, 0, 0, 'R', 11)]
  // The part that is cut off woke thread 11 at 300, and ran it.
  const cpu1 = gzipSync(bytesOf([sw(50, 1, 0, 'R', 12), sw(200, 1, 12, 'S', 0)]), {
    finishFlush: constants.Z_FULL_FLUSH,
  })
  const holed = cpu0.toSpliced(2, 0, 'CPU:0 [LOST 3 EVENTS]')
  const cwd = t.testdir({ cpu0: bytesOf(cpu0), holed: bytesOf(holed), cpu1 })
  const sleeps = ({ stdout }) =>
    rowsOf(stdout)
      .filter(({ state, tid }) => state === 'S' && tid === 11)
      .map(record => brief(record, 'S'))

  const run = cli(['-q', 'cpu0', 'cpu1'], { cwd })
  t.match(run, { status: 1, stderr: /cpu1: the compressed data is cut short/ })
  t.strictSame([sleeps(run), rowsOf(run.stdout).at(-1).lines], [['S 100-200 end'], 6])
  t.strictSame(sleeps(cli(['-q', 'holed', 'cpu1'], { cwd })), ['S 100-200 lost'], 'a hole that had begun still counts')
})

const switches = (cpu, times) =>
  times.map((us, turn) => sw(us, cpu, 11 + 2 * cpu + (turn % 2), 'R+', 12 + 2 * cpu - (turn % 2)))

/** The times of the merged events, and the warnings. Each input comes a line at a time. */
async function merge(...inputs) {
  const sources = inputs.map((lines, index) => ({
    name: `file${index}`,
    bytes: Readable.from(lines.map(row => `${row}\n`)),
  }))
  const [times, warnings] = [[], []]
  const pipeline = new Pipeline({ onWarning: ({ message }) => warnings.push(message) })
  const timesOf = eachBatch(events => events.flatMap(({ ts }) => (ts ? (ts - 10e9) / 1000 : [])))
  for await (const batch of pipeline.run({ sources }, new EventSelection({}, pipeline.warnings), timesOf))
    times.push(...batch)
  return { times, warnings }
}

await t.test('a damaged timestamp does not hold back the rest of its file, and a real pause is kept', async t => {
  const other = switches(1, [5, 15, 25, 6e6])
  t.strictSame((await merge(switches(0, [0, 90e6, 10, 20]), other)).times, [0, 5, 90e6, 10, 15, 20, 25, 6e6])
  t.strictSame(
    (await merge(switches(0, [90e6, 10, 20]), other)).times,
    [5, 90e6, 10, 15, 20, 25, 6e6],
    'on the first line',
  )
  t.strictSame(
    (await merge(switches(0, [0, 90e6, 91e6, 10]), other)).times,
    [0, 5, 90e6, 91e6, 10, 15, 25, 6e6],
    'twice',
  )
  t.strictSame((await merge(switches(0, [0, 5e6, 7e6]), other)).times, [0, 5, 15, 25, 5e6, 6e6, 7e6])
})

await t.test('files that are not one recording get a warning', async t => {
  const warningsOf = async (...inputs) => (await merge(...inputs)).warnings.join()
  t.match(
    await warningsOf(switches(0, [0, 10]), switches(0, [5, 15])),
    /^file0 and file1 do not look like one recording: both have events of CPU 0/,
  )
  t.match(
    await warningsOf(switches(0, [5e6, 6e6]), switches(1, [5, 15])),
    /^file1 and file0 .*their times do not overlap/,
  )
  t.equal(await warningsOf(switches(0, [0, 9e6]), switches(1, [1e6, 2e6]), switches(2, [5e6, 6e6])), '')
})
