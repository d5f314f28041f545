// Interrupt handlers. Each CPU has a stack of them: an IPI in a hardirq in a softirq.
import type { Context, KernelEvent } from '../../model/events.js'
import { isHarmonyOsIrqThread } from '../../model/harmony-os.js'
import { INCOMPLETE, SPAN } from '../../model/record-keys.js'
import { boolean, count, defineRecord, oneOf, optional, text } from '../../model/record-spec.js'
import type { Whole } from '../../model/record-spec.js'
import type { Incomplete, IrqCategory, IrqRecord } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { VECTOR_EVENT_NAMES, VECTORS } from '../../model/vectors.js'
import type { VectorEventName } from '../../model/vectors.js'
import { keptName } from '../eviction.js'
import { tracepoints } from '../family.js'
import type { Core, CpuHandlers, FamilyTracker } from '../family.js'
import type { Cpu, Thread, Wake } from '../model.js'
import { PerCpu } from '../own-state.js'
import type { TraceState } from '../trace-state.js'

const IRQ = defineRecord('irq', 'One run of an interrupt handler.', {
  ...SPAN,
  cpu: count,
  category: oneOf('hardirq', 'softirq', 'ipi'),
  name: text,
  irq: optional(count),
  handled: optional(boolean),
  vec: optional(count),
  raise_ts: optional(count),
  ...INCOMPLETE,
})

/** The kernel has ten softirqs. */
const MAX_SOFTIRQS = 32
const NET_RX = 3

class CpuIrqs {
  /** The task that the open softirq runs in. On PREEMPT_RT it can be switched out. */
  softirqTid: number | undefined = undefined
  /** The handler thread that the open hardirq has gone on in. */
  handlerTid: number | undefined = undefined
  /** The thread that alone has raised NET_RX since it last ran, outside any interrupt: it has sent over loopback or a veth. */
  nextSender: Thread | undefined = undefined
  /** The same for the softirq that is open. */
  sender: Thread | undefined = undefined
  readonly raisedAt: (number | undefined)[] = []
}

export class Irqs implements FamilyTracker {
  static readonly records = [IRQ] as const
  static readonly affects = ['thread_state', 'io'] as const
  static readonly anomalies = ['unmatched_irq_exits'] as const
  static readonly tracepoints = {
    irq: [
      ...tracepoints('irq', 'irq_handler_entry irq_handler_exit softirq_raise softirq_entry softirq_exit'),
      ...tracepoints('ipi', 'ipi_entry ipi_exit'),
      ...tracepoints('irq_vectors', VECTOR_EVENT_NAMES.join(' ')),
    ],
  }

  readonly #trace: TraceState
  readonly #cpus = new PerCpu(() => new CpuIrqs())

  constructor({ trace }: Core) {
    this.#trace = trace
  }

  readonly onCpu: CpuHandlers = {
    irq_handler_entry: (event, cpu) => this.#onHardirqEntry(event, cpu),
    irq_handler_exit: (event, cpu) => this.#onHardirqExit(event, cpu),
    softirq_raise: (event, cpu, actor) => this.#onRaise(event, cpu, actor),
    softirq_entry: (event, cpu, actor) => this.#onSoftirqEntry(event, cpu, actor),
    softirq_exit: (event, cpu) => this.#onSoftirqExit(event, cpu),
    ipi_entry: (event, cpu) => this.#onIpiEntry(event, cpu),
    ipi_exit: (event, cpu) => this.#onIpiExit(event, cpu),
    ...this.#vectorHandlers(),
  }

  /** A switch shows that a hardirq's exit is missing, unless it goes to its handler thread. PREEMPT_RT can preempt a softirq. */
  onSwitch({ ts, args }: KernelEvent<'sched_switch'>, cpu: Cpu): void {
    const open = cpu.irqs
    if (open.length === 0) return
    const goesOn = open.at(-1)!.irq !== undefined && isHarmonyOsIrqThread(args.next_comm)
    this.#cpus.of(cpu).handlerTid = goesOn ? args.next_pid : undefined
    if (!goesOn) this.#closeFrom(open, open[0]!.category === 'softirq' ? 1 : 0, ts, 'lost')
  }

  describeWake(wake: Wake, cpu: Cpu, actor: Thread | undefined): void {
    const handler = cpu.irqs.length > 0 && handlerAround(cpu.irqs, this.#cpus.of(cpu), wake.context, actor)
    if (!handler) return
    wake.irq = handler.name
    if (handler.category === 'softirq') wake.packetSender = this.#cpus.of(cpu).sender
    wake.context ??= handler.category === 'softirq' ? 'softirq' : 'hardirq'
  }

  endCpu(cpu: Cpu, ts: number, incomplete: Incomplete): void {
    this.#closeFrom(cpu.irqs, 0, ts, incomplete)
    this.#cpus.of(cpu).raisedAt.length = 0
  }

  #onHardirqEntry({ ts, args }: KernelEvent<'irq_handler_entry'>, cpu: Cpu): void {
    const open = cpu.irqs
    this.#closeFrom(open, findOpen(open, 'hardirq', args.irq), ts, 'lost')
    this.#cpus.of(cpu).handlerTid = undefined
    this.#enter(cpu, ts, 'hardirq', keptName(args.name)).irq = args.irq
  }

