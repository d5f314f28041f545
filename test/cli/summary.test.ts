import { chownSync, linkSync, readFileSync, statSync } from 'node:fs'
import t from 'tap'
import { TRACE } from '../analyze/summary/fixtures.js'
import { bytesOf, cli, ns, pick, rowsOf, samplePath, start, sw } from '../helpers.js'

await t.test('intervals come while the pipe is open, and a signal brings the totals', async t => {
  const { child, until, ended } = start(['summary', '--json', '--interval', '450us'])
  child.stdin.write(bytesOf(TRACE))
  await until(/"interval".*\n.*"interval"/)
  child.kill('SIGINT')
  const reports = rowsOf((await ended).stdout)
  t.strictSame(
    reports.map(report => pick(report, 'scope', 'ts', 'dur')),
    [
      ['interval', ns(0), 450_000],
      ['interval', ns(450), 450_000],
      ['total', ns(0), 1e6],
    ],
  )
  t.strictSame(
    reports.map(({ cpus }) => cpus[0].busy_dur),
    [450_000, 50_000, 500_000],
  )
})

await t.test('saved records give intervals, with one warning', async t => {
  const { stdout, stderr } = cli(['summary', '--interval', '5ms', samplePath('chain.ndjson')])
  t.match(stdout, /^Interval: 5.00ms from [^]*\n\nTrace: /)
  t.match(stderr, /^[^\n]*cannot show the runs and waits that are still open.*--live --interval"\n$/)
})

await t.test('a clock that counts ticks gets no unit of time, in intervals or in the totals', async t => {
  const lines = [sw(1000, 0, 11, 'R+', 12), sw(9000, 0, 12, 'R+', 11)].map(text => text.replace(/10\.0+/, ''))
  const { stdout } = cli(['summary', '--interval', '5us'], { input: bytesOf(lines) })
  t.match(stdout, /^Interval: 5.00k ticks from 1000,[^]*\nTrace: 8.00k ticks from 1000,/)
  t.notMatch(stdout, /\d[num]?s\b/)
})

await t.test('filters that match nothing get a warning', async t => {
  const warnings = (file, ...flags) => cli(['summary', ...flags, samplePath(file)]).stderr
  for (const file of ['android.txt', 'android.ndjson']) {
    t.match(warnings(file, '--comm', 'renderthread'), /no record passed the filters/, file)
    t.equal(warnings(file, '--process', 'example'), '', file)
  }
  t.equal(warnings('android.txt', '--type', 'io'), '')
})

await t.test("-o keeps a file's links and its owner", async t => {
  const folder = t.testdir({ linked: 'old', owned: 'old', dangling: t.fixture('symlink', 'target') })
  linkSync(`${folder}/linked`, `${folder}/twin`)
  const owner = process.getuid() || 1234
  chownSync(`${folder}/owned`, owner, -1)
  for (const name of ['linked', 'owned', 'dangling']) cli(['summary', '-o', `${folder}/${name}`, 'samples/chain.txt'])
  const [twin, target, owned] = ['twin', 'target', 'owned'].map(name => readFileSync(`${folder}/${name}`, 'utf8'))
  t.not(owned, 'old')
  t.strictSame([twin, target, statSync(`${folder}/owned`).uid], [owned, owned, owner])
})
