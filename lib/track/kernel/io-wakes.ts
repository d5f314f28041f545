// Which wake a block request's completion made. The kernel wakes the waiter straight after the completion event:
//
//   irq_handler_entry   block_rq_complete   sched_waking   block_io_done   irq_handler_exit
//
// Many requests have no waiter, so a wake that merely comes next must not be tied to one.
import type { Context, TimedEvent } from '../../model/events.js'
import type { IrqRecord } from '../../model/records.js'
import type { Cpu, Thread, Wake } from '../model.js'

export interface CompletedRequest {
  readonly record: { readonly io_id: number; readonly sector?: number }
  /** The thread that asked for it. */
  readonly thread: Thread | undefined
}

/** The completions that one run of an interrupt handler, or of a thread, has made so far. */
interface Run {
  readonly context: Context | undefined
  readonly actor: Thread | undefined
  readonly handler: IrqRecord | undefined
  readonly switchedAt: number
  /** Oldest first. */
  readonly requests: CompletedRequest[]
  lastTs: number
}

// Without interrupt events, a wake that comes later than this after a completion is taken to have another cause.
// A wake of the thread that asked for the request is allowed longer, since it is less likely to be chance.
const MAX_DELAY_OF_ASKER_NS = 1_000_000
const MAX_DELAY_OF_OTHERS_NS = 200_000
const MAX_REQUESTS_OF_RUN = 64

export class IoWakes {
  /** By CPU. */
  readonly #runs: (Run | undefined)[] = []

  onComplete({ ts, context }: TimedEvent, cpu: Cpu, actor: Thread | undefined, request: CompletedRequest): void {
    const run = this.#runOn(cpu, context, actor)
    if (run && ts - run.lastTs <= MAX_DELAY_OF_OTHERS_NS) {
      if (run.requests.push(request) > MAX_REQUESTS_OF_RUN) run.requests.shift()
      run.lastTs = ts
      return
    }
    const handler = cpu.irqs.at(-1)
    this.#runs[cpu.id] = { context, actor, handler, switchedAt: cpu.since, requests: [request], lastTs: ts }
  }

  /** The empty request that asked for a flush completes after that flush, and only then is the waiter woken. */
  onEmptyCompletion({ ts, context }: TimedEvent, cpu: Cpu, actor: Thread | undefined): void {
    const run = this.#runOn(cpu, context, actor)
    if (run && !hasData(run)) run.lastTs = ts
    else this.endRun(cpu)
  }

  /** The waiter of a flush or a passthrough command is woken after `block_io_done`, and all others before it. */
  onDone(cpu: Cpu): void {
    const run = this.#runs[cpu.id]
    if (run && hasData(run)) this.endRun(cpu)
  }

  endRun(cpu: Cpu): void {
    if (this.#runs[cpu.id]) this.#runs[cpu.id] = undefined
  }

  /** The id of the request whose completion has made this wake of `target`, if one has. */
  idOf(wake: Wake, cpu: Cpu, actor: Thread | undefined, target: Thread): number | undefined {
    const run = this.#runOn(cpu, this.#runs[cpu.id]?.context && wake.context, actor)
    if (!run) return undefined
    const delay = wake.irq === undefined ? wake.ts - run.lastTs : 0
    const isBlocked = target.state?.class === 'blocked'
    const own = run.requests.findLast(({ thread }) => thread === target)
    // The asker may sleep interruptibly, as in io_getevents. A kernel worker that does so is only being given work.
    if (own && (isBlocked || !isWorker(target))) return delay <= MAX_DELAY_OF_ASKER_NS ? own.record.io_id : undefined
    // Others wait for it too: for a page that is being read, or for a journal.
    return isBlocked && delay <= MAX_DELAY_OF_OTHERS_NS ? run.requests.at(-1)!.record.io_id : undefined
  }

  /** The CPU's latest run, if an event in this context is still part of it. */
  #runOn(cpu: Cpu, context: Context | undefined, actor: Thread | undefined): Run | undefined {
    const run = this.#runs[cpu.id]
    if (!run || run.context !== context || run.actor !== actor) return undefined
    return run.handler === cpu.irqs.at(-1) && run.switchedAt === cpu.since ? run : undefined
  }
}

function hasData({ requests }: Run): boolean {
  return requests.at(-1)!.record.sector !== undefined
}

export function isWorker(thread: Thread): boolean {
  return thread.comm?.startsWith('kworker/') === true
}
