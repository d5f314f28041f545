// Gives each run of bytes an id, so that JavaScript parses it only once. A trace says the same few thousand things over
// and over. A memo is a hash table that only grows, until it is full and is cleared. From its address:
//
//   0        | the number of ids given, and the bytes of entries in use
//   BUCKETS  | for each bucket, a hash and the address of its entry; 0 if the bucket is free
//   ENTRIES  | for each key, its tag, length, id and answer, and then its bytes, padded with zeros to whole vectors
import { MEMO_BYTES, MEMO_IDS, TEXT_BYTES } from '../scanner-memory'
import { loadUpTo, VECTOR_BYTES } from './vectors'

const ID_COUNT = 0
const USED_BYTES = 4

const BUCKETS = 16
const BUCKET_BITS = 15
const BUCKET_BYTES = 8
const BUCKET_ENTRY = 4
/** Past this many neighbours, a key takes the last one's bucket. So no input can make a search long. */
const MAX_PROBES = 8

const ENTRIES = BUCKETS + ((1 << BUCKET_BITS) + MAX_PROBES) * BUCKET_BYTES
const ENTRY_TAG = 0
const ENTRY_LENGTH = 4
const ENTRY_ID = 8
const ENTRY_ANSWER = 12
const ENTRY_KEY = 16

/** An entry's answer is what JavaScript returned for its bytes. This is a new entry's, until the caller sets it. */
export const NO_ANSWER = -1

/** The entry of the bytes from `start` to `end`, which is added if it is new. Equal bytes with different tags get different entries. */
export function entryOf(memo: i32, tag: i32, start: i32, end: i32): i32 {
  const hash = hashOf(tag, start, end)
  let bucket = memo + BUCKETS + (hash >>> (32 - BUCKET_BITS)) * BUCKET_BYTES
  for (let probes = 1; ; probes++, bucket += BUCKET_BYTES) {
    const entry = load<i32>(bucket, BUCKET_ENTRY)
    if (entry === 0) break
    if (load<i32>(bucket) === hash && holds(entry, tag, start, end)) return entry
    if (probes === MAX_PROBES) break
  }
  const entry = add(memo, tag, start, end)
  store<i32>(bucket, hash)
  store<i32>(bucket, entry, BUCKET_ENTRY)
  return entry
}

/** Counted from 1. */
export function idOf(entry: i32): i32 {
  return load<i32>(entry, ENTRY_ID)
}

export function answerOf(entry: i32): i32 {
  return load<i32>(entry, ENTRY_ANSWER)
}

export function setAnswer(entry: i32, answer: i32): void {
  store<i32>(entry, answer, ENTRY_ANSWER)
}

/** Whether the keys of one more line might not fit. A line adds two at most. */
export function isFull(memo: i32): bool {
  const room = MEMO_BYTES - ENTRIES - TEXT_BYTES - 2 * (ENTRY_KEY + VECTOR_BYTES)
  return load<i32>(memo, ID_COUNT) + 2 >= MEMO_IDS || load<i32>(memo, USED_BYTES) > room
}

export function clear(memo: i32): void {
  memory.fill(memo, 0, ENTRIES)
}

function hashOf(tag: i32, start: i32, end: i32): i32 {
  let lanes = i32x4.splat(tag)
  for (; start + VECTOR_BYTES < end; start += VECTOR_BYTES) lanes = mix(lanes, v128.load(start))
  lanes = mix(lanes, loadUpTo(start, end))
  const both = i64x2.extract_lane(lanes, 0) * 0x2c1b3c6d + i64x2.extract_lane(lanes, 1)
  return (i32(both) * 0x297a2d39 + i32(both >> 32)) * 0x61c88647
}

function mix(lanes: v128, bytes: v128): v128 {
  const product = i32x4.mul(v128.xor(lanes, bytes), i32x4.splat(0x2c1b3c6d))
  return v128.xor(product, i32x4.shr_u(product, 15))
}

function holds(entry: i32, tag: i32, start: i32, end: i32): bool {
  if (load<i32>(entry, ENTRY_TAG) !== tag || load<i32>(entry, ENTRY_LENGTH) !== end - start) return false
  let key = entry + ENTRY_KEY
  let differences = i32x4.splat(0)
  for (; start + VECTOR_BYTES < end; start += VECTOR_BYTES, key += VECTOR_BYTES)
    differences = v128.or(differences, v128.xor(v128.load(key), v128.load(start)))
  return !v128.any_true(v128.or(differences, v128.xor(v128.load(key), loadUpTo(start, end))))
}

function add(memo: i32, tag: i32, start: i32, end: i32): i32 {
  const entry = memo + ENTRIES + load<i32>(memo, USED_BYTES)
  const id = load<i32>(memo, ID_COUNT) + 1
  store<i32>(entry, tag, ENTRY_TAG)
  store<i32>(entry, end - start, ENTRY_LENGTH)
  store<i32>(entry, id, ENTRY_ID)
  setAnswer(entry, NO_ANSWER)
  let key = entry + ENTRY_KEY
  for (; start + VECTOR_BYTES < end; start += VECTOR_BYTES, key += VECTOR_BYTES) v128.store(key, v128.load(start))
  v128.store(key, loadUpTo(start, end))
  store<i32>(memo, id, ID_COUNT)
  store<i32>(memo, key + VECTOR_BYTES - memo - ENTRIES, USED_BYTES)
  return entry
}
