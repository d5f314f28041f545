// trace.dat and perf.data are read by their makers' tools, which print them as text.
import { resolve } from 'node:path'
import { PERF_DATA, TRACE_DAT } from '../input/containers/sniff.js'
import type { Bytes, Source } from '../input/sources.js'
import { systemCode, systemReason, TraceError } from '../model/errors.js'
import type { Ending } from './child-output.js'

interface Printer {
  readonly magic: RegExp
  /** The file's path follows. */
  readonly command: readonly [string, ...string[]]
  readonly packages: string
}

const PRINTERS: readonly Printer[] = [
  {
    magic: TRACE_DAT,
    // -l keeps the flags and -t the nanoseconds. The plugin for the scheduler's events would change their states, so
    // -n turns it off. -N would turn off all plugins, and with them every frame of a stack past the eighth.
    command: ['trace-cmd', 'report', '-l', '-t', '-n', 'sched_.*', '-i'],
    packages: 'the package trace-cmd',
  },
  {
    magic: PERF_DATA,
    // +pid alone would drop the call chains.
    command: ['perf', 'script', '--ns', '-F', '+pid,+ip,+sym,+dso', '--show-lost-events', '-i'],
    packages: 'the package linux-perf (Debian), linux-tools-generic (Ubuntu) or perf',
  },
]
const MAGIC_BYTES = 16

/** The text of the file at `path`, if it needs a tool, or else the same source. */
export function printedIfBinary(
  source: Source,
  path: string,
  signal: AbortSignal,
  warn: (text: string) => void,
): Source {
  const head = source.readAt?.(0, MAGIC_BYTES).toString('latin1') ?? ''
  const printer = PRINTERS.find(({ magic }) => magic.test(head))
  if (!printer) return source
  const { command, packages } = printer
  const [tool, action] = command

  const onEnd = ({ error, failure, complaint, hadOutput }: Ending): void => {
    const fail = (problem: string): TraceError =>
      new TraceError('READ_FAILED', `cannot read ${path}: ${problem}`, error)
    const said = complaint && `: ${complaint}`
    if (systemCode(error) === 'ENOENT') throw fail(`it needs ${tool}, which is not on the PATH. Install ${packages}`)
    if (error) throw fail(`${tool} does not start (${systemReason(error)}). It comes with ${packages}`)
    // trace-cmd exits with 0 for some files that are cut short.
    if (failure !== undefined || !hadOutput) {
      const what = `"${tool} ${action}" ${failure === undefined ? 'printed nothing' : `failed (${failure})`}${said}`
      const kept = hadOutput ? ' What it printed before was read.' : ''
      throw fail(`${what}.${kept} The file may be damaged, or need a newer version of ${packages}`)
    }
    if (complaint) warn(`${path}: ${tool} says${said}`)
  }
  const bytes = async function* (): Bytes {
    // No tool takes an absolute path for an option, or for its standard input.
    yield* (await import('./child-output.js')).outputOf([...command, resolve(path)], 'ignore', signal, onEnd)
  }
  return { name: path, bytes: bytes(), signal }
}
