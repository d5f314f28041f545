// Events that come as objects, from NDJSON or from a library user, are checked before a tracker sees them.
import { MAX_CPUS, MAX_JSON_DEPTH } from '../model/limits.js'
import { noteEventOf } from '../model/notes.js'
import { isCount } from '../model/record-check.js'
import { findEventKind, findOtherKind } from './events/index.js'
import { timedEvent } from '../model/events.js'
import type { Context, Task, TimedEvent, TraceEvent } from '../model/events.js'
import { isId, isString } from './fields.js'

type Values = Readonly<Record<string, unknown>>

const CONTEXTS: readonly Context[] = ['task', 'hardirq', 'softirq', 'nmi']

export const isObject = (value: unknown): value is Values => typeof value === 'object' && value !== null
export const isCpu = (value: unknown): value is number => isId(value) && value < MAX_CPUS
const idOf = (value: unknown): number | undefined => (isId(value) ? value : undefined)
const countOf = (value: unknown): number | undefined => (isCount(value) ? value : undefined)
const textOf = (value: unknown): string | undefined => (isString(value) ? value : undefined)

/** `JSON.stringify` overflows the stack on a value that is nested too deeply. */
export function isShallow(value: unknown, depth: number = MAX_JSON_DEPTH): boolean {
  if (!isObject(value)) return true
  if (depth === 0) return false
  for (const key in value) if (!isShallow(value[key], depth - 1)) return false
  return true
}

export function checkEvent(given: unknown): TraceEvent | undefined {
  if (!isObject(given) || !isString(given.event)) return undefined
  const args = isObject(given.args) ? given.args : {}
  switch (given.event) {
    case 'lost': {
      if (!isCpu(given.cpu)) return undefined
      const reason = args.reason === 'buffer_start' ? args.reason : 'overrun'
      return { event: 'lost', cpu: given.cpu, args: { reason, count: countOf(args.count), until: countOf(args.until) } }
    }
    case 'process_dump': {
      const { pid, ppid, name, tid, comm } = args
      if (!isId(pid)) return undefined
      return {
        event: 'process_dump',
        args: { pid, ppid: idOf(ppid), name: textOf(name), tid: idOf(tid), comm: textOf(comm) },
      }
    }
    case 'note':
      // A kernel event of this name has a time.
      return given.ts === undefined ? noteEventOf(args) : checkTimedEvent(given.event, given, args)
    case 'input_stats': {
      const { lines, events, bad_lines } = args
      if (!isCount(lines) || !isCount(events) || !isCount(bad_lines)) return undefined
      return {
        event: 'input_stats',
        args: { lines, events, bad_lines, time_unit: args.time_unit === 'ticks' ? 'ticks' : 'ns' },
      }
    }
    default: {
      const event = checkTimedEvent(given.event, given, args)
      return event && given.time_unit === 'ticks' ? { ...event, time_unit: 'ticks' } : event
    }
  }
}

function checkTimedEvent(name: string, given: Values, args: Values): TimedEvent | undefined {
  const { ts, cpu } = given
  if (!isCount(ts) || !isCpu(cpu) || !isId(given.tid ?? 0)) return undefined
  const task: Task = { cpu, tid: idOf(given.tid), pid: idOf(given.pid) || undefined, comm: textOf(given.comm) }
  const context = CONTEXTS.find(known => known === given.context)
  const kind = findEventKind(name)
  if (kind) {
    const checked = kind.spec.check(args)
    return checked && timedEvent(kind, ts, task.cpu, task, context, checked)
  }
  if (!isShallow(args)) return undefined
  // An event that this version has no parser for is kept, like one in text.
  const pairs = Object.entries(args).map(([key, value]): [string, string] => [
    key,
    textOf(value) ?? JSON.stringify(value),
  ])
  const ownName = name === 'other' ? (textOf(given.name) ?? 'unknown') : name
  const text = textOf(given.text) ?? ''
  const otherKind = findOtherKind(ownName, text)
  const { spec } = otherKind
  // Earlier releases saved no `fields`, and a program may write the event under its own name, with typed `args`.
  const fields =
    (isObject(given.fields) ? spec.check(given.fields) : undefined) ??
    spec.parse(text) ??
    (name === 'other' ? undefined : spec.check(args))
  return timedEvent(otherKind, ts, cpu, task, context, fields, { name: ownName, text, args: Object.fromEntries(pairs) })
}
