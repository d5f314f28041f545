// npm run bench:perfetto [-- MEGABYTES]. The same events as text and as Perfetto's protobuf, and the protobuf ten times as long.
import { appendFileSync, createReadStream, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { parseEvents } from '../../dist/lib/index.js'
import { packetsOf, systemInfo, traceOf, WRITABLE } from '../protobuf.js'
import { COMMAND, inTurns, withMemory } from './measure.js'
import { ANDROID, LINUX, writeLongTrace } from './workloads.js'

const ROUNDS = 5
const TEXT_BYTES = Number(process.argv[2] ?? 120) * 1e6
/** Real bundles hold some hundreds. */
const BUNDLE_EVENTS = 400
const IS_WRITABLE = new RegExp(`: (?:${WRITABLE.join('|')}): `)

const folder = mkdtempSync(`${tmpdir()}/ftrace-stream-bench-`)
process.on('exit', () => rmSync(folder, { recursive: true }))
const [text, protobuf, long] = ['trace.txt', 'trace.pftrace', 'long.pftrace'].map(name => `${folder}/${name}`)

function writeProtobuf(path, events, repeats) {
  const period = events.at(-1).ts - events[0].ts + 1e6
  writeFileSync(path, traceOf([systemInfo('6.1.0')]))
  for (let repeat = 0; repeat < repeats; repeat++)
    for (const packet of packetsOf(events, BUNDLE_EVENTS, { isCompact: true, shift: repeat * period }))
      appendFileSync(path, traceOf([packet]))
}

for (const [name, workload] of Object.entries({ Linux: LINUX, Android: ANDROID })) {
  rmSync(text, { force: true })
  writeLongTrace(text, workload, TEXT_BYTES)
  // The text must not be slowed by events that the protobuf lacks.
  const lines = readFileSync(text, 'latin1').split('\n')
  writeFileSync(text, lines.filter(line => IS_WRITABLE.test(line)).join('\n'), 'latin1')
  const events = await createReadStream(text)
    .pipe(parseEvents({ event: WRITABLE }))
    .toArray()
  events.sort((a, b) => a.ts - b.ts)
  writeProtobuf(protobuf, events, 1)
  writeProtobuf(long, events, 10)
  const count = events.splice(0).length

  const results = {
    ...inTurns(ROUNDS, { text: withMemory(COMMAND, text), protobuf: withMemory(COMMAND, protobuf) }),
    ...inTurns(1, { 'ten times': withMemory(COMMAND, long) }),
  }
  const row = ({ ms, cpuMs, megabytes }, file, repeats) => ({
    MB: Math.round(statSync(file).size / 1e6),
    'M events/s': Number(((count * repeats) / ms / 1000).toFixed(2)),
    'x text': Number(((results.text.ms * repeats) / ms).toFixed(2)),
    'x text, by CPU time': Number(((results.text.cpuMs * repeats) / cpuMs).toFixed(2)),
    'peak MB': Math.round(megabytes),
  })
  console.log(`${name}: ${count} events`)
  console.table({
    text: row(results.text, text, 1),
    protobuf: row(results.protobuf, protobuf, 1),
    'ten times': row(results['ten times'], long, 10),
  })
}
