// Lines of text in, typed events out. The scanner takes the usual lines, and this reads whatever it leaves.
import type { LostEvent, TimedEvent } from '../model/events.js'
import { MAX_TEXT_LINE_BYTES } from '../model/limits.js'
import { cleanLine, eventOf, otherEventOf } from './event-line.js'
import {
  isFraming,
  isPlainlyNoEvent,
  isSystraceFiller,
  parseGraphSwitch,
  parseLoss,
  parseStackFrame,
} from './framing.js'
import type { InputLog } from './input-log.js'
import { isRestOfPayload, joinName, mayStartName, SplitEvent } from './line-repair.js'
import { lineAt } from './line.js'
import type { Line } from './line.js'
import { NoteReader } from './notes.js'
import { CallChain, isPerfRecord, lostCountOf } from './perf-script.js'
import { isRelativeStack, parsePrefix } from './prefix.js'
import type { PrefixedLine } from './prefix.js'
import { ProcessDumpReader } from './process-dump.js'
import type { Scanner } from './scanner/scanner.js'

export class TextReader {
  /** Whether a "# tracer:" line has come. */
  hasHeader: boolean = false
  readonly #log: InputLog
  readonly #scanner: Scanner
  readonly #dump: ProcessDumpReader
  readonly #notes = new NoteReader()
  /** Lines without a prefix, such as stack frames, take this event's. */
  #lastEvent: TimedEvent | undefined
  /** Whether the last event came from `perf script`, whose lines no scanner reads. */
  #isPerf: boolean = false
  /** Set while the lines under an event of `perf script` may be its frames. */
  #callChain: CallChain | undefined
  /** By CPU, the tid in function_graph's last switch banner. */
  readonly #graphTids = new Map<number, number>()
  /** The time of function_graph's last line, if its times are absolute. */
  #graphTs: number | undefined
  #splitEvent: SplitEvent | undefined
  /** A short stray line. It may be the first part of the next line's thread name. */
  #nameStart: Line | undefined

  constructor(log: InputLog, scanner: Scanner) {
    this.#log = log
    this.#scanner = scanner
    this.#dump = new ProcessDumpReader(row => log.add(row))
  }

  /** Reads the lines of a block from the offset `start` on. */
  readBlock(block: string, start: number): void {
    this.#scanner.load(block)
    while (start < block.length) {
      if (this.#canScan()) start = this.#scan(start)
      if (start >= block.length) return
      const line = lineAt(block, start, ++this.#log.lineCount)
      this.readLine(line)
      start += line.bytes + 1
    }
  }

  readLine(raw: Line): void {
    if (raw.bytes > MAX_TEXT_LINE_BYTES) {
      this.flush()
      return this.#log.badLines.add(raw.number, raw.text.slice(0, 200), 'is too long')
    }
    const note = this.#notes.read(raw.text, this.#log.eventCount === 0)
    if (note) return this.#log.add(note)
    // perf indents frames with a tab. They are most of its lines, so they skip the search for a prefix.
    if (raw.text.startsWith('\t') && this.#readPerfFrame(raw)) return
    if (!this.#splitEvent && isPlainlyNoEvent(raw.text)) return this.#readStray(raw)
    const line = { number: raw.number, text: cleanLine(raw.text), bytes: raw.bytes }
    if (isSystraceFiller(line.text)) return
    const prefix = parsePrefix(line.text)
    if (prefix?.isPerf && isPerfRecord(prefix.body)) return this.#readPerfRecord(prefix)
    if (prefix) return this.#readEvent(line, prefix)
    const loss = parseLoss(line.text.trim())
    if (loss) this.#readLoss(loss)
    else if (this.#splitEvent) this.#continueEvent(this.#splitEvent, line)
    else this.#readStray(line)
  }

  /** Counts as bad the lines that still wait for their other part. */
  flush(): void {
    this.#dropSplitEvent()
    this.#dropNameStart()
  }

  #canScan(): boolean {
    return !this.#isPerf && !this.#splitEvent && !this.#nameStart && !this.#dump.isInDump
  }

  #scan(start: number): number {
    const log = this.#log
    const before = log.events.length
    const next = this.#scanner.scan(start, log.events)
    const count = log.events.length - before
    log.source?.addEvents(log.lineCount + 1, count)
    log.lineCount += count
    log.eventCount += count
    if (count > 0) this.#lastEvent = log.events.at(-1) as TimedEvent
    return next
  }

  #emit(event: TimedEvent, firstLine?: number): void {
    this.#lastEvent = event
    this.#log.add(event, firstLine)
  }

  #readEvent(line: Line, prefix: PrefixedLine): void {
    this.#dropSplitEvent()
    this.#completeName(prefix)
    prefix.tid ??= this.#graphTids.get(prefix.cpu)
    // In the latency format, function_graph keeps its absolute times, but the stacks among its lines do not.
    if (prefix.isGraph) this.#graphTs = prefix.isRelative ? undefined : prefix.ts
    else if (isRelativeStack(prefix)) prefix.ts = this.#graphTs ?? prefix.ts
    this.#dump.leaveDump()
    this.#isPerf = prefix.isPerf
    this.#callChain = prefix.isPerf ? new CallChain() : undefined
    this.#log.badLines.accept()
    if (++this.#log.eventCount === 1 && prefix.isTicks) this.#log.timeUnit = 'ticks'

    const event = eventOf(prefix, prefix.body)
    if (event) this.#emit(event)
    else this.#splitEvent = new SplitEvent(line, prefix)
  }

  #readLoss(loss: LostEvent): void {
    this.flush()
    this.#log.badLines.accept()
    this.#log.add(loss)
  }

  #readPerfRecord({ cpu, body }: PrefixedLine): void {
    const count = lostCountOf(body)
    if (count !== undefined) this.#readLoss({ event: 'lost', cpu, args: { reason: 'overrun', count } })
  }

