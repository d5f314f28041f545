// npm run bench:crowds. Many threads wait through the same history: the time must grow no faster than their number.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { CROWDS, seededRandom } from '../crowds.js'
import { COMMAND, inTurns, mapValues, withMemory } from './measure.js'

const ROUNDS_OF_WORK = 20_000
const [FEW, MANY] = [1000, 10_000]

const folder = mkdtempSync(`${tmpdir()}/ftrace-stream-bench-`)
process.on('exit', () => rmSync(folder, { recursive: true }))

function measure(crowd, waiters) {
  const file = `${folder}/trace.txt`
  writeFileSync(file, `${crowd(waiters, ROUNDS_OF_WORK, seededRandom(1)).join('\n')}\n`)
  const run = (...command) => withMemory(COMMAND, ...command, file)
  return inTurns(1, {
    convert: run(),
    explain: run('explain'),
    diagnose: run('diagnose'),
    timeline: run('timeline', '-o', `${folder}/page.html`),
  })
}

for (const [name, crowd] of Object.entries(CROWDS)) {
  const [few, many] = [FEW, MANY].map(waiters => measure(crowd, waiters))
  console.log(`${FEW} and ${MANY} threads ${name}`)
  console.table(
    mapValues(many, ({ cpuMs, megabytes }, command) => ({
      'few, CPU ms': Math.round(few[command].cpuMs),
      'many, CPU ms': Math.round(cpuMs),
      growth: Number((cpuMs / few[command].cpuMs).toFixed(1)),
      'many, peak MB': Math.round(megabytes),
    })),
  )
}
