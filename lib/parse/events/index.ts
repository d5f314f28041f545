// Every event that has a parser.
import { BINDER_EVENTS } from './binder.js'
import { BLOCK_EVENTS } from './block.js'
import { FRAME_TIMELINE_EVENTS } from './frame-timeline.js'
import { EVIDENCE_EVENTS, QUOTA_PROBES, quotaProbeOf } from './evidence.js'
import { FUNCTION_GRAPH_EVENTS } from './function-graph.js'
import { IRQ_EVENTS, VECTOR_EVENTS } from './irq.js'
import { DRIVER_MARKER, isMarkerWriter, MARKER, PRINTED_MARKER, PRINTK_MARKER, TRACEPOINT_MARKER } from './markers.js'
import type { EventSpec } from '../payload.js'
import { POWER_EVENTS } from './power.js'
import { SCHED_EVENTS, LATER_SCHED_EVENTS } from './sched.js'
import { STACK_EVENTS } from './stacks.js'
import { SYSCALL_EVENTS } from './syscalls.js'
import { TASK_EVENTS } from './task.js'

/** The events of 0.1.0, which are written under their own names. A new parser goes in the next list. */
const FIRST_SPECS = {
  ...SCHED_EVENTS,
  ...TASK_EVENTS,
  ...BINDER_EVENTS,
  ...IRQ_EVENTS,
  ...POWER_EVENTS,
  tracing_mark_write: MARKER,
}

/** These are written as `other`, as they were before they had a parser. */
const LATER_SPECS = {
  ...LATER_SCHED_EVENTS,
  ...BLOCK_EVENTS,
  ...VECTOR_EVENTS,
  ...STACK_EVENTS,
  ...SYSCALL_EVENTS,
  ...FUNCTION_GRAPH_EVENTS,
  ...EVIDENCE_EVENTS,
  ...FRAME_TIMELINE_EVENTS,
}

type Specs = typeof FIRST_SPECS & typeof LATER_SPECS & typeof QUOTA_PROBES

export type KernelEventName = keyof typeof FIRST_SPECS
export type FieldEventName = keyof typeof LATER_SPECS
export type EventName = keyof Specs
export type KernelArgs<Name extends EventName> = Specs[Name] extends EventSpec<infer Values> ? Values : never

export interface EventKind {
  readonly event: EventName
  readonly spec: EventSpec
  /** A small number for caches, shared by the events that share a spec. */
  readonly id: number
}

const ids = new Map<EventSpec, number>()

function kindOf(event: string, spec: EventSpec): EventKind {
  const id = ids.get(spec) ?? ids.size + 1
  ids.set(spec, id)
  return { event: event as EventName, spec, id }
}

const markerKind = (spec: EventSpec): EventKind => kindOf('tracing_mark_write', spec)
const kindsOf = (specs: Record<string, EventSpec>): [string, EventKind][] =>
  Object.entries(specs).map(([name, spec]) => [name, kindOf(name, spec)])

const firstKinds = new Map([...kindsOf(FIRST_SPECS), ['0', markerKind(MARKER)], ['print', markerKind(PRINTED_MARKER)]])
const laterKinds = new Map([
  ...kindsOf(LATER_SPECS),
  ['bprint', markerKind(PRINTK_MARKER)],
  ['bputs', markerKind(PRINTK_MARKER)],
])

const probeKinds = new Map(kindsOf(QUOTA_PROBES))

/** An event that has no parser of its own is a marker if its payload reads as one. */
export const MAYBE_MARKER: EventKind = markerKind(TRACEPOINT_MARKER)
const DRIVER_MARKER_KIND = markerKind(DRIVER_MARKER)

export const ALL_SPECS: readonly EventSpec[] = [...ids.keys()]

/** The kind of an event that is written under its own name. Its line is bad if the payload does not parse. */
export function findEventKind(printedName: string): EventKind | undefined {
  // With the sym-offset option: tracing_mark_write+0xdd/0x240
  return firstKinds.get(printedName.startsWith('tracing_mark_write+') ? 'tracing_mark_write' : printedName)
}

/** The kind of an event that is written as `other`. A kprobe is known only by its payload. */
export function findOtherKind(printedName: string, payload: string = ''): EventKind {
  const probe = quotaProbeOf(payload)
  if (probe) return probeKinds.get(probe)!
  return laterKinds.get(withWildcard(printedName)) ?? (isMarkerWriter(printedName) ? DRIVER_MARKER_KIND : MAYBE_MARKER)
}

/** trace-cmd and perf name an event for each syscall. All of those are one kind. */
function withWildcard(name: string): string {
  return name.startsWith('sys_enter_') ? 'sys_enter_*' : name.startsWith('sys_exit_') ? 'sys_exit_*' : name
}
