// What the names in a kernel stack mean.

const TRACER = new RegExp(
  `^(?:${[
    // The code that took the stack.
    '(?:do_)?(?:trace_event_raw_event|perf_trace)_|ftrace_raw_event_|__traceiter_|trace_event_buffer_commit',
    'trace_buffer_unlock_commit|event_triggers_post_call|stacktrace_(?:count_)?trigger|_*ftrace_trace_stack|__trace_stack',
    // The trampolines through which ftrace, kretprobes and BPF enter and leave the functions that they watch.
    "\\[FTRACE TRAMPOLINE\\]|\\[unknown/kretprobe'd\\]|return_to_handler|ftrace_(?:regs_|graph_)?call(?:er)?\\b",
    '_*(?:ftrace|kretprobe|arch_rethook|bpf)_trampoline',
  ].join('|')})`,
)

/** The functions that the kernel marks `__sched`, and so leaves out of /proc/PID/wchan, without leading underscores. */
const WAITING = new RegExp(
  `^_*(?:${[
    'switch_to|context_switch|(?:dynamic_)?cond_resched|yield|yield_to|preempt_schedule\\w*',
    '(?:io_)?schedule(?:_(?:hr)?timeout\\w*|_preempt_disabled|_rtlock|_loop|_idle|_user)?',
    'do_nanosleep|usleep_range\\w*',
    '(?:do_)?wait_for_common\\w*|wait_for_completion\\w*',
    '(?:out_of_line_)?wait_on_bit\\w*|bit_wait\\w*',
    'mutex_(?:lock|optimistic_spin)\\w*|ww_mutex_\\w+|(?:ww_)?rt_mutex_\\w+|task_blocks_on_rt_mutex',
    'rtlock_\\w+|rt_(?:spin|read|write)_lock\\w*|rwbase_\\w+',
    'down(?:_(?:read|write|common|interruptible|killable|timeout)\\w*)?|(?:call_)?rwsem_\\w+|ldsem_down_\\w+',
    'percpu_down_\\w+|percpu_rwsem_wait',
  ].join('|')})\\b`,
)

/** perf often names `__schedule` after its section, which starts at the same address. */
const SCHEDULER = /^__(?:schedule|sched_text_start)\b/

// 0xffffffffb1058fce      [unknown]      <ffffffffb1058fce>
const NO_SYMBOL = /^(?:0x|[\da-f]{8,16}\b|\W)/

export function isTracerFrame(frame: string): boolean {
  return TRACER.test(frame)
}

/** trace-cmd prints eight frames, however short the stack is. */
export function isPadding(frame: string): boolean {
  return frame === '0x0'
}

/** The kind of event that a stack was taken at, such as "sched_wakeup_template", if its innermost frames say. */
export function eventClassOf(frames: readonly string[]): string | undefined {
  for (const frame of frames) {
    if (!isTracerFrame(frame)) break
    const name = /^(?:do_)?trace_event_raw_event_(\w+)/.exec(frame)?.[1]
    if (name) return name
  }
  return undefined
}

/** The first frame past the scheduler and the generic wait and lock functions. A bare address could be one of those. */
export function blockedFunctionOf(frames: readonly string[]): string | undefined {
  // Whatever the scheduler has called is on the way to the tracepoint, under names that vary with the kernel's build.
  const start = frames.findIndex(one => SCHEDULER.test(one))
  const frame = frames.find((one, at) => at > start && !WAITING.test(one))
  return frame === undefined || NO_SYMBOL.test(frame) ? undefined : frame
}
