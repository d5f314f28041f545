// Where a trace lacks events. The first pass has seen both ends of each hole, so the tracker can be told of a hole at
// its start, and no span that reaches into it is written as sound.
import type { LostEvent } from '../../model/events.js'
import { BUNDLE } from './bundle.js'
import type { Bundle } from './bundle.js'
import type { Origin } from './cursors.js'
import type { Message } from './wire.js'

/** `event` is due once the trace's time has passed `after`. */
export interface Hole {
  readonly after: number
  readonly event: LostEvent
}

/** The bundles that one writer has for one CPU. Its times are on its own clock. */
interface CpuBundles {
  readonly cpu: number
  readonly clock: Origin['clock']
  first: number | undefined
  last: number
  /** The end of the bundle before the first, if the first says it. It is 0 if there was none. */
  startsAfter: number | undefined
  /** Whether the kernel has lost events since `last`. */
  hasOverrun: boolean
  /** The writer's count of drops at its last bundle. */
  drops: number
  readonly gaps: { readonly from: number; readonly to: number }[]
}

export class WriterLosses {
  /** How often packets have gone missing since its first one in the file. */
  drops: number = 0
  /** Whether its first packet in the file is known to be the first that it wrote. */
  hasStart: boolean = false
  readonly runs = new Map<number, CpuBundles>()

  onBundle(
    { numbers }: Bundle,
    extent: readonly [number, number] | undefined,
    cpu: number,
    clock: Origin['clock'],
  ): void {
    const previousEnd = numbers[BUNDLE.previousEnd] ?? numbers[BUNDLE.lastReadTime]
    let run = this.runs.get(cpu)
    if (!run) {
      run = { cpu, clock, first: undefined, last: 0, startsAfter: previousEnd, hasOverrun: false, drops: 0, gaps: [] }
      this.runs.set(cpu, run)
    }
    run.hasOverrun ||= !!numbers[BUNDLE.lostEvents]
    if (!extent) return
    // The missing packets may all have been other CPUs'.
    const followsLast = previousEnd !== undefined && previousEnd <= run.last
    if (run.hasOverrun || (run.drops < this.drops && !followsLast)) run.gaps.push({ from: run.last, to: extent[0] })
    run.first ??= extent[0]
    run.last = Math.max(run.last, extent[1])
    run.hasOverrun = false
    run.drops = this.drops
  }
}

const FTRACE_SOURCE = 'linux.ftrace'
const STATS_PHASE = { start: 1, end: 2 }

export class Losses {
  /** By CPU, the kernel's count of lost events when the trace began and when it ended. */
  readonly #lostAtStart = new Map<number, number>()
  readonly #lostAtEnd = new Map<number, number>()
  /** The buffers of Perfetto's service that ftrace was written to. Empty if the trace does not say. */
  #ftraceBuffers: number[] = []
  #buffers: { readonly hasWrapped: boolean; readonly hasFilled: boolean }[] = []

  onConfig(config: Message): void {
    const sources = [...config.messages(2)].map(source => source.message(1))
    this.#ftraceBuffers = sources.flatMap(source => (source?.text(1) === FTRACE_SOURCE ? [source.number(2) ?? 0] : []))
  }

  onTraceStats(stats: Message): void {
    this.#buffers = [...stats.messages(1)].map(buffer => {
      return { hasWrapped: !!buffer.number(3), hasFilled: !!buffer.number(18) }
    })
  }

  onFtraceStats(stats: Message, isCpu: (cpu: number) => boolean): void {
    const phase = stats.number(1)
    for (const row of stats.messages(2)) {
      const cpu = row.number(1) ?? 0
      const [overrun = 0, commitOverrun = 0, dropped = 0] = [3, 4, 8].map(field => row.number(field))
      const lost = overrun + commitOverrun + dropped
      if (!isCpu(cpu)) continue
      if (phase === STATS_PHASE.end) this.#lostAtEnd.set(cpu, lost)
      else if (phase === STATS_PHASE.start && !this.#lostAtStart.has(cpu)) this.#lostAtStart.set(cpu, lost)
    }
  }

  /** In order of time. */
  holes(writers: readonly WriterLosses[]): Hole[] {
    const buffers = this.#buffers.filter(
      (_, at) => this.#ftraceBuffers.length === 0 || this.#ftraceBuffers.includes(at),
    )
    const hasWrapped = buffers.some(buffer => buffer.hasWrapped)
    const hasFilled = buffers.some(buffer => buffer.hasFilled)
    let [start, end] = [Infinity, 0]
    for (const { first, last, clock } of writers.flatMap(({ runs }) => [...runs.values()])) {
      if (first !== undefined)
        [start, end] = [Math.min(start, first + clock.offset), Math.max(end, last + clock.offset)]
    }

    const holes: Hole[] = []
    for (const writer of writers) {
      for (const { cpu, clock, first, last, startsAfter, hasOverrun, drops, gaps } of writer.runs.values()) {
        const add = (reason: LostEvent['args']['reason'], from: number, until: number): void => {
          const args = { reason, count: undefined, until: Math.max(0, until) }
          holes.push({ after: from === 0 ? -Infinity : from + clock.offset, event: { event: 'lost', cpu, args } })
        }
        // A ring that has wrapped keeps each CPU's events from a different time on.
        const overwrittenUntil = startsAfter ?? (hasWrapped && !writer.hasStart ? first : undefined)
        const keptFrom = overwrittenUntil ? Math.min(overwrittenUntil + clock.offset, end) : 0
        if (keptFrom > start) add('buffer_start', 0, keptFrom)
        for (const { from, to } of gaps) add('overrun', from, to + clock.offset)
        const endsEarly = (hasFilled || drops < writer.drops) && last + clock.offset < end
        if (hasOverrun || endsEarly) add('overrun', last, end)
      }
    }
    this.#addCounts(holes)
    return holes.sort((a, b) => a.after - b.after || 0)
  }

  /** The kernel counts only for the whole trace, so a CPU's count goes on one of its holes, or on one at the end. */
  #addCounts(holes: Hole[]): void {
    const overruns = new Map(
      holes.flatMap(({ event }) => (event.args.reason === 'overrun' ? [[event.cpu, event]] : [])),
    )
    for (const [cpu, lost] of this.#lostAtEnd) {
      const count = lost - (this.#lostAtStart.get(cpu) ?? lost)
      if (count <= 0 || !Number.isSafeInteger(count)) continue
      const event = overruns.get(cpu)
      if (event) event.args.count = count
      else holes.push({ after: Infinity, event: { event: 'lost', cpu, args: { reason: 'overrun', count } } })
    }
  }
}
