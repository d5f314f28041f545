// Reads the notes of a live run.
//
// A program can put any line into a trace, with a newline in a marker, but only after the marker's own event. So the
// first note must come before every event, and a later one counts only if it repeats that note's random `run`.
import { NOTE_PREFIX, noteEventOf } from '../model/notes.js'
import type { NoteEvent } from '../model/notes.js'

export class NoteReader {
  #run: string | undefined

  // # ftrace-stream: {"run":"5f1c09ab7e224d10","note":"cgroup","cgroup":"/web.slice","tids":[812,815]}
  read(text: string, isBeforeEvents: boolean): NoteEvent | undefined {
    if (!text.startsWith(NOTE_PREFIX)) return undefined
    const event = noteEventOf(jsonOf(text.slice(NOTE_PREFIX.length)))
    if (isBeforeEvents) this.#run ??= event?.args.run
    return event?.args.run === this.#run ? event : undefined
  }
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
