// Counts the lines that were not understood, and tells when the input is no trace at all.
import { TraceError } from '../model/errors.js'
import { MAX_LINES_BEFORE_FIRST_EVENT } from '../model/limits.js'
import { counted, grouped } from '../model/warnings.js'
import type { Warning, Warnings } from '../model/warnings.js'

const LINES_SHOWN = 5
const CHARACTERS_SHOWN = 100
/** The input is refused once this many lines of one unusable form have come before any event. */
const LINES_TO_REFUSE = 20

const UNUSABLE_FORMS: readonly (readonly [RegExp, string])[] = [
  [
    // 129 0 5653410986 type: 307
    /^\d+ \d+ \d+ (?:type: \d+|# )/,
    'this is ftrace text with the "raw" option, which drops the payloads. Run: echo noraw > trace_options',
  ],
  [
    //  2) ! 222.682 us  |  vfs_write();
    /^ *\d+\) [^|]{0,40}\|/,
    'this is function_graph output without timestamps. Run: echo funcgraph-abstime > trace_options ' +
      '(and funcgraph-proc, for threads)',
  ],
  [
    // sched_waking: comm=cat pid=125
    /^[a-z\d]+_\w+: \w+=/,
    'this is ftrace text with the "nocontext-info" option, which drops times and CPUs. ' +
      'Run: echo context-info > trace_options',
  ],
  [
    //   cat   125  5.656253:   250000 cpu-clock:      cat   125 [002]  5.656253: comm=cat
    /^.{1,40} \d+(?:\/\d+)? +(?:\[\d+\] +)?\d+\.\d{6,9}: |^\t *[\da-f]+ .* \([[/]/,
    'this is the output of "perf script" without CPUs or event names. Record with "perf sched record", and print with plain "perf script"',
  ],
  [
    // {"scope":"total","ts":10000000000,"dur":284339000
    /^\s*\{"scope":"(?:total|interval)"/,
    'this is what "summary --json" wrote, which no command reads. Give the trace itself',
  ],
  [
    // {"event":"cpu_idle","ts":"5"}
    /^\s*\{\s*"/,
    'this is JSON, but no row is a valid event or record. Each needs "event" or "type", and numbers for keys such as "ts" and "cpu"',
  ],
  // oxlint-disable-next-line no-control-regex
  [/[\0-\x08\x0e-\x1a]/, 'this is binary data, not ftrace text. For a trace.dat, run: trace-cmd report -N -l FILE'],
]

const NO_EVENTS =
  'Text comes from /sys/kernel/tracing/trace, "trace-cmd report -N -l", "perf script", atrace or hitrace'

export class BadLines {
  count: number = 0
  readonly #warnings: Warnings
  readonly #label: string
  /** Held until the first event, so that a file that is no trace gets one error, and no warnings before it. */
  #heldWarnings: Warning[] | undefined = []
  /** How many lines have matched each unusable form, by its advice. */
  readonly #votes = new Map<string, number>()

  /** `label` starts each message, as in "trace.txt: ". */
  constructor(warnings: Warnings, label: string) {
    this.#warnings = warnings
    this.#label = label
  }

  add(line: number, text: string, problem: string = 'not understood'): void {
    if (++this.count <= LINES_SHOWN) {
      const excerpt = text.trim().slice(0, CHARACTERS_SHOWN) + (text.trim().length > CHARACTERS_SHOWN ? '...' : '')
      const warning: Warning = { code: 'BAD_LINE', line, message: `${this.#label}line ${line} ${problem}: ${excerpt}` }
      if (this.#heldWarnings) this.#heldWarnings.push(warning)
      else this.#warnings.give(warning)
    }
    if (this.#heldWarnings) this.#refuseEarly(text)
  }

  /** The input has proved to be a trace. */
  accept(): void {
    for (const warning of this.#heldWarnings ?? []) this.#warnings.give(warning)
    this.#heldWarnings = undefined
  }

  /** A trace may be empty, but then it has a header or nothing else. */
  refuseIfNoTrace(hasHeader: boolean): void {
    if (!this.#heldWarnings || this.count === 0) return
    const [likeliest] = [...this.#votes].sort((a, b) => b[1] - a[1])
    if (likeliest && likeliest[1] * 2 >= this.count) throw this.#refusal(likeliest[0])
    if (!hasHeader || this.count >= LINES_TO_REFUSE) throw this.#refusal(`no ftrace event in this text. ${NO_EVENTS}`)
  }

  end(eventCount: number): void {
    this.accept()
    if (this.count === 0) return
    this.#warnings.give({ code: 'BAD_LINES', message: `${this.#label}skipped ${counted(this.count, 'line')} in all` })
    if (this.count <= Math.max(eventCount, LINES_SHOWN)) return
    const share = `only ${grouped(eventCount)} of ${grouped(eventCount + this.count)} lines were understood`
    const message = `${this.#label}${share}, so this may be no ftrace text, or a form that is not supported`
    this.#warnings.give({ code: 'FEW_EVENTS', message })
  }

  #refuseEarly(text: string): void {
    const advice = UNUSABLE_FORMS.find(([pattern]) => pattern.test(text))?.[1]
    if (advice !== undefined) {
      const votes = (this.#votes.get(advice) ?? 0) + 1
      this.#votes.set(advice, votes)
      // A kernel log before a trace may hold a few such lines by chance, so they must also be half of all the bad lines.
      if (votes >= LINES_TO_REFUSE && votes * 2 >= this.count) throw this.#refusal(advice)
    }
    if (this.count >= MAX_LINES_BEFORE_FIRST_EVENT) {
      throw this.#refusal(`no ftrace event in the first ${grouped(this.count)} lines. ${NO_EVENTS}`)
    }
  }

  #refusal(advice: string): TraceError {
    return new TraceError('NOT_A_TRACE', advice)
  }
}
