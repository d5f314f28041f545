// Reads the usual line into a row. ../scanner-memory.ts shows the memory's layout.
//
//            a-11   (   10) [001] d..2. 10.000100: sched_switch: prev_comm=a ...
//   |-------- task --------| cpu  flags |- time -| |-- name --|  |-- payload --
//
// Only the CPU, the flags and the time are parsed here. JavaScript parses each new task, name and payload with the
// ordinary parsers, and keeps the result under its id. Each `read` function returns where its part ends, or UNUSUAL.
import {
  FLAG_TABLE,
  MAX_ROWS,
  NEEDS_PAYLOAD,
  NO_FLAG,
  NO_ID,
  ONLY_MARKERS,
  PARSER_SHIFT,
  PAYLOAD_MEMO,
  PREFIX_MEMO,
  ROW_BYTES,
  ROW_CONTEXT,
  ROW_CPU,
  ROW_NAME_ID,
  ROW_NEXT_LINE,
  ROW_PAYLOAD_END,
  ROW_PAYLOAD_ID,
  ROW_PAYLOAD_START,
  ROW_TASK_ID,
  ROWS,
  UNNAMED,
} from '../scanner-memory'
import { readInteger } from './digits'
import { answerOf, clear, entryOf, idOf, isFull, NO_ANSWER, setAnswer } from './memo'
import { findByte, skipBetween } from './vectors'

/** Returns 1 if it is a task. */
declare function learnTask(id: i32, start: i32, end: i32): i32
/** Returns how to treat the payload. */
declare function learnName(id: i32, start: i32, end: i32): i32
/** Returns 1 if it parses. */
declare function learnPayload(id: i32, start: i32, end: i32, nameId: i32): i32

const UNUSUAL = 0
const TASK_TAG = 0
const NAME_TAG = 1

const NEWLINE: u8 = 0x0a
const SPACE: u8 = 0x20
const OPEN_PAREN: u8 = 0x28
const CLOSE_PAREN: u8 = 0x29
const DOT: u8 = 0x2e
const ZERO: u8 = 0x30
const NINE: u8 = 0x39
const COLON: u8 = 0x3a
const OPEN_BRACKET: u8 = 0x5b
const CLOSE_BRACKET: u8 = 0x5d
const UNDERSCORE: u8 = 0x5f
const BAR: u8 = 0x7c

const MAX_TASK_BYTES = 80
/** Keeps a whole prefix within what `parsePrefix` looks at. */
const MAX_PREFIX_BYTES = 160
/** "(thr", "(unt" and "s_rq", as little-endian numbers. */
const BYTES_THR: u32 = 0x72687428
const BYTES_UNT: u32 = 0x746e7528
const BYTES_S_RQ: u32 = 0x71725f73
/** Keeps the nanoseconds within an i64. */
const MAX_SECONDS: u64 = 9_000_000_000
/** "[001] " */
const CPU_BYTES = 6

/**
 * Reads lines until one is unusual, or there is no room for more. A newline must stand at `textEnd`. Returns the number
 * of rows, which is 0 only if the first line is unusual. The ids in the rows are good until the next call.
 */
export function readRows(start: i32, textEnd: i32, maxLineBytes: i32): i32 {
  if (isFull(PREFIX_MEMO)) clear(PREFIX_MEMO)
  if (isFull(PAYLOAD_MEMO)) clear(PAYLOAD_MEMO)
  let count = 0
  for (; start < textEnd && count < MAX_ROWS && !isFull(PREFIX_MEMO) && !isFull(PAYLOAD_MEMO); count++) {
    const row = ROWS + count * ROW_BYTES
    const newline = findByte(start, NEWLINE, textEnd)
    let end = newline
    while (end > start && byteAt(end - 1) <= SPACE) end--
    if (newline - start > maxLineBytes || readLine(row, start, end) === UNUSUAL) break
    start = newline + 1
    set(row, ROW_NEXT_LINE, start)
  }
  return count
}

function readLine(row: i32, start: i32, end: i32): i32 {
  let at = readTaskAndCpu(row, start, min(end, start + MAX_TASK_BYTES))
  if (at !== UNUSUAL) at = readFlags(row, at)
  if (at !== UNUSUAL) at = readTime(row, at)
  return at === UNUSUAL || at - start > MAX_PREFIX_BYTES || at >= end ? UNUSUAL : readBody(row, at, end)
}

