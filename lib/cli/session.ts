// One run of a command. It handles the inputs, stderr, signals and the exit status.
import { setMaxListeners } from 'node:events'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { isatty } from 'node:tty'
import type { OptionTable, SettingsOf } from '../api/options/kinds.js'
import { TraceError, usageError } from '../model/errors.js'
import { openFile } from '../input/sources.js'
import type { Bytes, Source } from '../input/sources.js'
import { printable } from '../output/text.js'
import type { Warning } from '../model/warnings.js'
import { giveBack } from '../output/ndjson/spare-buffers.js'
import type { Command } from './command.js'
import { tuneEngine } from './engine.js'
import type { TextInput } from '../pipeline/pipeline.js'
import type { SessionSettings } from './session-options.js'
import type { LiveInput } from './live.js'
import { ClosedPipe, Output, standardError, statsOf, STDERR } from './output.js'
import { printedIfBinary } from './printers.js'
import type { Progress } from './progress.js'
import { openStdin, STDIN } from './stdin.js'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
/** These end the process at once, as Ctrl-\ does, but must not leave a live instance tracing. */
const FATAL_SIGNALS = ['SIGQUIT', 'SIGUSR2', 'SIGALRM', 'SIGVTALRM', 'SIGXCPU'] as const
/** A pipe is read for this long after a signal. Ctrl-C also ends its writer, whose last lines may be unread. */
const PIPE_GRACE_MS = 200
/** How long to wait for a signal at the end of a pipe. The end can be seen just before the signal that caused it. */
const SIGNAL_LAG_MS = 5
/** After a signal, the run is given up when nothing has been read, written or worked out for 3 seconds. */
const GIVE_UP_AFTER = { ticks: 6, tickMs: 500, idleMicros: 20_000 }
/** After a signal, the analyses may work for this much CPU time. */
const LAST_WORK = { micros: 500_000, checkEveryMs: 100 }
/** These can look like regular files, but another command would not find the same text there. */
const READ_ONCE = /^(?:-$|\/dev\/(?:stdin|fd\/)|\/sys\/.*_pipe$)/
const PROGRESS_FROM_BYTES = 20e6

/** One command line, parsed and checked. */
export interface Invocation {
  readonly command: Command
  /** The values of the command's own options. */
  readonly settings: SettingsOf<OptionTable>
  readonly session: SessionSettings
  readonly files: readonly string[]
  /** A program to trace, with its arguments. Empty if there is none. */
  readonly tracedCommand: readonly string[]
}

class Interrupted extends Error {}

/** No FILE was given, and nothing is piped in. */
export class NoInput extends Error {}

export function complain(message: string): void {
  standardError().write(`ftrace-stream: ${printable(message)}\n`)
}

export class Session {
  readonly output: Output
  /** The files that `openInput` opened, as the command line names them. */
  files: readonly string[] = []
  readonly #invocation: Invocation
  readonly #reading = new AbortController()
  readonly #outOfTime = new AbortController()
  /** The CPU time at the signal, or at a live run's last read after it. */
  #lastWorkFrom: NodeJS.CpuUsage | undefined
  readonly #cleanups: (() => void)[] = []
  #interrupt: (signal: NodeJS.Signals) => void = () => this.#stopReading()
  #signal: NodeJS.Signals | undefined
  #ticksWithoutProgress: number = 0
  #progress: Progress | undefined
  #live: LiveInput | undefined

