// What a live run records besides the scheduler's events, so that a stall can be given its reason.
import type { Kprobe } from './kprobes.js'

export const EVIDENCE = {
  /** Groups, or the kernel's own names. Those that the kernel lacks are left out. */
  events: [
    'irq',
    'block',
    'cgroup:cgroup_attach_task',
    'signal:signal_generate',
    'vmscan:mm_vmscan_direct_reclaim_*',
    'vmscan:mm_vmscan_memcg_reclaim_*',
    'compaction:mm_compaction_begin',
    'compaction:mm_compaction_end',
  ],
  /** The kernel drops the events that do not pass. An event that the user has asked for gets no filter. */
  filters: {
    // SIGINT, SIGKILL and SIGTERM
    'signal:signal_generate': 'sig == 2 || sig == 9 || sig == 15',
    // NET_RX, the one softirq that is followed back to the thread that raised it
    'irq:softirq_raise': 'vec == 3',
  } as Readonly<Record<string, string>>,
  /** No tracepoint tells a cgroup that has spent its CPU quota from one that is preempted. */
  probes: [
    { kind: 'p', name: 'cfs_throttle', symbol: 'throttle_cfs_rq', fetch: 'cfs_rq=$arg1' },
    { kind: 'r', name: 'cfs_throttled', symbol: 'throttle_cfs_rq', fetch: 'ret=$retval:u8' },
    { kind: 'p', name: 'cfs_unthrottle', symbol: 'unthrottle_cfs_rq', fetch: 'cfs_rq=$arg1' },
  ] as readonly Kprobe[],
}
