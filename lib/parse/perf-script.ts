// What `perf script` prints differently from the kernel: the event's name, its own records, and call chains.
import type { Body } from './body.js'

//   1 sched:sched_switch: ...      250000 cpu-clock:pppH: ...      PERF_RECORD_LOST lost 12
const EVENT =
  /^(?:\d+ +)?(?:(?<record>PERF_RECORD_\w+)|\w+:(?<tracepoint>\w+)(?:[/:]\S*)?:(?: +|$)|(?<sample>[\w.-]+)(?:[/:]\S*)?:(?: +|$))/
/** What follows the colon in the name of a sample, as in "cycles:ppp". */
const MODIFIERS = /^[ukhpIGHPSDWeb]+$/
// -F +ip,+sym adds the innermost frame: " ffffffff97ad7c26 __traceiter_sched_waking ([kernel.kallsyms])"
const FRAME_AFTER_PAYLOAD = / [\da-f]{8,16} \S{1,512} \([[/][^()]{1,512}\)$/

/** Undefined if the line names no event. A sample is named by its counter, and a record as printed. */
export function splitPerfBody(text: string): Body | undefined {
  const match = EVENT.exec(text)
  if (!match?.groups) return undefined
  const { record, tracepoint, sample } = match.groups
  const payload = text.slice(match[0].length)
  if (tracepoint === undefined) return { name: record ?? sample!, payload }
  if (MODIFIERS.test(tracepoint)) return { name: /([\w-]+):/.exec(text)![1]!, payload }
  return { name: tracepoint, payload: payload.endsWith(')') ? payload.replace(FRAME_AFTER_PAYLOAD, '') : payload }
}

/** One of perf's own records, which options such as --show-task-events print among the events. */
export function isPerfRecord({ name }: Body): boolean {
  return name.startsWith('PERF_RECORD_')
}

/** How many events a record says were lost. Undefined for any other record. */
export function lostCountOf({ name, payload }: Body): number | undefined {
  const count = name === 'PERF_RECORD_LOST' ? /\d{1,15}/.exec(payload) : null
  return count ? Number(count[0]) : undefined
}

//         ffffffff9845b59a schedule+0x5a ([kernel.kallsyms])
const FRAME = /^\s*([\da-f]{1,16})(?: (.*))?$/
/** Symbols and paths may both hold spaces and parentheses. */
const FILE_START = / \((?:[[/]|[^ ()]+\)$)/
const KERNEL_ADDRESS = /^ff[\da-f]{14}$/
// [kernel.kallsyms]      [ext4]      /lib/modules/6.1.0/ext4.ko.xz      /boot/vmlinux-6.1.0
const KERNEL_FILE = /^\[(?!unknown\])[\w.-]+\]$|\.ko(?:\.\w+)?$|(?:^|\/)vmlinux[^/]*$/
/** Parts of a process's memory whose names look like those of kernel modules. */
const USER_MAPPING = /^\[(?:vdso\w*|vsyscall|vvar|vectors|sigpage|uprobes|stack|heap|anon|JIT)\]/
// Under a frame, -F +srcline prints "  core.c:100", "  ??:0" or "  libc.so.6[8a3b2]", and -F +srccode "|100    x = 1;".
const SOURCE_LINE = /^ {2}(?! ).{0,512}(?::[\d?]+|\[[\da-f]+\])(?: \((?:inlined|discriminator \d+)\))?$|^\|\d+(?: |$)/

export interface StackLine {
  readonly name: 'kernel_stack' | 'user_stack' | 'stack_frame'
  readonly text: string
}

interface Frame extends StackLine {
  readonly looksLikeKernel: boolean
}

/** The frames under one event. They become the lines that the kernel prints for its own stacks. */
export class CallChain {
  #stack: 'kernel_stack' | 'user_stack' | undefined

  /** Undefined if the line is no part of a call chain. */
  read(line: string): StackLine[] | undefined {
    if (!line.startsWith('\t') && SOURCE_LINE.test(line)) return []
    const frame = knownFrames.get(line) ?? remember(line, parseFrame(line))
    if (!frame) return undefined
    // The kernel's frames come first, so an odd address among the user's frames is not the kernel's.
    const isKernel = frame.looksLikeKernel && this.#stack !== 'user_stack'
    const stack = isKernel ? 'kernel_stack' : 'user_stack'
    if (stack === this.#stack) return [frame]
    this.#stack = stack
    return [{ name: stack, text: isKernel ? '<stack trace>' : '<user stack trace>' }, frame]
  }
}

// The same few frames make up most of the text. The two limits together cap the table at about 8 MB.
const MAX_KNOWN_FRAMES = 8192
const MAX_KNOWN_LENGTH = 256
const knownFrames = new Map<string, Frame>()

function remember(line: string, frame: Frame | undefined): Frame | undefined {
  if (knownFrames.size >= MAX_KNOWN_FRAMES) knownFrames.clear()
  if (frame && line.length <= MAX_KNOWN_LENGTH) knownFrames.set(line, frame)
  return frame
}

function parseFrame(line: string): Frame | undefined {
  const match = FRAME.exec(line)
  if (!match) return undefined
  const [, address = '', rest = ''] = match
  const fileStart = rest.endsWith(')') ? ` ${rest}`.search(FILE_START) : -1
  const file = fileStart < 0 ? '' : rest.slice(fileStart + 1, -1)
  const symbol = (fileStart < 0 ? rest : rest.slice(0, fileStart)).trimEnd().replace(/\+0x[\da-f]+$/, '')
  const looksLikeKernel = !USER_MAPPING.test(file) && (KERNEL_ADDRESS.test(address) || KERNEL_FILE.test(file))
  return { name: 'stack_frame', text: frameName(address, symbol, file), looksLikeKernel }
}

/** A frame without a symbol is shown as the kernel shows one: "/bin/sh[+0x4a627]", or else by its address. */
function frameName(address: string, symbol: string, file: string): string {
  if (symbol !== '' && symbol !== '[unknown]') return symbol
  return file.startsWith('/') ? `${file}[+0x${address}]` : `0x${address}`
}
