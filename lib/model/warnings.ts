import { TraceError } from './errors.js'
import type { HeldError } from './held-error.js'

export type WarningCode =
  | 'BAD_LINE'
  | 'BAD_LINES'
  | 'FEW_EVENTS'
  | 'TRAILING_DATA'
  | 'LOST_EVENTS'
  | 'MISMATCHED_SWITCHES'
  | 'TIME_JUMP'
  | 'EVICTED'
  | 'NO_EVENTS'
  | 'NO_SCHED_SWITCH'
  | 'NO_WAKE_EVENTS'
  | 'NO_SCHEDSTATS'
  | 'NO_KPROBES'
  | 'NO_STACKS'
  | 'IN_NAMESPACE'
  | 'LEFTOVERS'
  | 'FALLING_BEHIND'
  | 'NOT_ONE_RECORDING'
  | 'NO_WAKE_CONTEXT'
  | 'UNSEEN_CPU'
  | 'NO_MATCH'
  | 'IGNORED_OPTION'
  | 'NO_OPEN_SPANS'
  | 'ROOT_NOT_FOUND'
  | 'NO_MATCHING_SLICE'
  | 'HISTORY_EVICTED'
  | 'OUT_OF_TIME'
  | 'SNAPSHOT_CUT'
  | 'SNAPSHOT_LIMIT'

export interface Warning {
  code: WarningCode
  /** May quote the trace, so escape it before it reaches a terminal. */
  message: string
  /** The line of the input, for `BAD_LINE`. */
  line?: number
}

const FAILS_STRICT: readonly WarningCode[] = ['BAD_LINES', 'TRAILING_DATA', 'LOST_EVENTS', 'MISMATCHED_SWITCHES']
/** Advice to enable events would mislead when most lines were not understood. */
const ADVICE_TO_ENABLE: readonly WarningCode[] = ['NO_EVENTS', 'NO_SCHED_SWITCH', 'NO_WAKE_EVENTS', 'NO_WAKE_CONTEXT']

/** Passes one run's warnings to its caller, and remembers whether any of them fails `strict`. */
export class Warnings {
  /** Where the run leaves an error of its input. */
  inputError: HeldError | undefined
  readonly #listener: ((warning: Warning) => void) | undefined
  readonly #given = new Set<WarningCode>()
  /** Not in FAILS_STRICT, because events that are only out of order also warn with TIME_JUMP, and must not fail it. */
  #hasTimeJump: boolean = false

  constructor(listener?: (warning: Warning) => void) {
    this.#listener = listener
  }

  get failsStrict(): boolean {
    return this.#hasTimeJump || FAILS_STRICT.some(code => this.#given.has(code))
  }

  /** Whether a part of the input could not be read. */
  get isInputCut(): boolean {
    return this.inputError?.reason instanceof TraceError || this.has('TRAILING_DATA')
  }

  has(code: WarningCode): boolean {
    return this.#given.has(code)
  }

  give(warning: Warning): void {
    if (this.#given.has('FEW_EVENTS') && ADVICE_TO_ENABLE.includes(warning.code)) return
    this.#given.add(warning.code)
    this.#listener?.(warning)
  }

  once(code: WarningCode, message: string): void {
    if (!this.#given.has(code)) this.give({ code, message })
  }

  /** Fails `strict` for lines that an earlier run skipped. It gives no warning, since that run did. */
  noteBadLines(count: number): void {
    if (count > 0) this.#given.add('BAD_LINES')
  }

  trailingData(label: string): void {
    this.give({
      code: 'TRAILING_DATA',
      message: `${label}the bytes after the compressed trace were skipped. If they are another capture, give it as a file of its own`,
    })
  }

  timeJump(): void {
    this.#hasTimeJump = true
    this.once(
      'TIME_JUMP',
      'time jumps back by more than a second, so the spans that were open there are marked "lost". ' +
        'Either a timestamp is damaged, or this is several traces joined together: give those as separate files',
    )
  }

  /** `finding` says what showed that the input lacks a CPU. */
  unseenCpu(finding: string): void {
    this.once('UNSEEN_CPU', `${finding}. If this is one CPU's pipe, give those of the others too`)
  }

  lostEvents(cpu: number): void {
    this.once(
      'LOST_EVENTS',
      `the kernel lost events, first on CPU ${cpu}; see the "lost" records. ` +
        'Use a larger buffer (buffer_size_kb, record --buffer-size, atrace -b) or fewer events',
    )
  }
}

/** "1 line", "2,048 lines" */
export function counted(count: number, noun: string, plural: string = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`
}

/** Puts commas between thousands. Intl would do this too, but costs 20 ms to start. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',')
}
