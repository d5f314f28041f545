import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { cli, ROOT, rowsOf, samplePath } from '../helpers.js'

const APPLICATION = `
  import { parseEvents, summarize } from '${ROOT}lib/index.ts'
  process.stdin.pipe(parseEvents()).pipe(summarize()).on('data', report => console.log(JSON.stringify(report)))`

await t.test('an application that bundles the library needs no node_modules', async t => {
  // No folder above this one has a node_modules.
  const folder = mkdtempSync(`${tmpdir()}/ftrace-bundle-`)
  t.teardown(() => rmSync(folder, { recursive: true }))
  writeFileSync(`${folder}/app.js`, APPLICATION)
  // Reading this takes the inflater and ndjson, and its summary takes the sketches.
  const input = gzipSync(cli(['events', samplePath('linux.txt')]).bytes)
  const wanted = rowsOf(cli(['summary', '--json'], { input }).stdout)

  for (const [format, file] of Object.entries({ esm: 'app.mjs', cjs: 'app.cjs' })) {
    const output = `${folder}/${format}/${file}`
    const options = ['--platform', 'node', '--format', format, '--dir', `${folder}/${format}`]
    const names = ['--entryFileNames', file, '--chunkFileNames', `[name]-${file}`]
    spawnSync(`${ROOT}node_modules/.bin/rolldown`, [`${folder}/app.js`, ...options, ...names])
    const { stdout, stderr } = spawnSync(process.execPath, [output], { input, encoding: 'utf8', env: {} })
    t.strictSame([stderr, rowsOf(stdout)], ['', wanted], format)
  }
})
