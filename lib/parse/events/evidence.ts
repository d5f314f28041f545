// Events that make no spans, but show why a thread stalled: cgroups, signals, reclaim and CPU quotas.
import { alias, comm, id, int32, integer, optional, word } from '../fields.js'
import { defineEvent } from '../payload.js'

// order=0 gfp_flags=GFP_HIGHUSER_MOVABLE      nr_reclaimed=32      Only their times are used.
const step = defineEvent(
  {},
  {
    // Perfetto has no messages for the memcg events, and records them under their names.
    protobuf: {
      mm_vmscan_direct_reclaim_begin: [46, ''],
      mm_vmscan_direct_reclaim_end: [47, ''],
      mm_compaction_begin: [99, ''],
      mm_compaction_end: [103, ''],
    },
    layouts: [/(?<all>)/],
  },
)

export const EVIDENCE_EVENTS = {
  // dst_root=0 dst_id=23 dst_level=1 dst_path=/pod pid=11 comm=a
  cgroup_attach_task: defineEvent(
    { dst_root: int32, dst_path: alias(comm, 'cname'), pid: id, comm },
    {
      protobuf: { cgroup_attach_task: [67, 'dst_root dst_id pid comm cname dst_level dst_path'] },
      layouts: [/^dst_root=(?<dst_root>\d+) .{0,60}?dst_path=(?<dst_path>.*?) pid=(?<pid>\d+) comm=(?<comm>.{0,15})$/s],
    },
  ),
  // sig=9 errno=0 code=0 comm=a pid=11 grp=1 res=0
  signal_generate: defineEvent(
    { sig: int32, comm: optional(comm), pid: id },
    {
      protobuf: { signal_generate: [325, 'code comm group pid result sig'] },
      layouts: [/^sig=(?<sig>\d+) errno=\S+ code=\S+ comm=(?<comm>.{0,15}) pid=(?<pid>\d+)(?: \w+=\d+)*$/s],
    },
  ),
  mm_vmscan_direct_reclaim_begin: step,
  mm_vmscan_direct_reclaim_end: step,
  mm_vmscan_memcg_reclaim_begin: step,
  mm_vmscan_memcg_reclaim_end: step,
  mm_compaction_begin: step,
  mm_compaction_end: step,
}

// The compiler may add a suffix to a function's name, as in throttle_cfs_rq.isra.0.
const THROTTLE = /^\(throttle_cfs_rq[.+][^ )]*\) \w+=(?<cfs_rq>\w+)/
const THROTTLED = /^\((?<caller>[^\s+)]+)\S* <- throttle_cfs_rq\) \w+=(?<ret>\w+)/
const UNTHROTTLE = /^\(unthrottle_cfs_rq[.+][^ )]*\) \w+=(?<cfs_rq>\w+)/

/** Kprobes. Whoever sets one chooses its name, so they are known by the function in their brackets. */
export const QUOTA_PROBES = {
  // (throttle_cfs_rq+0x0/0x330) cfs_rq=0xffff8a5c98fb7600
  cfs_throttle: defineEvent({ cfs_rq: word }, { layouts: [THROTTLE] }),
  // (put_prev_entity+0x1c/0x120 <- throttle_cfs_rq) ret=1
  cfs_throttled: defineEvent({ caller: word, ret: integer }, { layouts: [THROTTLED] }),
  // (unthrottle_cfs_rq+0x4/0x3a0) cfs_rq=0xffff8a5c98fb7600
  cfs_unthrottle: defineEvent({ cfs_rq: word }, { layouts: [UNTHROTTLE] }),
}

export function quotaProbeOf(payload: string): keyof typeof QUOTA_PROBES | undefined {
  if (!payload.startsWith('(')) return undefined
  return THROTTLE.test(payload)
    ? 'cfs_throttle'
    : THROTTLED.test(payload)
      ? 'cfs_throttled'
      : UNTHROTTLE.test(payload)
        ? 'cfs_unthrottle'
        : undefined
}
