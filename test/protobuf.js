// Writes Perfetto's protobuf, for the tests and the benchmark. Its field numbers are kept apart from those in lib/,
// so that a wrong one there shows.
import { PbfWriter } from 'pbf'

/** A message is an object by field number. An array is a repeated field, and `{ packed }` a packed one. */
function writeFields(fields, writer) {
  for (const key in fields) {
    const field = Number(key)
    for (const value of Array.isArray(fields[key]) ? fields[key] : [fields[key]]) {
      if (value === undefined) continue
      if (typeof value === 'number') writer.writeVarintField(field, value)
      else if (typeof value === 'string') writer.writeStringField(field, value)
      else if (value instanceof Uint8Array) writer.writeBytesField(field, value)
      else if (value.packed) writer.writePackedVarint(field, value.packed)
      else writer.writeMessage(field, writeFields, value)
    }
  }
}

export function encode(fields) {
  const writer = new PbfWriter()
  writeFields(fields, writer)
  return Buffer.from(writer.finish())
}

export const traceOf = packets => encode({ 1: packets })
export const systemInfo = release => ({ 45: { 1: { 3: release } } })

const STATES = { R: 0, S: 1, D: 2, T: 4, t: 8, X: 16, Z: 32, P: 64, I: 128, 'R+': 256 }
const FLAGS = { task: 0, hardirq: 0x08, softirq: 0x10, nmi: 0x40 }
const WAKE = 'comm pid prio - target_cpu'
const MESSAGES = {
  sched_switch: [4, 'prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio'],
  sched_wakeup: [17, WAKE],
  sched_waking: [20, WAKE],
  sched_wakeup_new: [114, WAKE],
  sched_migrate_task: [491, 'comm pid prio orig_cpu dest_cpu'],
  task_newtask: [235, 'pid comm clone_flags oom_score_adj'],
  task_rename: [236, 'pid oldcomm newcomm oom_score_adj'],
  sched_process_exec: [237, 'filename pid old_pid'],
  sched_process_exit: [238, 'comm pid - prio'],
  sched_process_fork: [239, 'comm pid child_comm child_pid'],
  sched_process_free: [240, 'comm pid prio'],
  binder_transaction: [50, 'transaction dest_node dest_proc dest_thread reply code flags'],
  binder_transaction_received: [51, 'transaction'],
  binder_transaction_alloc_buf: [323, 'data_size transaction offsets_size'],
  irq_handler_entry: [36, 'irq name'],
  irq_handler_exit: [37, 'irq ret'],
  softirq_entry: [24, 'vec'],
  softirq_exit: [25, 'vec'],
  softirq_raise: [26, 'vec'],
  cpu_idle: [13, 'state cpu_id'],
  cpu_frequency: [11, 'state cpu_id'],
}
const KEYS = Object.fromEntries(Object.entries(MESSAGES).map(([name, [, keys]]) => [name, keys.split(' ')]))

/** The events that `bundleOf` can write. */
export const WRITABLE = [...Object.keys(MESSAGES), 'tracing_mark_write']

function payloadOf({ event, name = event, args, fields = args }) {
  if (name === 'tracing_mark_write') {
    const parts = [args.phase, args.pid, args.track, args.name, args.cookie, args.value]
    return { 3: { 2: `${args.phase === 'text' ? args.name : parts.filter(part => part !== undefined).join('|')}\n` } }
  }
  const message = {}
  KEYS[name].forEach((key, at) => {
    const value = fields[key]
    message[at + 1] = key === 'prev_state' ? stateOf(value) : key === 'ret' ? Number(value === 'handled') : value
  })
  return { [MESSAGES[name][0]]: message }
}

const stateOf = state => STATES[state] ?? state

/** Takes one CPU's events as `parseEvents` gives them. A `prev_state` may also be a number. */
export function bundleOf(cpu, events, { isCompact = false, shift = 0 } = {}) {
  const [switches, wakings] = ['sched_switch', 'sched_waking'].map(name =>
    isCompact ? events.filter(({ event }) => event === name) : [],
  )
  const plain = isCompact ? events.filter(({ event }) => event !== 'sched_switch' && event !== 'sched_waking') : events
  const comms = [...new Set([...switches, ...wakings].map(({ args }) => args.next_comm ?? args.comm))]
  const column = (rows, valueOf) => ({ packed: rows.map(({ args }) => valueOf(args)) })
  const times = rows => ({ packed: rows.map(({ ts }, at) => (at === 0 ? ts + shift : ts - rows[at - 1].ts)) })
  const compact = {
    1: times(switches),
    2: column(switches, args => stateOf(args.prev_state)),
    3: column(switches, args => args.next_pid),
    4: column(switches, args => args.next_prio),
    5: comms,
    6: column(switches, args => comms.indexOf(args.next_comm)),
    7: times(wakings),
    8: column(wakings, args => args.pid),
    9: column(wakings, args => args.target_cpu),
    10: column(wakings, args => args.prio),
    11: column(wakings, args => comms.indexOf(args.comm)),
    12: { packed: wakings.flatMap(({ context }) => FLAGS[context] ?? []) },
  }
  return {
    1: cpu,
    2: plain.map(event => ({ 1: event.ts + shift, 2: event.tid, 5: FLAGS[event.context], ...payloadOf(event) })),
    4: isCompact ? compact : undefined,
  }
}

/** Packets as Perfetto's reader makes them: each holds the next `size` events of a CPU, so a quiet CPU's come late. */
export function* packetsOf(events, size, options) {
  const waiting = new Map()
  const packetOf = cpu => ({ 1: bundleOf(cpu, waiting.get(cpu).splice(0), options), 10: 2 })
  for (const event of events) {
    if (!waiting.has(event.cpu)) waiting.set(event.cpu, [])
    if (waiting.get(event.cpu).push(event) >= size) yield packetOf(event.cpu)
  }
  for (const cpu of waiting.keys()) yield packetOf(cpu)
}
