// The fast scanner. lib/wasm/assembly/scanner.ts reads lines into rows of numbers, and this makes events of the rows.
import { timedEvent } from '../../model/events.js'
import type { Context, Printed, TimedEvent, TraceEvent } from '../../model/events.js'
import { MAX_TEXT_LINE_BYTES } from '../../model/limits.js'
import { scanner } from '../../wasm/binaries.js'
import { instantiate } from '../../wasm/instantiate.js'
import * as at from '../../wasm/scanner-memory.js'
import { readUnknownPairs } from '../payload.js'
import { contextOfFlags } from '../prefix.js'
import { KnownParts } from './known-parts.js'
import { PlainScanner } from './plain-scanner.js'
import type { Scanner } from './scanner.js'

/** What the memos hold depends on the bytes alone, so all scanners share one instance. */
interface Engine {
  readonly readRows: (start: number, textEnd: number, maxLineBytes: number) => number
  readonly bytes: Buffer
  readonly integers: Int32Array
  readonly doubles: Float64Array
  readonly known: KnownParts
  /** The scanner whose text is in the memory. */
  user: Scanner | undefined
}

const NEWLINE = 0x0a
const ROW_INTEGERS = at.ROW_BYTES / Int32Array.BYTES_PER_ELEMENT
/** By ROW_CONTEXT. Each outranks those before it. */
const CONTEXTS: readonly (Context | undefined)[] = [undefined, 'task', 'softirq', 'hardirq', 'nmi']

let sharedEngine: Engine | undefined

/** The fast scanner, or the plain one where WebAssembly cannot run. */
export function createScanner(keepsOtherText: boolean): Scanner {
  sharedEngine ??= startEngine()
  return sharedEngine ? new LineScanner(sharedEngine, keepsOtherText) : new PlainScanner()
}

function startEngine(): Engine | undefined {
  const known = new KnownParts((start, end) => bytes.toString('utf8', start, end))
  const instance = instantiate<Pick<Engine, 'readRows'>>(scanner, at.SCANNER_BYTES, { scanner: known })
  if (!instance) return undefined
  const { exports: wasm, memory } = instance
  const bytes: Buffer = Buffer.from(memory)
  for (let byte = 0; byte < 256; byte++) bytes[at.FLAG_TABLE + byte] = flagBitOf(String.fromCharCode(byte))
  const [integers, doubles] = [new Int32Array(memory, at.ROWS), new Float64Array(memory, at.ROWS)]
  return { readRows: wasm.readRows, bytes, integers, doubles, known, user: undefined }
}

/** A letter has the bit of the context that it shows, and a dot has none. */
function flagBitOf(letter: string): number {
  if (letter === '.') return 0
  return /\w/.test(letter) ? 1 << (CONTEXTS.indexOf(contextOfFlags(letter)) - 1) : at.NO_FLAG
}

class LineScanner implements Scanner {
  readonly #engine: Engine
  readonly #keepsOtherText: boolean
  #block: string = ''
  /** An offset in the block plus this is its address in the memory. */
  #shift: number = 0
  /** The offset where the part of the block that is in the memory ends. */
  #copiedEnd: number = 0

  constructor(engine: Engine, keepsOtherText: boolean) {
    this.#engine = engine
    this.#keepsOtherText = keepsOtherText
  }

  load(block: string): void {
    this.#block = block
    this.#copiedEnd = 0
  }

  scan(start: number, events: TraceEvent[]): number {
    const engine = this.#engine
    while (start < this.#block.length) {
      if (start >= this.#copiedEnd || engine.user !== this) this.#copyFrom(start)
      const count = engine.readRows(start + this.#shift, this.#copiedEnd + this.#shift, MAX_TEXT_LINE_BYTES)
      if (count === 0) return start
      this.#makeEvents(count, events)
      start = engine.integers[(count - 1) * ROW_INTEGERS + at.ROW_NEXT_LINE]! - this.#shift
    }
    return this.#block.length
  }

  /** Copies as many whole lines as fit. That is nearly always the whole block. */
  #copyFrom(start: number): void {
    const { bytes } = this.#engine
    const block = this.#block
    const limit = start + at.TEXT_BYTES
    const end = block.length <= limit ? block.length : Math.max(start, block.lastIndexOf('\n', limit - 1) + 1)
    bytes[at.TEXT + bytes.write(block.slice(start, end), at.TEXT, 'latin1')] = NEWLINE
    this.#shift = at.TEXT - start
    this.#copiedEnd = end
    this.#engine.user = this
  }

  #makeEvents(count: number, events: TraceEvent[]): void {
    const { integers, doubles, known } = this.#engine
    const { tasks, names, payloads } = known
    for (let row = 0; row < count * ROW_INTEGERS; row += ROW_INTEGERS) {
      const ts = doubles[row >> 1]!
      const cpu = integers[row + at.ROW_CPU]!
      const context = CONTEXTS[integers[row + at.ROW_CONTEXT]!]
      const task = tasks[integers[row + at.ROW_TASK_ID]!]!
      const { kind, printed } = names[integers[row + at.ROW_NAME_ID]!]!
      const payload = payloads[integers[row + at.ROW_PAYLOAD_ID]!]
      if (kind) {
        const withText = printed && this.#keepsOtherText ? this.#printedAt(row, printed.name) : printed
        events[events.length] = timedEvent(kind, ts, cpu, task, context, payload, withText)
      } else {
        const unnamed = payload as TimedEvent
        events[events.length] = timedEvent(unnamed, ts, cpu, task, context, unnamed.args, unnamed.printed)
      }
    }
  }

  #printedAt(row: number, name: string): Printed {
    const { bytes, integers } = this.#engine
    const text = bytes.toString('utf8', integers[row + at.ROW_PAYLOAD_START], integers[row + at.ROW_PAYLOAD_END])
    return { name, text, args: readUnknownPairs(text) }
  }
}