  #readPerfFrame(line: Line): boolean {
    const event = this.#lastEvent
    const stackLines = event && !this.#splitEvent ? this.#callChain?.read(line.text) : undefined
    if (!event || !stackLines) return false
    for (const { name, text } of stackLines) this.#log.add(otherEventOf(event, name, text))
    return true
  }

  #continueEvent(split: SplitEvent, line: Line): void {
    const event = split.join(line)
    if (event) {
      this.#splitEvent = undefined
      this.#emit(event, split.line.number)
    } else if (split.isFull) this.#dropSplitEvent()
  }

  #dropSplitEvent(): void {
    const split = this.#splitEvent
    if (!split) return
    this.#splitEvent = undefined
    this.#lastEvent = undefined
    this.#log.badLines.add(split.line.number, split.line.text)
    for (const line of split.followers) this.#readStray(line)
  }

  #completeName(prefix: PrefixedLine): void {
    const name = this.#nameStart && joinName(this.#nameStart, prefix)
    if (name === undefined) return this.#dropNameStart()
    this.#nameStart = undefined
    prefix.comm = name
  }

  #dropNameStart(): void {
    if (this.#nameStart) this.#log.badLines.add(this.#nameStart.number, this.#nameStart.text)
    this.#nameStart = undefined
  }

  /** Reads a line that has no prefix. */
  #readStray(line: Line): void {
    this.#dropNameStart()
    const text = line.text.trim()
    if (text.startsWith('# tracer:')) {
      this.hasHeader = true
      this.#dump.leaveDump()
    }
    // A blank line ends a call chain.
    if (text === '') this.#callChain = undefined
    const banner = parseGraphSwitch(text)
    if (banner) this.#graphTids.set(banner.cpu, banner.tid)
    if (isFraming(text) || this.#dump.read(text)) return
    if (/^\s*[\da-f]{4}|^ {2}\S|^\|/.test(line.text) && this.#readPerfFrame(line)) return

    const last = this.#lastEvent
    const frame = parseStackFrame(text)
    if (last && frame !== undefined) this.#emit(otherEventOf(last, 'stack_frame', frame))
    else if (last?.printed && isRestOfPayload(line)) {
      this.#emit(otherEventOf(last, 'continuation', line.text))
    } else if (mayStartName(line)) this.#nameStart = line
    else this.#log.badLines.add(line.number, line.text)
  }
}
