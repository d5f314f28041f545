// State that one tracker keeps for each thread or CPU, and that no other tracker sees.
import type { Cpu, Thread } from './model.js'
import type { TraceState } from './trace-state.js'

/** The state is kept on the thread, and so is freed with it. A WeakMap would do the same, but is several times slower to read. */
export class PerThread<State> {
  readonly #slot: number
  readonly #create: () => State

  constructor(trace: TraceState, create: () => State) {
    this.#slot = trace.threadSlots++
    this.#create = create
  }

  of(thread: Thread): State {
    return (thread.slots[this.#slot] ??= this.#create()) as State
  }

  /** Undefined for a thread that this tracker has never met. */
  peek(thread: Thread): State | undefined {
    return thread.slots[this.#slot] as State | undefined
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
