// Takes compression and containers off the input, as many layers as it has.
//
// Between here and the reader, text is a "byte string": one Latin-1 character for each byte. Names are
// decoded as UTF-8 when they are parsed, which is far cheaper than decoding every line.
import { TraceError } from '../../model/errors.js'
import { HeldError } from '../../model/held-error.js'
import { looksLikeTrace, MAX_HEAD_BYTES, NEED_MORE, sniff } from './sniff.js'
import type { Form } from './sniff.js'
import { CHUNK_BYTES } from '../sources.js'
import type { Bytes } from '../sources.js'

export type ByteStrings = AsyncIterable<string>

/** Real files have at most three: gzip or zip around UTF-16 around HTML. */
const MAX_LAYERS = 8
/** How much text of a zip's file is searched for a sign of a trace. */
const PROBE_BYTES = 64 * 1024
/** The search counts its layers from here and opens no inner zip, since nested zips could take exponential time. */
const PROBE_LAYER = MAX_LAYERS - 2

const tooDeep = (): TraceError => new TraceError('NOT_A_TRACE', 'this is packed too many layers deep')

export async function* unwrap(bytes: Bytes, onTrailingData: () => void, layer: number = 0): ByteStrings {
  if (layer > MAX_LAYERS) throw tooDeep()
  // A failure to read is kept for later, so that the lines before it are not lost.
  const error = new HeldError()
  const chunks = error.guard(byteStrings(bytes))
  try {
    const { form, head } = await readHead(chunks)
    const text = async function* (offset: number = 0): ByteStrings {
      yield head.slice(offset)
      yield* chunks
      error.throwIfHeld()
    }
    switch (form.kind) {
      case 'text':
        return yield* text(head.startsWith('\xef\xbb\xbf') ? 3 : 0)
      case 'utf-16':
        return yield* unwrap(decode(buffers(text()), form.label), onTrailingData, layer + 1)
      case 'gzip':
      case 'zlib': {
        const { inflate } = await import('./inflate.js')
        const packed = form.kind === 'zlib' ? restoreNewlines(text(form.offset), form.newline) : text()
        return yield* unwrap(inflate(buffers(packed), onTrailingData), onTrailingData, layer + 1)
      }
      case 'zip': {
        if (layer >= PROBE_LAYER) throw tooDeep()
        const { traceOfZip } = await import('./zip.js')
        return yield* unwrap(traceOfZip(text(), isTrace), onTrailingData, layer + 1)
      }
      case 'html':
        return yield* (await import('./html.js')).traceOfHtml(text())
      case 'chrome-json':
        return yield* (await import('./chrome-json.js')).traceOfChromeJson(text())
      case 'unreadable':
        throw new TraceError('NOT_A_TRACE', form.advice)
    }
  } finally {
    await chunks.return(undefined)
  }
}

/** Whether one of a zip's files is a trace. It throws if the file is damaged before that can be told. */
async function isTrace(bytes: Bytes): Promise<boolean> {
  let text = ''
  try {
    for await (const piece of unwrap(bytes, () => {}, PROBE_LAYER)) {
      // HTML gives a newline for each line of its viewer.
      text = (text + piece).trimStart()
      if (text.length >= PROBE_BYTES) break
    }
  } catch (error) {
    if (!(error instanceof TraceError)) throw error
    if (error.code === 'DAMAGED_INPUT' && !looksLikeTrace(text)) throw error
  }
  return looksLikeTrace(text.slice(0, PROBE_BYTES))
}

async function* buffers(text: ByteStrings): AsyncIterable<Buffer> {
  for await (const chunk of text) yield Buffer.from(chunk, 'latin1')
}

async function* byteStrings(bytes: Bytes): AsyncGenerator<string, undefined> {
  for await (const chunk of bytes) {
    const buffer =
      typeof chunk === 'string' ? Buffer.from(chunk) : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
    for (let at = 0; at < buffer.length; at += CHUNK_BYTES) yield buffer.toString('latin1', at, at + CHUNK_BYTES)
  }
}

async function readHead(chunks: AsyncIterator<string>): Promise<{ form: Form; head: string }> {
  for (let head = ''; ;) {
    const next = await chunks.next()
    if (!next.done) head += next.value
    const form = sniff(head.slice(0, MAX_HEAD_BYTES), next.done === true || head.length >= MAX_HEAD_BYTES)
    if (form !== NEED_MORE) return { form, head }
  }
}

async function* decode(bytes: AsyncIterable<Buffer>, label: string): Bytes {
  const decoder = new TextDecoder(label)
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true })
}

/** Old `adb shell` turns each LF into CRLF, even inside compressed data. */
async function* restoreNewlines(text: ByteStrings, newline: string): ByteStrings {
  if (newline === '\n') return yield* text
  const unfinished = new RegExp(`\r{0,${newline.length - 1}}$`)
  let carry = ''
  for await (const chunk of text) {
    const restored = (carry + chunk).replaceAll(newline, '\n')
    carry = unfinished.exec(restored)?.[0] ?? ''
    yield restored.slice(0, restored.length - carry.length)
  }
  yield carry
}
