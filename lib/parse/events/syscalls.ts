// Syscalls, by name (`syscalls:*`) and by number (`raw_syscalls:*`).
import { int32, isString, optional, rest, signed64, word } from '../fields.js'
import { defineEvent } from '../payload.js'
import type { EventSpec } from '../payload.js'

/** An enter event under its own name has no more than its arguments: "sys_enter_close: fd: 0x00000003". */
const bareArguments: EventSpec<{ arguments: string }> = {
  parse: text => ({ arguments: text.replace(/^__syscall_nr=\S+ ?/, '') }),
  check: given => (isString(given.arguments) ? { arguments: given.arguments } : undefined),
}

export const SYSCALL_EVENTS = {
  // sys_close(fd: 3)      sys_openat(int dfd: 0xffffff9c, const char * filename: 0x7f3d "/etc/passwd", ...)
  syscall_enter: defineEvent(
    { syscall: word, arguments: rest },
    { layouts: [/^sys_(?<syscall>\w+)\((?<arguments>.*?)\)?$/s] },
  ),
  // sys_close -> 0x0
  syscall_exit: defineEvent(
    { syscall: word, ret: optional(signed64) },
    { layouts: [/^sys_(?<syscall>\w+) -> (?<ret>\S+)$/] },
  ),
  // trace-cmd and perf give each syscall's events their own names.
  'sys_enter_*': bareArguments,
  // 0x10000
  'sys_exit_*': defineEvent({ ret: optional(signed64) }, { layouts: [/^(?<ret>0x[\da-f]+)$/] }),
  // NR 17 (5, 7f00, 200, 0, 0, 0)
  sys_enter: defineEvent(
    { id: int32, args: optional(rest) },
    {
      protobuf: { sys_enter: [329, 'id args:hex'] },
      layouts: [/^NR (?<id>-?\d+) \((?<args>.*)\)$/],
    },
  ),
  // NR 17 = 512
  sys_exit: defineEvent(
    { id: int32, ret: optional(signed64) },
    {
      protobuf: { sys_exit: [330, 'id ret'] },
      layouts: [/^NR (?<id>-?\d+) = (?<ret>-?\d+)$/],
    },
  ),
}
