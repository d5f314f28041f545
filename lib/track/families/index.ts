// Every family of trackers. Their order is the order of their counts in `stats`.
import type { RecordOf, RecordSpec } from '../../model/record-spec.js'
import { CORE_ANOMALIES } from '../../model/records.js'
import type { Family } from '../family.js'
import { Lifecycle } from '../identity/lifecycle.js'
import { Sched } from '../sched/sched.js'
import { Binder } from './binder.js'
import { BlockIo } from './block.js'
import { PowerCounters } from './counters.js'
import { Frames } from './frames.js'
import { Functions } from './functions.js'
import { Irqs } from './irq.js'
import { KernelSlices } from './kernel-slices.js'
import { Markers } from './markers.js'
import { Stacks } from './stacks.js'
import { Startups } from './startups.js'
import { Syscalls } from './syscalls.js'

const LIST = [
  Markers,
  KernelSlices,
  PowerCounters,
  Irqs,
  Binder,
  BlockIo,
  Stacks,
  Syscalls,
  Functions,
  Frames,
  Startups,
] as const

export type FamilyRecord = RecordOf<(typeof LIST)[number]['records'][number]>
export type FamilyAnomaly = (typeof LIST)[number]['anomalies'][number]

const FAMILIES: readonly Family[] = LIST

export const FAMILY_RECORDS: readonly RecordSpec[] = FAMILIES.flatMap(({ records }) => records)
export const ANOMALIES: readonly string[] = [...CORE_ANOMALIES, ...FAMILIES.flatMap(({ anomalies }) => anomalies)]

/** The kernel events that each of `record`'s groups enables. The group `default` is always on. */
export const TRACEPOINT_GROUPS = new Map<string, readonly string[]>()
for (const [group, names] of [Sched, Lifecycle, ...FAMILIES].flatMap(one =>
  Object.entries<readonly string[]>(one.tracepoints),
)) {
  TRACEPOINT_GROUPS.set(group, [...(TRACEPOINT_GROUPS.get(group) ?? []), ...names])
}

/** The families that can affect records of these types. The counts in `stats` come from all. */
export function familiesFor(types: readonly string[] | undefined): readonly Family[] {
  if (!types || types.includes('stats')) return FAMILIES
  return FAMILIES.filter(({ records, affects }) =>
    [...records.map(({ type }) => type), ...affects].some(type => types.includes(type)),
  )
}
