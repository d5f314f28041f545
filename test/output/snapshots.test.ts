import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename } from 'node:path'
import t from 'tap'
import { StallAnalysis } from '../../lib/analyze/stalls/analysis.js'
import { noteLine } from '../../lib/model/notes.js'
import { Warnings } from '../../lib/model/warnings.js'
import { Snapshots } from '../../lib/output/snapshots/snapshots.js'
import { FlightRecorder } from '../../lib/pipeline/flight-recorder.js'
import { Pipeline } from '../../lib/pipeline/pipeline.js'
import { bytesOf, cli, eventsOf, mark, rowsOf, samplePath, sw, wakeup } from '../helpers.js'

function newFolder(t) {
  const folder = mkdtempSync(`${tmpdir()}/ftrace-snapshots-`)
  t.teardown(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Feeds a line for each of the times 0 to 99, and saves each window once its `at` is reached. */
function record(folder, windows, { limits, keep, linesInBlock = 1 } = {}) {
  const codes = []
  const snapshots = new Snapshots({
    folder,
    keep,
    standingNotes: () => [],
    warnings: new Warnings(({ code }) => codes.push(code)),
    onError: ({ code }) => codes.push(code),
    limits: { ringBytes: 1000, files: 10, bytes: 1000, ...limits },
  })
  const names = []
  snapshots.add({ text: '# head\n', events: [], starts: [] }, 'txt')
  for (let time = 0; time < 100; time += linesInBlock) {
    const events = Array.from({ length: linesInBlock }, (_, index) => ({ event: 'other', ts: time + index }))
    const lines = events.map(({ ts }) => `${ts}\n`)
    const starts = lines.map((_, index) => lines.slice(0, index).join('').length)
    snapshots.add({ text: lines.join(''), events, starts }, 'txt')
    for (const [from, until, at] of windows) {
      if (typeof from === 'function' && at === time) from()
      else if (at >= time && at < time + linesInBlock) names.push(basename(snapshots.save(from, until) ?? '-'))
    }
  }
  snapshots.close()
  const rangeOf = name => {
    const [head, ...times] = readFileSync(`${folder}/${name}`, 'utf8').trimEnd().split('\n')
    const isWhole = head === '# head' && times.every((time, index) => Number(time) === Number(times[0]) + index)
    return isWhole ? `${times[0]}-${times.at(-1)}` : head
  }
  return { names, codes, ranges: () => readdirSync(folder).sort().map(rangeOf) }
}

await t.test('overlapping windows share a file, however the text is cut', async t => {
  const windows = [
    [10, 20, 15],
    [18, 30, 25],
    [5, 33, 28],
    [60, 70, 65],
  ]
  for (const linesInBlock of [1, 10, 100]) {
    const { names, ranges } = record(newFolder(t), windows, { linesInBlock })
    t.strictSame(ranges(), ['5-33', '60-70'])
    t.strictSame(names, ['stall-0001.txt', 'stall-0001.txt', 'stall-0001.txt', 'stall-0002.txt'])
  }
})

await t.test('saving stops at a limit or a failed write, and overwrites no file', async t => {
  const apart = [10, 40, 70].map(at => [at - 5, at + 5, at])
  const fewFiles = record(newFolder(t), apart, { limits: { files: 2 } })
  t.strictSame([fewFiles.ranges(), fewFiles.codes, fewFiles.names[2]], [['5-15', '35-45'], ['SNAPSHOT_LIMIT'], '-'])
  const fewBytes = record(newFolder(t), apart, { limits: { bytes: 60 } })
  t.strictSame([fewBytes.ranges(), fewBytes.codes], [['5-15', '35-40'], ['SNAPSHOT_LIMIT']])
  const smallRing = record(newFolder(t), [[10, 55, 50]], { limits: { ringBytes: 30 } })
  t.strictSame([smallRing.ranges(), smallRing.codes], [['42-55'], ['SNAPSHOT_CUT']])

  const used = newFolder(t)
  writeFileSync(`${used}/stall-0001.txt`, 'mine')
  t.strictSame(record(used, [apart[0]]).ranges(), ['mine', '5-15'], 'no file is overwritten')

  const gone = newFolder(t)
  const failed = record(gone, [[() => rmSync(gone, { recursive: true }), 0, 30], ...apart])
  t.strictSame([failed.codes, failed.names], [['WRITE_FAILED'], ['stall-0001.txt', '-', '-']])
})

await t.test('a window without text is not reported as saved', async t => {
  const { names, codes, ranges } = record(newFolder(t), [[5, 10, 90]], { limits: { ringBytes: 30 } })
  t.strictSame([names, codes, ranges()], [['-'], ['SNAPSHOT_CUT'], []])
})

await t.test('--keep-snapshots removes the oldest files of this run, and no others', async t => {
  const apart = [10, 30, 50, 70, 90].map(at => [at - 2, at + 2, at])
  const newest = record(newFolder(t), apart, { keep: 2, limits: { files: 3 } })
  t.strictSame([newest.ranges(), newest.codes], [['68-72', '88-92'], []])
  const fewBytes = record(newFolder(t), apart, { keep: 4, limits: { bytes: 50 } })
  t.strictSame([fewBytes.ranges(), fewBytes.codes], [['68-72', '88-92'], []])
  const huge = record(newFolder(t), [[10, 60, 10], apart[4]], { keep: 4, limits: { bytes: 50 } })
  t.strictSame([huge.ranges(), huge.codes], [['88-92'], ['SNAPSHOT_CUT']])

  const used = newFolder(t)
  writeFileSync(`${used}/stall-0001.txt`, 'older')
  const edit = [() => writeFileSync(`${used}/stall-0002.txt`, 'edited'), 0, 20]
  t.strictSame(record(used, [edit, ...apart], { keep: 1 }).ranges(), ['older', 'edited', '88-92'])
})

await t.test('the command saves a trace that gives the same stall', async t => {
  const explain = (...rest) => rowsOf(cli(['explain', '--json', '--comm', 'throttled', ...rest]).stdout)[0]
  const stall = explain('--snapshots', newFolder(t), '--around', '200ms', samplePath('stalls.txt'))
  const again = explain(stall.snapshot)
  t.strictSame([again.ts, again.dur, again.causes[0].cause], [stall.ts, stall.dur, 'idle'])
  t.ok(readFileSync(stall.snapshot).length < readFileSync(samplePath('stalls.txt')).length / 2)
})

/** A wait of 49 ms behind `hog`. */
const stallAt = (us, hog) => [
  sw(us, 0, 0, 'R', 11),
  sw(us + 1000, 0, 11, 'R+', hog),
  sw(us + 50_000, 0, hog, 'S', 11),
  sw(us + 51_000, 0, 11, 'S', 0),
]
const samples = (us, count) => Array.from({ length: count }, (_, index) => mark(us + index, 1, 20, 'C|20|load|1'))
const stallsOf = (args, input) =>
  rowsOf(cli(['explain', '--json', ...args], { input }).stdout).filter(({ type }) => type === 'stall')

await t.test('a snapshot holds its stall after a damaged timestamp or a new start of the clock', async t => {
  const hogsInSnapshots = lines =>
    stallsOf(['--snapshots', newFolder(t)], bytesOf(lines)).map(({ snapshot }) =>
      stallsOf([snapshot]).map(({ causes }) => causes[0].tid),
    )
  for (const damaged of [500e6, 0]) {
    const before = [sw(5e6, 1, 0, 'R', 20), ...samples(damaged, 1), ...samples(5.1e6, 4)]
    t.strictSame(hogsInSnapshots([...before, ...stallAt(5.2e6, 12)]), [[12]])
  }
  // The filler makes several chunks.
  const run = hog => [...stallAt(0, hog), ...samples(60_000, 3000), ...samples(3e6, 3000)]
  t.strictSame(hogsInSnapshots([...run(12), ...run(13)]), [[12], [13]])
})

await t.test('a dump on the console, or coloured or pasted text, gives a snapshot too', async t => {
  const forms = [
    line => `[   99.607048] ${line}\r`,
    line => line.replace(/\d+\.\d+/, '\x1b[01;31m\x1b[K$&\x1b[m\x1b[K'),
    line => line.replaceAll(' ', '\u00a0'),
  ]
  for (const form of forms) {
    const lines = [...samples(0, 2), ...stallAt(5e6, 12)].map(form)
    const [{ snapshot }] = stallsOf(['--snapshots', newFolder(t)], bytesOf(lines))
    t.equal(readFileSync(snapshot, 'utf8'), String(bytesOf(lines.slice(2))))
  }
})

await t.test('a loss before the first event is not repeated in a later snapshot', async t => {
  const text = bytesOf(['# tracer: nop', 'CPU:1 [LOST 7 EVENTS]', ...samples(0, 2), ...stallAt(5e6, 12)])
  for (const input of [text, cli(['events'], { input: text }).bytes]) {
    const [{ snapshot }] = stallsOf(['--snapshots', newFolder(t)], input)
    t.equal(cli(['--strict', snapshot]).status, 0)
  }
})

await t.test('a clock marker, a damaged time or spaces in NDJSON do not cut a snapshot short', async t => {
  const stall = stallAt(5e6, 12)
  const inside = line => bytesOf([...samples(0, 2), ...samples(4.5e6, 4), line, ...samples(4.6e6, 4), ...stall])
  const clockSync = us => mark(us, 1, 20, 'trace_event_clock_sync: parent_ts=50')
  const inputs = {
    'a later clock': inside(clockSync(50e6)),
    'an earlier clock': inside(clockSync(0)),
    'a damaged time': inside(samples(500e6, 1)[0]),
    'spaced NDJSON': cli(['events'], { input: bytesOf(stall) }).stdout.replaceAll('":', '": '),
  }
  for (const [name, input] of Object.entries(inputs)) {
    const [{ snapshot }] = stallsOf(['--snapshots', newFolder(t)], input)
    const text = readFileSync(snapshot, 'utf8')
    t.strictSame([text.match(/sched_switch/g).length, text.includes(samples(0, 1)[0])], [4, false], name)
  }
})

await t.test("each snapshot starts with those of a live run's notes that still hold", async t => {
  const note = args => noteLine({ run: 'a1', ...args }).trimEnd()
  const text = bytesOf([
    note({ note: 'host', hostname: 'web1', kernel: '6.1.0', time: '2026-01-01T00:00:00.000Z', ts: 10e9 }),
    note({ note: 'cgroup', cgroup: '/café', tids: [11] }),
    ...[30, 31].map(tid => note({ note: 'blocked', tid, pid: tid, comm: `t${tid}`, stack: ['nfs_wait'] })),
    ...samples(0, 2),
    wakeup(10, 1, 20, 30),
    ...stallAt(5e6, 12),
  ])
  for (const input of [text, cli(['events'], { input: text }).bytes]) {
    const stall = stallsOf(['-t', '11', '--snapshots', newFolder(t)], input)[0]
    const notes = rowsOf(cli(['events', '--event', 'note', stall.snapshot]).stdout).map(({ args }) => args)
    t.strictSame(
      notes.map(({ hostname, cgroup, tid }) => hostname ?? cgroup ?? tid),
      ['web1', '/café', 31],
    )
  }
})

await t.test('a refused input leaves no folder', async t => {
  const folder = `${newFolder(t)}/stalls`
  for (const input of ['Dear reader,\n', cli([samplePath('android.txt')]).bytes])
    t.strictSame([cli(['explain', '--snapshots', folder], { input }).status, existsSync(folder)], [1, false])
})

await t.test('an input without text is saved as events, with the processes that were named earlier', async t => {
  const dump = { event: 'process_dump', args: { pid: 11, name: 'café' } }
  const [early, stall] = [await eventsOf(samples(0, 2)), await eventsOf(stallAt(5e6, 12))]
  const pipeline = new Pipeline({})
  const { warnings } = pipeline
  const recorder = new FlightRecorder(pipeline.track(new StallAnalysis({}, warnings)), {
    folder: newFolder(t),
    warnings,
  })
  const items = [...recorder.push({ kind: 'events', events: [...early, dump, ...stall] }), ...recorder.end()].flat()
  const { snapshot } = items.find(({ type }) => type === 'report').record
  t.equal(basename(snapshot), 'stall-0001.ndjson')
  t.strictSame(rowsOf(readFileSync(snapshot, 'utf8')), [dump, ...stall.slice(0, -1)])
})
