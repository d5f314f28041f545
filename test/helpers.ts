// Builders for trace lines, and ways to run them. Times are microseconds after 10 s.
import { spawn, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { parseEvents, toNdjson } from '../lib/index.js'
import { Warnings } from '../lib/model/warnings.js'
import { checkEvent } from '../lib/parse/check-event.js'
import { addOrFold } from '../lib/parse/stack-lines.js'
import { Tracker } from '../lib/track/tracker.js'

export const SEEDED = { seed: 20261225, numRuns: 60 }
// Tests run from compiled copies, so paths start from the working folder, which run.js sets.
export const ROOT = `${process.cwd()}/`
export const BIN = `${ROOT}dist/bin/ftrace-stream.js`
export const samplePath = name => `${ROOT}samples/${name}`
export const sample = name => readFileSync(samplePath(name))

/** android.txt with the clock marker at time zero that traceconv adds, before it and after it. */
export function withClockMarker() {
  const marker = '<...>-12345 (-----) [000] ...1 0.000000: tracing_mark_write: trace_event_clock_sync: parent_ts=0\n'
  const trace = String(sample('android.txt'))
  return [marker + trace, trace + marker]
}

export const ns = us => 10e9 + us * 1000
export const nameOf = tid => (tid === 0 ? 'swapper' : `t${tid}`)

export function line(us, cpu, tid, text, { flags = 'd..2.', tgid, comm = tid ? nameOf(tid) : '<idle>' } = {}) {
  const time = `${10 + Math.floor(us / 1e6)}.${String(us % 1e6).padStart(6, '0')}`
  const name = ' '.repeat(Math.max(0, 16 - Buffer.byteLength(comm))) + comm
  const process = tgid ? `(${String(tgid).padStart(7)}) ` : ''
  return `${name}-${String(tid).padEnd(7)} ${process}[${String(cpu).padStart(3, '0')}] ${flags} ${time.padStart(12)}: ${text}`
}

export function sw(us, cpu, prev, state, next, options = {}) {
  const { names = nameOf } = options
  const text = `prev_comm=${names(prev)} prev_pid=${prev} prev_prio=120 prev_state=${state} ==> next_comm=${names(next)} next_pid=${next} next_prio=120`
  return line(us, cpu, prev, `sched_switch: ${text}`, options)
}

const wakeLine =
  event =>
  (us, cpu, by, tid, options = {}) =>
    line(
      us,
      cpu,
      by,
      `${event}: comm=${(options.names ?? nameOf)(tid)} pid=${tid} prio=120 target_cpu=00${options.target ?? 0}`,
      options,
    )
export const waking = wakeLine('sched_waking')
export const wakeup = wakeLine('sched_wakeup')
export const wakeupNew = wakeLine('sched_wakeup_new')
export const mark = (us, cpu, tid, text, options) =>
  line(us, cpu, tid, `tracing_mark_write: ${text}`, { flags: '.....', ...options })
export const send = (us, cpu, tid, id, { to = 0, reply = 0, flags = 0x10 } = {}) =>
  line(
    us,
    cpu,
    tid,
    `binder_transaction: transaction=${id} dest_node=5 dest_proc=200 dest_thread=${to} reply=${reply} flags=0x${flags.toString(16)} code=0x3`,
  )
export const receive = (us, cpu, tid, id) => line(us, cpu, tid, `binder_transaction_received: transaction=${id}`)

export const bytesOf = input => (Array.isArray(input) ? Buffer.from(`${input.join('\n')}\n`) : Buffer.from(input))
export const rowsOf = text =>
  String(text)
    .split('\n')
    .filter(Boolean)
    .map(row => JSON.parse(row))

export function chunked(bytes, sizes) {
  const chunks = []
  for (let at = 0, turn = 0; at < bytes.length; turn++)
    chunks.push(bytes.subarray(at, (at += sizes[turn % sizes.length])))
  return chunks
}

/** All that a stream gives for these chunks, and its error if it ends with one. */
export async function drain(stream, chunks) {
  const items = []
  Readable.from(chunks).pipe(stream)
  try {
    for await (const item of stream) items.push(item)
    return { items }
  } catch (error) {
    return { items, error }
  }
}

export async function convert(input, options = {}, sizes = [Infinity]) {
  const warnings = []
  const { items, error } = await drain(
    toNdjson({ ...options, onWarning: warning => warnings.push(warning) }),
    chunked(bytesOf(input), sizes),
  )
  const text = Buffer.concat(items).toString()
  return { text, error, ...findings(rowsOf(text), warnings) }
}

/** Runs the tracker itself, which takes `limits`. */
export async function track(input, options = {}) {
  const warnings = []
  const tracker = new Tracker({ ...options, warnings: new Warnings(warning => warnings.push(warning)) })
  for (const event of await innerEventsOf(input)) tracker.push(event)
  tracker.end()
  return findings(tracker.takeRecords(), warnings)
}

function findings(records, warnings) {
  const of = (type, keys = {}) =>
    records.filter(
      record => record.type === type && Object.entries(keys).every(([key, value]) => record[key] === value),
    )
  return {
    records,
    warnings,
    codes: warnings.map(({ code }) => code),
    stats: records.at(-1),
    spans: records.filter(({ type }) => type !== 'stats'),
    of,
    /** A thread's states in order of time, as "S 100-310 lost". */
    states: tid =>
      of('thread_state', { tid })
        .toSorted((a, b) => a.ts - b.ts)
        .map(record => brief(record, record.state)),
    slices: cpu =>
      of('sched_slice', { cpu })
        .toSorted((a, b) => a.ts - b.ts)
        .map(record => brief(record, `${record.tid}:${record.end_state ?? '?'}`)),
    named: type => of(type).map(record => brief(record, record.name ?? record.binder_id ?? record.reason)),
  }
}

export function brief({ ts, dur, incomplete }, label) {
  const start = (ts - 10e9) / 1000
  return `${label} ${start}-${start + dur / 1000}${incomplete ? ` ${incomplete}` : ''}`
}

export const pick = (record, ...keys) => keys.map(key => record[key])

export async function eventsOf(input, options = {}) {
  const { items, error } = await drain(parseEvents(options), [bytesOf(input)])
  if (error) throw error
  return items
}

/** The events as the tracker gets them. */
export async function innerEventsOf(input) {
  const events = []
  for (const event of await eventsOf(input)) addOrFold(events, checkEvent(event))
  return events
}

export const nodeCommand = args => [process.execPath, args]

export function cli(args, options = {}) {
  const { status, stdout, stderr } = spawnSync(...nodeCommand([BIN, ...args]), {
    cwd: ROOT,
    maxBuffer: 2 ** 28,
    ...options,
  })
  return { status, bytes: stdout, stdout: String(stdout ?? ''), stderr: String(stderr) }
}

/** A running command. `until` waits for its output to match. */
export function start(args, nodeArgs = []) {
  const child = spawn(...nodeCommand([...nodeArgs, BIN, ...args]), { cwd: ROOT })
  const seen = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].on('data', chunk => (seen[name] += chunk))
  child.stdin.on('error', () => {})
  const until = async pattern => {
    while (!pattern.test(seen.stdout)) await new Promise(resolve => child.stdout.once('data', resolve))
  }
  const ended = new Promise(resolve => child.on('close', (status, signal) => resolve({ status, signal, ...seen })))
  return { child, until, ended }
}
