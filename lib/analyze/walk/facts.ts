// What a walk needs to know of a span. It is far less than the record, and spans that are alike share one object.
import type { Context } from '../../model/events.js'
import type { Incomplete, StateClass, ThreadStateRecord } from '../../model/records.js'
import type { Queueing, ThreadView, TraceView, WakeView } from '../../track/view.js'

type Wakers = Pick<WakeView, 'waker' | 'softirqThread' | 'packetSender'>
type Copied = 'state' | 'state_class' | 'incomplete' | 'blocked_function' | 'kernel_stack' | 'io_id'

export const RUNNING = { state: 'Running', state_class: 'running' } as const

const SOFTIRQ_THREAD = /^(?:ksoftirqd|ktimers|ktimersoftd)\/\d+$/

/** This is a class so that all facts have one shape, which is faster. Facts in the history are never changed. */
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
  /** Whether the waker is ksoftirqd or the like. Such a thread is followed only as far back as its own last wake. */
  isSoftirqThread: boolean = false
  /** Where it ran, or the one CPU on which it was queued. */
  cpu: number | undefined = undefined
  /** For a runnable span that was in several queues. */
  queueing: Queueing | undefined = undefined
  /** Whether a wake ended the wait, or a switch-in the runnable span. The thread was then in this state since the last hole. */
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

export class FactsMaker {
  readonly #shared = new Map<string, SpanFacts[]>()

  of(record: ThreadStateRecord, wake: Wakers | undefined, queueing: Queueing | undefined): SpanFacts {
    if (isWait(record)) return waitFacts(record, wake?.waker ?? wake?.packetSender, wake?.softirqThread)
    const isRun = record.state_class === 'running'
    const cpu = isRun ? record.cpu : queueing ? undefined : record.queued_cpu
    if (cpu !== undefined && !record.incomplete && !record.kernel_stack) return this.onCpu(record, cpu)
    const facts = new SpanFacts(record)
    facts.cpu = cpu
    facts.queueing = queueing
    // If the thread moved to another CPU and no event shows it, the move may have been in a hole.
    facts.endedAsUsual = !isRun && record.cpu !== undefined && !queueing?.isInferred
    return facts
  }

  onCpu({ state, state_class }: Pick<SpanFacts, 'state' | 'state_class'>, cpu: number): SpanFacts {
    let byCpu = this.#shared.get(state)
    if (!byCpu) this.#shared.set(state, (byCpu = []))
    return (byCpu[cpu] ??= Object.assign(new SpanFacts({ state, state_class }), { cpu }))
  }
}

function waitFacts(
  record: ThreadStateRecord,
  waker: ThreadView | undefined,
  softirqThread: ThreadView | undefined,
): SpanFacts {
  const facts = new SpanFacts(record)
  facts.user_stack = record.user_stack
  facts.waker_user_stack = record.waker_user_stack
  facts.waker_context = record.waker_context
  facts.waker_irq = record.waker_irq
  // A softirq is the own work only of ksoftirqd and the like. Any other thread was just interrupted by it.
  facts.isSoftirqThread = !waker && softirqThread?.comm !== undefined && SOFTIRQ_THREAD.test(softirqThread.comm)
  facts.waker = facts.isSoftirqThread ? softirqThread : waker
  facts.endedAsUsual = waker !== undefined || record.waker_context !== undefined
  return facts
}

/** The wake to assume for a wait that has not ended. A binder caller is taken to wait for the thread that serves it. */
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

/**
 * A thread mostly waits in the same few ways, so its waits can share their facts. Returns equal facts from `recent`,
 * or else adds these to it.
 */
export function reused(wait: SpanFacts, recent: SpanFacts[]): SpanFacts {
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

/** Spans with the same key are added up in a digest. A `lost` span has none, since its facts hold for only a part of it. */
export function digestKey(facts: SpanFacts): unknown {
  if (facts.incomplete === 'lost') return undefined
  if (!isWait(facts))
    return facts.cpu === undefined ? undefined : 2 * facts.cpu + (facts.state_class === 'running' ? 1 : 0)
  if (facts.waker && !facts.isSoftirqThread) return facts.waker
  const { state, blocked_function, waker_irq } = facts
  return (blocked_function ?? waker_irq) === undefined ? state : `${state} ${blocked_function} ${waker_irq}`
}
