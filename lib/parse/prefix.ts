// The part of a line before the event's name, in every dialect.
import { MAX_CPUS } from '../model/limits.js'
import { isHarmonyOsIdle } from '../model/harmony-os.js'
import type { Context, EventPrefix } from '../model/events.js'
import { splitBody, splitGraphBody } from './body.js'
import type { Body } from './body.js'
import { isId } from './fields.js'
import { splitPerfBody } from './perf-script.js'
import { intern } from './names.js'

export interface PrefixedLine extends EventPrefix {
  isTicks: boolean
  /** Whether `perf script` printed it, so that a call chain may follow. */
  isPerf: boolean
  /** Whether it has function_graph's columns. */
  isGraph: boolean
  /** Whether its time counts from the buffer's start, as in the latency format. */
  isRelative: boolean
  /** The name as printed, with its padding. */
  nameColumn: string
  body: Body
}

type Groups = Record<string, string | undefined>

/** Patterns see only this much of a line, which keeps them linear in its length. */
const MAX_PREFIX_LENGTH = 200

// Greedy within the kernel's 15 bytes, since a name can be "a-1 [002] 3.4: ".
const KERNEL_NAME = '(?<name>.{0,15})'
// Android's tools print longer names. Text that holds a timestamp or a field is a payload, and no name.
const LONG_NAME_CHARACTER = String.raw`(?:(?!\.\d{6}|\dus.?:|comm=).)`
const LONG_NAME = `(?<name>(?!#)${LONG_NAME_CHARACTER}{16,100}?)`
const tgid = (group: string): string => String.raw`(?:\( *(?<${group}>\d+|-+)\)\s*)?`
const FLAGS = String.raw`(?<flags>[.a-zA-Z][.\w]{2,8})`
// trace-cmd report -R prints the flags as a number.
const FLAG_BITS = String.raw`-(?<flagBits>0x[\da-f]{1,2})`
const TIME = String.raw`(?<time>\d{1,10}\.\d{6,9}|\d{1,20})`
// trace-cmd report --ts-diff adds (+N).
const END = String.raw`:(?: +\(\+\d+\))?(?:\s|$)`

const AFTER_NAME: readonly string[] = [
  // a-11 (   10) [001] d..2. 10.000100:
  String.raw`-(?<tid>\d+)\s+${tgid('pid')}\[(?<cpu>\d+)\]\s*${tgid('latePid')}(?:(?:${FLAGS}|${FLAG_BITS})\s+)?${TIME}${END}`,
  // a-11   1d..2.  259us+:
  String.raw`-(?<tid>\d+)\s+(?<cpu>\d+)(?:${FLAGS}|${FLAG_BITS})\s+(?:(?<micros>\d{1,15})us[ +!#*@$]?|${TIME})${END}`,
  // a  11  1 9 00000002 0000000f [00565064] 617.041ms (+0.115ms):
  String.raw`(?:(?<! ) +|^)(?<tid>\d+) +(?<cpu>\d+) (?<flagBits>\d+) [\da-f]{8} [\da-f]{8} ` +
    String.raw`\[(?<hexMicros>[\da-f]{8,13})\] [\d.]+ms \(\+[\d.]+ms\)${END}`,
]
const LAYOUTS = [KERNEL_NAME, LONG_NAME].flatMap(name => AFTER_NAME.map(rest => new RegExp(`^${name}${rest}`, 's')))

// 5.830097 |   2)  workloa-127   |  d..2. | + 33.440 us   |  /* sched_waking: comm=cat ... */
//     67 us |   0)    <idle>-0    |  dNs. |   0.721 us    |  ttwu_stat();      from irqsoff and wakeup, with display-graph
// Each column after the CPU can be switched off. A bar inside a comment, as in "/* C|11|cpu-1|5 */", ends none.
const FUNCTION_GRAPH = new RegExp(
  String.raw`^(?:${TIME}|(?<micros>\d{1,15}) us) \| +(?<cpu>\d+)\) (?: *(?<name>.{0,15})-(?<tid>\d+) +\| )?(?: *${FLAGS} \| )?` +
    String.raw`(?: *(?<duration>[^|/ ][^|/]{0,19})?\||(?= *[a-zA-Z_}/=<])(?<noDuration>))`,
  's',
)

