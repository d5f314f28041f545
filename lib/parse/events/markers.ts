// Text that programs write to trace_marker, in Android's and hitrace's spellings.
import { alias, comm, int32, integer, isId, isString, optional, rest } from '../fields.js'
import { copyOf } from '../names.js'
import { defineEvent, slotsOf } from '../payload.js'
import type { EventSpec } from '../payload.js'

const PHASES = ['B', 'E', 'C', 'S', 'F', 'G', 'H', 'I', 'N', 'clock_sync', 'text', 'malformed'] as const
export type MarkerPhase = (typeof PHASES)[number]

export interface MarkerArgs {
  phase: MarkerPhase
  /** As the writer gave it, which need not be its real pid. */
  pid?: number
  /** Missing for the short `H` and for most `E`. For `text`, `clock_sync` and `malformed` it is the whole text. */
  name?: string
  track?: string
  cookie?: string
  value?: number
  level?: string
  tag?: string
  chain_id?: string
  span_id?: string
  parent_span_id?: string
}

const STRING_KEYS = ['name', 'track', 'cookie', 'level', 'tag', 'chain_id', 'span_id', 'parent_span_id'] as const
const REQUIRED_KEYS: Readonly<Record<MarkerPhase, readonly (keyof MarkerArgs)[]>> = {
  B: ['name'],
  E: [],
  C: ['name', 'value'],
  S: ['name', 'cookie'],
  F: ['name', 'cookie'],
  G: ['track', 'name', 'cookie'],
  H: ['track', 'cookie'],
  I: ['name'],
  N: ['track', 'name'],
  clock_sync: ['name'],
  text: ['name'],
  malformed: [],
}

/** The values of a longer marker are copied out. As substrings they would keep all its text in memory, which no cap counts. */
const LONG_MARKER = 256

// B|11|draw
const HEAD = /^([BECSFGHIN])\|(?:(-?\d{1,20})(?:\||$))?/
// M0538: two digits for each of 64 tags. This and the chain id are bounded, since no cap on open slices counts them.
const LEVEL_AND_TAG = /^[DICM](?:\d\d){1,64}$/
// H:[a1,2b,0]#draw
const CHAIN_ID = /^H:\[([\da-f]{1,32}),([\da-f]{1,32}),([\da-f]{1,32})\]#/i
const NUMBER = /^[-+]?\d{1,30}(?:\.\d*)?(?:e[-+]?\d{1,2})?$/i
// hitrace's empty name, and what NuttX writes, which differs between a begin and its end: a code address or a count.
const NO_NAME = /^(?:H:|0x[\da-f]+|[\w.]+\+0x[\da-f]+\/0x[\da-f]+|sched_lock:\d+)$/
const ENDS_IN_NUMBER = /(?:^| )-?\d+$/
const COOKIE = /^(?:-?\d+|0x[\da-f]+)$/i

/** Every key is there from the start, so that all markers share one object shape. */
function marker(phase: MarkerPhase, pid?: number, name?: string): MarkerArgs {
  return {
    phase,
    pid,
    name,
    track: undefined,
    cookie: undefined,
    value: undefined,
    level: undefined,
    tag: undefined,
    chain_id: undefined,
    span_id: undefined,
    parent_span_id: undefined,
  }
}

function parseMarker(text: string): MarkerArgs {
  if (text === 'E') return marker('E')
  const head = HEAD.exec(text)
  if (!head) return marker(text.startsWith('trace_event_clock_sync:') ? 'clock_sync' : 'text', undefined, text)

  // Writers make pids up. One that no process can have is left out, and the marker still counts.
  const hasPid = head[2] !== undefined
  const pid = Number(head[2])
  const args = marker(head[1] as MarkerPhase, isId(pid) ? pid | 0 : undefined)
  const rest = text.slice(head[0].length)
  const fields = rest.includes('|') ? rest.split('|') : [rest]
  if (args.phase === 'E' && !hasPid && text !== 'E|') return marker('malformed', undefined, text)
  if (args.phase === 'E') args.name = nameOfEnd(fields)
  else if (hasPid && head[0].endsWith('|')) readFields(args, fields)
  if (!isComplete(args)) return marker('malformed', undefined, text)
  if (args.name !== undefined) args.name = copyOf(withoutChainId(args, args.name))
  if (text.length > LONG_MARKER) for (const key of STRING_KEYS) args[key] &&= copyOf(args[key])
  return args
}

