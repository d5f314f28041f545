// npm run bench:endurance. Each row runs an input and one ten times its size, and needs 1.2 GB of temporary disk.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { ANDROID, LINUX, writeLongTrace, writeShortLivedThreads } from './workloads.js'

const path = relative => fileURLToPath(new URL(relative, import.meta.url))
const COMMAND = ['--import', path('report-memory.js'), path('../../dist/bin/ftrace-stream.js')]
const STALL_MS = 5000

const INPUTS = {
  'linux, 120 MB': {
    write: (file, scale) => writeLongTrace(file, LINUX, scale * 120e6),
    runs: { convert: {}, 'stalled reader': { stalls: true }, summary: { args: ['summary'] } },
  },
  'android, 120 MB': {
    write: (file, scale) => writeLongTrace(file, ANDROID, scale * 120e6),
    runs: {
      convert: {},
      'critical-path': { args: ['critical-path', '--comm', 'RenderThread'] },
      explain: { args: ['explain'] },
    },
  },
  '100,000 threads': { write: (file, scale) => writeShortLivedThreads(file, scale * 100_000), runs: { convert: {} } },
}

async function measure(file, { args = [], stalls }) {
  const started = performance.now()
  const child = spawn(process.execPath, [...COMMAND, ...args, file], {
    stdio: ['ignore', stalls ? 'pipe' : 'ignore', 'ignore', 'pipe'],
  })
  if (stalls) setTimeout(() => child.stdout.resume(), STALL_MS)
  const [usage, [status]] = await Promise.all([text(child.stdio[3]), once(child, 'close')])
  if (status !== 0) throw new Error(`ftrace-stream ${args.join(' ')} exited with ${status}`)
  return { ms: performance.now() - started - (stalls ? STALL_MS : 0), megabytes: Math.round(parseInt(usage) / 1024) }
}

const folder = mkdtempSync(`${tmpdir()}/ftrace-stream-bench-`)
process.on('exit', () => rmSync(folder, { recursive: true }))

const table = {}
for (const [input, { write, runs }] of Object.entries(INPUTS)) {
  const small = {}
  for (const scale of [1, 10]) {
    const file = `${folder}/trace.txt`
    write(file, scale)
    for (const [name, run] of Object.entries(runs)) {
      const { ms, megabytes } = await measure(file, run)
      small[name] ??= { ms, megabytes }
      table[`${input}: ${name}`] = {
        'peak MB': small[name].megabytes,
        'peak MB at 10x': megabytes,
        'time at 10x': Number((ms / small[name].ms).toFixed(1)),
      }
    }
    rmSync(file)
  }
}
console.table(table)
