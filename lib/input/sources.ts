// Where bytes come from. Each source ends with its signal's reason as soon as that is aborted, even while it waits.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs'
import { Socket } from 'node:net'
import { addAbortSignal, Readable } from 'node:stream'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { systemCode, systemReason, TraceError } from '../model/errors.js'

export type Bytes = AsyncIterable<Uint8Array | string>

/** Gives fewer bytes at the end of the file. */
export type ReadAt = (position: number, length: number) => Buffer

export interface Source {
  /** For messages. */
  readonly name?: string
  /** The size of a regular file. */
  readonly size?: number
  readonly bytes: Bytes
  /** Reads a part of a regular file again. */
  readonly readAt?: ReadAt
  /** Tells a progress bar that work follows the reading of `bytes`. The result takes the share of it that is done. */
  readonly addSecondPass?: () => (share: number) => void
  /** An abort also drops the compressed bytes that were read but are not yet unpacked. */
  readonly signal?: AbortSignal
}

/** V8 allocates strings of 128 KB or more slowly. A chunk stays under that, even with the last one's unfinished line. */
export const CHUNK_BYTES = 112 * 1024
/** Signals and timers are served between turns of the event loop. */
const CHUNKS_PER_TURN = 8
/** How often an empty trace_pipe is asked again. */
const POLL_MS = 4

const ADVICE: Readonly<Record<string, string>> = {
  EACCES: '. Reading tracefs needs root',
  EBUSY: '. Another program is reading it',
}

export function readFailure(error: unknown, name?: string): TraceError {
  const advice = name?.startsWith('/sys/') ? (ADVICE[systemCode(error) ?? ''] ?? '') : ''
  return new TraceError('READ_FAILED', `cannot read ${name ?? 'the input'}: ${systemReason(error)}${advice}`, error)
}

/** Opens the file at once, so that a wrong path fails before anything is written. */
export function openFile(path: string, signal: AbortSignal): Source {
  let fd: number
  try {
    // trace_pipe looks like an empty regular file, and a blocked read of it would keep the process from exiting.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  } catch (error) {
    throw readFailure(error, path)
  }
  const stats = fstatSync(fd)
  if (stats.isDirectory()) {
    closeSync(fd)
    throw readFailure('it is a directory', path)
  }
  // Polling would take a FIFO that has no writer yet for one that has ended.
  if (stats.isFIFO()) return { name: path, bytes: readStream(new Socket({ fd, writable: false }), signal) }
  // An abort closes the file at once, because nobody may ever ask for the next chunk. Every run ends with one.
  signal.addEventListener('abort', () => closeSync(fd))
  const bytes = pollFile(fd, { name: path, signal })
  if (stats.size === 0) return { name: path, bytes }
  const readAgain: ReadAt = (position, length) => {
    signal.throwIfAborted()
    return readAt(fd, position, length, path)
  }
  return { name: path, size: stats.size, bytes, readAt: readAgain }
}

export function readAt(fd: number, position: number, length: number, name: string): Buffer {
  const buffer = Buffer.allocUnsafe(length)
  try {
    return buffer.subarray(0, readSync(fd, buffer, 0, length, position))
  } catch (error) {
    throw readFailure(error, name)
  }
}

interface Polling {
  readonly name: string
  readonly pollMs?: number
  readonly signal?: AbortSignal
  /** Asked before each round of reads. Once it is true, the reading ends as soon as the file is empty. */
  readonly isOver?: () => boolean
  /** Called before each sleep, when all that there was has been taken. */
  readonly onEmpty?: () => void
}

/** Reads all that is there, then sleeps. Being woken for each event would itself cause more events. */
export async function* pollFile(
  fd: number,
  { name, pollMs = POLL_MS, signal, isOver, onEmpty }: Polling,
): AsyncIterable<Buffer> {
  // The next stage is done with a chunk when it asks for another, so one buffer serves.
  const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES)
  for (let carried = 0, round = 1; ; round++) {
    signal?.throwIfAborted()
    const isLastRound = isOver?.()
    const { length, stoppedBy } = fill(fd, buffer, carried)
    // A chunk that ends with a line is not copied again to be joined to the next.
    const cut = (stoppedBy === 'full' && buffer.lastIndexOf('\n') + 1) || length
    if (cut > 0) yield buffer.subarray(0, cut)
    carried = buffer.copy(buffer, 0, cut, length)
    if (stoppedBy === 'end') return
    if (stoppedBy === 'full') {
      if (round % CHUNKS_PER_TURN === 0) await nextTurn()
    } else if (systemCode(stoppedBy) !== 'EAGAIN') throw readFailure(stoppedBy, name)
    else if (isLastRound) return
    else {
      onEmpty?.()
      await sleep(pollMs)
    }
  }
}

/** trace_pipe gives at most a page for each read. */
function fill(fd: number, buffer: Buffer, length: number): { length: number; stoppedBy: unknown } {
  try {
    while (length < buffer.length) {
      const count = readSync(fd, buffer, length, buffer.length - length, null)
      if (count === 0) return { length, stoppedBy: 'end' }
      length += count
    }
    return { length, stoppedBy: 'full' }
  } catch (error) {
    return { length, stoppedBy: error }
  }
}

export async function* readStream(stream: Bytes, signal: AbortSignal): Bytes {
  try {
    yield* stream instanceof Readable ? addAbortSignal(signal, stream) : untilAborted(stream, signal)
  } catch (error) {
    throw signal.aborted ? signal.reason : readFailure(error)
  }
}

/** A generator or a web stream cannot be stopped while it waits for data, so an abort just stops waiting for it. */
async function* untilAborted(bytes: Bytes, signal: AbortSignal): Bytes {
  const chunks = (async function* (): AsyncGenerator<Uint8Array | string, void> {
    yield* bytes
  })()
  let giveUp: ((reason: unknown) => void) | undefined
  signal.addEventListener('abort', () => giveUp?.(signal.reason))
  try {
    for (;;) {
      signal.throwIfAborted()
      const chunk = await new Promise<Uint8Array | string | void>((resolve, reject) => {
        giveUp = reject
        chunks.next().then(({ value }) => resolve(value), reject)
      })
      if (chunk === undefined) return
      yield chunk
    }
  } finally {
    chunks.return().catch(() => {})
  }
}