/** The name as its `B` gives it, or undefined for an end that closes whatever slice is innermost. */
function nameOfEnd(fields: string[]): string | undefined {
  if (LEVEL_AND_TAG.test(fields[0] ?? '')) return undefined
  const begin = marker('B')
  readFields(begin, fields)
  // Chromium writes name|args|category, and its end may have other args than its begin.
  if (fields[0] === '' || fields.length >= 3) return undefined
  const name = withoutChainId(begin, begin.name ?? '')
  return NO_NAME.test(name) ? undefined : name
}

function isComplete(args: MarkerArgs): boolean {
  return REQUIRED_KEYS[args.phase].every(key => args[key] !== undefined)
}

function readFields(args: MarkerArgs, fields: string[]): void {
  if (args.phase === 'G' || args.phase === 'H' || args.phase === 'N') args.track = fields.shift()
  if (fields.length === 0) return
  const isHitrace = fields[0]?.startsWith('H:') === true
  if (isHitrace) takeLevelAndTag(args, fields)

  if (args.phase === 'C') {
    const value = takeNumber(fields, NUMBER, isHitrace)
    args.value = value === undefined ? undefined : Number(value) + 0
  } else if (args.phase === 'S' || args.phase === 'F') {
    args.cookie = takeNumber(fields, COOKIE, isHitrace) ?? (fields.length > 1 ? fields.pop() : undefined)
  } else if (args.phase === 'G' || args.phase === 'H') {
    args.cookie = fields.pop()
    if (fields.length === 0) return
  } else if ((args.phase === 'B' || args.phase === 'I') && !isHitrace && fields.length > 1 && fields.at(-1) === '0') {
    // B|900|commit|0: drivers print every phase in a counter's format.
    fields.pop()
  }
  args.name = isHitrace ? fields.join('|').trimEnd() : fields.join('|')
}

// H:load|7|I30||k=v: the level and tag, and all that follows them, are no part of the name.
function takeLevelAndTag(args: MarkerArgs, fields: string[]): void {
  // A name may hold a look-alike, but the real one comes after the number, if the phase has one.
  const hasNumber = args.phase === 'S' || args.phase === 'F' || args.phase === 'C'
  const followsNumber = (index: number): boolean => ENDS_IN_NUMBER.test(fields[index - 1] || (fields[index - 2] ?? ''))
  const at = fields.findIndex((field, index) => LEVEL_AND_TAG.test(field) && (!hasNumber || followsNumber(index)))
  if (at < 0) return
  args.level = fields[at]?.slice(0, 1)
  args.tag = fields[at]?.slice(1)
  fields.length = fields[at - 1] === '' ? at - 1 : at
}

/** Removes and returns the last field that is a number. Names may hold bars, and a category may follow. */
function takeNumber(fields: string[], pattern: RegExp, isHitrace: boolean): string | undefined {
  // H:load 7, whose name may have numbers between its bars
  const last = fields.at(-1) ?? ''
  const space = last.lastIndexOf(' ')
  if (space >= 0 && (isHitrace || fields.length === 1) && pattern.test(last.slice(space + 1))) {
    fields[fields.length - 1] = last.slice(0, space)
    return last.slice(space + 1)
  }
  const at = fields.findLastIndex(field => pattern.test(field))
  return at > 0 ? fields.splice(at)[0] : undefined
}

function withoutChainId(args: MarkerArgs, name: string): string {
  const chain = CHAIN_ID.exec(name)
  if (!chain) return name
  ;[, args.chain_id, args.span_id, args.parent_span_id] = chain
  return `H:${name.slice(chain[0].length)}`
}

function checkMarker(given: Readonly<Record<string, unknown>>): MarkerArgs | undefined {
  const phase = PHASES.find(known => known === given.phase)
  if (!phase) return undefined
  const args = marker(phase, isId(given.pid) ? given.pid : undefined)
  if (typeof given.value === 'number' && Number.isFinite(given.value)) args.value = given.value
  for (const key of STRING_KEYS) {
    const value = given[key]
    if (isString(value)) args[key] = value
  }
  return isComplete(args) ? args : undefined
}

const FIRST_LINE = /^[^\n\0]*/

export const MARKER: EventSpec<MarkerArgs> = {
  parse: parseMarker,
  check: checkMarker,
  protobuf: { tracing_mark_write: [3, 'ip buf'] },
  slots: slotsOf({ buf: rest }),
  // As in text, a marker ends at its first newline and loses the spaces around it.
  fromFields: ({ buf }: { buf: string }): MarkerArgs => parseMarker(FIRST_LINE.exec(buf)![0].trim()),
}

// B|700|decode_slice
const TRACEPOINT_HEAD = /^[BECSFI]\|/

