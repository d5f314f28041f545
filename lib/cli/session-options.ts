// The flags for input and output, which are added to every command's own.
import { group, list, offSwitch, onlyText, onSwitch, positiveDuration, text } from '../api/options/kinds.js'
import type { Option, SettingsOf } from '../api/options/kinds.js'
import { GENERAL } from '../api/options/shared.js'
import { optionalGroups } from '../input/tracepoints.js'
import { usageError } from '../model/errors.js'
import { TRACEPOINT_GROUPS } from '../track/families/index.js'

export const DEFAULT_BUFFER_KB = 4096

const OUTPUT_OPTIONS = group(GENERAL, {
  output: text('write to this file', 'o'),
  quiet: onSwitch('no warnings or progress', 'q'),
})

const LIVE = 'Live tracing (needs root; a COMMAND to trace may follow --):'

export const LIVE_OPTIONS = group(LIVE, {
  events: list(
    `more events: groups (${optionalGroups(TRACEPOINT_GROUPS).join(', ')}) or the kernel's names, with * and ?`,
  ),
  duration: positiveDuration("stop after this long, such as 10s (default: at Ctrl-C, or at the COMMAND's end)"),
  children: onSwitch("only the COMMAND's threads and their descendants"),
  stacks: onSwitch("record the kernel's stack where a thread blocks or sleeps"),
  evidence: offSwitch('leave out the extra events, stacks and kprobes that show why a thread stalled'),
  clock: text('the trace clock, such as mono or boot'),
  bufferSize: kilobytes(`the kernel's buffer for each CPU, such as 512k or 16m (default ${DEFAULT_BUFFER_KB / 1024}m)`),
  save: text('also write the raw text to this file, compressed if it ends in .gz'),
  tracefs: text('where tracefs is mounted'),
})

const LIVE_SWITCH = group(LIVE, { live: onSwitch('trace this machine, in place of reading files') })

export const SESSION_OPTIONS = { ...LIVE_SWITCH, ...LIVE_OPTIONS, ...OUTPUT_OPTIONS }
export type SessionSettings = SettingsOf<typeof SESSION_OPTIONS>

function kilobytes(help: string): Option<number> {
  const parse = (texts: readonly string[], name: string): number => {
    const given = onlyText(texts, name)
    const [, amount, unit = 'k'] = /^([1-9]\d{0,8})(?:([kmg])(?:i?b)?)?$/.exec(given.toLowerCase()) ?? []
    if (amount === undefined) throw usageError(`${name} takes a size such as 512k or 16m, not "${given}"`)
    return Number(amount) * 1024 ** 'kmg'.indexOf(unit)
  }
  return { flag: { help }, parse, check: Number }
}
