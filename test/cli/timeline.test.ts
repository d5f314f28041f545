import { spawnSync } from 'node:child_process'
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs'
import t from 'tap'
import { intoNewFile } from '../../lib/cli/new-file.js'
import { BIN, cli, sample } from '../helpers.js'

await t.test('the page is one file that names no other, with the licences of what it bundles', async t => {
  const { status, stdout } = cli(['timeline', 'samples/android.txt'])
  t.equal(status, 0)
  t.match(stdout, /^<!doctype html>.*default-src 'none'.*d3-zoom\n\nCopyright.*<\/html>\n$/s)
  t.notMatch(stdout, /\b(src|href)="(?!data:)/)
})

await t.test('--format trace-event writes JSON, which the filters cut', async t => {
  const { stdout } = cli(['timeline', '--format', 'trace-event', '--state', 'blocked', 'samples/android.txt'])
  const spans = JSON.parse(stdout).traceEvents.filter(({ ph }) => ph === 'X')
  t.strictSame([...new Set(spans.map(({ args }) => args.state_class))], ['blocked'])
  t.match(cli(['timeline', '--format', 'trace-event', '--frames', 'samples/android.txt']), {
    status: 2,
    stderr: /lists none/,
  })
})

const hasScript = spawnSync('script', ['--version']).status === 0
await t.test(
  'on a terminal it writes a new file beside the input',
  { skip: !hasScript && 'needs script(1)' },
  async t => {
    const folder = t.testdir({ 'boot.txt': sample('android.txt'), 'boot.timeline.html': 'mine' })
    const env = { ...process.env, NODE: process.execPath, BIN, INPUT: `${folder}/boot.txt` }
    const { stdout } = spawnSync('script', ['-qec', '"$NODE" "$BIN" timeline "$INPUT"', '/dev/null'], { env })
    t.equal(String(stdout).trim(), `${folder}/boot.timeline-2.html`)
    t.equal(readFileSync(`${folder}/boot.timeline.html`, 'utf8'), 'mine')
    t.match(readFileSync(`${folder}/boot.timeline-2.html`, 'utf8'), /^<!doctype html>/)
  },
)

await t.test('a refused input leaves no file, and a damaged one still gets its path printed', async t => {
  const folder = t.testdir()
  const printed = []
  async function* failingAfter(chunks) {
    yield* chunks
    throw new Error('bad input')
  }
  const run = async chunks => {
    for await (const bytes of intoNewFile(failingAfter(chunks), `${folder}/a`, '.html')) printed.push(String(bytes))
  }
  await t.rejects(run([]), /bad input/)
  t.strictSame(readdirSync(folder), [])
  await t.rejects(run([Buffer.from('page')]), /bad input/)
  t.strictSame(printed, [`${folder}/a.html\n`])
})

await t.test('a failed -o leaves an existing page whole, and a good one keeps its mode and its link', async t => {
  const folder = t.testdir({ 'page.html': 'old', 'link.html': t.fixture('symlink', 'page.html') })
  chmodSync(`${folder}/page.html`, 0o600)
  const command = [BIN, 'timeline', 'samples/android.txt', '-o', `${folder}/link.html`]
  const failed = spawnSync('sh', ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, ...command])
  t.match([failed.status, String(failed.stderr)], [1, /cannot write .*link.html: file too large/])
  t.strictSame([readdirSync(folder), readFileSync(`${folder}/page.html`, 'utf8')], [['link.html', 'page.html'], 'old'])
  t.equal(cli(command.slice(1)).status, 0)
  t.match(readFileSync(`${folder}/page.html`, 'utf8'), /<\/html>\n$/)
  t.equal(statSync(`${folder}/page.html`).mode & 0o777, 0o600)
})
