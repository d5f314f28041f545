// Prints items as NDJSON. ../writer-memory.ts shows the memory's layout.
import { ITEM_LABELS, ITEM_NUMBERS, ITEM_TEXTS, OUTPUT, OUTPUT_LIMIT, TEXT_HEADER_BYTES } from '../writer-memory'
import { printInteger } from './digits'
import { VECTOR_BYTES } from './vectors'

/** Takes the output up to `end`. */
declare function takeOutput(end: i32): void
/** Prints any number as JSON.stringify does. Returns where it ends. */
declare function printAnyNumber(at: i32, value: f64): i32

const MINUS: u8 = 0x2d
const MAX_EXACT: i64 = 9_000_000_000_000_000

/** Prints `count` items, from the address `out` on. Returns where the output ends. */
export function printItems(count: i32, out: i32): i32 {
  for (let item = 0; item < count; item++) {
    if (out >= OUTPUT_LIMIT) {
      takeOutput(out)
      out = OUTPUT
    }
    const label = load<i32>(item * sizeof<i32>(), ITEM_LABELS)
    if (label < 0) out = printText(printText(out, -label), load<i32>(item * sizeof<i32>(), ITEM_TEXTS))
    else out = printNumber(printText(out, label), load<f64>(item * sizeof<f64>(), ITEM_NUMBERS))
  }
  return out
}

/** Copies 16 bytes at a time, and always at least 32. The bytes past the text's end are overwritten by the next item. */
function printText(out: i32, text: i32): i32 {
  const length = load<i32>(text)
  v128.store(out, v128.load(text, TEXT_HEADER_BYTES))
  v128.store(out, v128.load(text, TEXT_HEADER_BYTES + VECTOR_BYTES), VECTOR_BYTES)
  if (length > 2 * VECTOR_BYTES) copyRest(out, text + TEXT_HEADER_BYTES, length)
  return out + length
}

function copyRest(out: i32, bytes: i32, length: i32): void {
  for (let at = 2 * VECTOR_BYTES; at < length; at += VECTOR_BYTES) v128.store(out + at, v128.load(bytes + at))
}

function printNumber(out: i32, value: f64): i32 {
  const integer = i64(value)
  if (f64(integer) !== value || integer >= MAX_EXACT || integer <= -MAX_EXACT) return printAnyNumber(out, value)
  if (integer < 0) store<u8>(out++, MINUS)
  return printInteger(out, abs(integer))
}
