// Where a command's data goes: standard output or a file.
import {
  accessSync,
  constants,
  createWriteStream,
  existsSync,
  fstatSync,
  openSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import type { Stats } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Writable } from 'node:stream'
import { systemCode, systemReason, TraceError } from '../model/errors.js'
import { replaceFile } from './replace-file.js'

const STDOUT = 1
export const STDERR = 2
/** Pipes are written in pieces of this size, so that a slow reader's progress is seen and it is not taken for stuck. */
const PIECE_BYTES = 16 * 1024

/** The reader closed the pipe early, as `head` does. */
export class ClosedPipe extends Error {}

let stderr: Writable | undefined

/** A message that cannot be written is dropped. The stream is made at its first use, which saves 3 ms of a silent run. */
export function standardError(): Writable {
  return (stderr ??= process.stderr.on('error', () => {}))
}

export class Output {
  /** Whether the first write is the whole result. An existing file is then kept until that write has succeeded. */
  isWrittenAtOnce: boolean = false
  readonly #path: string | undefined
  /** A descriptor for a file. A pipe or a terminal gets a stream, since a blocking write would delay signals. */
  #target: number | Writable | undefined

  constructor(path: string | undefined) {
    this.#path = path === '-' ? undefined : path
  }

  get isStdout(): boolean {
    return this.#path === undefined
  }

  get isTerminal(): boolean {
    return this.isStdout && process.stdout.isTTY === true
  }

  get #isPipe(): boolean {
    return statsOf(this.#path ?? STDOUT)?.isFIFO() === true
  }

  /** A pipe counts too, because its reader, such as jq, usually prints on the same terminal. */
  get mayReachTerminal(): boolean {
    return this.isTerminal || this.#isPipe
  }

  get hasColor(): boolean {
    return this.isTerminal && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  }

  /** The width for text: the terminal's, and 80 in a file or pipe. */
  get columns(): number {
    return (this.isTerminal && process.stdout.columns) || 80
  }

  get rows(): number {
    return process.stdout.rows || 24
  }

  isSameAs(other: Output): boolean {
    const isSamePath = (this.#path && resolve(this.#path)) === (other.#path && resolve(other.#path))
    return isSamePath || this.overwrites(other.#path ?? STDOUT)
  }

  /** Whether writing here would destroy that input. */
  overwrites(input: string | number): boolean {
    const [read, written] = [statsOf(input), statsOf(this.#path ?? STDOUT)]
    return read?.isFile() === true && read.dev === written?.dev && read.ino === written.ino
  }

  /** Fails now, without touching the file. A failure at a summary's only write would waste a piped input. */
  checkWritable(): void {
    const path = this.#path
    if (path === undefined) return
    try {
      if (statsOf(path)?.isDirectory()) throw new Error('it is a directory')
      const isNewFile = !existsSync(path) && path !== '' && !path.endsWith('/')
      // With the slash, this also fails if the parent is a file and not a folder.
      accessSync(isNewFile ? `${dirname(path)}/` : path, constants.W_OK)
    } catch (error) {
      throw this.#failure(error)
    }
  }

  /** Empties an existing file. Usually the first write calls this, so a refused input leaves the file as it was. */
  open(): number | Writable {
    try {
      return (this.#target ??= this.#openTarget())
    } catch (error) {
      throw this.#failure(error)
    }
  }

  async write(bytes: Buffer, onProgress?: () => void): Promise<void> {
    try {
      if (this.isWrittenAtOnce && this.#path !== undefined && this.#target === undefined) {
        this.#target = replaceFile(this.#path, bytes)
        if (this.#target !== undefined) return onProgress?.()
      }
      const target = (this.#target ??= this.#openTarget())
      // Unlike process.stdout, this notices a short write to a full disk.
      if (typeof target === 'number') {
        writeFileSync(target, bytes)
        return onProgress?.()
      }
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        const piece = bytes.subarray(at, at + PIECE_BYTES)
        await new Promise<void>((done, fail) => target.write(piece, error => (error ? fail(error) : done())))
        onProgress?.()
      }
    } catch (error) {
      throw this.#failure(error)
    }
  }

  #openTarget(): number | Writable {
    const path = this.#path
    const canBlock = this.mayReachTerminal || statsOf(path ?? STDOUT)?.isSocket()
    if (!canBlock) return path === undefined ? STDOUT : openSync(path, 'w')
    // The 'error' event can be ignored, since `write` gets the same error in its callback.
    return (path === undefined ? process.stdout : createWriteStream(path)).on('error', () => {})
  }

  #failure(error: unknown): Error {
    if (systemCode(error) === 'EPIPE' || systemCode(error) === 'ECONNRESET') return new ClosedPipe()
    return new TraceError('WRITE_FAILED', `cannot write ${this.#path ?? 'the output'}: ${systemReason(error)}`, error)
  }
}

export function statsOf(file: string | number): Stats | undefined {
  try {
    return typeof file === 'number' ? fstatSync(file) : statSync(file)
  } catch {
    return undefined
  }
}
