// What each snapshot starts with, so that it gives the same answers as the whole trace.
import type { SourceText } from '../../model/batches.js'
import { isClockSync, isTimed } from '../../model/events.js'
import type { TimedEvent, TraceEvent } from '../../model/events.js'
import { MAX_THREADS } from '../../model/limits.js'
import { noteLine } from '../../model/notes.js'
import type { NoteEvent } from '../../model/notes.js'

const MAX_HEADER_BYTES = 2 ** 20

export class Header {
  hasSeenEvent: boolean = false
  /** Gives a live run's notes that still hold: its host, and the cgroups as they are now. */
  readonly #standingNotes: () => readonly NoteEvent[]
  /** By tid, the notes of threads that were blocked before the trace, and when each was first seen awake. */
  readonly #blocked = new Map<number | undefined, { readonly note: NoteEvent; awakeAt: number }>()
  /** What stands before the first event. A systrace names its processes there. */
  #text: string = ''
  #isNdjson: boolean = false

  constructor(standingNotes: () => readonly NoteEvent[]) {
    this.#standingNotes = standingNotes
  }

  /** Takes every batch. */
  read({ text, events, starts }: SourceText): void {
    let copied = 0
    for (const [index, start] of starts.entries()) {
      const event = events[index]!
      if (this.hasSeenEvent) {
        if (isTimed(event)) this.#noteAwake(event)
        // In Perfetto's traces, processes are named all along.
        else if (event.event === 'process_dump' && this.#isNdjson) this.#keep(text.slice(start, lineEnd(text, start)))
        continue
      }
      this.#keep(text.slice(copied, start))
      copied = start
      if (isTimed(event) && !isClockSync(event)) {
        this.hasSeenEvent = true
        this.#isNdjson = /^\s*\{\s*"/.test(text.slice(start, lineEnd(text, start)))
        this.#noteAwake(event)
      } else if (isAboutStart(event)) copied = lineEnd(text, start)
      if (event.event === 'note' && event.args.note === 'blocked' && this.#blocked.size < MAX_THREADS)
        this.#blocked.set(event.args.tid, { note: event, awakeAt: Infinity })
    }
    if (!this.hasSeenEvent) this.#keep(text.slice(copied))
  }

  /** The header of a snapshot that starts at `ts`. */
  bytesAt(ts: number): Buffer {
    const stillBlocked = [...this.#blocked.values()].flatMap(({ note, awakeAt }) => (awakeAt >= ts ? [note] : []))
    const notes = [...this.#standingNotes(), ...stillBlocked]
    const lines = notes.map(note => (this.#isNdjson ? `${JSON.stringify(note)}\n` : noteLine(note.args)))
    return Buffer.concat([Buffer.from(this.#text, 'latin1'), Buffer.from(lines.join(''))])
  }

  #keep(text: string): void {
    if (this.#text.length + text.length <= MAX_HEADER_BYTES) this.#text += text
  }

  #noteAwake(event: TimedEvent): void {
    if (this.#blocked.size === 0) return
    const woken = event.event === 'sched_waking' || event.event === 'sched_wakeup' ? event.args.pid : undefined
    const switchedIn = event.event === 'sched_switch' ? event.args.next_pid : undefined
    for (const tid of [event.tid, woken ?? switchedIn]) {
      const blocked = this.#blocked.get(tid)
      if (blocked) blocked.awakeAt = Math.min(blocked.awakeAt, event.ts)
    }
  }
}

/** Copied to a later snapshot, a notice of loss would make a false hole, and a note may no longer be true. */
function isAboutStart({ event }: TraceEvent): boolean {
  return event === 'lost' || event === 'note'
}

function lineEnd(text: string, start: number): number {
  return text.indexOf('\n', start) + 1 || text.length
}
