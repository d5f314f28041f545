import { BoundedMap } from '../model/bounded-map.js'

// The two limits together cap the table at 8 MB. A longer name is not shared.
const MAX_NAMES = 16_384
const MAX_NAME_LENGTH = 256
const names = new BoundedMap<string, string>(MAX_NAMES)

/** Equal names become one string object, which the trackers and the encoder then compare by pointer. */
export function intern(name: string): string {
  const copy = copyOf(name)
  if (copy.length > MAX_NAME_LENGTH) return copy
  const known = names.get(copy)
  if (known !== undefined) return known
  names.set(copy, copy)
  return copy
}

/** V8 keeps a substring of this length or more as a view of its parent. */
const SHORTEST_VIEW = 13

/** Copies a substring. As a view it would keep its whole line in memory, and be slow to hash and compare. */
export function copyOf(text: string): string {
  return text.length < SHORTEST_VIEW ? text : [text.slice(0, 1), text.slice(1)].join('')
}
