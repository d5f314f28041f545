// The check of saved records, which may have been through jq or an editor. Types, keys and values that this version
// does not know are let through.
import { requiredKeys } from './record-spec.js'
import type { Key, Keys, RecordSpec } from './record-spec.js'

type Row = Readonly<Record<string, unknown>>

/** JSON prints a number of this size or more with an exponent. */
const MAX_COUNT = 1e21

export function isCount(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value < MAX_COUNT
}

export function recordCheck(specs: readonly RecordSpec[]): (row: Row) => boolean {
  const byType = new Map<unknown, RecordSpec>(specs.map(spec => [spec.type, spec]))
  // A key has one JSON type in all records, and the filters rely on that, also in a type that they do not know.
  const anyKeys: Keys = Object.fromEntries(specs.flatMap(({ keys }) => Object.entries(keys)))
  return row => {
    const spec = byType.get(row.type)
    return hasKeys(row, spec?.essentialKeys ?? ['ts']) && fitsKeys(row, anyKeys)
  }
}

function hasKeys(row: Row, names: readonly string[]): boolean {
  return names.every(name => row[name] !== undefined)
}

function fitsKeys(row: Row, keys: Keys): boolean {
  for (const name in row) if (Object.hasOwn(keys, name) && !fits(row[name], keys[name]!)) return false
  return true
}

export function fits(value: unknown, { kind, item, keys = {} }: Key): boolean {
  switch (kind) {
    case 'count':
      return isCount(value)
    case 'text':
      return typeof value === 'string'
    case 'list':
      return Array.isArray(value) && value.every(one => fits(one, item!))
    case 'object':
      return value instanceof Object && hasKeys(value as Row, requiredKeys(keys)) && fitsKeys(value as Row, keys)
    default:
      return typeof value === kind
  }
}