/** A marker that a driver prints under a tracepoint's own name. Other text is no marker there. */
export const TRACEPOINT_MARKER: EventSpec<MarkerArgs> = {
  parse: (payload: string): MarkerArgs | undefined =>
    TRACEPOINT_HEAD.test(payload) ? parseMarker(payload) : undefined,
  check: checkMarker,
}

// pid=310 trace_type=66 trace_name=flush value=0 trace_begin=1
const DRIVER_FIELDS = defineEvent({
  pid: int32,
  type: optional(alias(integer, 'trace_type')),
  name: alias({ ...comm, extent: 'rest' }, 'trace_name', 'func_name'),
  value: optional(integer),
  trace_begin: optional(integer),
  flag: optional(integer),
})

// zero: flag=1 name=scale_bus pid=1434 value=0
const PHASE_OF_FLAG: Readonly<Record<number, string>> = { 1: 'B', 2: 'E', 4: 'C' }

type DriverFields = NonNullable<ReturnType<typeof DRIVER_FIELDS.parse>>

function markerOfDriver({ pid, type, name, value = 0, trace_begin, flag = 0 }: DriverFields): MarkerArgs | undefined {
  const beginOrEnd = trace_begin === undefined ? undefined : trace_begin ? 'B' : 'E'
  const phase = type ? String.fromCharCode(type) : (PHASE_OF_FLAG[flag] ?? beginOrEnd)
  if (phase === undefined) return undefined
  return TRACEPOINT_MARKER.parse(`${phase}|${pid}|${name}|${phase === 'B' || phase === 'E' ? 0 : value}`)
}

/**
 * A marker under a name that only markers have, so that a lone `E` is one too. traceconv prints those that it has no
 * layout for as their fields, where `type` is the phase's character code.
 */
export const DRIVER_MARKER: EventSpec<MarkerArgs> = {
  parse(payload: string): MarkerArgs | undefined {
    if (payload === 'E') return marker('E')
    const fields = TRACEPOINT_HEAD.test(payload) ? undefined : DRIVER_FIELDS.parse(payload)
    return fields ? markerOfDriver(fields) : TRACEPOINT_MARKER.parse(payload)
  },
  check: checkMarker,
  slots: DRIVER_FIELDS.slots,
  fromFields: markerOfDriver,
  protobuf: {
    mdss_tracing_mark_write: [80, 'pid trace_name trace_begin'],
    zero: [331, 'flag name pid value'],
    sde_tracing_mark_write: [333, 'pid trace_name trace_type value trace_begin'],
    dpu_tracing_mark_write: [348, 'pid trace_name trace_begin name type value'],
    g2d_tracing_mark_write: [349, 'pid - - name type value'],
    mali_tracing_mark_write: [350, 'name pid type value'],
    lwis_tracing_mark_write: [467, '- type pid func_name value'],
    samsung_tracing_mark_write: [484, 'pid trace_name trace_begin trace_type value'],
  },
}

// tracing_mark_write: B|700|commit
const PRINTK_CALLER = /^[\w.]+ ?: /

/** A driver's `trace_printk`. The kernel prints it under the caller's name, and trace-cmd as `bprint` or `bputs`. */
export const PRINTK_MARKER: EventSpec<MarkerArgs> = {
  parse(payload: string): MarkerArgs | undefined {
    const caller = PRINTK_CALLER.exec(payload)?.[0] ?? ''
    return (isMarkerWriter(caller) ? DRIVER_MARKER : TRACEPOINT_MARKER).parse(payload.slice(caller.length))
  },
  check: checkMarker,
}

/**
 * As in sde_tracing_mark_write or tracing_mark_write.isra.0. A kernel without symbols prints the address.
 * Perfetto's name for the event `0` is zero.
 */
export function isMarkerWriter(name: string): boolean {
  return name.includes('tracing_mark_write') || name.startsWith('0x') || name === 'zero'
}

// trace-cmd and the `fields` option put the writer's address first:
//   tracing_mark_write: B|11|draw      0xffff00000819ff24s: B|11|draw      ip=tracing_mark_write buf=B|11|draw
const PRINT_ADDRESS = /^(?:(?:tracing_mark_write[^\s:]*|0x[\da-f]+s?):(?: |$)|ip=.{1,80}? buf=)/

/** A marker under the event name `print`. */
export const PRINTED_MARKER: EventSpec<MarkerArgs> = {
  parse: (payload: string): MarkerArgs => parseMarker(payload.replace(PRINT_ADDRESS, '')),
  check: checkMarker,
}
