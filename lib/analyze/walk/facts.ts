// What a walk needs to know of a span. It is far less than the record, and spans that are alike share one object.
import type { Context } from '../../model/events.js'
import type { Incomplete, StateClass, ThreadStateRecord } from '../../model/records.js'
import type { Queueing, ThreadView, TraceView, WakeView } from '../../track/view.js'

type Wakers = Pick<WakeView, 'waker' | 'softirqThread' | 'packetSender'>
type Copied = 'state' | 'state_class' | 'incomplete' | 'blocked_function' | 'kernel_stack' | 'io_id'

export const RUNNING = { state: 'Running', state_class: 'running' } as const

const SOFTIRQ_THREAD = /^(?:ksoftirqd|ktimers|ktimersoftd)\/\d+$/

/** It is a class so that all facts have one shape. They are not changed once they are in the history. */
export class SpanFacts {
  state: string
  state_class: StateClass
  incomplete: Incomplete | undefined
  blocked_function: string | undefined
  kernel_stack: readonly string[] | undefined
  io_id: number | undefined
  user_stack: readonly string[] | undefined = undefined
  waker_user_stack: readonly string[] | undefined = undefined
  waker_context: Context | undefined = undefined
  waker_irq: string | undefined = undefined
  /** The thread whose work ended the wait. */
  waker: ThreadView | undefined = undefined
  /** Whether that is a thread that ran a softirq. It is followed only as far back as its own last wake. */
  isSoftirqThread: boolean = false
  /** Where it ran, or the one CPU on which it was queued. */
  cpu: number | undefined = undefined
  /** For a runnable span that was in several queues. */
  queueing: Queueing | undefined = undefined
  /** Whether the event that should end such a span did end it. If so, it was in this state since the last hole. */
  endedAsUsual: boolean = false

  constructor(span: Pick<ThreadStateRecord, Copied>) {
    this.state = span.state
    this.state_class = span.state_class
    this.incomplete = span.incomplete
    this.blocked_function = span.blocked_function
    this.kernel_stack = span.kernel_stack
    this.io_id = span.io_id
  }

  with(changes: Partial<Pick<SpanFacts, Copied>>): SpanFacts {
    return Object.assign(new SpanFacts({ state: '', state_class: 'dead' }), this, changes)
  }
}

export class Facts {
  readonly #shared = new Map<string, SpanFacts[]>()

  of(record: ThreadStateRecord, wake: Wakers | undefined, queueing: Queueing | undefined): SpanFacts {
    if (isWait(record)) return waitFacts(record, wake?.waker ?? wake?.packetSender, wake?.softirqThread)
    const isRun = record.state_class === 'running'
    const cpu = isRun ? record.cpu : queueing ? undefined : record.queued_cpu
    if (cpu !== undefined && !record.incomplete && !record.kernel_stack) return this.onCpu(record, cpu)
    const facts = new SpanFacts(record)
    facts.cpu = cpu
    facts.queueing = queueing
    // After a hole, a move that no event shows may have been in the hole.
    facts.endedAsUsual = !isRun && record.cpu !== undefined && !queueing?.isInferred
    return facts
  }

  onCpu({ state, state_class }: Pick<SpanFacts, 'state' | 'state_class'>, cpu: number): SpanFacts {
    let byCpu = this.#shared.get(state)
    if (!byCpu) this.#shared.set(state, (byCpu = []))
    return (byCpu[cpu] ??= Object.assign(new SpanFacts({ state, state_class }), { cpu }))
  }
}

function waitFacts(record: ThreadStateRecord, waker: ThreadView | undefined, host: ThreadView | undefined): SpanFacts {
  const facts = new SpanFacts(record)
  facts.user_stack = record.user_stack
  facts.waker_user_stack = record.waker_user_stack
  facts.waker_context = record.waker_context
  facts.waker_irq = record.waker_irq
  // Any other thread is a bystander of the softirq that runs on its stack.
  facts.isSoftirqThread = !waker && host?.comm !== undefined && SOFTIRQ_THREAD.test(host.comm)
  facts.waker = facts.isSoftirqThread ? host : waker
  facts.endedAsUsual = waker !== undefined || record.waker_context !== undefined
  return facts
}

/** The wake of a wait that has not ended. Nobody has woken a binder caller yet, but the trace says who is serving it. */
export function pendingWake(view: TraceView, thread: ThreadView): WakeView {
  const call = view.activitiesOf(thread).at(-1)
  const waker = call?.category === 'binder' ? call.server : undefined
  return (
    view.wakeOf(thread) ?? {
      ts: view.now,
      wakingTs: undefined,
      waker,
      softirqThread: undefined,
      packetSender: undefined,
    }
  )
}

const RECENT_WAITS = 4

/** A thread mostly waits in the same few ways. Returns the like of a wait among its `recent` ones, or adds it to them. */
export function shared(wait: SpanFacts, recent: SpanFacts[]): SpanFacts {
  if (wait.io_id !== undefined || wait.incomplete) return wait
  for (const known of recent) {
    const isAlike =
      known.waker === wait.waker &&
      known.state === wait.state &&
      known.waker_context === wait.waker_context &&
      known.waker_irq === wait.waker_irq &&
      known.blocked_function === wait.blocked_function &&
      known.kernel_stack === wait.kernel_stack &&
      known.user_stack === wait.user_stack &&
      known.waker_user_stack === wait.waker_user_stack
    if (isAlike) return known
  }
  if (recent.unshift(wait) > RECENT_WAITS) recent.pop()
  return wait
}

/** A record can gain a blocked reason, a stack, `R-B` or `lost` after its span has closed. */
export function amended(facts: SpanFacts, record: ThreadStateRecord): SpanFacts {
  const { state, blocked_function, kernel_stack, incomplete } = record
  const isSame =
    state === facts.state && blocked_function === facts.blocked_function && kernel_stack === facts.kernel_stack
  return isSame && incomplete === facts.incomplete
    ? facts
    : facts.with({ state, blocked_function, kernel_stack, incomplete })
}

export function isWait({ state_class }: Pick<SpanFacts, 'state_class'>): boolean {
  return state_class === 'sleeping' || state_class === 'blocked'
}

/** What a digest adds up as one. It forgets the times, so it cannot keep what holds for only a part of a span. */
export function digestKey(facts: SpanFacts): unknown {
  if (facts.incomplete === 'lost') return undefined
  if (!isWait(facts))
    return facts.cpu === undefined ? undefined : 2 * facts.cpu + (facts.state_class === 'running' ? 1 : 0)
  if (facts.waker && !facts.isSoftirqThread) return facts.waker
  const { state, blocked_function, waker_irq } = facts
  return (blocked_function ?? waker_irq) === undefined ? state : `${state} ${blocked_function} ${waker_irq}`
}
