// npm run bench [-- MEGABYTES]. Every figure is measured beside its yardstick in the same run.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, openSync, rmSync } from 'node:fs'
import { devNull, tmpdir } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { writeLongTrace } from './workloads.js'

const path = relative => fileURLToPath(new URL(relative, import.meta.url))
const COMMAND = path('../../dist/bin/ftrace-stream.js')
const PLAIN = path('plain-pipeline.js')
const MEGABYTES = Number(process.argv[2] ?? 120)
const WORKLOADS = {
  linux: { sample: 'linux.txt', root: '^cat$' },
  'linux, new threads': { sample: 'linux.txt', root: '^cat$', changesThreads: true },
  android: { sample: 'android.txt', root: 'RenderThread' },
}

// Loading extra certificates would make every start slower, and so flatter the start-up ratio.
delete process.env.NODE_EXTRA_CA_CERTS

const sink = openSync(devNull, 'w')
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]
const median = values => quantile(values, 0.5)

function measure(args) {
  const started = performance.now()
  const { status, output } = spawnSync(process.execPath, args, { stdio: ['ignore', sink, 'ignore', 'pipe'] })
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}`)
  return { ms: performance.now() - started, megabytes: Number(output[3]) / 1024 }
}

/** The commands take turns, so that a busy moment on the machine falls on all of them. */
function inTurns(rounds, commands) {
  const runs = Array.from({ length: rounds }, () => Object.values(commands).map(measure))
  return Object.fromEntries(
    Object.keys(commands).map((name, at) => [
      name,
      { ms: median(runs.map(run => run[at].ms)), megabytes: median(runs.map(run => run[at].megabytes)) },
    ]),
  )
}

function throughput(file, root) {
  const withMemory = (script, ...args) => ['--import', path('report-memory.js'), script, ...args, file]
  const { plain, convert, summary, critical } = inTurns(3, {
    plain: withMemory(PLAIN),
    convert: withMemory(COMMAND),
    summary: withMemory(COMMAND, 'summary'),
    critical: withMemory(COMMAND, 'critical-path', '--comm', root),
  })
  const row = ({ ms, megabytes }) => ({
    'MB/s': Math.round((MEGABYTES * 1000) / ms),
    'x plain': Number((plain.ms / ms).toFixed(1)),
    'peak MB': Math.round(megabytes),
  })
  return {
    'plain pipeline': row(plain),
    'ftrace-stream': row(convert),
    summary: row(summary),
    'critical-path': row(critical),
  }
}

/** From writing the line that ends a slice to reading its record, on a pipe that is otherwise quiet. */
async function latency(script) {
  const child = spawn(process.execPath, [script], { stdio: ['pipe', 'pipe', 'ignore'] })
  const send = turn => {
    const [prev, next] = [11 + (turn % 2), 12 - (turn % 2)]
    child.stdin.write(
      `a-${prev} [000] d..2. ${turn}.000000: sched_switch: prev_comm=a prev_pid=${prev} prev_prio=120 prev_state=R ==> next_comm=a next_pid=${next} next_prio=120\n`,
    )
  }
  child.stdout.resume()
  send(1)
  await sleep(1000)
  const delays = []
  for (let turn = 2; turn < 500; turn++) {
    const started = performance.now()
    send(turn)
    await once(child.stdout, 'data')
    delays.push(performance.now() - started)
    await sleep(5)
  }
  child.stdin.end()
  return { 'p50 ms': Number(median(delays).toFixed(2)), 'p99 ms': Number(quantile(delays, 0.99).toFixed(2)) }
}

const folder = mkdtempSync(`${tmpdir()}/ftrace-stream-bench-`)
process.on('exit', () => rmSync(folder, { recursive: true }))

for (const [name, workload] of Object.entries(WORKLOADS)) {
  const file = `${folder}/trace.txt`
  writeLongTrace(file, workload, MEGABYTES * 1e6)
  console.log(`Throughput: ${name}, ${MEGABYTES} MB`)
  console.table(throughput(file, workload.root))
  rmSync(file)
}

console.log('Latency on a live pipe')
console.table({ 'plain pipeline': await latency(PLAIN), 'ftrace-stream': await latency(COMMAND) })

console.log('Start-up')
const sample = path('../../samples/android.txt')
const starts = inTurns(21, {
  'bare node': ['-e', '0'],
  'a sample': [COMMAND, sample],
  'with a flag': [COMMAND, '-q', sample],
})
console.table(
  Object.fromEntries(
    Object.entries(starts).map(([name, { ms }]) => [
      name,
      { ms: Math.round(ms), 'x bare': Number((ms / starts['bare node'].ms).toFixed(1)) },
    ]),
  ),
)
