// HarmonyOS numbers priorities in its own way, so they must not be put into Linux's words.
import { isHarmonyOsIdle } from '../model/events.js'
import type { SchedSliceRecord, ThreadStateRecord } from '../model/records.js'

/** Linux's priorities run from -1 to 139, and old kernels gave idle 140. */
export function isOfHarmonyOs(record: SchedSliceRecord | ThreadStateRecord): boolean {
  if (record.type === 'thread_state') return record.next_info !== undefined
  const { tid, comm, prio } = record
  return prio < -1 || prio > 140 || (tid === 0 && (isHarmonyOsIdle(comm) || comm?.startsWith('idle/') === true))
}

/** The kernel's -1 is a deadline task, and 0 to 99 are real-time priorities. An unknown priority is NaN. */
export function isRealTimePriority(prio: number): boolean {
  return prio < 100
}

/** 100 to 139 are the nice values. */
export function isNormalPriority(prio: number): boolean {
  return prio >= 100
}

/** As `chrt` and `nice` print it. The usual priority has no name. */
export function priorityName(prio: number = NaN): string | undefined {
  if (Number.isNaN(prio) || prio === 120 || prio > 139) return undefined
  return prio < 0 ? 'deadline priority' : prio < 100 ? `real-time priority ${99 - prio}` : `nice ${prio - 120}`
}
