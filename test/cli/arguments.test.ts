import { readFileSync } from 'node:fs'
import t from 'tap'
import { COMMANDS } from '../../lib/cli/commands/index.js'
import { yargsOptions } from '../../lib/cli/flags.js'
import { SESSION_OPTIONS } from '../../lib/cli/session-options.js'
import { cli, ROOT, rowsOf, sample, samplePath } from '../helpers.js'
import { ANDROID, EXPECTED } from './fixtures.js'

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
    ['--stacks'],
    ['summary', '--live'],
    ['record', '--tracefs', samplePath('')],
  ]) {
    const { status, stdout, stderr } = cli([...args, ANDROID])
    t.strictSame([status, stdout, /^ftrace-stream: .* --help\n$/.test(stderr)], [2, '', true], args.join(' '))
  }
})

await t.test('help and version', async t => {
  t.equal(cli(['--version']).stdout.trim(), JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8')).version)
  for (const { name: command } of COMMANDS) {
    const { status, stdout } = cli([command, '--help'].filter(Boolean))
    t.strictSame(
      [status, stdout.startsWith(`ftrace-stream ${command}`), stdout.split('\n').filter(row => row.length > 80)],
      [0, true, []],
      command,
    )
  }
})

await t.test('filters that match nothing say so, and events go by their tracefs names too', async t => {
  t.match(cli(['--comm', 'renderthread', ANDROID]).stderr, /no record passed the filters/)
  t.match(cli(['events', '--event', 'sched_swich', ANDROID]).stderr, /no event passed the filters/)
  t.strictSame([cli(['--type', 'stats', ANDROID]).stderr, cli(['--comm', 'Render', ANDROID]).stderr], ['', ''])
  const chosen = list => cli(['events', '--event', list, ANDROID]).stdout
  t.strictSame(chosen('sched:sched_switch,print'), chosen('sched_switch,tracing_mark_write'))
})

await t.test("a flag's value is never taken for the command", async t => {
  const cwd = t.testdir({ 'trace.txt': sample('android.txt') })
  cli(['-qo', 'events', 'trace.txt'], { cwd })
  t.strictSame(
    [readFileSync(`${cwd}/trace.txt`), readFileSync(`${cwd}/events`, 'utf8')],
    [sample('android.txt'), EXPECTED],
  )
  t.strictSame(
    rowsOf(cli(['-qt', '4312', 'summary', '--json', ANDROID]).stdout)[0].threads.map(({ tid }) => tid),
    [4312],
  )
})

await t.test(
  'a flag takes a value in every command or in none, so that yargs can find the command after it',
  async t => {
    const flags = COMMANDS.flatMap(command => Object.entries(yargsOptions({ ...command.options, ...SESSION_OPTIONS })))
    const typeOf = Object.fromEntries(flags.map(([name, { type }]) => [name, type]))
    t.strictSame(
      flags.filter(([name, { type }]) => typeOf[name] !== type),
      [],
    )
  },
)

await t.test('a mistyped command gets a hint, unless it is a file', async t => {
  t.match(cli(['sumary', '--top', '3', ANDROID]), {
    status: 2,
    stderr: /"sumary" is no command or file. Did you mean summary\?/,
  })
  t.equal(cli(['sumary'], { cwd: t.testdir({ sumary: sample('android.txt') }) }).stdout, EXPECTED)
  t.match(cli([ANDROID, 'explain']), { status: 2, stderr: /the command comes before the files/ })
})

await t.test("another command's flag is named as that", async t => {
  t.match(cli(['--json', ANDROID]).stderr, /--json is for diagnose, explain, summary\./)
  t.match(cli(['events', '--events', 'sched_switch', ANDROID]).stderr, /use --event\./)
})

await t.test('a command after -- without --live gets a hint, unless it is a file', async t => {
  t.match(cli(['summary', '--', 'make', '-j8']), { status: 1, stderr: /cannot read make.* add --live/ })
  t.equal(cli(['--', 'make'], { cwd: t.testdir({ make: sample('android.txt') }) }).stdout, EXPECTED)
  t.match(cli(['--', 'missing.txt']), { status: 1, stderr: /cannot read missing.txt/ })
})

await t.test('flags that exclude each other are named', async t => {
  t.match(cli(['critical-path', '-t', '1', '--self', '--follow-cpu', ANDROID]).stderr, /--self and --follow-cpu cannot/)
})
