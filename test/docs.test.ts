// The samples, the schema and the docs are held to what the command really does.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import Ajv from 'ajv'
import t from 'tap'
import { BIN, cli, nodeCommand, ROOT, rowsOf, sample } from './helpers.js'

const read = path => readFileSync(`${ROOT}${path}`, 'utf8')
const PAGES = [
  'README.md',
  ...readdirSync(`${ROOT}docs`)
    .filter(name => name.endsWith('.md'))
    .map(name => `docs/${name}`),
]
const blocksOf = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(match => match[1])

const SAMPLES = ['android', 'chain', 'disk', 'linux', 'lost-events']
const pathOutput = cli(['critical-path', '--comm', 'RenderThread', 'samples/android.txt']).stdout
const stallOutput = cli([
  'explain',
  '--json',
  '--frames',
  '--binder',
  '--state',
  'sleeping',
  'samples/android-lock.txt',
]).stdout
const hostOutput = cli([], {
  input: '# ftrace-stream: {"run":"1","note":"host","hostname":"a","kernel":"6","time":""}\n',
}).stdout
const startupOutput = cli(['--type', 'frame,startup', 'samples/android-startup.txt']).stdout
const outputs = [
  startupOutput,
  ...SAMPLES.map(name => String(sample(`${name}.ndjson`))),
  pathOutput,
  stallOutput,
  cli(['diagnose', '--json', '--limit', 'stall=1ms', '--baseline', 'samples/stalls.txt', 'samples/android-frames.txt'])
    .stdout,
  hostOutput,
].join('')
const schema = JSON.parse(read('dist/schema.json'))
const recordSchemas = Object.values(schema.definitions).filter(({ properties }) => properties)

await t.test('each sample gives its saved output', async t => {
  for (const name of SAMPLES) t.ok(cli([`samples/${name}.txt`]).bytes.equals(sample(`${name}.ndjson`)), name)
})

await t.test('real output fits the schema, and has no key that the schema lacks', async t => {
  const closed = structuredClone(schema)
  for (const definition of Object.values(closed.definitions))
    if (definition.properties) definition.additionalProperties = false
  const fits = new Ajv().compile(closed)
  const records = rowsOf(outputs)
  t.strictSame(
    records.filter(record => !fits(record)),
    [],
  )
  t.equal(new Set(records.map(({ type }) => type)).size, recordSchemas.length, 'every type was met')
  t.notOk(fits({ ...records[0], ts: 'soon' }))
})

await t.test('the docs name every key, and their examples are real', async t => {
  const page = read('docs/records.md')
  const keys = new Set(recordSchemas.flatMap(({ properties }) => Object.keys(properties)))
  t.strictSame(
    [...keys].filter(key => key !== 'type' && !page.includes(`\`${key}\``)),
    [],
  )
  const holder = cli(['explain', '--json', '--min-dur', '100ms', '--comm', 'holder', 'samples/stalls.txt']).stdout
  const real = outputs + holder + cli(['events', 'samples/android.txt']).stdout
  t.strictSame(
    PAGES.flatMap(name => blocksOf(name, 'json').flatMap(block => block.split('\n'))).filter(
      row => !real.includes(row),
    ),
    [],
  )
})

await t.test('each console session in the docs prints what it shows', async t => {
  for (const block of PAGES.flatMap(name => blocksOf(name, 'console'))) {
    const [command, ...shown] = block.split('\n')
    t.equal(cli(command.split(' ').slice(2)).stdout.trimEnd(), shown.join('\n').trimEnd(), command)
  }
})

await t.test(
  'the jq recipes give rows',
  { skip: spawnSync('jq', ['--version']).status !== 0 && 'jq is not installed' },
  async t => {
    for (const recipe of blocksOf('docs/recipes.md', 'sh').flatMap(block => block.trimEnd().split('\n'))) {
      const script = `set -o pipefail; ${recipe.replace('ftrace-stream', '"$0" "$1"')}`
      const { status, stdout } = spawnSync('bash', ['-c', script, process.execPath, BIN], {
        cwd: ROOT,
      })
      t.strictSame([status, rowsOf(stdout).length > 0], [0, true], recipe.slice(0, 60))
    }
  },
)

await t.test('the DuckDB recipe agrees with the records', async t => {
  const connection = await (await DuckDBInstance.create()).connect()
  const result = await connection.runAndReadAll(
    blocksOf('docs/recipes.md', 'sql')[0].replace('samples/', `${ROOT}samples/`),
  )
  const wanted = SAMPLES.map(name => {
    const waits = rowsOf(sample(`${name}.ndjson`)).filter(
      ({ state_class, incomplete }) => state_class === 'runnable' && incomplete !== 'lost',
    )
    return [name, BigInt(waits.length), Math.max(...waits.map(({ dur }) => dur)) / 1e6]
  })
  t.strictSame(result.getRows(), wanted)
})

await t.test("the library's example runs", async t => {
  const { stdout } = spawnSync(...nodeCommand(['--input-type=module', '-e', blocksOf('docs/library.md', 'js')[0]]), {
    cwd: ROOT,
  })
  t.match(String(stdout), /^RenderThread 2465000\nBinder:610_2 kworker\/u8:3\n{"type":"binder".*\n$/)
})

await t.test("the library's gate runs", async t => {
  const script = blocksOf('docs/library.md', 'js')[1]
  const { stdout } = spawnSync(...nodeCommand(['--input-type=module', '-e', script]), { cwd: ROOT })
  t.equal(String(stdout), 'problems exceeded\n')
})

await t.test('each link leads to a file and a heading, and the README lists every page', async t => {
  const anchorsOf = file =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(
      ([, heading]) =>
        `#${heading
          .toLowerCase()
          .replaceAll(' ', '-')
          .replace(/[^\w-]/g, '')}`,
    )
  const broken = [...PAGES, 'CHANGELOG.md'].flatMap(page =>
    [...read(page).matchAll(/\]\((?!https?:)(\S+?)\)/g)].flatMap(([, link]) => {
      const target = new URL(link, pathToFileURL(`${ROOT}${page}`))
      return existsSync(target) && (!target.hash || anchorsOf(target).includes(target.hash)) ? [] : `${page}: ${link}`
    }),
  )
  t.strictSame(broken, [])
  t.strictSame(
    PAGES.slice(1).filter(page => !read('README.md').includes(`](${page}) |`)),
    [],
  )
})

await t.test('NDJSON of every released format opens whole', async t => {
  // These files are never written again.
  for (const name of readdirSync(`${ROOT}test/formats`)) {
    const file = `test/formats/${name}`
    const command = name.includes('events') ? ['events'] : []
    t.match(cli([...command, '--strict', file]), { status: 0, stderr: /^$/ }, name)
    t.equal(cli([...command, file]).stdout, read(file), name)
    if (name.includes('diagnosis')) t.match(cli(['diagnose', '--strict', file]), { status: 0, stdout: /^1\. /m }, name)
    else t.match(cli(['summary', '--strict', file]), { status: 0, stdout: /^Trace: / }, name)
  }
})
