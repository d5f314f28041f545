// The path as records.
import type { Whole } from '../../model/record-spec.js'
import type { CriticalPathRecord, LostRecord, StatsRecord } from '../../model/records.js'
import type { ThreadView } from '../../track/view.js'
import type { Segment } from '../walk/segments.js'
import { stackNames } from '../walk/stack-names.js'
import type { PathWriter } from './analysis.js'

export type PathRecord = CriticalPathRecord | LostRecord | StatsRecord

export const RECORD_WRITER: PathWriter<PathRecord> = {
  *stretch({ root }, segments) {
    for (const batch of segments) yield batch.map(segment => recordOf(segment, root))
  },
  lost: record => record,
  end: stats => [[stats]],
}

function recordOf({ start, dur, link, stack, incomplete }: Segment, root: ThreadView): Whole<CriticalPathRecord> {
  const { thread, facts } = link
  return {
    type: 'critical_path',
    ts: start,
    dur,
    utid: thread.utid,
    tid: thread.tid,
    upid: thread.upid,
    pid: thread.pid,
    comm: thread.comm,
    state: facts?.state,
    state_class: facts?.state_class,
    depth: link.depth,
    stack: stackNames(thread, stack, facts),
    root_tid: root.tid,
    root_utid: root.utid,
    incomplete,
  }
}
