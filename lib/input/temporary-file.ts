// A file for input that must be read more than once, or from its end.
import { randomUUID } from 'node:crypto'
import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { systemReason, TraceError } from '../model/errors.js'
import { readAt } from './sources.js'

export class TemporaryFile {
  readonly fd: number
  size: number = 0
  readonly #content: string
  readonly #wayRound: string

  /** For the message of a failure: `content` is what is copied, and `wayRound` is how to do without the copy. */
  constructor(content: string, wayRound: string) {
    this.#content = content
    this.#wayRound = wayRound
    const path = join(tmpdir(), `ftrace-stream-${randomUUID()}`)
    this.fd = this.#try(() => openSync(path, 'wx+', 0o600))
    // Without a name, the file leaves nothing behind however the process ends.
    unlinkSync(path)
  }

  append(bytes: Buffer): void {
    this.#try(() => writeFileSync(this.fd, bytes))
    this.size += bytes.length
  }

  /** Gives fewer bytes at the end of the file. */
  read(position: number, length: number): Buffer {
    return readAt(this.fd, position, length, `the copy of ${this.#content}`)
  }

  close(): void {
    closeSync(this.fd)
  }

  #try<Result>(action: () => Result): Result {
    try {
      return action()
    } catch (error) {
      const problem = `cannot copy ${this.#content} to ${tmpdir()}: ${systemReason(error)}`
      throw new TraceError('READ_FAILED', `${problem}. Set TMPDIR, or ${this.#wayRound}`, error)
    }
  }
}
