import { alias, comm, compactOmits, id, int32, integer, optional, readInteger, rest, word } from '../fields.js'
import type { Field } from '../fields.js'
import { defineEvent } from '../payload.js'

// Some dialects print a state as its bits. Those moved between kernels, but the numbers that occur in practice do not clash. Each of
// 256 to 4096 is some kernel's lone "preempted" bit.
export const STATE_OF_NUMBER = new Map<number, string>([
  [0, 'R'],
  [1, 'S'],
  [2, 'D'],
  [4, 'T'],
  [8, 't'],
  [16, 'X'],
  [32, 'Z'],
  [64, 'x'],
  [128, 'I'],
  [130, 'D|K'],
  [132, 'T|K'],
  [136, 't|K'],
  [1026, 'D|N'],
  ...[256, 512, 1024, 2048, 4096].map((bit): [number, string] => [bit, 'R+']),
])

// traceconv names the bits as Linux 4.4 did, whatever the kernel. From 4.14 on, the bit that it calls K means idle and
// W preempted. Before 4.2, N does. trace-cmd's plugin, which prints no `prev_state=`, calls the idle bit W.
const TRACECONV_STATES = new Map([
  ['K', 'I'],
  ['W', 'R+'],
  ['N', 'R+'],
])

// Bit 64, which trace-cmd prints as "x", meant dead before Linux 4.14 and means parked since.
// These per-CPU threads are the ones that get parked, and they never die.
const PARKABLE = /^(?:cpuhp|migration|ksoftirqd|ktimers|irq_work|idle_inject|rcuc|watchdog|backlog_napi)\/\d+$/

// The name is greedy within 15 bytes, since it can be "k:5 [120] S".
const shortName = (group: string): string => String.raw`(?<${group}>.{0,15}|.{16,64}?)`
export const shortTask = (side: string): string =>
  String.raw`${shortName(`${side}comm`)}:(?<${side}pid>\d+) \[(?<${side}prio>-?\d+)\]`

const schedSwitch = defineEvent(
  // prev_comm=a prev_pid=11 prev_prio=120 prev_state=S ==> next_comm=b next_pid=12 next_prio=120
  {
    prev_comm: compactOmits(comm),
    prev_pid: compactOmits(id),
    prev_prio: compactOmits(int32),
    prev_state: word,
    next_comm: comm,
    next_pid: id,
    next_prio: int32,
    next_info: optional(word),
  },
  {
    protobuf: { sched_switch: [4, 'prev_comm prev_pid prev_prio prev_state:state next_comm next_pid next_prio'] },
    layoutHint: '[',
    layouts: [
      // task swapper:0 [140] (R) ==> start_trace.sh:2990 [140]
      new RegExp(String.raw`^task ${shortTask('prev_')} \((?<prev_state>\S+)\) ==> ${shortTask('next_')}`, 's'),
      // kworker/1:0:30 [120] W ==> a:11 [120]
      new RegExp(String.raw`^${shortTask('prev_')} (?<prev_state>\S+) ==> ${shortTask('next_')}`, 's'),
    ],
    normalize(args, isPairs): void {
      args.prev_state = STATE_OF_NUMBER.get(readInteger(args.prev_state) ?? -1) ?? args.prev_state
      if (isPairs) args.prev_state = TRACECONV_STATES.get(args.prev_state) ?? args.prev_state
      if (args.prev_state === 'W') args.prev_state = 'I'
      if (args.prev_state === 'x' && PARKABLE.test(args.prev_comm ?? '')) args.prev_state = 'P'
    },
  },
)

// Only NuttX leaves a wake's priority out. Its type stays `number`, because released programs rely on that.
const wakePrio: Field<number> = compactOmits(int32)

const WAKE_FIELDS = 'comm pid prio success target_cpu'

const wake = defineEvent(
  // comm=a pid=11 prio=120 target_cpu=003
  { comm, pid: id, prio: wakePrio, target_cpu: optional(id) },
  {
    protobuf: {
      sched_wakeup: [17, WAKE_FIELDS],
      sched_waking: [20, WAKE_FIELDS],
      sched_wakeup_new: [114, WAKE_FIELDS],
    },
    layouts: [
      // NuttX: comm=a pid=11 target_cpu=0
      /^comm=(?<comm>[^=]{0,64}) pid=(?<pid>\d+) target_cpu=(?<target_cpu>\d+)$/,
      // kworker/1:0:30 [120] success=1 CPU:001
      new RegExp(String.raw`^${shortTask('')}(?: success=\d|<CANT FIND FIELD success>)? CPU:(?<target_cpu>\d+)$`, 's'),
      // task start_trace.sh:2990 [120] success=1 [006]
      new RegExp(String.raw`^task ${shortTask('')} success=\d(?: \[(?<target_cpu>\d+)\])?$`, 's'),
    ],
  },
)

const blockedReason = defineEvent(
  // pid=12 iowait=0 caller=down_read+0x4/0x9 [module] delay=1962
  { pid: id, iowait: alias(id, 'io_wait'), delay: optional(integer), caller: optional(rest) },
  {
    protobuf: { sched_blocked_reason: [18, 'pid caller:symbol io_wait'] },
    normalize(args): void {
      args.caller = args.caller?.split(/ \w+=| \(-?\d+\)/, 1)[0]
    },
  },
)

// comm=a pid=11 delay=490000 [ns]
const schedStat = defineEvent(
  { comm, pid: id, delay: integer },
  {
    layoutHint: 'task: ',
    // Linux 2.6.32: task: a:11 iowait: 490000 [ns]
    layouts: [/^task: (?<comm>.{0,15}):(?<pid>\d+) \w+: (?<delay>\d+) \[ns\]$/s],
  },
)

export const SCHED_EVENTS = {
  sched_switch: schedSwitch,
  sched_waking: wake,
  sched_wakeup: wake,
  sched_wakeup_new: wake,
  sched_blocked_reason: blockedReason,
  sched_stat_iowait: schedStat,
  sched_stat_blocked: schedStat,
}

export const LATER_SCHED_EVENTS = {
  // comm=a pid=11 prio=120 orig_cpu=0 dest_cpu=2
  sched_migrate_task: defineEvent(
    { comm, pid: id, prio: optional(int32), orig_cpu: id, dest_cpu: id },
    {
      protobuf: { sched_migrate_task: [491, 'comm pid prio orig_cpu dest_cpu'] },
      layoutHint: '[',
      // task a:11 [120] from: 0  to: 2
      layouts: [new RegExp(String.raw`^task ${shortTask('')} from: (?<orig_cpu>\d+) +to: (?<dest_cpu>\d+)$`, 's')],
    },
  ),
}
