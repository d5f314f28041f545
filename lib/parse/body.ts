// The part of a line after its prefix.

export interface Body {
  name: string
  payload: string
}

// sched_switch: prev_comm=a
const EVENT_NAME = /^([\w.+/-]{1,128}):(?: +|$)/

// Lines that have a prefix but no `EVENT:`.
const UNNAMED: readonly (readonly [RegExp, string])[] = [
  [/^<stack trace>/, 'kernel_stack'],
  [/^<user stack trace>/, 'user_stack'],
  // sys_close(fd: 3)
  [/^sys_\w+\(/, 'syscall_enter'],
  // sys_close -> 0x0
  [/^sys_\w+ -> /, 'syscall_exit'],
  // try_to_wake_up <-swake_up_one
  [/^[^<]{1,256} <-/, 'function'],
]

export function splitBody(body: string): Body {
  const match = EVENT_NAME.exec(body)
  if (match?.[1]) return { name: match[1], payload: body.slice(match[0].length) }
  return { name: UNNAMED.find(([pattern]) => pattern.test(body))?.[1] ?? 'unknown', payload: body }
}
