// Times whole processes.
import { spawnSync } from 'node:child_process'
import { openSync } from 'node:fs'
import { devNull } from 'node:os'
import { fileURLToPath } from 'node:url'

export const path = relative => fileURLToPath(new URL(relative, import.meta.url))
export const COMMAND = path('../../dist/bin/ftrace-stream.js')
export const withMemory = (...args) => ['--import', path('report-memory.js'), ...args]

// Loading extra certificates would make every start slower, and so flatter the start-up ratio.
delete process.env.NODE_EXTRA_CA_CERTS

const sink = openSync(devNull, 'w')
export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]
export const mapValues = (object, convert) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value, key)]))
export const median = values => quantile(values, 0.5)

function measure(args) {
  const started = performance.now()
  const { status, output } = spawnSync(process.execPath, args, { stdio: ['ignore', sink, 'ignore', 'pipe'] })
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited with ${status}`)
  const [kilobytes, cpuMs] = String(output[3]).split(' ').map(Number)
  return { ms: performance.now() - started, cpuMs, megabytes: kilobytes / 1024 }
}

/** The commands take turns, so that a busy moment on the machine falls on all of them. */
export function inTurns(rounds, commands) {
  const runs = Array.from({ length: rounds }, () => Object.values(commands).map(measure))
  return Object.fromEntries(
    Object.keys(commands).map((name, at) => [
      name,
      mapValues(runs[0][at], (_, key) => median(runs.map(run => run[at][key]))),
    ]),
  )
}
