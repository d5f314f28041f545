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

/** One parent starts processes one after another. Each runs once and dies. */
export function writeShortLivedThreads(path, count) {
  let us = 5e6
  const line = (tid, text) => `make-${tid} (${tid}) [000] d..2. ${((us += 3) / 1e6).toFixed(6)}: ${text}\n`
  const leave = (prev, state, next) =>
    line(
      prev,
      `sched_switch: prev_comm=make prev_pid=${prev} prev_prio=120 prev_state=${state} ==> next_comm=make next_pid=${next} next_prio=120`,
    )
  const life = tid =>
    line(11, `task_newtask: pid=${tid} comm=make clone_flags=1200000 oom_score_adj=0`) +
    line(11, `sched_wakeup_new: comm=make pid=${tid} prio=120 target_cpu=000`) +
    leave(11, 'S', tid) +
    line(tid, `sched_process_exit: comm=make pid=${tid} prio=120`) +
    line(tid, 'sched_waking: comm=make pid=11 prio=120 target_cpu=000') +
    leave(tid, 'Z', 11)

  for (let born = 0; born < count; born += 1000)
    appendFileSync(path, Array.from({ length: 1000 }, (_, at) => life(1000 + born + at)).join(''))
}
