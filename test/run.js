// Runs the test files whose path contains one of the arguments, or all of them.
// The files are compiled once and shared among one process per core, because starting tap, let alone its
// TypeScript loader, takes longer than most files do.
import { readdirSync, rmSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { build } from 'rolldown'
import split2 from 'split2'

const COMPILED = '.tap/compiled'
const TIMEOUT_SECONDS = 1200
const NO_NEWS = /^\s*(ok (?!.*# SKIP)|1\.\.\d|# Subtest|# time|# \{ total|TAP version|$)/

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
process.env.TAP_TIMEOUT = String(TIMEOUT_SECONDS)
const { default: t } = await import('tap')

// The files named *.browser.ts need Chromium, and run only with --browser.
const ending = process.argv.includes('--browser') ? '.browser.ts' : '.test.ts'
const wanted = process.argv.slice(2).filter(argument => argument !== '--browser')
const files = readdirSync('test', { recursive: true })
  .map(file => `test/${file}`)
  .filter(file => file.endsWith(ending) && (wanted.length === 0 || wanted.some(part => file.includes(part))))
  .toSorted()
if (files.length === 0) throw new Error(`no test file matches ${wanted.join(' or ')}`)

rmSync(COMPILED, { recursive: true, force: true })
await build({
  input: files,
  platform: 'node',
  external: /^(?!test\/)[^./]/,
  treeshake: false,
  output: { dir: COMPILED, preserveModules: true, preserveModulesRoot: '.', sourcemap: true },
})

t.pipe(split2())
  .on('data', line => NO_NEWS.test(line) || console.log(line))
  .on('end', () => {
    console.log(`${t.assertTotals.pass} passed, ${t.assertTotals.fail} failed`)
    if (!t.passing()) process.exitCode = 1
  })

t.jobs = Math.min(availableParallelism(), files.length)
for (let worker = 1; worker <= t.jobs; worker++) {
  // tap passes a coverage loader in NODE_OPTIONS, which would slow the tests and every command that they start.
  const node = ['-u', 'NODE_OPTIONS', process.execPath, '--enable-source-maps']
  void t.spawn('env', [...node, 'test/worker.js', String(worker)], {
    name: `worker ${worker}`,
    buffered: t.jobs > 1,
    timeout: TIMEOUT_SECONDS * 1000,
    env: { ...process.env, TEST_FILES: JSON.stringify(files), TEST_COMPILED: COMPILED },
  })
}
t.end()