  constructor(invocation: Invocation) {
    this.#invocation = invocation
    this.output = new Output(invocation.session.output)
    // Each file listens, and there may be one for each CPU.
    setMaxListeners(0, this.#reading.signal)
  }

  /** Aborted when the run is interrupted or over. */
  get signal(): AbortSignal {
    return this.#reading.signal
  }

  /** The files in which another command can read this run's input. Undefined for a pipe, or an unsaved live trace. */
  get keptFiles(): readonly string[] | undefined {
    const { save } = this.#invocation.session
    const files = save === undefined ? this.files : [save]
    const isKept = (file: string): boolean => !READ_ONCE.test(file) && statsOf(file)?.isFile() === true
    return files.length > 0 && files.every(isKept) ? files : undefined
  }

  readonly onWarning = ({ message }: Pick<Warning, 'message'>): void => {
    if (this.#invocation.session.quiet) return
    if (this.#progress) standardError().write('\r\x1b[K')
    complain(`warning: ${message}`)
  }

  readonly #onProgress = (): void => {
    this.#ticksWithoutProgress = 0
  }

  /** The files, standard input or this machine's tracer, as the command line says. */
  async openInput({ writesOnlyAtEnd = false }: { writesOnlyAtEnd?: boolean } = {}): Promise<TextInput> {
    this.output.isWrittenAtOnce = writesOnlyAtEnd
    const live = this.#live
    if (!live) return { sources: await this.#openFiles(this.#invocation.files, writesOnlyAtEnd) }
    this.#reading.signal.throwIfAborted()
    this.#cleanups.push(() => live.close())
    this.#interrupt = signal => live.interrupt(signal)
    const onProgress = (): void => {
      this.#onProgress()
      this.#lastWorkFrom &&= process.cpuUsage()
    }
    return { sources: [live.open({ output: this.output, onWarning: this.onWarning, onProgress })] }
  }

  async #openFiles(files: readonly string[], writesOnlyAtEnd: boolean): Promise<Source[]> {
    if (files.length === 0 && isatty(STDIN)) throw new NoInput()
    if (files.filter(file => file === '-').length > 1) throw usageError('standard input can be read only once')
    this.files = files
    const sources = (files.length === 0 ? ['-'] : files).map(file => this.#open(file))
    this.output.checkWritable()

    const total = sources.reduce((sum, { size }) => sum + (size ?? NaN), 0)
    const isInTheWay = this.output.mayReachTerminal && !writesOnlyAtEnd
    if (!(total >= PROGRESS_FROM_BYTES) || isInTheWay || !isatty(STDERR) || this.#invocation.session.quiet)
      return sources
    const progress = new (await import('./progress.js')).Progress(total)
    this.#progress = progress
    this.#cleanups.push(() => progress.stop())
    return sources.map(source => progress.watch(source))
  }

  /** Sets the exit status, or ends the process by the signal that it got. Usage errors are the caller's. */
  async run(): Promise<void> {
    const { command, settings, session, tracedCommand } = this.#invocation
    tuneEngine()
    if (session.live) this.#live = new (await import('./live.js')).LiveInput(session, tracedCommand)
    process.on('exit', () => this.#cleanUp())
    for (const signal of SIGNALS) process.on(signal, () => this.#onSignal(signal))
    if (this.#live) for (const signal of FATAL_SIGNALS) process.on(signal, () => this.#die(signal))
    try {
      const ofRun = { onWarning: this.onWarning, live: this.#live, outOfTime: this.#outOfTime.signal }
      await this.#write(await command.run({ ...settings, ...ofRun }, this))
    } catch (error) {
      this.#progress?.stop()
      this.report(error)
      await this.#live?.drain().catch((late: unknown) => this.report(late))
    } finally {
      this.#cleanUp()
    }
    if (this.#signal) this.#die(this.#signal)
    else if (this.#live?.commandStatus) process.exitCode = this.#live.commandStatus
  }

  /** Opens the file even for an empty result, or an earlier run's output would stay there and look like this one's. */
  async #write(chunks: AsyncIterable<Buffer>): Promise<void> {
    try {
      for await (const bytes of chunks) {
        if (this.#progress && this.output.mayReachTerminal) this.#progress.stop()
        await this.output.write(bytes, this.#onProgress)
        giveBack(bytes)
      }
    } catch (error) {
      if (error instanceof Interrupted || (error instanceof TraceError && error.code === 'STRICT')) this.output.open()
      throw error
    }
    this.output.open()
  }

  #open(file: string): Source {
    const isStdin = file === '-'
    if (this.output.overwrites(isStdin ? STDIN : file))
      throw usageError(`the output would overwrite the input ${isStdin ? '' : file}`.trim())
    const { signal } = this.#reading
    const source = { ...(isStdin ? openStdin(signal) : openFile(file, signal)), signal }
    if (source.size !== undefined) return printedIfBinary(source, file, signal, message => this.onWarning({ message }))
    this.#interrupt = (): void => void setTimeout(() => this.#stopReading(), PIPE_GRACE_MS)
    return { ...source, bytes: this.#endingAsInterrupted(source.bytes) }
  }

  /** Fails if the pipe ended because of a signal, so that half a last line from the killed writer is dropped. */
  async *#endingAsInterrupted(bytes: Bytes): Bytes {
    yield* bytes
    await sleep(SIGNAL_LAG_MS)
    await nextTurn()
    if (this.#signal) throw new Interrupted()
  }

  #stopReading(): void {
    this.#reading.abort(new Interrupted())
  }

  #onSignal(signal: NodeJS.Signals): void {
    // sudo passes Ctrl-C on, so one key press can arrive twice. The timer below ends a run that is stuck.
    if (this.#signal) return
    this.#signal = signal
    // The wait is counted in several ticks, because one timer would also fire after a long computation of our own.
    let atLastTick = process.cpuUsage()
    setInterval(() => {
      const hasWorked = process.cpuUsage(atLastTick).user > GIVE_UP_AFTER.idleMicros
      atLastTick = process.cpuUsage()
      if (!hasWorked && ++this.#ticksWithoutProgress >= GIVE_UP_AFTER.ticks) this.#die(signal)
    }, GIVE_UP_AFTER.tickMs)
    this.#lastWorkFrom = process.cpuUsage()
    setInterval(() => {
      if (process.cpuUsage(this.#lastWorkFrom).user > LAST_WORK.micros) this.#outOfTime.abort()
    }, LAST_WORK.checkEveryMs)
    this.#interrupt(signal)
  }

  /** Says what failed, and sets the exit status. A command calls it for a failure that does not end the run. */
  report(error: unknown): void {
    if (error instanceof ClosedPipe || error instanceof Interrupted) return
    if (!(error instanceof TraceError) || error.code === 'BAD_OPTION') throw error
    complain(error.message)
    process.exitCode = 1
  }

  #cleanUp(): void {
    this.#stopReading()
    for (const cleanup of this.#cleanups.splice(0)) {
      try {
        cleanup()
      } catch (error) {
        this.report(error)
      }
    }
  }

  #die(signal: NodeJS.Signals): void {
    this.#cleanUp()
    process.removeAllListeners(signal)
    process.kill(process.pid, signal)
  }
}
