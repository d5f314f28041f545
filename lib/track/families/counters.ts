// Samples of CPU frequency and idle state, clocks and regulators. Each is written at once.
import type { KernelEvent } from '../../model/events.js'
import type { CounterRecord } from '../../model/records.js'
import { tracepoints } from '../family.js'
import type { Core, CpuHandlers, FamilyTracker } from '../family.js'
import type { TraceState } from '../trace-state.js'

const LEAVING_IDLE = 0xffffffff

export class PowerCounters implements FamilyTracker {
  static readonly records = [] as const
  static readonly affects = ['counter'] as const
  static readonly anomalies = [] as const
  static readonly tracepoints = {
    power: tracepoints('power', 'cpu_idle cpu_frequency cpu_frequency_limits'),
    clock: [
      ...tracepoints('power', 'clock_set_rate clock_enable clock_disable'),
      ...tracepoints('clk', 'clk_set_rate clk_enable clk_disable'),
    ],
  }

  readonly #trace: TraceState

  constructor({ trace }: Core) {
    this.#trace = trace
  }

  readonly onCpu: CpuHandlers = {
    cpu_idle: ({ ts, args }) =>
      this.#write(ts, 'cpu', 'cpu_idle', args.state === LEAVING_IDLE ? -1 : args.state, args.cpu_id),
    cpu_frequency: ({ ts, args }) => this.#write(ts, 'cpu', 'cpu_frequency', args.state, args.cpu_id),
    cpu_frequency_limits: event => this.#onLimits(event),
    clock_set_rate: ({ ts, args }) => this.#write(ts, 'clock_rate', args.name, args.state),
    clk_set_rate: ({ ts, args }) => this.#write(ts, 'clock_rate', args.name, args.rate),
    clock_enable: ({ ts, args }) => this.#write(ts, 'clock_state', args.name, args.state),
    clock_disable: ({ ts, args }) => this.#write(ts, 'clock_state', args.name, args.state),
    clk_enable: ({ ts, args }) => this.#write(ts, 'clock_state', args.name, 1),
    clk_disable: ({ ts, args }) => this.#write(ts, 'clock_state', args.name, 0),
    regulator_set_voltage_complete: ({ ts, args }) => this.#write(ts, 'regulator', args.name, args.val),
  }

  #onLimits({ ts, args }: KernelEvent<'cpu_frequency_limits'>): void {
    this.#write(ts, 'cpu', 'cpu_frequency_min', args.min, args.cpu_id)
    this.#write(ts, 'cpu', 'cpu_frequency_max', args.max, args.cpu_id)
  }

  #write(ts: number, category: CounterRecord['category'], name: string, value: number, cpu?: number): void {
    this.#trace.write({ type: 'counter', ts, category, name, value, cpu, pid: undefined, writer_pid: undefined })
  }
}
