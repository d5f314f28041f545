// The yardstick: split2, a regular expression and ndjson, with one object for each line.
// It follows only switches and wakeups, so it does less than the product.
import { createReadStream } from 'node:fs'
import { Transform } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import ndjson from 'ndjson'
import split2 from 'split2'

const PREFIX =
  /^\s*.+?-\d+\s+(?:\([\s\d-]+\)\s+)?\[(?<cpu>\d+)\]\s+(?:\S+\s+)?(?<time>\d+\.\d+): (?<name>\w+): (?<rest>.*)/
const PAIR = /(\w+)=(.*?)(?= ==>| \w+=|$)/g

function toEvent(line) {
  const { cpu, time, name, rest } = PREFIX.exec(line)?.groups ?? {}
  if (!name) return undefined
  const args = {}
  for (const pair of rest.matchAll(PAIR)) args[pair[1]] = pair[2]
  return { name, cpu: Number(cpu), ts: Math.round(time * 1e9), args }
}

const lastSwitch = new Map()
const lastState = new Map()

const spans = new Transform({
  objectMode: true,
  transform({ name, cpu, ts, args }, _encoding, done) {
    const change = (tid, comm, state) => {
      const old = lastState.get(tid)
      if (old)
        this.push({ type: 'thread_state', ts: old.ts, dur: ts - old.ts, tid: Number(tid), comm, state: old.state })
      if (tid !== '0') lastState.set(tid, { ts, state })
    }
    if (name === 'sched_wakeup') change(args.pid, args.comm, 'R')
    if (name === 'sched_switch') {
      const since = lastSwitch.get(cpu)
      if (since)
        this.push({
          type: 'sched_slice',
          ts: since,
          dur: ts - since,
          cpu,
          tid: Number(args.prev_pid),
          comm: args.prev_comm,
        })
      lastSwitch.set(cpu, ts)
      change(args.prev_pid, args.prev_comm, args.prev_state)
      change(args.next_pid, args.next_comm, 'Running')
    }
    done()
  },
})

const input = process.argv[2] ? createReadStream(process.argv[2]) : process.stdin
await pipeline(input, split2(toEvent), spans, ndjson.stringify(), process.stdout)
