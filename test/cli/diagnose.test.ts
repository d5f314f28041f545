import { spawnSync } from 'node:child_process'
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import t from 'tap'
import { flat, inputOf, launch, linesOf, Machine, run, task } from '../analyze/findings/fixtures.js'
import { BIN, cli, ROOT, rowsOf, samplePath } from '../helpers.js'
import { MAIN } from '../phone.js'
import { live } from './live-run.js'

const [API, HOG] = [task(11, 'api'), task(12, 'hog')]

function shell(script, cwd, env = {}) {
  const program = `ftrace-stream() { "$NODE" "$BIN" "$@"; }\n${script}`
  const options = { cwd, encoding: 'utf8', env: { ...process.env, NODE: process.execPath, BIN, ...env } }
  return spawnSync('bash', ['-e', '-c', program], options)
}

await t.test("each pasted command shows its finding's worst stall", async t => {
  const held = new Machine().frame(20).run(MAIN, 99, 500).slice(MAIN, 'loadAll', 100, 400)
  const repeats = new Machine().repeat(3, 200, (machine, at, n) => machine.preempted(API, HOG, at, n === 1 ? 90 : 60))
  const folder = t.testdir({
    "it's $(a) trace.txt": inputOf(held),
    '-line\nbreak.txt': inputOf(repeats),
    'ticks.txt': inputOf(repeats.lines.map(line => line.replace(/(\d+)\.(\d{6}):/, '$1$2000:'))),
  })
  const runs = [
    ...['stalls', 'android-frames', 'android-startup'].map(name => [samplePath(`${name}.txt`)]),
    [samplePath('android-lock.txt'), '--binder', '--slice', 'monitor|lock held', '--min-dur', '1.5ms'],
    [samplePath('stalls.txt'), '--state', 'sleeping', '--comm', 'locker'],
    ["it's $(a) trace.txt"],
    ['./-line\nbreak.txt'],
    ['ticks.txt', '--min-dur', '10ms'],
  ]
  const categories = new Set()
  for (const args of runs) {
    const findings = rowsOf(cli(['diagnose', '--json', ...args], { cwd: folder }).stdout)
      .slice(0, -2)
      .slice(0, 4)
    const commands = cli(['diagnose', '--top', '4', ...args], { cwd: folder }).stdout.match(/^ +ftrace-stream .*/gm)
    t.equal(commands.length, findings.length)
    const shown = rowsOf(shell(commands.map(command => `${command} --json`).join('\n'), folder).stdout)
    t.strictSame(
      findings.filter(
        ({ tid, max_ts, max }) => !shown.some(row => row.tid === tid && row.ts === max_ts && row.dur === max),
      ),
      [],
      args.join(' '),
    )
    t.ok(
      shown.filter(({ type, ongoing }) => type === 'stall' && !ongoing).length <= 2 * findings.length,
      'and little else',
    )
    t.equal(
      shell(`${commands[0].replace(' explain ', ' timeline ')} -o page.html`, folder).status,
      0,
      'timeline takes them too',
    )
    for (const { category } of findings) categories.add(category)
  }
  t.strictSame(
    [...categories].sort((a, b) => a.localeCompare(b)),
    ['binder', 'blocked', 'cpu_wait', 'frames', 'hold', 'sleep', 'slice', 'startup'],
  )
})

await t.test('names stay text, on a terminal and in Markdown', async t => {
  const name = '<img src=x> [a](http://b.c) @all #1x **x** `y` \x1b[2J'
  const trace = new Machine().frame(20).run(MAIN, 99, 500).slice(MAIN, 'outer', 100, 400).slice(MAIN, name, 101, 399)
  t.match(flat(run(trace).stdout), '`y` \\x1b[2J')
  const folder = t.testdir({ '```.txt': inputOf(trace) })
  const { stdout } = cli(['diagnose', '--format', 'markdown', '```.txt'], { cwd: folder })
  t.match(stdout, String.raw`\<img src=x\> \[a\](http:&#8288;//b.c) @&#8288;all #&#8288;1x \*\*x\*\* \`y\` \\x1b\[2J`)
  t.match(stdout, /^ {3}````sh\n {3}ftrace-stream explain --holds .* '```.txt'\n {3}````$/m)
  t.equal(run(trace, '--json', '--format', 'markdown').status, 2)
})

