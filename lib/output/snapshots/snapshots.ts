// A flight recorder: saves the raw text around chosen stretches of time, each in a file that is a trace of its own.
import { closeSync, fstatSync, ftruncateSync, lstatSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import type { SourceText } from '../../model/batches.js'
import { systemCode, systemReason, TraceError } from '../../model/errors.js'
import { SNAPSHOT_LIMITS } from '../../model/limits.js'
import type { NoteEvent } from '../../model/notes.js'
import { isFarBefore } from '../../model/time-jumps.js'
import { grouped } from '../../model/warnings.js'
import type { Warnings } from '../../model/warnings.js'
import { Header } from './header.js'
import { Ring } from './ring.js'
import type { Position } from './ring.js'

export interface SnapshotOptions {
  readonly folder: string
  /** Keeps this many of the newest files, and removes older ones. Without it, saving stops at a limit. */
  readonly keep?: number | undefined
  readonly standingNotes: () => readonly NoteEvent[]
  readonly warnings: Warnings
  /** Called at most once. No more snapshots are saved after it. */
  readonly onError: (error: TraceError) => void
  readonly limits?: typeof SNAPSHOT_LIMITS
}

interface File {
  readonly path: string
  readonly descriptor: number
  readonly inode: number
  from: number
  until: number
  /** The part of the text that it holds. */
  start: Position
  end: Position
  size: number
}

export class Snapshots {
  readonly #options: SnapshotOptions
  readonly #limits: typeof SNAPSHOT_LIMITS
  readonly #ring: Ring
  readonly #header: Header
  /** The files of this run that have not been removed, oldest first. */
  readonly #files: File[] = []
  /** The latest file. It stays open, since a later window may overlap it. */
  #file: File | undefined
  #extension: string = ''
  #nextNumber: number = 1
  #bytes: number = 0
  #hasStopped: boolean = false

  constructor(options: SnapshotOptions) {
    this.#options = options
    this.#limits = options.limits ?? SNAPSHOT_LIMITS
    this.#ring = new Ring(this.#limits.ringBytes)
    this.#header = new Header(options.standingNotes)
  }

  /** Makes the folder at the first event, so that a refused input leaves none. Throws if it cannot be made. */
  add(source: SourceText, extension: 'txt' | 'ndjson'): void {
    if (this.#hasStopped) return
    const hadSeenEvent = this.#header.hasSeenEvent
    this.#extension = extension
    this.#header.read(source)
    if (!hadSeenEvent && this.#header.hasSeenEvent) makeFolder(this.#options.folder)
    this.#ring.add(source)
    this.#guarded(() => this.#catchUp())
  }

  /** Saves the text between two times, including what is added later. Returns the path, or undefined if none is saved. */
  save(from: number, until: number): string | undefined {
    return this.#guarded(() => {
      let file = this.#file
      const overlaps = file && from <= file.until && until >= file.from && file.end >= this.#ring.start
      if (!file || !overlaps) file = this.#open(from, until)
      else if (from < file.from) this.#startEarlier(file, this.#find(from))
      if (!file) return undefined
      file.from = Math.min(file.from, from)
      file.until = Math.max(file.until, until)
      this.#catchUp()
      return this.#file?.path
    })
  }

  /**
   * After time has jumped back, call this with a stall's own times before `save`. It drops the text before the jump,
   * whose times would be mistaken for later ones. Returns false if the stall comes before the jump.
   */
  passJump(from: number, until: number): boolean {
    const outcome = this.#hasStopped ? 'none' : this.#ring.dropBeforeJump(from, until)
    if (outcome === 'dropped') this.#guarded(() => this.close())
    return outcome !== 'ahead'
  }

  close(): void {
    const file = this.#file
    this.#file = undefined
    if (file) closeSync(file.descriptor)
  }

  #find(ts: number): Position {
    const { position, isCut } = this.#ring.find(ts)
    const message = `a snapshot starts late: only the last ${megabytes(this.#limits.ringBytes)} of text are kept`
    if (isCut) this.#options.warnings.once('SNAPSHOT_CUT', message)
    return position
  }

  #open(from: number, until: number): File | undefined {
    const { folder, keep, warnings } = this.#options
    if (!keep && this.#files.length === this.#limits.files) return this.#warnOfLimit(`${this.#files.length} files`)
    const position = this.#find(from)
    if (this.#ring.read(position, inWindow({ from, until })).length === 0) {
      warnings.once('SNAPSHOT_CUT', 'a stall has no snapshot, because no text of its time is kept')
      return undefined
    }
    this.close()
    while (!this.#file) {
      const path = join(folder, `stall-${String(this.#nextNumber++).padStart(4, '0')}.${this.#extension}`)
      try {
        const descriptor = openSync(path, 'wx')
        const inode = fstatSync(descriptor).ino
        this.#file = { path, descriptor, inode, from, until, start: position, end: position, size: 0 }
      } catch (error) {
        if (systemCode(error) !== 'EEXIST') throw error
      }
    }
    if (this.#files.push(this.#file) > (keep ?? Infinity)) this.#removeOldest()
    return this.#file
  }

  /** Leaves the file alone if someone has since changed it, or put another under its name. */
  #removeOldest(): void {
    const { path, inode, size } = this.#files.shift()!
    this.#bytes -= size
    const found = lstatSync(path, { throwIfNoEntry: false })
    if (found?.ino === inode && found.size === size) rmSync(path)
  }

  /** Empties the file, to be written again from the ring. A long stall can end after a short one that began later. */
  #startEarlier(file: File, position: Position): void {
    if (position >= file.start) return
    this.#bytes -= file.size
    ftruncateSync(file.descriptor, 0)
    Object.assign(file, { start: position, end: position, size: 0 })
  }

  #catchUp(): void {
    const file = this.#file
    if (!file || file.end < this.#ring.start) return
    for (const text of this.#ring.read(file.end, inWindow(file))) {
      const lines = Buffer.from(text, 'latin1')
      const bytes = file.size === 0 ? Buffer.concat([this.#header.bytesAt(file.from), lines]) : lines
      const isTooMuch = (): boolean => this.#bytes + bytes.length > this.#limits.bytes
      while (this.#options.keep && isTooMuch() && this.#files.length > 1) this.#removeOldest()
      if (isTooMuch() && this.#options.keep && file.size > 0) {
        this.#options.warnings.once('SNAPSHOT_CUT', `a snapshot ends early, at ${megabytes(this.#limits.bytes)}`)
        return this.close()
      }
      if (isTooMuch()) {
        this.#warnOfLimit(megabytes(this.#limits.bytes))
        return this.#stop()
      }
      for (let done = 0; done < bytes.length;)
        done += writeSync(file.descriptor, bytes, done, bytes.length - done, file.size + done)
      file.end += text.length
      file.size += bytes.length
      this.#bytes += bytes.length
    }
  }

  #warnOfLimit(limit: string): undefined {
    this.#options.warnings.once(
      'SNAPSHOT_LIMIT',
      `the snapshots have reached their limit of ${limit}; no more are saved. To go on, give --keep-snapshots N`,
    )
  }

  /** Runs `work` unless saving has stopped. A failure of the file system is reported, and stops the saving. */
  #guarded<Result>(work: () => Result): Result | undefined {
    try {
      return this.#hasStopped ? undefined : work()
    } catch (error) {
      if (systemCode(error) === undefined) throw error
      const message = `cannot write ${this.#file?.path ?? `in ${this.#options.folder}`}: ${systemReason(error)}`
      this.#options.onError(new TraceError('WRITE_FAILED', `${message}. No more snapshots are saved`, error))
      this.#stop()
      return undefined
    }
  }

  /** Leaves the last file with whole lines only, or removes it if it has none. */
  #stop(): void {
    this.#hasStopped = true
    const file = this.#file
    try {
      if (file?.size === 0) rmSync(file.path)
      else if (file) ftruncateSync(file.descriptor, file.size)
      this.close()
    } catch {
      // The failed write or the limit has been reported already.
    }
  }
}

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true })
  } catch (error) {
    throw new TraceError('WRITE_FAILED', `cannot make the folder ${folder}: ${systemReason(error)}`, error)
  }
}

/** A live pipe is slightly out of order, so only a time far before the window ends it. */
function inWindow({ from, until }: Pick<File, 'from' | 'until'>): (ts: number) => boolean {
  return ts => ts <= until && !isFarBefore(ts, from)
}

function megabytes(bytes: number): string {
  return `${grouped(Math.round(bytes / 2 ** 20))} MiB`
}
