// A zip that holds one trace, among any other files.
//
// A zip lists its files at its end, and only that list is reliable. So the packed bytes go to a temporary file first,
// which works for a pipe too, and keeps memory flat.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { crc32 } from 'node:zlib'
import yauzl from 'yauzl'
import { TraceError } from '../../model/errors.js'
import { MAX_ZIP_BYTES, MAX_ZIP_FILES, MAX_ZIP_SEARCH_BYTES } from '../../model/limits.js'
import { grouped } from '../../model/warnings.js'
import { CHUNK_BYTES } from '../sources.js'
import { TemporaryFile } from '../temporary-file.js'
import { inflateRaw } from './inflate.js'

interface ZipFile {
  readonly name: string
  /** Unpacked, as the zip states it. */
  readonly size: number
  readonly bytes: () => AsyncIterable<Buffer>
}

/** 0 for a file that is no trace. Only the traces of the highest rank count. */
type RankAsTrace = (bytes: AsyncIterable<Buffer>) => Promise<number>

const STORED = 0
const DEFLATED = 8
const NAMES_SHOWN = 20
/** Folders, and the files that macOS adds. */
const IGNORED = /\/$|(?:^|\/)(?:__MACOSX\/|\._|\.DS_Store$)/

export async function* traceOfZip(
  zip: AsyncIterable<Buffer>,
  rankAsTrace: RankAsTrace,
  searchBytes: number = MAX_ZIP_SEARCH_BYTES,
): AsyncIterable<Buffer> {
  const copy = new TemporaryFile('the zip', 'run: unzip -p FILE | ftrace-stream')
  try {
    for await (const chunk of zip) {
      if (copy.size + chunk.length > MAX_ZIP_BYTES) throw refusal(`is larger than ${MAX_ZIP_BYTES / 2 ** 30} GiB`)
      copy.append(chunk)
    }
    const files = await listFiles(copy)
    yield* files ? (await chooseTrace(files, rankAsTrace, searchBytes)).bytes() : salvageFirstFile(copy)
  } finally {
    copy.close()
  }
}

/** Undefined if the list is missing or damaged. */
async function listFiles(copy: TemporaryFile): Promise<ZipFile[] | undefined> {
  // Names are only shown, so yauzl need not refuse those that would be unsafe as paths.
  const zip = await yauzl.fromFdPromise(copy.fd, { decodeStrings: false }).catch(() => undefined)
  if (!zip) return undefined
  if (zip.entryCount > MAX_ZIP_FILES) throw refusal(`holds more than ${grouped(MAX_ZIP_FILES)} files`)
  const files: ZipFile[] = []
  try {
    for await (const entry of zip.eachEntry()) {
      const name = entry.fileNameRaw.toString()
      if (IGNORED.test(name)) continue
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true })
      files.push({
        name,
        size: entry.uncompressedSize,
        bytes: () => unpack(entry, readRange(copy, fileDataStart, entry.compressedSize)),
      })
    }
  } catch {
    return undefined
  }
  return files
}

async function chooseTrace(files: readonly ZipFile[], rankAsTrace: RankAsTrace, bytesLeft: number): Promise<ZipFile> {
  // A lone file that is no trace gets the refusal that says what it is.
  if (files.length === 1) return files[0]!
  if (files.length === 0) throw new TraceError('NOT_A_TRACE', 'this zip is empty')
  const byRank: ZipFile[][] = []
  const damaged: ZipFile[] = []
  const others: ZipFile[] = []
  async function* searched(file: ZipFile): AsyncIterable<Buffer> {
    for await (const chunk of file.bytes()) {
      if ((bytesLeft -= chunk.length) < 0) return
      yield chunk
    }
  }
  function noteFailure(file: ZipFile, error: unknown): undefined {
    if (!(error instanceof TraceError)) throw error
    if (error.code === 'DAMAGED_INPUT') damaged.push(file)
  }
  for (const file of files) {
    const rank = await rankAsTrace(searched(file)).catch(error => noteFailure(file, error))
    if (bytesLeft < 0) throw refusal(`unpacks to over ${MAX_ZIP_SEARCH_BYTES / 2 ** 30} GiB before its trace is known`)
    if (rank) (byRank[rank] ??= []).push(file)
    else if (rank === 0) others.push(file)
  }
  // Damage can make a trace look like any other file, and only the checksum at its end then shows it.
  for (const file of others)
    if (file.size <= bytesLeft)
      await finished(Readable.from(searched(file)).resume()).catch(error => noteFailure(file, error))
  const traces = byRank.at(-1) ?? []
  if (traces.length > 1) throw refusal(`holds ${traces.length} traces: ${namesOf(traces)}`)
  if (traces.length + damaged.length === 1) return traces[0] ?? damaged[0]!
  if (damaged.length > 0) throw refusal(`is damaged in ${namesOf(damaged)}, which may be the trace`, 'DAMAGED_INPUT')
  throw refusal(`holds no ftrace text that can be read: ${namesOf(files)}`)
}

async function* unpack(entry: yauzl.Entry, packed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const method = entry.compressionMethod
  if (entry.isEncrypted()) throw refusal('is encrypted')
  if (method !== STORED && method !== DEFLATED) throw refusal(`uses compression method ${method}, not deflate`)
  let checksum = 0
  for await (const chunk of method === STORED ? packed : inflateRaw(packed)) {
    checksum = crc32(chunk, checksum)
    yield chunk
  }
  if (checksum !== entry.crc32)
    throw new TraceError('DAMAGED_INPUT', 'the zip is corrupt (wrong checksum); some records may be wrong')
}

/** A download that was cut short has no list of files, but its first file starts at a known place. */
async function* salvageFirstFile(copy: TemporaryFile): AsyncIterable<Buffer> {
  const header = Buffer.concat([copy.read(0, 30)], 30)
  const start = header.length + header.readUInt16LE(26) + header.readUInt16LE(28)
  if (header.readUInt16LE(8) === DEFLATED) yield* inflateRaw(readRange(copy, start, Infinity))
  throw new TraceError('DAMAGED_INPUT', 'the zip is cut short or damaged: its list of files is missing')
}

async function* readRange(file: TemporaryFile, start: number, length: number): AsyncIterable<Buffer> {
  for (let at = 0; at < length;) {
    const chunk = file.read(start + at, Math.min(CHUNK_BYTES, length - at))
    if (chunk.length === 0) return
    at += chunk.length
    yield chunk
    // Signals are served between turns of the event loop.
    await nextTurn()
  }
}

function namesOf(files: readonly ZipFile[]): string {
  const names = files.slice(0, NAMES_SHOWN).map(({ name }) => JSON.stringify(name.slice(0, 200)))
  return names.join(', ') + (files.length > NAMES_SHOWN ? ', ...' : '')
}

function refusal(problem: string, code: TraceError['code'] = 'NOT_A_TRACE'): TraceError {
  return new TraceError(code, `this zip ${problem}. Unpack one file: unzip -p FILE NAME | ftrace-stream`)
}