await t.test('the recipe for CI passes a good run and fails a slow one', async t => {
  const [save, gate] = readFileSync(`${ROOT}docs/comparing.md`, 'utf8')
    .split('## In CI')[1]
    .match(/(?<=```sh\n).*?(?=```)/gs)
  const folder = t.testdir({ 'good.txt': inputOf(launch(400)), 'slow.txt': inputOf(launch(600)) })
  function step(script, trace) {
    copyFileSync(`${folder}/${trace}`, `${folder}/run.trace`)
    writeFileSync(`${folder}/summary.md`, '')
    const { status } = shell(script, folder, { GITHUB_STEP_SUMMARY: 'summary.md' })
    return { status, summary: readFileSync(`${folder}/summary.md`, 'utf8') }
  }
  t.equal(step(save, 'good.txt').status, 0)
  t.match(step(gate, 'good.txt'), { status: 0, summary: /No change against the baseline/ })
  t.match(step(gate, 'slow.txt'), {
    status: 3,
    summary: /1\. \*\*Worse: A cold start of com.demo took 600ms.*EXCEEDED/s,
  })
})

await t.test('the help begins with diagnose, and says when to use which command', async t => {
  const commands = linesOf(cli(['--help']).stdout).slice(0, 4)
  t.strictSame(
    commands.map(line => line.split(' ')[1]),
    ['diagnose', 'explain', 'summary', 'timeline'],
  )
})

const repeats = new Machine(3000).repeat(17, 100, (machine, at, n) => machine.woken(API, HOG, at, n === 15 ? 90 : 20))

await t.test('a live run covers a command, and leads on through the saved trace', async t => {
  const args = ['diagnose', '--live', '--save', 'DIR/run.txt', '--limit', 'stall=50ms', '--', 'true']
  const { ended, tracefs, left } = live(t, args, inputOf(repeats))
  const { status, stdout } = await ended
  t.equal(status, 3)
  t.match(flat(stdout), /^1\. api waited for a CPU that hog had: 17 times/)
  t.match(shell(stdout.match(/ftrace-stream explain .*/)[0], tracefs).stdout, /api \(11\) waited 90.0ms/)
  t.strictSame(left(), [])
})

await t.test("a live explain's text folds repeats, and its records do not", async t => {
  let text = ''
  await t.test(
    'text',
    async t => void ({ stdout: text } = await live(t, ['explain', '--live', '--', 'true'], inputOf(repeats)).ended),
  )
  t.strictSame(text.match(/waited \S+ for a CPU$|\d+ repeats?, .*/gm), [
    'waited 20.0ms for a CPU',
    '4 repeats, 80.0ms in all, up to 20.0ms',
    '14 repeats, 280ms in all, up to 20.0ms',
    'waited 90.0ms for a CPU',
    '1 repeat, 20.0ms',
  ])
  t.match(text, '17 stalls')
  const { stdout } = await live(t, ['explain', '--live', '--json', '--', 'true'], inputOf(repeats)).ended
  t.equal(rowsOf(stdout).filter(({ type }) => type === 'stall').length, 17)
  t.equal(
    cli(['explain'], { input: inputOf(repeats) }).stdout.match(/waited \S+ for a CPU$/gm).length,
    17,
    'nor a file',
  )
})

await t.test('no command to paste names a FIFO, where it would wait for ever', async t => {
  const script = `mkfifo pipe; cat "$TRACE" > pipe & ftrace-stream diagnose pipe`
  const { stdout } = shell(script, t.testdir(), { TRACE: samplePath('stalls.txt') })
  t.match(stdout, /keep the trace in a file/)
  t.notMatch(stdout, /ftrace-stream explain/)
})
