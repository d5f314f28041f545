// The memory of the line scanner. Both TypeScript and AssemblyScript compile this file.
//
//   FLAG_TABLE   | for each byte, its bit as a flag letter   written once, by JavaScript
//   ROWS         | a row for each line that was read         the scanner fills it, and JavaScript empties it
//   TEXT         | whole lines                               JavaScript fills it
//   PREFIX_MEMO  | the tasks and event names seen            kept by the scanner; assembly/memo.ts shows its layout
//   PAYLOAD_MEMO | the payloads seen                         likewise
const KB = 1024
/** Room after the text, since a 16-byte load may start at its last byte. */
const SLACK = 64

export const ROW_BYTES = 40
export const MAX_ROWS = 1024
export const TEXT_BYTES = 256 * KB
/** Each key in a memo has an id below this. */
export const MEMO_IDS = 16 * KB
export const MEMO_BYTES = 1536 * KB

export const FLAG_TABLE = KB
export const ROWS = FLAG_TABLE + 256
export const TEXT = ROWS + MAX_ROWS * ROW_BYTES
export const PREFIX_MEMO = TEXT + TEXT_BYTES + SLACK
export const PAYLOAD_MEMO = PREFIX_MEMO + MEMO_BYTES
export const SCANNER_BYTES = PAYLOAD_MEMO + MEMO_BYTES

// A row starts with the timestamp, as a double. The rest are int32 values, at these indexes.
export const ROW_CPU = 2
/** 0 if the line does not show it, else one more than the highest bit among its flags. */
export const ROW_CONTEXT = 3
export const ROW_TASK_ID = 4
export const ROW_NAME_ID = 5
/** NO_ID if the payload was passed over. */
export const ROW_PAYLOAD_ID = 6
export const ROW_PAYLOAD_START = 7
export const ROW_PAYLOAD_END = 8
export const ROW_NEXT_LINE = 9

export const NO_ID = 0
/** In the flag table: a byte that is no flag. */
export const NO_FLAG = 0x80

// What JavaScript answers about a new name: the id of its payload's parser, shifted left, and these bits.
export const PARSER_SHIFT = 3
/** A payload that does not parse stops the scanner. */
export const NEEDS_PAYLOAD = 1
/** Only a payload that starts like "B|" is worth parsing. */
export const ONLY_MARKERS = 2
/** The word is no event's name, so the payload starts with it. */
export const UNNAMED = 4
