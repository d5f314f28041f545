// V8 first stores a key as a small integer, and rebuilds the record's shape when a value turns out larger. Code that
// was compiled for the old shape is then thrown away, or goes on making records that are each converted when read.
// So a record whose values are all null is made first. That gives its type a shape that can hold any value.
import { RECORD_SPECS } from './record-specs.js'

/** Kept alive, because V8 frees a shape that no object has. */
let blankRecords: unknown

export function settleRecordShapes(): void {
  // JSON.parse gives an object the shape that a literal with its keys would have.
  blankRecords ??= RECORD_SPECS.map(({ keys }): unknown =>
    JSON.parse(`{${['type', ...Object.keys(keys)].map(name => `"${name}":null`).join()}}`),
  )
}
