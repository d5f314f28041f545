// The process tree: one scan of /proc, and then additions. It mostly lies at the end of the file.
import type { ProcessDumpEvent } from '../../model/events.js'
import { MAX_KEPT_NAME_LENGTH, MAX_THREADS } from '../../model/limits.js'
import { isId } from '../fields.js'
import type { Message } from './wire.js'

type Row = ProcessDumpEvent['args']

/** The tracker applies a row to the first owner of its id, so the row of a later owner is left out. */
export class ProcessTree {
  readonly #processes = new Map<number, Row>()
  readonly #threads = new Map<number, Row>()

  add(tree: Message): void {
    for (const process of tree.messages(1)) {
      const [pid, ppid] = [process.number(1), process.number(2)]
      if (!isId(pid) || pid === 0) continue
      const known = this.#processes.get(pid)
      const row = { pid, ppid: isId(ppid) ? ppid : undefined, name: nameOf(process, 3) ?? known?.name }
      // An app has zygote's name at first, and its own in a later scan.
      if (known ? known.ppid === row.ppid : this.#processes.size < MAX_THREADS) this.#processes.set(pid, row)
      this.#addThread(pid, pid, undefined)
    }
    for (const thread of tree.messages(2)) this.#addThread(thread.number(1), thread.number(3), nameOf(thread, 2))
  }

  events(): ProcessDumpEvent[] {
    return [...this.#processes.values(), ...this.#threads.values()].map(args => ({ event: 'process_dump', args }))
  }

  #addThread(tid: number | undefined, pid: number | undefined, comm: string | undefined): void {
    if (!isId(tid) || !isId(pid) || pid === 0) return
    const known = this.#threads.get(tid)
    if (known ? known.pid === pid : this.#threads.size < MAX_THREADS)
      this.#threads.set(tid, { pid, tid, comm: comm ?? known?.comm })
  }
}

function nameOf(row: Message, field: number): string | undefined {
  return row.bytes(field)?.toString('utf8', 0, MAX_KEPT_NAME_LENGTH) || undefined
}
