// Long traces, made by repeating a sample with its clock moved on.
import { appendFileSync, readFileSync } from 'node:fs'

const TIME = / +(\d+)\.(\d{6}): /
const TID = /(?<=-|pid=|\|)\d{3,}(?= |\|)/g

/** With `changesThreads`, each repeat has threads of its own, so that no cache in the tokenizer helps across repeats. */
export function writeLongTrace(path, { sample, changesThreads }, bytes) {
  const lines = readFileSync(new URL(`../../samples/${sample}`, import.meta.url), 'latin1')
    .split('\n')
    .map(line => line.split(TIME))
    .filter(parts => parts.length === 4)
    .map(([head, seconds, micros, tail]) => ({ head, us: Number(seconds + micros), tail }))
  const period = lines.at(-1).us - lines[0].us + 1000

  for (let repeat = 0, written = 0; written < bytes; repeat++) {
    const own = text => (changesThreads ? text.replace(TID, tid => Number(tid) + 1000 * (repeat % 200)) : text)
    const block = lines
      .map(
        ({ head, us, tail }) =>
          `${own(head)} ${((us + repeat * period) / 1e6).toFixed(6).padStart(12)}: ${own(tail)}\n`,
      )
      .join('')
    appendFileSync(path, block, 'latin1')
    written += block.length
  }
}