//      disk-write   137/304   [001]     7.410388536:
// A task that has exited is ":-1" with the tid -1. The CPU has no brackets with -L. Then come -F +misc and +tod.
const PERF = new RegExp(
  String.raw`^(?:(?<name>(?:.{0,14}?|${LONG_NAME_CHARACTER}{15,63}?)[^ ]) +)??(?:(?<pid>-?\d+)\/)?(?<tid>\d+|(?<=\/|:-1 +)-1) +` +
    String.raw`(?:\[(?=\d+\])|(?=\d{1,3} ))(?<cpu>\d+)\]? +(?:[KUHGgMESp]+ +)?(?:[\d-]{10} [\d:.]{8,18} +)?(?<time>\d{1,10}\.\d{6,9}): +`,
  's',
)
/** A part of every such line. It spares other traces the whole pattern, which is slow to compile and to fail. */
const PERF_TID_AND_CPU = /(?:^|[ /])-?\d+ +\[?\d/

export function parsePrefix(line: string): PrefixedLine | undefined {
  const text = line.trimStart()
  const head = text.slice(0, MAX_PREFIX_LENGTH)
  // This comes first, because the kernel's layout would read ":-1    -1 [001]" as tid 1.
  const perf = PERF_TID_AND_CPU.test(head) ? PERF.exec(head) : null
  if (perf?.groups) return perfLine(perf.groups, line.slice(0, line.length - text.length), text.slice(perf[0].length))
  for (const layout of LAYOUTS) {
    const match = layout.exec(head)
    // A match of 16 characters or fewer may be a thread's name that imitates a prefix, so another layout wins over it.
    if (!match?.groups || (match[0].length <= 16 && LAYOUTS.slice(1).some(other => other.test(head)))) continue
    const nameColumn = line.slice(0, line.length - text.length) + match.groups.name
    return prefixedLine(match.groups, nameColumn, splitBody(text.slice(match[0].length).trimStart()))
  }
  const graph = FUNCTION_GRAPH.exec(head)
  return graph?.groups && graphLine(graph.groups, text.slice(graph[0].length))
}

function graphLine(groups: Groups, text: string): PrefixedLine | undefined {
  // The indentation is counted from the two spaces that end the duration's column, so a line without that column gets them.
  const indented = groups.noDuration === undefined ? text : `  ${text}`
  const line = prefixedLine(groups, '', splitGraphBody(groups.duration ?? '', indented))
  if (line) line.isGraph = true
  return line
}

// a-11   1d..2.  259us!: <stack trace>
export function isRelativeStack({ isRelative, body }: PrefixedLine): boolean {
  return isRelative && body.name === 'kernel_stack'
}

function perfLine(groups: Groups, indent: string, text: string): PrefixedLine | undefined {
  const body = splitPerfBody(text)
  const known = groups.tid === '-1' ? { cpu: groups.cpu, time: groups.time } : groups
  const line = body && prefixedLine(known, indent + (groups.name ?? ''), body)
  if (line) line.isPerf = true
  return line
}

function prefixedLine(groups: Groups, nameColumn: string, body: Body): PrefixedLine | undefined {
  const cpu = Number(groups.cpu)
  const printedTid = groups.tid === undefined ? undefined : Number(groups.tid)
  if (cpu >= MAX_CPUS || !isId(printedTid ?? 0)) return undefined
  const comm = groups.name === undefined ? undefined : commOf(groups.name, nameColumn, printedTid)
  const tid = isHarmonyOsIdle(comm) ? 0 : printedTid
  const pid = Number(groups.pid ?? groups.latePid)
  return {
    ts: timeOf(groups),
    cpu,
    tid,
    pid: isId(pid) && pid > 0 ? pid : undefined,
    comm,
    context: groups.flagBits === undefined ? contextOfFlags(groups.flags) : contextOfBits(Number(groups.flagBits)),
    isTicks: groups.time !== undefined && !groups.time.includes('.'),
    isPerf: false,
    isGraph: false,
    isRelative: groups.micros !== undefined,
    nameColumn,
    body,
  }
}

// trace-cmd with several buffers: "instance:           a-11"
const INSTANCE = /^[\w.-]+: (?=.{16}$| +\S)/s

function commOf(printed: string, nameColumn: string, tid: number | undefined): string | undefined {
  const name = (nameColumn.length > 16 ? printed.replace(INSTANCE, '') : printed).trimStart()
  // How the kernel, traceconv, hitrace and perf print a name that they do not know.
  const isUnknown = name === '<...>' || name === '<unknown>' || name === `<${tid}>` || name === `:${tid}`
  return isUnknown ? undefined : intern(name)
}

function timeOf({ time, micros, hexMicros }: Groups): number {
  if (time === undefined) return Number(micros ?? `0x${hexMicros}`) * 1000
  const dot = time.indexOf('.')
  // Parsing all the digits at once rounds correctly; multiplying a parsed fraction does not.
  return Number(dot < 0 ? time : time.slice(0, dot) + time.slice(dot + 1).padEnd(9, '0'))
}

export function contextOfFlags(flags: string | undefined): Context | undefined {
  // Perfetto's exporter and HarmonyOS print four dots whatever the context.
  if (flags === undefined || flags === '....') return undefined
  // Only the context column uses these letters, so its position does not matter.
  if (/[zZ]/.test(flags)) return 'nmi'
  if (/[hH]/.test(flags)) return 'hardirq'
  return flags.includes('s') ? 'softirq' : 'task'
}

function contextOfBits(bits: number): Context {
  if (bits & 0x40) return 'nmi'
  if (bits & 0x08) return 'hardirq'
  return bits & 0x10 ? 'softirq' : 'task'
}
