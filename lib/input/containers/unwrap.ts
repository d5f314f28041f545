// Takes compression and containers off the input, as many layers as it has. Each layer hands on bytes.
//
// Whatever searches those for text reads them as a "byte string": one Latin-1 character for each byte. That is far
// cheaper than decoding UTF-8, and keeps every byte.
import { TraceError } from '../../model/errors.js'
import { HeldError } from '../../model/held-error.js'
import { MAX_HEAD_BYTES, NEED_MORE, sniff } from './sniff.js'
import type { Form } from './sniff.js'
import { CHUNK_BYTES } from '../sources.js'
import type { Bytes } from '../sources.js'

/** A chunk is valid only until the next one is asked for. */
export type Chunks = AsyncIterable<Buffer>
type ByteStrings = AsyncIterable<string>

/** How a format of traces is known. */
export interface Recognizer {
  /** Whether input with this start is in this format. `isAll` says that no more bytes will be given. */
  readonly recognizes: (head: string, isAll: boolean) => boolean | typeof NEED_MORE
  /** A stricter test on a longer start, to tell a trace from the files that are packed beside it. */
  readonly looksLikeTrace: (start: string) => boolean
}

/** What is left when all layers are off. */
export interface Content<Format> {
  readonly format: Format
  readonly bytes: Chunks
  /** Whether any layer was taken off. If not, these are the input's own bytes. */
  readonly wasPacked: boolean
  /** Frees the layers, whether or not `bytes` were read. */
  readonly close: () => Promise<unknown>
}

interface Unwrapping<Format> {
  /** Text must be last, since HTML and JSON hold it. In a zip with several traces, the format listed later wins. */
  readonly formats: readonly Format[]
  readonly onTrailingData: () => void
}

/** Real files have at most three: gzip or zip around UTF-16 around HTML. */
const MAX_LAYERS = 8
/** How much of a zip's file is searched for a sign of a trace. */
const PROBE_BYTES = 64 * 1024
/** The search counts its layers from here and opens no inner zip, since nested zips could take exponential time. */
const PROBE_LAYER = MAX_LAYERS - 2

const tooDeep = (): TraceError => new TraceError('NOT_A_TRACE', 'this is packed too many layers deep')

export async function unwrap<Format extends Recognizer>(
  input: Bytes,
  unwrapping: Unwrapping<Format>,
  layer: number = 0,
): Promise<Content<Format>> {
  if (layer > MAX_LAYERS) throw tooDeep()
  const { formats, onTrailingData } = unwrapping
  // A failure to read is kept for later, so that the bytes before it are not lost.
  const error = new HeldError()
  const chunks = error.guard(chunksOf(input))
  const close = (): Promise<unknown> => chunks.return()
  try {
    const { form, head } = await readHead(chunks, formats)
    const bytes = async function* (offset: number = 0): Chunks {
      yield head.subarray(offset)
      yield* chunks
      error.throwIfHeld()
    }
    const unwrapInner = async (inner: Bytes): Promise<Content<Format>> => {
      const content = await unwrap(inner, unwrapping, layer + 1)
      return { ...content, close: () => content.close().then(close) }
    }
    const asText = (text: ByteStrings): Content<Format> => {
      return { format: formats.at(-1)!, bytes: buffers(text), wasPacked: true, close }
    }
    switch (form.kind) {
      case 'trace':
        return { format: form.format, bytes: bytes(), wasPacked: layer > 0, close }
      case 'utf-16':
        return await unwrapInner(decode(bytes(), form.label))
      case 'gzip':
      case 'zlib': {
        const { inflate } = await import('./inflate.js')
        const packed = form.kind === 'zlib' ? restoreNewlines(bytes(form.offset), form.newline) : bytes()
        return await unwrapInner(inflate(packed, onTrailingData))
      }
      case 'zip': {
        if (layer >= PROBE_LAYER) throw tooDeep()
        const { traceOfZip } = await import('./zip.js')
        return await unwrapInner(traceOfZip(bytes(), file => rankAsTrace(file, formats)))
      }
      case 'html':
        return asText((await import('./html.js')).traceOfHtml(byteStrings(bytes())))
      case 'chrome-json':
        return asText((await import('./chrome-json.js')).traceOfChromeJson(byteStrings(bytes())))
      case 'unreadable':
        throw new TraceError('NOT_A_TRACE', form.advice)
    }
  } catch (reason) {
    await close()
    throw reason
  }
}

