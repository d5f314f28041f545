// Lines that belong to a trace but are no events.
import { MAX_CPUS } from '../model/limits.js'
import type { LostEvent } from '../model/events.js'

// [    9.615413] or <4>[    9.615413][  T129], after a syslog header or none; or the dates of dmesg -T and journalctl
const PRINTK = new RegExp(
  String.raw`^(?:<\d>)?(?:[^[]{15,80} kernel: )?\[ *\d+\.\d{6}\](?:\[ *[TC]\d+\])?(?: |$)` +
    String.raw`|^\[\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}\] |^\w{3} [ \d]\d [\d:]{8} \S+ kernel: `,
)

export function withoutPrintkPrefix(line: string): string {
  return line.replace(PRINTK, '')
}

/* oxlint-disable no-control-regex */
const COLOR = /\x1b\[[\d;]{0,16}m/g
const GREP_COLOR = /\x1b\[[\d;]{0,16}m\x1b\[K/g
const COLORED_LINE = /(?<![^\n])\x1b\[[\d;]{0,16}m[^\n]*/g
/* oxlint-enable no-control-regex */

/** Removes the colours that grep puts around a match, and a pager around a line. Other escapes may be part of a name. */
export function withoutColors(block: string): string {
  if (!block.includes('\x1b[')) return block
  return block.replace(GREP_COLOR, '').replace(COLORED_LINE, line => line.replace(COLOR, ''))
}

/** Files joined with `cat` may each have a byte order mark, and a web page turns the columns' spaces into no-break ones. */
export function withoutPasteMarks(line: string): string {
  const text = line.replace(/^\ufeff/, '')
  return /^#?\s?\u00a0|\u00a0\s?(?:\[\d+\]|\d+\.\d{6}:|\d+\)|\[LOST)/.test(text) ? text.replaceAll('\u00a0', ' ') : text
}

// CPU:2 [LOST 940 EVENTS]      instance: CPU:2 [940 EVENTS DROPPED]
const OVERRUN = /^(?:\S+: +)?CPU:(\d+) \[(?:LOST (?:(\d{1,15}) )?EVENTS|(?:(\d{1,15}) )?EVENTS DROPPED)\]$/
// ##### CPU 2 buffer started ####
const BUFFER_START = /^#+ CPU (\d+) buffer started #+$/

export function parseLoss(text: string): LostEvent | undefined {
  const overrun = OVERRUN.exec(text)
  const cpu = Number((overrun ?? BUFFER_START.exec(text))?.[1])
  if (!(cpu < MAX_CPUS)) return undefined
  const count = overrun?.[2] ?? overrun?.[3]
  return {
    event: 'lost',
    cpu,
    args: { reason: overrun ? 'overrun' : 'buffer_start', count: count === undefined ? undefined : Number(count) },
  }
}

const FRAMING: readonly RegExp[] = [
  /^#/,
  // atrace and hitrace
  /^(?:capturing trace\.\.\.(?: done)?)? ?(?:TRACE:)?$|^done$/,
  // 2026/03/04 10:00:00 start capture, please wait 10s ...
  /^\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d (?!error:).*(?:[tT]race|capture|Recording|args:|[wW]arning:)/,
  // perf script --show-round-events
  /^PERF_RECORD_\w+$/,
  // trace-cmd report
  /^(?:version = \d+|CPU \d+ is empty|cpus=\d+|CPU:\d+ \[SUBBUFFER START\].*)$/,
  // a dump on the console
  /^(?:sysrq: .*ftrace buffer|Dumping ftrace buffer:|\(ftrace buffer empty\)|-{5,})$/,
  // the funcgraph-overrun option, after each exit
  /^\(Overruns: \d+\)$/,
  // function_graph's switch banner: 2)    <idle>-0    =>    cat-126
  /^\d+\) .{1,40} => .{1,40}$/,
]
const ANY_FRAMING = new RegExp(FRAMING.map(({ source }) => source).join('|'))

export function isFraming(text: string): boolean {
  return ANY_FRAMING.test(text)
}

/**
 * Whether a line starts like a stack frame or a row of a process dump, and has nothing that ends a prefix or that
 * `cleanLine` removes. Such lines come in thousands, and need not be tried against every layout.
 */
export function isPlainlyNoEvent(line: string): boolean {
  return /^(?: => |\w+ +\d+ +\d+ )/.test(line) && !/:(?: |$)|[^ -{]/.test(line)
}

/** Old systrace ends its data with a made-up event at time zero. */
export function isSystraceFiller(line: string): boolean {
  return /^ *dummy-0000 +\[000\] 0\.0: /.test(line)
}

// " => try_to_wake_up"
export function parseStackFrame(text: string): string | undefined {
  return text.startsWith('=>') ? text.slice(2).trimStart() : undefined
}

// 2)    <idle>-0    =>    cat-126
const GRAPH_SWITCH = /^(\d{1,4})\) .{1,40} => .{0,30}-(\d{1,9})$/

/** function_graph's banner says which thread's lines follow on a CPU. Without `funcgraph-proc`, the lines do not. */
export function parseGraphSwitch(text: string): { cpu: number; tid: number } | undefined {
  const match = GRAPH_SWITCH.exec(text)
  return match ? { cpu: Number(match[1]), tid: Number(match[2]) } : undefined
}
