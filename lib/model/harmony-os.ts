// How the traces of HarmonyOS's own kernel differ from Linux's. Each difference that needs a test has it here.
import type { KernelEvent } from './events.js'
import type { SchedSliceRecord, ThreadStateRecord } from './records.js'

/** Each CPU's idle task has this name. Payloads give it the tid 0, as on Linux, but prefixes give it a tid of its own. */
export function isHarmonyOsIdle(comm: string | undefined): boolean {
  return comm?.startsWith('tppmgr-idle') === true
}

/**
 * Whether this switch shows the tid that prefixes give the CPU's idle task. That is needed where prefixes lack the
 * name. The prefix of a switch usually names the incoming task here, not the outgoing one.
 */
export function showsIdleAlias({ tid, comm, args }: KernelEvent<'sched_switch'>, outgoingTid: number): boolean {
  return comm === undefined && tid !== outgoingTid && isHarmonyOsIdle(args.next_comm)
}

/** A device's handler runs in a thread of this name, between the interrupt's entry and exit events. */
export function isHarmonyOsIrqThread(comm: string): boolean {
  return /^udk-irq-\d/.test(comm)
}

/**
 * Whether a record shows that the trace is HarmonyOS's, whose priorities must not be put into Linux's words.
 * Linux's priorities run from -1 to 139, and old kernels gave idle 140.
 */
export function isOfHarmonyOs(record: SchedSliceRecord | ThreadStateRecord): boolean {
  if (record.type === 'thread_state') return record.next_info !== undefined
  const { tid, comm, prio } = record
  return prio < -1 || prio > 140 || (tid === 0 && (isHarmonyOsIdle(comm) || comm?.startsWith('idle/') === true))
}
