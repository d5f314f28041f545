import { VECTOR_EVENT_NAMES } from '../../model/vectors.js'
import type { VectorEventName } from '../../model/vectors.js'
import { alias, id, optional, rest, word } from '../fields.js'
import { defineEvent } from '../payload.js'

const SOFTIRQ_NAMES: readonly string[] = 'HI TIMER NET_TX NET_RX BLOCK IRQ_POLL TASKLET SCHED HRTIMER RCU'.split(' ')

const softirq = defineEvent(
  { vec: alias(id, 'softirq'), action: optional(word) },
  {
    protobuf: { softirq_entry: [24, 'vec'], softirq_exit: [25, 'vec'], softirq_raise: [26, 'vec'] },
    // vec=3 [action=NET_RX], or in Linux 2.6.32: softirq=3 action=NET_RX
    layouts: [/^vec=(?<vec>\d+) \[action=(?<action>\w+)\]/],
    normalize(args): void {
      args.action ??= SOFTIRQ_NAMES[args.vec]
    },
  },
)

// (Rescheduling interrupts)
const ipi = defineEvent(
  { reason: rest },
  {
    protobuf: { ipi_entry: [21, 'reason'], ipi_exit: [22, 'reason'] },
    layouts: [/^\((?<reason>.*)\)$/],
  },
)

// work struct 00000000aa01: function flush_fn [module]
// Until the kernel can hash pointers, it prints "(ptrval)" for each, padded to their width.
const WORK = /^work struct +(?<work>[^\s:]+)(?:: function (?<function>.+))?$/
// work=0xffff8b708217b840 function=blk_mq_run_work_fn
const RAW_WORK = /^work=(?<work>\S+) .{0,30}?function=(?<function>\S+)/

export const IRQ_EVENTS = {
  // irq=5 name=touch panel handler=touch_isr, or in Linux 2.6.32: irq=5 handler=eth0
  irq_handler_entry: defineEvent(
    { irq: id, name: alias(rest, 'handler') },
    {
      protobuf: { irq_handler_entry: [36, 'irq name'] },
      layouts: [/^irq=(?<irq>\d+) name=(?<name>.*?) handler=/],
    },
  ),
  // irq=5 ret=handled
  irq_handler_exit: defineEvent(
    { irq: id, ret: alias(word, 'return') },
    {
      protobuf: { irq_handler_exit: [37, 'irq ret'] },
      normalize(args): void {
        if (/^\d/.test(args.ret)) args.ret = Number(args.ret) ? 'handled' : 'unhandled'
      },
    },
  ),
  softirq_raise: softirq,
  softirq_entry: softirq,
  softirq_exit: softirq,
  ipi_entry: ipi,
  ipi_exit: ipi,
  workqueue_execute_start: defineEvent(
    { work: word, function: rest },
    { protobuf: { workqueue_execute_start: [58, 'work:hex function:function'] }, layouts: [WORK, RAW_WORK] },
  ),
  workqueue_execute_end: defineEvent(
    { work: word, function: optional(rest) },
    { protobuf: { workqueue_execute_end: [57, 'work:hex function:function'] }, layouts: [WORK, RAW_WORK] },
  ),
}

// vector=236
const vector = defineEvent(
  { vector: id },
  { protobuf: { local_timer_entry: [559, 'vector'], local_timer_exit: [560, 'vector'] } },
)

export const VECTOR_EVENTS = Object.fromEntries(VECTOR_EVENT_NAMES.map(name => [name, vector])) as Record<
  VectorEventName,
  typeof vector
>
