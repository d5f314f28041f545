// Time in which a CPU was in an interrupt handler. It belongs neither to the thread that was interrupted nor to ksoftirqd.
import type { IrqRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { VECTOR_EVENT_NAMES } from '../../model/vectors.js'
import { shortened } from '../../output/wrap.js'
import type { CpuView, EventHandlers, ThreadView } from '../../track/view.js'
import type { History } from '../walk/history.js'
import type { IntervalTable } from '../walk/intervals.js'
import { bystanderNote } from './phrases.js'
import type { Machine, Part, Reason, Witness } from './reason.js'

const EVENTS = [
  ...['irq_handler', 'softirq', 'ipi'].flatMap(name => [`${name}_entry`, `${name}_exit`]),
  ...VECTOR_EVENT_NAMES,
]
/** Each is looked up for each segment. A CPU has a few dozen at most, and time in any further ones is not told apart. */
const MAX_HANDLERS = 64
const MAX_UNPROVEN = 4

interface CpuHandlers {
  /** By name: the times at which each was the innermost. */
  readonly past: IntervalTable<string | undefined>
  innermost: Readonly<IrqRecord> | undefined
  since: number
  /** The thread that the open softirq runs in. On PREEMPT_RT it can be switched out, and the softirq then rests. */
  softirqThread: ThreadView | undefined
  /** A trace can have the entries without the exits, and an entry then proves nothing. Until an exit, times wait here. */
  unproven: [name: string, start: number, end: number][] | undefined
}

class Handlers implements Witness {
  readonly #history: History
  readonly #machine: Machine
  readonly #cpus: (CpuHandlers | undefined)[] = []
  readonly onEvent: EventHandlers

  constructor(history: History, machine: Machine) {
    this.#history = history
    this.#machine = machine
    const onChange = ({ ts }: { ts: number }, cpu: CpuView): void => this.#onChange(cpu, ts)
    this.onEvent = Object.fromEntries(EVENTS.map(name => [name, onChange]))
  }

  #onChange(cpu: CpuView, ts: number): void {
    const handlers = (this.#cpus[cpu.id] ??= {
      past: this.#history.evidence.table(),
      innermost: undefined,
      since: ts,
      softirqThread: undefined,
      unproven: [],
    })
    const { irqs } = cpu
    const { innermost } = handlers
    if (handlers.unproven && innermost && !innermost.incomplete && !irqs.includes(innermost)) {
      for (const [name, start, end] of handlers.unproven)
        if (start >= (irqs[0] ?? innermost).ts) handlers.past.of(name).add(start, end)
      handlers.unproven = undefined
    }
    this.#settle(handlers, cpu.thread, ts)
    handlers.innermost = irqs[irqs.length - 1]
    if (handlers.innermost?.category === 'softirq' && handlers.innermost.ts === ts) handlers.softirqThread = cpu.thread
  }

  onRunEnd(cpu: CpuView, thread: ThreadView, end: number): void {
    const handlers = this.#cpus[cpu.id]
    if (!handlers?.innermost) return
    this.#settle(handlers, thread, end)
    handlers.innermost = cpu.irqs.at(-1)
  }

  #settle(handlers: CpuHandlers, thread: ThreadView | undefined, ts: number): void {
    const { past, since, unproven } = handlers
    const name = runningHandler(handlers, thread)
    if (name !== undefined && unproven) handlers.unproven = [...unproven.slice(-MAX_UNPROVEN), [name, since, ts]]
    else if (name !== undefined) past.of(past.size < MAX_HANDLERS || past.has(name) ? name : undefined).add(since, ts)
    handlers.since = Math.max(since, ts)
  }

  claim(part: Part): void {
    const { start, end, segment, queued } = part
    const { cpu, link } = segment
    if (
      queued &&
      !this.#machine.hasSeen('softirq_entry') &&
      link.thread.comm?.startsWith('ksoftirqd/') &&
      link !== queued
    )
      return part.take()
    const handlers = cpu === undefined ? undefined : this.#cpus[cpu]
    if (!handlers || handlers.unproven) return
    for (const [name, intervals] of handlers.past) {
      const dur = intervals.within(start, end)
      if (dur > 0) part.take(dur, name)
    }
    const open = handlers.since < end ? runningHandler(handlers, this.#history.view?.cpu(cpu!)?.thread) : undefined
    if (open !== undefined) part.take(elapsed(Math.max(start, handlers.since), end), open)
  }
}

/** The name of the handler that has run since the last change, while `thread` had the CPU. */
function runningHandler(handlers: CpuHandlers, thread: ThreadView | undefined): string | undefined {
  const { innermost, softirqThread } = handlers
  if (!innermost || innermost.incomplete === 'lost') return undefined
  return innermost.category === 'softirq' && softirqThread && softirqThread !== thread ? undefined : innermost.name
}

const handlerName = (name: string | undefined): string =>
  name === undefined ? 'interrupts' : `${shortened(name)} interrupts`

export const interrupt: Reason = {
  name: 'interrupt',
  label: 'interrupts',
  color: '#9a6dd7',
  causes: ['running', 'idle'],
  charges: 'nobody',
  watch: (history, machine) => new Handlers(history, machine),
  phrase: ({ resource }) => `was held up by ${handlerName(resource)}`,
  describe(story) {
    const { cpu, resource, subjectName, machine } = story
    const where = cpu === undefined ? 'the CPU' : `CPU ${cpu}`
    const isNetwork = resource?.startsWith('NET_') === true && !machine.isPhone
    return {
      phrases: [
        `${where} was busy with`,
        handlerName(resource),
        ...(subjectName.length > 0 ? ['and held up', ...subjectName] : []),
      ],
      notes: [bystanderNote(story, 'was on the CPU while the handlers ran')],
      advice: isNetwork
        ? 'Steer packets to other CPUs (IRQ affinity, RPS), or move the thread'
        : 'Find out why that handler runs so much, or keep it and the thread on different CPUs',
      events: [resource === undefined && 'softirq_entry'],
    }
  },
}
