// The program after `--`. A live trace lasts as long as it runs.
import { spawn } from 'node:child_process'
import type { ChildProcess } from 'node:child_process'
import { constants } from 'node:os'
import { systemCode, TraceError } from '../model/errors.js'
import { STDERR } from './output.js'

/** The statuses that a shell gives. */
const [CANNOT_RUN, NOT_FOUND, KILLED_BY_SIGNAL] = [126, 127, 128]

export class TracedCommand {
  /** Undefined until it has ended. */
  status: number | undefined
  readonly #words: readonly string[]
  #child: ChildProcess | undefined

  constructor(words: readonly string[]) {
    this.#words = words
  }

  get isRunning(): boolean {
    return this.#child?.pid !== undefined && this.status === undefined
  }

  /** Resolves when it has ended, and rejects if it cannot be started. */
  async run(mayUseStdout: boolean): Promise<void> {
    const [program = '', ...args] = this.#words
    try {
      this.status = await new Promise<number>((resolve, reject) => {
        this.#child = spawn(program, args, { stdio: ['inherit', mayUseStdout ? 'inherit' : STDERR, 'inherit'] })
        this.#child.on('error', reject)
        this.#child.on('exit', (code, signal) => resolve(code ?? KILLED_BY_SIGNAL + constants.signals[signal!]))
        // A command that ignores `kill` must not keep us from exiting.
        this.#child.unref()
      })
    } catch (error) {
      const code = systemCode(error)
      this.status = code === 'ENOENT' ? NOT_FOUND : CANNOT_RUN
      const reason = code === 'ENOENT' ? 'command not found' : code === 'EACCES' ? 'permission denied' : code
      throw new TraceError('READ_FAILED', `cannot run "${program}": ${reason}`, error)
    }
  }

  kill(signal: NodeJS.Signals): void {
    if (this.isRunning) this.#child?.kill(signal)
  }
}
