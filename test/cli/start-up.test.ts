import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import t from 'tap'
import { ROOT } from '../helpers.js'
import { ANDROID, EXPECTED } from './fixtures.js'

// Says on stderr whether V8 took the main file's cache, and whether the help's slow Unicode tables were set up.
const SPY = `
  const vm = require('node:vm')
  vm.Script = class extends vm.Script {
    constructor(source, options) {
      super(source, options)
      if (options.filename.endsWith('command.js')) console.error(options.cachedData ? (this.cachedDataRejected ? 'rejected' : 'cached') : 'compiled')
    }
  }
  Intl.Segmenter = new Proxy(Intl.Segmenter, { construct: target => (console.error('segmenter'), new target()) })
  if (process.env.OTHER_NODE) Object.defineProperty(process.versions, 'node', { value: '99.0.0' })`

await t.test('the code cache is used only if it is whole, and made for this Node and this bundle', async t => {
  const folder = t.testdir({ 'package.json': '{}', 'spy.cjs': SPY })
  const bin = `${folder}/dist/bin`
  cpSync(`${ROOT}dist/bin`, bin, { recursive: true })
  const run = (env = {}, nodeFlags = []) => {
    const args = [
      ...nodeFlags,
      '-r',
      `${folder}/spy.cjs`,
      `${bin}/ftrace-stream.js`,
      '--runnable-from',
      'wakeup',
      ANDROID,
    ]
    const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', env })
    return stdout === EXPECTED ? stderr.trim() : `wrong output: ${stderr}`
  }
  t.equal(run(), 'cached')
  t.equal(run({ OTHER_NODE: '1' }), 'compiled')
  t.equal(run({}, ['--no-opt']), 'rejected')

  const source = readFileSync(`${bin}/command.js`, 'utf8')
  writeFileSync(`${bin}/command.js`, source.replace('no such file', 'No such file'))
  t.equal(run(), 'compiled', 'another bundle')
  writeFileSync(`${bin}/command.js`, source)
  const cache = readFileSync(`${bin}/command.cache`)
  const damaged = { cut: cache.subarray(0, 100_000), empty: '', zeroed: Buffer.from(cache).fill(0, 80_000, 84_000) }
  for (const [name, bytes] of Object.entries(damaged)) {
    writeFileSync(`${bin}/command.cache`, bytes)
    t.equal(run(), 'compiled', name)
  }
  rmSync(`${bin}/command.cache`)
  t.equal(run(), 'compiled', 'missing')
  mkdirSync(`${bin}/command.cache`)
  t.equal(run(), 'compiled', 'unreadable')
})

await t.test('the output is the same where code from strings is forbidden', async t => {
  const args = ['--disallow-code-generation-from-strings', `${ROOT}dist/bin/ftrace-stream.js`]
  const { stdout } = spawnSync(process.execPath, [...args, '--runnable-from', 'wakeup', ANDROID], { encoding: 'utf8' })
  t.equal(stdout, EXPECTED)
})

await t.test("the bundled packages' licences are beside the command", async t => {
  const notices = readFileSync(`${ROOT}dist/bin/LICENSES.txt`, 'utf8')
  for (const name of ['yargs', 'yargs-parser', 'cliui', 'split2', 'pumpify', 'readable-stream'])
    t.match(notices, new RegExp(`^${name}\n\n\\S`, 'm'), name)
})
