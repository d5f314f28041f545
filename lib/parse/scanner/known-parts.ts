// The tasks, event names and payloads that the fast scanner has met, by the ids that it gave them.
// Each new one goes through the ordinary parsers here. Once its memo is full, the scanner gives the same ids out again.
import type { Printed, Task } from '../../model/events.js'
import { MEMO_IDS, NEEDS_PAYLOAD, ONLY_MARKERS, PARSER_SHIFT, UNNAMED } from '../../wasm/scanner-memory.js'
import { splitBody } from '../body.js'
import { eventOf } from '../event-line.js'
import { findEventKind, findOtherKind, MAYBE_MARKER } from '../events/index.js'
import type { EventKind } from '../events/index.js'
import { parsePrefix } from '../prefix.js'

export interface Name {
  /** Undefined for a first word that names no event. The payload is then a whole event, without its prefix. */
  readonly kind: EventKind | undefined
  /** The name without any text, if the event is one that is written as `other`. */
  readonly printed: Printed | undefined
}

const NO_NAME: Name = { kind: undefined, printed: undefined }
/** What `cleanLine` would change: the kernel log's prefix, or a web page's no-break spaces. */
const NEEDS_CLEANING = /^[[<]\s*\d|kernel: |\u00a0/

const byId = <Value>(): (Value | undefined)[] => Array<Value | undefined>(MEMO_IDS).fill(undefined)

export class KnownParts {
  readonly tasks: (Omit<Task, 'cpu'> | undefined)[] = byId()
  readonly names: (Name | undefined)[] = byId()
  readonly payloads: (object | undefined)[] = byId()
  readonly #textOf: (start: number, end: number) => string

  constructor(textOf: (start: number, end: number) => string) {
    this.#textOf = textOf
  }

  // lib/wasm/assembly/scanner.ts calls these three, and says what they return.

  readonly learnTask = (id: number, start: number, end: number): number => {
    this.tasks[id] = parseTask(this.#textOf(start, end))
    return this.tasks[id] ? 1 : 0
  }

  readonly learnPayload = (id: number, start: number, end: number, nameId: number): number => {
    // The memo has been cleared.
    if (id === 1) this.payloads.fill(undefined)
    const parse = this.names[nameId]!.kind?.spec.parse ?? parseUnnamed
    this.payloads[id] = parse(this.#textOf(start, end))
    return this.payloads[id] ? 1 : 0
  }

  readonly learnName = (id: number, start: number, end: number): number => {
    const word = this.#textOf(start, end)
    const { name } = splitBody(word)
    if (word !== `${name}:`) {
      this.names[id] = NO_NAME
      return UNNAMED | NEEDS_PAYLOAD
    }
    const ownKind = findEventKind(name)
    const kind = ownKind ?? findOtherKind(name)
    this.names[id] = { kind, printed: ownKind ? undefined : { name, text: '', args: {} } }
    return (kind.id << PARSER_SHIFT) | (ownKind ? NEEDS_PAYLOAD : kind === MAYBE_MARKER ? ONLY_MARKERS : 0)
  }
}

// "           a-11   (   10) "
function parseTask(text: string): Omit<Task, 'cpu'> | undefined {
  const line = NEEDS_CLEANING.test(text) ? undefined : parsePrefix(`${text}[000] 0.000000: -`)
  if (line?.body.payload !== '-' || line.body.name !== 'unknown' || line.isPerf) return undefined
  return { tid: line.tid, pid: line.pid, comm: line.comm }
}

// sys_close(fd: 3)      <stack trace>
function parseUnnamed(body: string): object | undefined {
  // Any other start may be a last part of the prefix, such as "(+12)".
  const event = /^[\w<]/.test(body) ? eventOf({ ts: 0, cpu: 0 }, splitBody(body)) : undefined
  return event?.printed ? event : undefined
}