  #onHardirqExit({ ts, args }: KernelEvent<'irq_handler_exit'>, cpu: Cpu): void {
    const open = cpu.irqs
    this.#exit(open, findOpen(open, 'hardirq', args.irq), ts, args.ret !== 'unhandled')
  }

  #vectorHandlers(): CpuHandlers {
    const handlers: Record<string, (event: KernelEvent<VectorEventName>, cpu: Cpu) => void> = {}
    for (const name of VECTORS) {
      handlers[`${name}_entry`] = ({ ts, args }, cpu) => {
        this.#closeFrom(cpu.irqs, findOpenVector(cpu.irqs, name), ts, 'lost')
        this.#enter(cpu, ts, 'hardirq', name).vec = args.vector
      }
      handlers[`${name}_exit`] = ({ ts }, cpu) => this.#exit(cpu.irqs, findOpenVector(cpu.irqs, name), ts)
    }
    return handlers
  }

  /** A softirq that is raised twice before it runs has waited since the first time. */
  #onRaise({ ts, context, args: { vec } }: KernelEvent<'softirq_raise'>, cpu: Cpu, actor: Thread | undefined): void {
    if (vec >= MAX_SOFTIRQS) return
    const irqs = this.#cpus.of(cpu)
    if (vec === NET_RX) {
      // Without flags, an interrupt that has no events looks like the thread. NET_RX also raises itself to forward a packet.
      const isInSoftirq = context === 'softirq' && cpu.irqs.at(-1)?.category === 'softirq'
      const sender = context === 'task' && actor?.utid !== 0 ? actor : isInSoftirq ? irqs.sender : undefined
      irqs.nextSender = irqs.raisedAt[vec] === undefined || irqs.nextSender === sender ? sender : undefined
    }
    irqs.raisedAt[vec] ??= ts
  }

  #onSoftirqEntry({ ts, args }: KernelEvent<'softirq_entry'>, cpu: Cpu, actor: Thread | undefined): void {
    const irqs = this.#cpus.of(cpu)
    const { raisedAt } = irqs
    const open = cpu.irqs
    // Older ARM kernels run softirqs before an IPI's exit event.
    this.#closeFrom(open, open.length > 0 && open[0]!.category === 'ipi' ? 1 : 0, ts, 'lost')
    const record = this.#enter(cpu, ts, 'softirq', keptName(args.action) ?? String(args.vec))
    record.vec = args.vec
    irqs.softirqTid = actor?.tid
    irqs.sender = args.vec === NET_RX && raisedAt[NET_RX] !== undefined ? irqs.nextSender : undefined
    if (args.vec >= MAX_SOFTIRQS) return
    record.raise_ts = raisedAt[args.vec]
    raisedAt[args.vec] = undefined
  }

  #onSoftirqExit({ ts, args }: KernelEvent<'softirq_exit'>, cpu: Cpu): void {
    const open = cpu.irqs
    this.#exit(open, findOpen(open, 'softirq', args.vec), ts)
  }

  #onIpiEntry({ ts, args }: KernelEvent<'ipi_entry'>, cpu: Cpu): void {
    const open = cpu.irqs
    const index = findOpen(open, 'ipi', undefined)
    if (open[index + 1]?.category !== 'softirq') this.#closeFrom(open, index, ts, 'lost')
    this.#enter(cpu, ts, 'ipi', keptName(args.reason))
  }

  #onIpiExit({ ts, args }: KernelEvent<'ipi_exit'>, cpu: Cpu): void {
    const open = cpu.irqs
    const index = findOpen(open, 'ipi', undefined)
    this.#exit(open, index >= 0 && open[index]!.name === keptName(args.reason) ? index : -1, ts)
  }

  #enter(cpu: Cpu, ts: number, category: IrqCategory, name: string): IrqRecord {
    const open = cpu.irqs
    if (open.length >= this.#trace.limits.irqDepth) {
      this.#trace.count('evicted')
      this.#write(open.shift()!, ts, 'evicted')
    }
    const record: Whole<IrqRecord> = {
      type: 'irq',
      ts,
      dur: 0,
      cpu: cpu.id,
      category,
      name,
      irq: undefined,
      handled: undefined,
      vec: undefined,
      raise_ts: undefined,
      incomplete: undefined,
    }
    open.push(record)
    return record
  }

  #exit(open: IrqRecord[], index: number, ts: number, handled?: boolean): void {
    if (index < 0) return this.#trace.count('unmatched_irq_exits')
    this.#closeFrom(open, index + 1, ts, 'lost')
    const record = open.pop()!
    record.handled = handled
    this.#write(record, ts, undefined)
  }

  #closeFrom(open: IrqRecord[], index: number, ts: number, incomplete: Incomplete): void {
    while (index >= 0 && open.length > index) this.#write(open.pop()!, ts, incomplete)
  }

  #write(record: IrqRecord, ts: number, incomplete: Incomplete | undefined): void {
    record.dur = elapsed(record.ts, Math.max(record.ts, ts))
    record.incomplete = incomplete
    this.#trace.write(record)
  }
}

/** The open handler that an event with this context ran in. */
function handlerAround(
  open: readonly IrqRecord[],
  { softirqTid, handlerTid }: CpuIrqs,
  context: Context | undefined,
  actor: Thread | undefined,
): IrqRecord | undefined {
  if (context === 'task' || context === 'nmi') return undefined
  const innermost = open[open.length - 1]!
  if (innermost.irq !== undefined && handlerTid !== undefined && actor?.tid !== handlerTid) return undefined
  if (innermost.category !== 'softirq') return context === 'softirq' ? undefined : innermost
  // A hardirq that has no events can sit on top of a softirq.
  return context === 'softirq' || (context === undefined && actor?.tid === softirqTid) ? innermost : undefined
}

function findOpen(open: readonly IrqRecord[], category: IrqCategory, number: number | undefined): number {
  for (let index = open.length - 1; index >= 0; index--) {
    const one = open[index]!
    if (one.category === category && (category === 'softirq' ? one.vec : one.irq) === number) return index
  }
  return -1
}

function findOpenVector(open: readonly IrqRecord[], name: string): number {
  return open.findLastIndex(one => one.category === 'hardirq' && one.irq === undefined && one.name === name)
}
