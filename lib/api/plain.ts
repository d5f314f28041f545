import { eachBatch } from '../model/step.js'
import type { Step } from '../model/step.js'

/**
 * A copy of a record or an event for library users, who may change it. It leaves out the keys whose value is
 * `undefined`, and has `args` of its own. The originals keep those keys and share their `args`, for speed.
 */
export function plain<Row extends object>(row: Row): Row {
  const copy: Record<string, unknown> = {}
  for (const key in row) {
    const value: unknown = row[key]
    if (value === undefined) continue
    if (key === '__proto__')
      Object.defineProperty(copy, key, { value, enumerable: true, writable: true, configurable: true })
    else
      copy[key] =
        (key === 'args' || key === 'fields') && typeof value === 'object' && value !== null ? plain(value) : value
  }
  return copy as Row
}

/** The last step of a stream of objects: it copies each row with `plain`. */
export function plainObjects<Row extends object>(): Step<Row[], Row[]> {
  return eachBatch(rows => rows.map(plain))
}
