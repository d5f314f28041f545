// --cgroup. Only `thread` and `stall` records carry a cgroup, so that of any other record is learnt from its thread's.
import { BoundedMap } from '../model/bounded-map.js'
import { MAX_THREADS } from '../model/limits.js'
import type { TraceRecord } from '../model/records.js'

export class ChosenCgroups {
  readonly #pattern: RegExp
  /** A dead thread stays until the cap pushes it out, since a block request can outlive its thread. */
  readonly #matchingUtids = new BoundedMap<number, true>(2 * MAX_THREADS)

  constructor(pattern: RegExp) {
    this.#pattern = pattern
  }

  has({ cgroup, utid }: { readonly cgroup?: string; readonly utid?: number }): boolean {
    return cgroup === undefined ? utid !== undefined && this.#matchingUtids.has(utid) : this.#pattern.test(cgroup)
  }

  /** Yields each record once `has` can answer for it. */
  *learnFromRecords(records: Iterable<TraceRecord>): Iterable<TraceRecord> {
    for (const record of records) {
      if (record.type === 'thread') {
        this.#matchingUtids.delete(record.utid)
        if (this.has(record)) this.#matchingUtids.set(record.utid, true)
      }
      yield record
    }
  }
}