/** 0 for a zip's file that is no trace. It throws if the file is damaged before that can be told. */
async function rankAsTrace(file: Chunks, formats: readonly Recognizer[]): Promise<number> {
  let content: Content<Recognizer> | undefined
  let start = ''
  const rank = (): number =>
    content?.format.looksLikeTrace(start.slice(0, PROBE_BYTES)) ? formats.indexOf(content.format) + 1 : 0
  try {
    content = await unwrap(file, { formats, onTrailingData: () => {} }, PROBE_LAYER)
    for await (const piece of byteStrings(content.bytes)) {
      // HTML gives a newline for each line of its viewer.
      start = content.format === formats.at(-1) ? (start + piece).trimStart() : start + piece
      if (start.length >= PROBE_BYTES) break
    }
  } catch (error) {
    if (!(error instanceof TraceError) || (error.code === 'DAMAGED_INPUT' && rank() === 0)) throw error
  } finally {
    await content?.close()
  }
  return rank()
}

type Layer<Format> = Exclude<Form, { kind: 'text' }> | { kind: 'trace'; format: Format }

async function readHead<Format extends Recognizer>(
  chunks: AsyncIterator<Buffer, void>,
  formats: readonly Format[],
): Promise<{ form: Layer<Format>; head: Buffer }> {
  for (let head = Buffer.alloc(0); ;) {
    const next = await chunks.next()
    if (!next.done) head = Buffer.concat([head, next.value])
    const isAll = next.done === true || head.length >= MAX_HEAD_BYTES
    const form = formOf(head.toString('latin1', 0, MAX_HEAD_BYTES), isAll, formats)
    if (form !== NEED_MORE) return { form, head }
  }
}

function formOf<Format extends Recognizer>(
  head: string,
  isAll: boolean,
  formats: readonly Format[],
): Layer<Format> | typeof NEED_MORE {
  for (const format of formats) {
    const verdict = format.recognizes(head, isAll)
    if (verdict !== false) return verdict && { kind: 'trace', format }
  }
  // Text is among the formats, so this is something else.
  return sniff(head, isAll) as Layer<Format>
}

async function* chunksOf(bytes: Bytes): Chunks {
  for await (const chunk of bytes) {
    const buffer =
      typeof chunk === 'string' ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
    for (let at = 0; at < buffer.length; at += CHUNK_BYTES) yield buffer.subarray(at, at + CHUNK_BYTES)
  }
}

async function* buffers(text: ByteStrings): Chunks {
  for await (const chunk of text) yield Buffer.from(chunk, 'latin1')
}

async function* byteStrings(bytes: Chunks): ByteStrings {
  for await (const chunk of bytes) yield chunk.toString('latin1')
}

async function* decode(bytes: Chunks, label: string): Bytes {
  const decoder = new TextDecoder(label)
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true })
}

/** Old `adb shell` turns each LF into CRLF, even inside compressed data. */
async function* restoreNewlines(bytes: Chunks, newline: string): Chunks {
  if (newline === '\n') return yield* bytes
  const unfinished = new RegExp(`\r{0,${newline.length - 1}}$`)
  let carry = ''
  for await (const chunk of byteStrings(bytes)) {
    const restored = (carry + chunk).replaceAll(newline, '\n')
    carry = unfinished.exec(restored)?.[0] ?? ''
    yield Buffer.from(restored.slice(0, restored.length - carry.length), 'latin1')
  }
  yield Buffer.from(carry, 'latin1')
}
