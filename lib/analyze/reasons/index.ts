import { competition } from './competition.js'
import { cpuQuota } from './cpu-quota.js'
import { gpu } from './gpu.js'
import { idleCpu } from './idle-cpu.js'
import { interrupt } from './interrupt.js'
import { io, ioThrottling } from './io.js'
import { noPreemption } from './no-preemption.js'
import type { Reason } from './reason.js'
import { reclaim } from './reclaim.js'
import { deadlineThrottling, rtThrottling } from './rt-throttling.js'
import { stopped } from './stopped.js'
import { unknown, unwalked } from './unknown.js'
import { waiting } from './waiting.js'
import { device, network, timer } from './waker-interrupt.js'
import { waking } from './waking.js'
import { work } from './work.js'

/** In the order in which they are asked. Where two apply, the earlier one gets the time. */
export const REASONS: readonly Reason[] = [
  stopped,
  gpu,
  cpuQuota,
  rtThrottling,
  deadlineThrottling,
  interrupt,
  reclaim,
  ioThrottling,
  io,
  work,
  noPreemption,
  competition,
  idleCpu,
  timer,
  network,
  device,
  waiting,
  waking,
  unwalked,
  unknown,
]

/** `unwalked` has the same name as `unknown`. A saved record gets the latter, whose phrase covers both. */
export function reasonNamed(name: string): Reason {
  return REASONS.findLast(reason => reason.name === name) ?? unknown
}

/**
 * What happened to a stalled thread, to follow its name: "was throttled by the CPU quota of /pod". `culprit` names the
 * thread that is charged, unless that is the stalled one.
 */
export function reasonPhrase(record: { reason: string; resource?: string | undefined }, culprit?: string): string {
  const reason = reasonNamed(record.reason)
  const phrase = reason.phrase(record, culprit)
  return reason.charges === 'subject' && culprit !== undefined ? `waited for ${culprit}, which ${phrase}` : phrase
}
