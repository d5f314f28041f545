// The part of a line after its prefix.

export interface Body {
  name: string
  payload: string
  /** What `fields` are parsed from, if that is more than the payload. */
  fieldText?: string
}

// sched_switch: prev_comm=a
const EVENT_NAME = /^([\w.+/-]{1,128}):(?: +|$)/
// The sym-addr option: tracing_mark_write <ffffffff811a2b3c>: B|11|draw
const MARKER_WITH_ADDRESS = /^(tracing_mark_write)\S{0,40} <[\da-f]+>:(?: +|$)/
// traceconv: clock_enable:gpu_clk state=1      tracing_mark_write:B|310|flush|0
const NAME_WITHOUT_SPACE = /^(clock_(?:en|dis)able|\w{1,128}(?=:.\|-?\d)):/s

// Lines that have a prefix but no `EVENT:`.
const UNNAMED: readonly (readonly [RegExp, string])[] = [
  [/^<stack trace>/, 'kernel_stack'],
  [/^<user stack trace>/, 'user_stack'],
  // sys_close(fd: 3). The function tracer's "sys_close(fd=3) <-do_syscall_64" is a call of a function by that name.
  [/^sys_\w+\((?!\w+=|\) <-)/, 'syscall_enter'],
  // sys_close -> 0x0
  [/^sys_\w+ -> /, 'syscall_exit'],
  // try_to_wake_up <-swake_up_one      sys_close(fd=3), with the noprint-parent option
  [/^[^<]{1,256} <-|^sys_\w+\(/, 'function'],
]

export function splitBody(body: string): Body {
  const match = EVENT_NAME.exec(body) ?? MARKER_WITH_ADDRESS.exec(body) ?? NAME_WITHOUT_SPACE.exec(body)
  if (match?.[1]) return { name: match[1], payload: body.slice(match[0].length) }
  return { name: UNNAMED.find(([pattern]) => pattern.test(body))?.[1] ?? 'unknown', payload: body }
}

// sys_close(fd: 3)      sys_close -> 0x0      <user stack trace>      block_plug: [sync]      kfree: call_site=...
const EVENT_IN_COMMENT =
  /^(?:sys_\w+(?:\(.*\)$| -> 0x)|<(?:user )?stack trace>|(?!trace_event_clock_sync)[a-z\d]+_\w+: |[a-z]+: call_site=)/s

/**
 * The two last columns of a function_graph line. It wraps events in a C comment, and prints markers there without an
 * event name. The `fields` of a call are parsed from both columns, as in "+ 70.305 us   |    pipe_write();".
 */
export function splitGraphBody(duration: string, indented: string): Body {
  const text = indented.trimStart()
  if (!text.startsWith('/*'))
    return { name: 'funcgraph', payload: text, fieldText: `${duration.trimStart()}|${indented}` }
  const inner = withoutCommentEnd(text.slice(2)).trimStart()
  return EVENT_IN_COMMENT.test(inner) ? splitBody(inner) : { name: 'tracing_mark_write', payload: inner }
}

export function withoutCommentEnd(text: string): string {
  return text.endsWith(' */') ? text.slice(0, -3).trimEnd() : text
}