function readTaskAndCpu(row: i32, start: i32, limit: i32): i32 {
  // A thread's name may hold brackets too.
  let at = findByte(start, OPEN_BRACKET, limit)
  while (at < limit && !isCpu(at)) at = findByte(at + 1, OPEN_BRACKET, limit)
  if (at >= limit) return UNUSUAL
  const task = entryOf(PREFIX_MEMO, TASK_TAG, start, at)
  if (answerOf(task) === NO_ANSWER) setAnswer(task, learnTask(idOf(task), start, at))
  set(row, ROW_TASK_ID, idOf(task))
  set(row, ROW_CPU, digitAt(at + 1) * 100 + digitAt(at + 2) * 10 + digitAt(at + 3))
  return answerOf(task) === 1 ? at + CPU_BYTES : UNUSUAL
}

function isCpu(at: i32): bool {
  const hasDigits = digitAt(at + 1) < 10 && digitAt(at + 2) < 10 && digitAt(at + 3) < 10
  return hasDigits && byteAt(at + 4) === CLOSE_BRACKET && byteAt(at + 5) === SPACE
}

/** A line may have no flags. */
function readFlags(row: i32, start: i32): i32 {
  set(row, ROW_CONTEXT, 0)
  if (byteAt(start) !== DOT && byteAt(start) <= NINE) return start
  let at = start
  let bits = 0
  for (; byteAt(at) > SPACE; at++) bits |= byteAt(FLAG_TABLE + byteAt(at))
  const length = at - start
  if (byteAt(at) !== SPACE || bits >= NO_FLAG || length < 4 || length > 9 || byteAt(start) === UNDERSCORE)
    return UNUSUAL
  // Exporters print four dots whatever the context, so those give none.
  if (bits > 0 || length !== 4) set(row, ROW_CONTEXT, 32 - clz(bits | 1))
  return at
}

/** The nanoseconds are exact in 64 bits, and are then rounded once, as the ordinary parser rounds them. */
function readTime(row: i32, at: i32): i32 {
  const start = skipBetween(at, SPACE, SPACE)
  const dot = skipBetween(start, ZERO, NINE)
  if (byteAt(dot) !== DOT || dot === start || dot - start > 10) return UNUSUAL
  const colon = skipBetween(dot + 1, ZERO, NINE)
  const decimals = colon - dot - 1
  if (byteAt(colon) !== COLON || byteAt(colon + 1) !== SPACE || (decimals !== 6 && decimals !== 9)) return UNUSUAL
  const seconds = readInteger(start, dot)
  if (seconds >= MAX_SECONDS) return UNUSUAL
  store<f64>(row, f64(i64(seconds * 1_000_000_000 + readInteger(dot + 1, colon) * (decimals === 6 ? 1000 : 1))))
  return colon + 2
}

function readBody(row: i32, start: i32, end: i32): i32 {
  let at = skipBetween(start, SPACE + 1, u8.MAX_VALUE)
  if (at < end && byteAt(at) !== SPACE) return UNUSUAL
  const name = entryOf(PREFIX_MEMO, NAME_TAG, start, at)
  if (answerOf(name) === NO_ANSWER) setAnswer(name, learnName(idOf(name), start, at))
  const treatment = answerOf(name)
  if (treatment & UNNAMED) at = start
  else at = min(skipBetween(at, SPACE, SPACE), end)

  set(row, ROW_NAME_ID, idOf(name))
  set(row, ROW_PAYLOAD_ID, NO_ID)
  set(row, ROW_PAYLOAD_START, at)
  set(row, ROW_PAYLOAD_END, end)
  if (treatment & ONLY_MARKERS && byteAt(at + 1) !== BAR) return mayBeQuotaProbe(at, end) ? UNUSUAL : end
  const payload = entryOf(PAYLOAD_MEMO, treatment >> PARSER_SHIFT, at, end)
  if (answerOf(payload) === NO_ANSWER) setAnswer(payload, learnPayload(idOf(payload), at, end, idOf(name)))
  set(row, ROW_PAYLOAD_ID, idOf(payload))
  return answerOf(payload) === 0 && treatment & NEEDS_PAYLOAD ? UNUSUAL : end
}

/**
 * A kprobe can have any name, so the ordinary parser must look at its function. This is a quick test for
 * "(throttle_cfs_rq+", "(unthrottle_cfs_rq+" and "<- throttle_cfs_rq)", which spares other kprobes that slow path.
 */
function mayBeQuotaProbe(at: i32, end: i32): bool {
  if (byteAt(at) !== OPEN_PAREN) return false
  const head = load<u32>(at)
  return head === BYTES_THR || head === BYTES_UNT || load<u32>(findByte(at, CLOSE_PAREN, end) - 4) === BYTES_S_RQ
}

function set(row: i32, index: i32, value: i32): void {
  store<i32>(row + index * sizeof<i32>(), value)
}

function byteAt(at: i32): u8 {
  return load<u8>(at)
}

/** Ten or more if the byte is no digit. */
function digitAt(at: i32): u32 {
  return u32(byteAt(at)) - ZERO
}
