// Notes: what a live run knows from /proc and the kernel's events do not say. They travel in the trace's text, as
// comment lines, so that a saved copy gives the same answers.
import { fits } from './record-check.js'
import { count, listOf, objectOf, optional, text } from './record-spec.js'
import type { ValuesOf } from './record-spec.js'

export const NOTE_PREFIX = '# ftrace-stream: '
/** Keeps a note's line well below the longest that is read. */
const TIDS_PER_NOTE = 1000
/** It lies past the 32 bits that `&` can test. */
const CLONE_INTO_CGROUP = 2 ** 33

export const HOST_KEYS = {
  hostname: text,
  kernel: text,
  boot_id: optional(text),
  clock: optional(text),
  /** The time of day at `ts`, in ISO 8601. */
  time: text,
}

const KEYS_OF_NOTE = {
  /** A clock in ticks gives no `ts`. */
  host: { ...HOST_KEYS, ts: optional(count) },
  /** The threads of ftrace-stream itself. */
  own: { pid: count, tids: listOf(count) },
  /** The kernel functions that kprobes watch. If the trace has no call of one, there was none. */
  probes: { functions: listOf(text) },
  cgroup: { cgroup: text, tids: listOf(count) },
  /** A thread that was in `D` when tracing began, or after events were lost. */
  blocked: { tid: count, pid: count, comm: text, stack: listOf(text) },
}

type Kind = keyof typeof KEYS_OF_NOTE
export type Note<Of extends Kind = Kind> = { [One in Of]: { note: One } & ValuesOf<(typeof KEYS_OF_NOTE)[One]> }[Of]

export interface NoteEvent {
  event: 'note'
  /** `run` is a random word that all the notes of one run share. */
  args: Note & { run: string }
}

/** Undefined if the value is no note that this version knows. */
export function noteEventOf(args: unknown): NoteEvent | undefined {
  const keys = Object.entries(KEYS_OF_NOTE).find(([kind]) => kind === (args as Partial<Note> | undefined)?.note)?.[1]
  if (!keys || !fits(args, objectOf({ ...keys, run: text }))) return undefined
  const known = Object.entries(args as Note).filter(([key]) => Object.hasOwn(keys, key) || /^(?:note|run)$/.test(key))
  return { event: 'note', args: Object.fromEntries(known) as NoteEvent['args'] }
}

/** A name may have newlines, or read like an event. With its spaces escaped too, no reader takes it for one. */
export function noteLine(args: NoteEvent['args']): string {
  return `${NOTE_PREFIX}${JSON.stringify(args).replaceAll(' ', '\\u0020')}\n`
}

/** Whether a process is born straight into another cgroup, as systemd's are. No event names that cgroup. */
export function startsInOtherCgroup(cloneFlags: number): boolean {
  return Math.floor(cloneFlags / CLONE_INTO_CGROUP) % 2 === 1
}

export function cgroupNotes(cgroupOfTid: Iterable<readonly [number, string | undefined]>): Note[] {
  const notes: Note[] = []
  const latest = new Map<string, Note<'cgroup'>>()
  for (const [tid, cgroup] of cgroupOfTid) {
    if (cgroup === undefined) continue
    let note = latest.get(cgroup)
    if (!note || note.tids.length === TIDS_PER_NOTE) {
      note = { note: 'cgroup', cgroup, tids: [] }
      latest.set(cgroup, note)
      notes.push(note)
    }
    note.tids.push(tid)
  }
  return notes
}
