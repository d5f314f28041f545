// The spans that have ended, but that a later event may still change. Each waits here, and is written once it is final.
import type { SchedSliceRecord, ThreadStateRecord } from '../../model/records.js'
import { later } from '../../model/time.js'
import type { Cpu, Thread } from '../model.js'
import type { TraceState } from '../trace-state.js'

interface Held {
  readonly thread: Thread
  readonly slice?: SchedSliceRecord
  span: ThreadStateRecord | undefined
}

/** A wait that a wake has ended. */
export interface HeldWait extends Held {
  readonly span: ThreadStateRecord
  awaitsReason: boolean
  awaitsStacks: boolean
}

/** A preemption that is `R-B` if `receiver` takes the transaction. `span` is the runnable one, once that has ended. */
export interface Handoff extends Held {
  readonly transaction: number
  readonly receiver: Thread
}

/** A run whose thread was switched in on another CPU before this CPU switched it out. */
interface HeldRun extends Held {
  readonly span: ThreadStateRecord
}

export class HeldRecords {
  readonly waits = new Map<Thread, HeldWait>()
  readonly handoffs = new Map<Thread, Handoff>()
  readonly runs = new Map<Cpu, HeldRun>()
  readonly #trace: TraceState

  constructor(trace: TraceState) {
    this.#trace = trace
  }

  /** Writes what one of the three tables holds under this key, if anything. */
  release<Key>(table: Map<Key, Held>, key: Key): void {
    const held = table.size > 0 && table.get(key)
    if (!held) return
    table.delete(key)
    if (held.slice) this.#trace.writeWithThread(held.slice, held.thread)
    if (held.span) this.#trace.writeWithThread(held.span, held.thread)
  }

  /** The spans that reach into a hole are lost. */
  onHole(start: number): void {
    for (const span of this.spans()) if (later(span.ts, span.dur) > start) span.incomplete = 'lost'
  }

  *spans(): Iterable<ThreadStateRecord> {
    for (const table of [this.waits, this.handoffs, this.runs])
      for (const { span } of table.values()) if (span) yield span
  }
}
