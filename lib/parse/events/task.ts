import { CLONE_THREAD } from '../../model/linux.js'
import { alias, comm, hex, id, int32, integer, optional } from '../fields.js'
import type { Field } from '../fields.js'
import { defineEvent } from '../payload.js'
import { shortTask } from './sched.js'

const SIGCHLD = 17
const CLONE_VM = 0x100
const CLONE_SIGHAND = 0x800

/** Whether clone() would accept these flags, with no exit signal or the usual one. */
function isLikelyClone(flags: number): boolean {
  const signal = flags & 0xff
  if (signal !== 0 && signal !== SIGCHLD) return false
  return (!(flags & CLONE_THREAD) || !!(flags & CLONE_SIGHAND)) && (!(flags & CLONE_SIGHAND) || !!(flags & CLONE_VM))
}

/** The kernel prints hex without 0x, and traceconv prints decimal. Only one reading of the digits makes sense. */
const cloneFlags: Field<number> = {
  ...integer,
  read(text: string): number | undefined {
    const [asHex, asDecimal] = [hex.read(text), integer.read(text)]
    if (asHex === undefined || asDecimal === undefined) return asHex
    return !isLikelyClone(asHex) && isLikelyClone(asDecimal) ? asDecimal : asHex
  },
}

// comm=tar pid=50 prio=120
const taskEnd = defineEvent(
  { comm, pid: id, prio: int32 },
  {
    protobuf: { sched_process_exit: [238, 'comm pid tgid prio'], sched_process_free: [240, 'comm pid prio'] },
    // Linux 2.6.32: task tar:50 [120]
    layouts: [new RegExp(`^task ${shortTask('')}$`, 's')],
  },
)

export const TASK_EVENTS = {
  // pid=300 comm=workload clone_flags=1200000 oom_score_adj=0
  task_newtask: defineEvent(
    { pid: id, comm, clone_flags: cloneFlags, oom_score_adj: optional(int32) },
    { protobuf: { task_newtask: [235, 'pid comm clone_flags oom_score_adj'] } },
  ),
  // pid=300 oldcomm=workload newcomm=ping oom_score_adj=0
  task_rename: defineEvent(
    { pid: optional(id), oldcomm: comm, newcomm: comm, oom_score_adj: optional(int32) },
    { protobuf: { task_rename: [236, 'pid oldcomm newcomm oom_score_adj'] } },
  ),
  // comm=workload pid=127 child_comm=workload child_pid=300
  sched_process_fork: defineEvent(
    {
      comm: alias(comm, 'parent_comm'),
      pid: alias(id, 'parent_pid'),
      child_comm: comm,
      child_pid: id,
    },
    {
      protobuf: { sched_process_fork: [239, 'parent_comm parent_pid child_comm child_pid'] },
      // Linux 2.6.32: parent workload:127  child workload:300
      layouts: [/^parent (?<comm>.{0,15}):(?<pid>\d+) {2}child (?<child_comm>.{0,15}):(?<child_pid>\d+)$/s],
    },
  ),
  // filename=/bin/workload pid=344 old_pid=347
  sched_process_exec: defineEvent(
    { filename: comm, pid: id, old_pid: id },
    {
      protobuf: { sched_process_exec: [237, 'filename pid old_pid'] },
      // A path is no 15-byte name: it can imitate " pid=" anywhere.
      layouts: [/^filename=(?<filename>.*) pid=(?<pid>\d+) old_pid=(?<old_pid>\d+)$/s],
    },
  ),
  sched_process_exit: taskEnd,
  sched_process_free: taskEnd,
}
