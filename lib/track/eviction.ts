// What keeps the trackers' tables within their caps.
import { EVICTED_SHARE } from '../model/bounded-map.js'
import { MAX_KEPT_NAME_LENGTH } from '../model/limits.js'

/** What a `BoundedMap` would evict. It is for threads and slices, which are used too often to be kept in order of age. */
export function oldestOf<Entry>(entries: Iterable<Entry>, age: (entry: Entry) => number): Entry[] {
  const all = [...entries]
  const count = Math.ceil(all.length * EVICTED_SHARE)
  // Bare numbers sort several times faster than entries do.
  const cutoff = new Float64Array(all.map(age)).sort()[count - 1]!
  const old = all.filter(entry => age(entry) <= cutoff)
  return old.sort((a, b) => age(a) - age(b)).slice(0, count)
}

/** An entry counts once, and once more for each 256 characters of its names, so that a cap on entries bounds bytes. */
export function weightOf(name: string, key: string = ''): number {
  return 1 + ((name.length + (key === name ? 0 : key.length)) >> 8)
}

/** Cuts a long name that will stay with a thread or a CPU, and that no table's cap counts. */
export function keptName<Name extends string | undefined>(name: Name): Name {
  if (name === undefined || name.length <= MAX_KEPT_NAME_LENGTH) return name
  // A plain slice would keep all of the long name alive.
  return `${Buffer.from(name.slice(0, MAX_KEPT_NAME_LENGTH - 1)).toString()}…` as Name
}
