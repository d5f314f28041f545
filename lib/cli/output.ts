// Where a command's data goes: standard output or a file.
import { fstatSync, openSync, statSync, writeFileSync } from 'node:fs'
import type { Stats } from 'node:fs'
import { resolve } from 'node:path'
import { isatty } from 'node:tty'
import { systemCode, systemReason, TraceError } from '../errors.js'

const STDOUT = 1

/** The reader has had enough, as `head` does. */
export class ClosedPipe extends Error {}

export class Output {
  readonly #path: string | undefined
  /** Undefined for a pipe or a terminal, which go through process.stdout so that waiting for them blocks nothing. */
  #fd: number | undefined
  #isOpen: boolean = false

  constructor(path: string | undefined) {
    this.#path = path === '-' ? undefined : path
  }

  get isTerminal(): boolean {
    return this.#path === undefined && isatty(STDOUT)
  }

  get isPipe(): boolean {
    return statsOf(this.#path ?? STDOUT)?.isFIFO() === true
  }

  get hasColor(): boolean {
    return this.isTerminal && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  }

  get rows(): number {
    return process.stdout.rows || 24
  }

  isSameAs(other: Output): boolean {
    return (this.#path && resolve(this.#path)) === (other.#path && resolve(other.#path))
  }

  /** Whether writing here would destroy that input. */
  overwrites(input: string | number): boolean {
    const [read, written] = [statsOf(input), statsOf(this.#path ?? STDOUT)]
    return read?.isFile() === true && read.dev === written?.dev && read.ino === written.ino
  }

  /** Writing opens it too. Until then an existing file is left as it is, in case the input is refused. */
  open(): void {
    if (this.#isOpen) return
    this.#isOpen = true
    try {
      if (this.#path !== undefined) this.#fd = openSync(this.#path, 'w')
      else if (!isatty(STDOUT) && !fstatSync(STDOUT).isFIFO() && !fstatSync(STDOUT).isSocket()) this.#fd = STDOUT
      // Errors also reach the callback of the write that met them.
      else process.stdout.on('error', () => {})
    } catch (error) {
      throw this.#failure(error)
    }
  }

  async write(bytes: Buffer): Promise<void> {
    this.open()
    try {
      // Unlike process.stdout, this notices a short write to a full disk.
      if (this.#fd !== undefined) writeFileSync(this.#fd, bytes)
      else await new Promise<void>((done, fail) => process.stdout.write(bytes, error => (error ? fail(error) : done())))
    } catch (error) {
      throw this.#failure(error)
    }
  }

  #failure(error: unknown): Error {
    if (systemCode(error) === 'EPIPE' || systemCode(error) === 'ECONNRESET') return new ClosedPipe()
    return new TraceError('WRITE_FAILED', `cannot write ${this.#path ?? 'the output'}: ${systemReason(error)}`, error)
  }
}

function statsOf(file: string | number): Stats | undefined {
  try {
    return typeof file === 'number' ? fstatSync(file) : statSync(file)
  } catch {
    return undefined
  }
}
