// npm run bench [-- FILE...]. Every figure is measured beside its yardstick in the same run.
// With files, it measures only the throughput on those. They must not be compressed, or the yardstick reads no event.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { COMMAND, inTurns, mapValues, median, path, quantile, withMemory } from './measure.js'
import { ANDROID, LINUX, writeLongTrace } from './workloads.js'

const PLAIN = path('plain-pipeline.js')
const ROUNDS = Number(process.env.ROUNDS ?? 3)
const WORKLOADS = [
  { name: 'Linux', trace: LINUX, megabytes: 120, root: '^cat$' },
  { name: 'Android', trace: ANDROID, megabytes: 120, root: 'RenderThread' },
  { name: 'Android', trace: ANDROID, megabytes: 30, root: 'RenderThread' },
]

/** `root` chooses the threads for `critical-path`, which is left out without it. */
function throughput(file, root) {
  const onFile = (...args) => withMemory(...args, file)
  const results = inTurns(ROUNDS, {
    plain: onFile(PLAIN),
    convert: onFile(COMMAND),
    summary: onFile(COMMAND, 'summary'),
    explain: onFile(COMMAND, 'explain'),
    diagnose: onFile(COMMAND, 'diagnose'),
    ...(root && { 'critical-path': onFile(COMMAND, 'critical-path', '--comm', root) }),
  })
  return mapValues(results, ({ ms, megabytes }) => ({
    'MB/s': Math.round(statSync(file).size / 1000 / ms),
    'x plain': Number((results.plain.ms / ms).toFixed(1)),
    'peak MB': Math.round(megabytes),
  }))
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

function startUp() {
  const sample = path('../../samples/android.txt')
  const starts = inTurns(21, {
    'bare node': ['-e', '0'],
    'a sample': [COMMAND, sample],
    'with a flag': [COMMAND, '-q', sample],
  })
  return mapValues(starts, ({ ms }) => ({
    ms: Math.round(ms),
    'x bare': Number((ms / starts['bare node'].ms).toFixed(1)),
  }))
}

function report(title, table) {
  console.log(title)
  console.table(table)
}

const files = process.argv.slice(2)
for (const file of files) report(`Throughput: ${file}`, throughput(resolve(process.env.INIT_CWD ?? '', file)))

if (files.length === 0) {
  const folder = mkdtempSync(`${tmpdir()}/ftrace-stream-bench-`)
  process.on('exit', () => rmSync(folder, { recursive: true }))
  for (const { name, trace, megabytes, root } of WORKLOADS) {
    const file = `${folder}/trace.txt`
    writeLongTrace(file, trace, megabytes * 1e6)
    report(`Throughput: ${name}, ${megabytes} MB`, throughput(file, root))
    rmSync(file)
  }
  report('Latency on a live pipe', { plain: await latency(PLAIN), convert: await latency(COMMAND) })
  report('Start-up', startUp())
}
