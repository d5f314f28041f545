import { spawnSync } from 'node:child_process'
import { chmodSync, copyFileSync, readFileSync } from 'node:fs'
import t from 'tap'
import { readRecords } from '../../lib/index.js'
import { cli, rowsOf, sample, samplePath, sw } from '../helpers.js'

const FORMATS = [
  { tool: 'trace-cmd', file: 'trace.dat', packageName: /package trace-cmd/ },
  { tool: 'perf', file: 'perf.data', packageName: /package linux-perf/ },
]

/** A folder with a shell script under the tool's name. */
function fake(t, tool, script) {
  const folder = t.testdir({ [tool]: `#!/bin/sh\n${script}\n` })
  chmodSync(`${folder}/${tool}`, 0o755)
  return { env: { PATH: folder } }
}

for (const { tool, file, packageName } of FORMATS) {
  const path = samplePath(`binary/${file}`)
  const skip = spawnSync(tool, ['--version']).error && `${tool} is not installed`

  await t.test(`${file} is read through ${tool}, under any name`, { skip }, async t => {
    const cwd = t.testdir({ cut: sample(`binary/${file}`).subarray(0, 15_000) })
    const name = '-i $(x); "y'
    copyFileSync(path, `${cwd}/${name}`)
    copyFileSync(path, `${cwd}/-`)
    const { status, stdout } = cli([path])
    const records = rowsOf(stdout)
    t.strictSame([status, records.at(-1).bad_lines, records.at(-1).mismatched_switches], [0, 0, 0])
    const naps = records.filter(({ comm, state, dur }) => comm === 'usleep' && state === 'S' && dur >= 19e6)
    t.equal(naps.length, 3)
    t.ok(records.some(({ end_state }) => end_state === 'I') && naps.some(({ ts }) => ts % 1000 !== 0))
    if (tool === 'perf') t.ok(naps.every(({ kernel_stack, pid }) => kernel_stack.length > 3 && pid))
    else t.equal(records.filter(({ name }) => name === 'nap').length, 3)
    for (const given of [`./${name}`, './-']) t.equal(cli([given], { cwd }).stdout, stdout, given)
    t.match(cli(['cut'], { cwd }), { status: 1, stderr: /may be damaged/ })
  })

  await t.test(`without ${tool}, the message names its package`, async t => {
    const { status, stdout, stderr } = cli([path], { env: { PATH: t.testdir() } })
    t.strictSame([status, stdout], [1, ''])
    t.match(stderr, packageName)
  })

  await t.test(`if ${tool} fails halfway, its whole lines count`, async t => {
    const lines = [sw(0, 0, 0, 'R', 11), sw(5, 0, 11, 'S', 12), sw(9, 0, 12, 'S', 13).slice(0, -1)].join('\n')
    const { status, stdout, stderr } = cli([path], fake(t, tool, `printf %s '${lines}'; echo 'bad page' >&2; exit 3`))
    t.strictSame([status, rowsOf(stdout).at(-1).events], [1, 2])
    t.match(stderr, /exit status 3\): bad page/)
    t.match(stderr, packageName)
  })

  await t.test(`${file} can be a baseline`, async t => {
    const lines = [sw(0, 0, 0, 'R', 11), sw(5, 0, 11, 'S', 0)].join('\n')
    const run = cli(['diagnose', '--baseline', path, samplePath('chain.txt')], fake(t, tool, `echo '${lines}'`))
    t.match(run, { status: 0, stdout: /against the baseline/i })
  })

  await t.test(`the library does not run ${tool}`, async t => {
    await t.rejects(readRecords(path).next(), { code: 'NOT_A_TRACE', message: new RegExp(tool) })
  })
}

await t.test('a tool gets an absolute path, and does not outlive the run', async t => {
  const line = sw(0, 0, 11, 'S', 11)
  const options = fake(t, 'perf', `echo $$ "$@" > "$0.log"; while :; do echo '${line}'; done`)
  const { status } = cli(['samples/binary/perf.data', '-o', '/dev/full'], options)
  const [pid, ...args] = readFileSync(`${options.env.PATH}/perf.log`, 'utf8').trim().split(' ')
  t.strictSame([status, args.at(-1)], [1, samplePath('binary/perf.data')])
  const state = spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim()
  t.match(state, /^(?:Z.*)?$/)
})
