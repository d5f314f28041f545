// The names by which stalls are grouped, and matched between runs. Ids and serial numbers are no part of them.
import type { FindingRecord } from '../../model/finding-records.js'
import { withoutSerials } from '../slice-names.js'
import type { Who } from '../stalls/report.js'

export type Identity = Pick<
  FindingRecord,
  'category' | 'tid' | 'pid' | 'comm' | 'process' | 'name' | 'reason' | 'delay' | 'resource' | 'culprit_comm' | 'place'
>

const KTHREADD = 2
const KERNEL_THREAD = new RegExp(
  [
    /^(?:kworker|ksoftirqd|ktimers|migration|cpuhp|watchdog|idle_inject|irq_work|irq|napi|jbd2|xfs\w*|mmcqd|rcu\w*)\//,
    /^(?:rcu_\w+|kthreadd|kswapd\d+|kcompactd\d+|khugepaged|khungtaskd|ksmd|kauditd|oom_reaper|psimon|kblockd|usb-storage)$/,
    // Those of phones: the display, the GPU, the frequency governor and the file system.
    /^(?:crtc_(?:commit|event):|mdss_|kgsl[_-]|sugov:|cfinteractive|core_ctl\/|f2fs_|mmc-cmdqd|udk-irq-)/,
  ]
    .map(({ source }) => source)
    .join('|'),
)

/** No event marks a kernel thread. Its parent does, where the trace has a list of processes. */
export function isKernelThread({ comm = '', parentPid }: Who): boolean {
  return parentPid ? parentPid === KTHREADD : KERNEL_THREAD.test(comm)
}

/** Those that work for other threads, and do not idle in `D` as a driver's thread may. */
export function isKernelWorker({ comm = '' }: Who): boolean {
  return /^(?:kworker\/|jbd2\/|f2fs_|kswapd|kcompactd|khugepaged)/.test(comm)
}

/** The threads of a pool are one: "Binder:610_1A" gives "Binder:*_*", and "worker-7" gives "worker-*". */
export function threadKind(comm: string = ''): string {
  return comm.replace(/(?<=^(?:hw)?binder:\d+_)[\da-f]+$|\d+/gi, '*')
}

/** The name that the figures of its app's frames have. */
export function appOfFinding({ process, comm, pid, tid }: Identity): string {
  return process ?? comm ?? `pid ${pid ?? tid}`
}

export function isNameless({ process, comm }: Identity): boolean {
  return process === undefined && comm === undefined
}

export function victimKey(identity: Identity): string {
  const { category, tid, pid, comm, process } = identity
  if (isNameless(identity)) return appOfFinding(identity)
  // A thread whose process is not known yet is taken for a main thread. The digits in a package's name are no serial.
  const owner = process?.includes('.') ? withoutSerials(process) : threadKind(process ?? comm)
  // An app's frames are its own, whichever of its threads drew them.
  const isWholeProcess = process === undefined || tid === pid || category === 'frames' || category === 'startup'
  return isWholeProcess ? owner : `${owner}\0${threadKind(comm)}`
}

export function findingKey(identity: Identity): string {
  const { category, name, reason, delay, resource, culprit_comm, place } = identity
  const owner = delay === 'lock' ? threadKind(resource) : resource
  return [category, victimKey(identity), name, reason, delay, owner, threadKind(culprit_comm), place].join('\0')
}
