// Runs the command against a folder that stands in for tracefs: see fake-kernel.js.
import { readdirSync, readFileSync } from 'node:fs'
import { ROOT, sample, start } from '../helpers.js'

export const EVENTS = [
  'sched:sched_switch',
  'sched:sched_waking',
  'sched:sched_migrate_task',
  'task:task_newtask',
  'irq:softirq_entry',
  'irq:tasklet_entry',
  'block:block_rq_issue',
]

/** DIR in an argument is that folder. `files` are added to it. */
export function live(t, args, buffer = sample('android.txt'), files = {}) {
  const tracefs = t.testdir({ instances: {}, available_events: `${EVENTS.join('\n')}\n`, buffer, ...files })
  const running = start(
    ['--tracefs', tracefs, ...args.map(arg => arg.replace('DIR', tracefs))],
    ['--import', `${ROOT}test/cli/fake-kernel.js`],
  )
  return {
    ...running,
    tracefs,
    left: () => readdirSync(`${tracefs}/instances`),
    read: (file, encoding = 'utf8') => readFileSync(`${tracefs}/${file}`, encoding),
  }
}

/** The text or the output of a run with two notes, as it would be without them. */
export const withoutNotes = text =>
  String(text)
    .replace(/^(?:# ftrace-stream: |{"type":"host"|{"event":"note").*\n/gm, '')
    .replace(/(?<="lines":)\d+/, lines => lines - 2)
