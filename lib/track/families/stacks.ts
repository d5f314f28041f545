// Stacks. Each follows its event on the same CPU, though lines of other CPUs can come in between.
//
//   sched_switch   <stack trace>   <user stack trace>      the outgoing thread's new span gains both
//   sched_waking   <stack trace>   <user stack trace>      the woken thread's wait gains both, as the waker's
//
// With the `stacktrace` option every other event has one too. Those are passed over.
import type { KernelEvent, TimedEvent } from '../../model/events.js'
import { keptName } from '../eviction.js'
import type { Core, CpuHandlers, FamilyTracker } from '../family.js'
import { StackTable } from '../kernel/stack-table.js'
import type { Frames, SharedStack } from '../kernel/stack-table.js'
import type { Cpu, SpanNotes } from '../model.js'
import { PerCpu } from '../own-state.js'

type Heading = KernelEvent<'kernel_stack' | 'user_stack'>
type Switch = KernelEvent<'sched_switch'>
type Waking = KernelEvent<'sched_waking'>

class CpuStacks {
  /** The event that the CPU's latest stack was taken at. */
  cause: TimedEvent | undefined = undefined
  /** The latest stack, while a span has it and more of its frames may come. */
  growing: { readonly heading: Heading; readonly cause: Switch | Waking } | undefined = undefined
}

export class Stacks implements FamilyTracker {
  static readonly records = [] as const
  static readonly affects = ['thread_state'] as const
  static readonly anomalies = ['unmatched_stacks'] as const
  static readonly tracepoints = {}

  readonly #core: Core
  readonly #cpus = new PerCpu(() => new CpuStacks())
  readonly #table: StackTable

  constructor(core: Core) {
    this.#core = core
    this.#table = new StackTable(core.trace.limits.stacks, () => this.#stacksInUse())
  }

  readonly onCpu: CpuHandlers = {
    kernel_stack: (event, cpu) => this.#onStack(event, cpu),
    user_stack: (event, cpu) => this.#onStack(event, cpu),
    stack_frame: ({ args }, cpu) => this.#onLooseFrame(args.frame, cpu),
  }

  endCpu(cpu: Cpu): void {
    const stacks = this.#cpus.of(cpu)
    stacks.cause = stacks.growing = undefined
  }

  #onStack(heading: Heading, cpu: Cpu): void {
    const stacks = this.#cpus.of(cpu)
    // A second kernel stack is that of an event that was interrupted, or of one that is not printed.
    if (!isStackLine(cpu.lastEvent)) stacks.cause = cpu.lastEvent
    else if (heading.event === 'kernel_stack') stacks.cause = undefined
    if (!cpu.lastEvent) this.#core.trace.count('unmatched_stacks')

    const { cause } = stacks
    stacks.growing = undefined
    this.#core.sched.reasons.waitsGetStacks = true
    if (cause?.event !== 'sched_switch' && cause?.event !== 'sched_waking') return
    if (cause.event === 'sched_waking' && heading.event === 'user_stack' && isInInterrupt(cause, cpu)) return
    if (isOfThread(heading, cause)) this.#attach(heading, cause, stacks)
    else this.#core.trace.count('unmatched_stacks')
  }

  /** The readers join a frame to its heading only if it comes right after. In saved events, other CPUs' may lie between. */
  #onLooseFrame(frame: string, cpu: Cpu): void {
    const { trace } = this.#core
    if (!isStackLine(cpu.lastEvent)) {
      trace.count('unmatched_stacks')
      return this.endCpu(cpu)
    }
    const stacks = this.#cpus.of(cpu)
    if (!stacks.growing) return
    const { heading, cause } = stacks.growing
    const { frames = [] } = heading
    stacks.growing = undefined
    if (frames.length < trace.limits.stackFrames)
      this.#attach({ ...heading, frames: [...frames, frame] }, cause, stacks)
  }

  #attach(heading: Heading, cause: Switch | Waking, stacks: CpuStacks): void {
    const { trace, threads, sched } = this.#core
    const isSwitch = cause.event === 'sched_switch'
    const tid = isSwitch ? (cause.args.prev_pid ?? heading.tid) : cause.args.pid
    // Idle has no spans, and the last one of a dead thread has been written.
    const thread = tid === undefined ? undefined : threads.live(tid)
    if (!thread || thread.firstSeen > cause.ts) return
    const stack = this.#table.share(framesOf(heading, trace.limits.stackFrames))
    if (!stack) return trace.count('evicted')
    if (stack.frames.length === 0) return void (stacks.growing = { heading, cause })
    // A trigger also fires for an event that is switched off, and its stack then follows some other event.
    const isOfCause = stack.eventClass?.startsWith(isSwitch ? 'sched_switch' : 'sched_wak') ?? true
    const isPlaced =
      isOfCause &&
      (isSwitch
        ? sched.annotateSwitchOut(thread, cause.ts, lacksFunction => notesOf(heading, stack, lacksFunction))
        : sched.annotateWaking(thread, cause.ts, wakerNotesOf(heading, stack)))
    if (isPlaced) stacks.growing = { heading, cause }
    else trace.count('unmatched_stacks')
  }

  *#stacksInUse(): Iterable<Frames | undefined> {
    for (const notes of this.#core.sched.unwrittenNotes())
      if (notes) yield* [notes.kernel_stack, notes.user_stack, notes.waker_stack, notes.waker_user_stack]
  }
}

function isStackLine(event: TimedEvent | undefined): boolean {
  return event?.event === 'stack_frame' || event?.event === 'kernel_stack' || event?.event === 'user_stack'
}

/** The user frames under an interrupt are a bystander's, and say nothing of the wake. */
function isInInterrupt({ context }: Waking, cpu: Cpu): boolean {
  return context === undefined ? cpu.irqs.length > 0 : context !== 'task'
}

/** The stack of a switch still has the outgoing thread in its prefix. perf may not know a dying thread's tid. */
function isOfThread({ tid }: Heading, cause: Switch | Waking): boolean {
  return tid === undefined || tid === cause.tid || (cause.event === 'sched_switch' && tid === cause.args.prev_pid)
}

function framesOf({ args, frames = [] }: Heading, limit: number): string[] {
  return (args.frame === undefined ? frames : [args.frame, ...frames]).slice(0, limit).map(frame => keptName(frame))
}

function wakerNotesOf({ event }: Heading, { frames }: SharedStack): SpanNotes {
  return event === 'user_stack' ? { waker_user_stack: frames } : { waker_stack: frames }
}

function notesOf({ event }: Heading, { frames, blockedFunction }: SharedStack, needsFunction: boolean): SpanNotes {
  if (event === 'user_stack') return { user_stack: frames }
  return needsFunction ? { kernel_stack: frames, blocked_function: blockedFunction } : { kernel_stack: frames }
}
