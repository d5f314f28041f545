// State that one tracker keeps for each thread or CPU, and that no other tracker sees.
import { NEVER } from './model.js'
import type { Cpu, Thread } from './model.js'
import type { TraceState } from './trace-state.js'

/** The state is kept on the thread, and so is freed with it. A WeakMap would do the same, but is several times slower to read. */
export class PerThread<State> {
  readonly #trace: TraceState
  readonly #slot: number
  readonly #create: () => State

  constructor(trace: TraceState, create: () => State) {
    this.#trace = trace
    this.#slot = trace.threadSlots++
    this.#create = create
  }

  of(thread: Thread): State {
    return this.peek(thread) ?? this.#add(thread)
  }

  /** Undefined for a thread that this tracker has never met. */
  peek(thread: Thread): State | undefined {
    return thread.slots[this.#slot] as State | undefined
  }

  #add(thread: Thread): State {
    // Idle tasks and the writers of clock markers were never seen to begin, and are not in the table of threads.
    const isListed = thread.firstSeen !== NEVER && thread.goneAt === undefined
    if (isListed && thread.slots.length === 0) this.#trace.threadsWithSlots++
    return (thread.slots[this.#slot] = this.#create())
  }
}

export class PerCpu<State> {
  readonly #states: (State | undefined)[] = []
  readonly #create: () => State

  constructor(create: () => State) {
    this.#create = create
  }

  of(cpu: Cpu): State {
    return (this.#states[cpu.id] ??= this.#create())
  }
}
