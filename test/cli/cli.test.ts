import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync, readFileSync, writeSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import t from 'tap'
import { BIN, bytesOf, cli, convert, nodeCommand, rowsOf, sample, samplePath, start, sw, wakeup } from '../helpers.js'

const ANDROID = samplePath('android.txt')
const EXPECTED = String(sample('android.ndjson'))
const LIVE = bytesOf([sw(0, 0, 0, 'R', 11), wakeup(5, 0, 11, 12), sw(100, 0, 11, 'S', 12)])

await t.test('a file, a pipe, a redirect and -o give the same', async t => {
  const folder = t.testdir({ '1e3': sample('android.txt'), '-x': sample('android.txt'), empty: '' })
  t.strictSame([cli([ANDROID]).stdout, cli(['-'], { input: sample('android.txt') }).stdout], [EXPECTED, EXPECTED])
  t.equal(cli([], { stdio: [openSync(ANDROID, 'r'), 'pipe', 'pipe'] }).stdout, EXPECTED)
  t.strictSame(
    [cli(['1e3'], { cwd: folder }).stdout, cli(['--', '-x'], { cwd: folder }).stdout],
    [EXPECTED, EXPECTED],
    'odd file names',
  )
  t.strictSame([cli([ANDROID, '-o', `${folder}/out`]).stdout, readFileSync(`${folder}/out`, 'utf8')], ['', EXPECTED])
  t.match(cli([], { stdio: [openSync(`${folder}/empty`, 'r'), 'pipe', 'pipe'] }), {
    status: 0,
    stdout: /^{"type":"stats"/,
    stderr: /no events/,
  })
  t.equal(cli([], { input: cli(['events', ANDROID]).bytes }).stdout, EXPECTED, 'through events')
})

await t.test('a file of many chunks loses no line at their edges, nor after one without a newline', async t => {
  const text = Buffer.concat([sample('linux.txt'), Buffer.from(`${'x'.repeat(300_000)}\n`), sample('android.txt')])
  const file = `${t.testdir({ 'long.txt': text })}/long.txt`
  t.equal(cli([file]).stdout, (await convert(text, {}, [1000])).text)
})

await t.test('flags reach the filters', async t => {
  const rows = (...args) => rowsOf(cli([...args, ANDROID]).stdout)
  t.strictSame(
    rows('--type', 'thread_state', '--state', 'runnable', '--min-dur', '0.5ms', '-t', '4300-4400,1').map(
      ({ state }) => state,
    ),
    ['R-B', 'R'],
  )
  t.strictSame(
    rows('--type', 'sched_slice', '-C', '1', '--time', '812.4034,812.40346', '--no-idle', '--no-binder-runnable').map(
      r => r.end_state,
    ),
    ['R+', 'D'],
  )
  t.strictSame(
    rows('-q', '-C', '2', 'events', '--event', 'softirq_raise,cpu_idle').map(({ event }) => event),
    ['softirq_raise'],
  )
})

await t.test('usage errors get one line and exit 2', async t => {
  for (const args of [
    ['--nope'],
    ['--min-dur', '5'],
    ['--pid', 'abc'],
    ['--type', 'slices'],
    ['--time', '5'],
    ['--comm', '('],
    ['--strict=yes'],
    ['-o', 'a', '-o', 'b'],
    ['-o', ANDROID],
    ['critical-path'],
    ['critical-path', '-t', '1', '--format', 'svg'],
    ['summary', '--top', '0'],
    ['record', '--tracefs', samplePath('')],
  ]) {
    const { status, stdout, stderr } = cli([...args, ANDROID])
    t.strictSame([status, stdout, /^ftrace-stream: .* --help\n$/.test(stderr)], [2, '', true], args.join(' '))
  }
})

await t.test('failures get one line and exit 1', async t => {
  const folder = t.testdir({ kept: 'precious', letter: 'Dear reader\n' })
  const table = [
    [['no\x1b[2Jfile'], {}, /cannot read no\\x1b\[2Jfile: no such file or directory/],
    [[folder], {}, /it is a directory/],
    [[], { stdio: [openSync(folder, 'r'), 'pipe', 'pipe'] }, /standard input: it is a directory/],
    [
      [ANDROID],
      { stdio: ['ignore', openSync('/dev/full', 'w'), 'pipe'] },
      /cannot write the output: no space left on device/,
    ],
    [[`${folder}/letter`, '-o', `${folder}/kept`], {}, /letter: no ftrace event/],
    [['events', samplePath('android.ndjson')], {}, /holds finished records/],
    [['-q', '--strict', samplePath('lost-events.txt'), '-o', '/dev/null'], {}, /strict/],
  ]
  for (const [args, options, message] of table) {
    const { status, stdout, stderr } = cli(args, options)
    t.strictSame([status, stdout, stderr.split('\n').length, message.test(stderr)], [1, '', 2, true], String(message))
  }
  t.equal(readFileSync(`${folder}/kept`, 'utf8'), 'precious', 'a refused input does not cost the output file')
})

await t.test('warnings go to stderr, with line numbers and without control characters', async t => {
  const input = Buffer.concat([LIVE, bytesOf(['\x1b]0;title\x07 is no event'])])
  t.match(cli([], { input }), {
    status: 0,
    stderr: /^ftrace-stream: warning: line 4 not understood: \\x1b\]0;title\\x07 is no event\n.*skipped 1 line/,
  })
  t.equal(cli(['-q'], { input }).stderr, '')
})

await t.test('help and version', async t => {
  t.equal(
    cli(['--version']).stdout.trim(),
    JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version,
  )
  for (const command of ['', 'events', 'summary', 'critical-path', 'record']) {
    const { status, stdout } = cli([command, '--help'].filter(Boolean))
    t.strictSame(
      [status, stdout.startsWith(`ftrace-stream ${command}`), stdout.split('\n').filter(row => row.length > 80)],
      [0, true, []],
      command,
    )
  }
})

for (const signal of ['SIGINT', 'SIGTERM']) {
  await t.test(`${signal} on a quiet pipe writes the open spans and stats, but not half a line`, async t => {
    const { child, until, ended } = start([])
    child.stdin.write(Buffer.concat([LIVE, Buffer.from(sw(200, 0, 12, 'S', 13).slice(0, -1))]))
    await until(/sched_slice/)
    child.kill(signal)
    const result = await ended
    const records = rowsOf(result.stdout)
    t.strictSame(
      [
        result.signal,
        result.stderr,
        records.at(-1).events,
        records.filter(({ incomplete }) => incomplete === 'end').length,
      ],
      [signal, '', 3, 3],
    )
  })
}

await t.test('a FIFO as FILE is waited for, and a signal ends the wait', async t => {
  const fifo = `${t.testdir()}/pipe`
  execFileSync('mkfifo', [fifo])
  const { child, until, ended } = start([fifo])
  writeSync(openSync(fifo, 'w'), LIVE)
  await until(/sched_slice/)
  child.kill('SIGINT')
  t.match(await ended, { signal: 'SIGINT', stdout: /"type":"stats".*\n$/ })
})

await t.test('a closed pipe ends the run quietly, although the input stays open', async t => {
  const { child, ended } = start([])
  child.stdout.destroy()
  child.stdin.write(LIVE)
  t.strictSame(await ended, { status: 0, signal: null, stdout: '', stderr: '' })
})

await t.test('a signal ends the run even if nobody reads the output', async t => {
  const child = spawn(...nodeCommand([BIN, '-q', ...Array(20).fill(samplePath('linux.txt'))]), {
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  await once(child.stdout, 'readable')
  child.kill('SIGTERM')
  t.strictSame(await once(child, 'exit'), [null, 'SIGTERM'])
})

await t.test('a signal ends the run if a FIFO given to -o has no reader, and a reader gets it all', async t => {
  const fifo = `${t.testdir()}/pipe`
  execFileSync('mkfifo', [fifo])
  const read = start([ANDROID, '-o', fifo])
  t.strictSame([await readFile(fifo, 'utf8'), (await read.ended).status], [EXPECTED, 0])

  const { child, ended } = start(['-o', fifo])
  child.stdin.write(Buffer.concat([bytesOf(['no event']), LIVE]))
  await once(child.stderr, 'data')
  child.kill('SIGTERM')
  t.match(await ended, { signal: 'SIGTERM' })
})

await t.test('a signal ends a merge where the first input ends', async t => {
  const cpu0 = [sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 0), wakeup(5000, 0, 0, 11), sw(5010, 0, 0, 'R', 11)]
  const { child, until, ended } = start([`${t.testdir({ cpu0: bytesOf(cpu0) })}/cpu0`, '-'])
  child.stdin.write(bytesOf([sw(50, 1, 0, 'R', 12), sw(200, 1, 12, 'S', 0)]))
  await until(/sched_slice/)
  child.kill('SIGINT')
  const records = rowsOf((await ended).stdout)
  t.match(
    records.find(({ tid, state }) => tid === 11 && state === 'S'),
    { dur: 100_000, incomplete: 'end' },
  )
})

await t.test('filters that match nothing say so, and events go by their tracefs names too', async t => {
  t.match(cli(['--comm', 'renderthread', ANDROID]).stderr, /no record passed the filters/)
  t.match(cli(['events', '--event', 'sched_swich', ANDROID]).stderr, /no event passed the filters/)
  t.strictSame([cli(['--type', 'stats', ANDROID]).stderr, cli(['--comm', 'Render', ANDROID]).stderr], ['', ''])
  const chosen = list => cli(['events', '--event', list, ANDROID]).stdout
  t.strictSame(chosen('sched:sched_switch,print'), chosen('sched_switch,tracing_mark_write'))
})
