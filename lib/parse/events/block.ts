// Block requests, from Linux 4.4 on. The kernel prints them in include/trace/events/block.h.
import { alias, comm, id, int32, isString, optional, readInteger, rest, word } from '../fields.js'
import type { Field } from '../fields.js'
import { defineEvent } from '../payload.js'

const DEVICE = /^\d{1,10},\d{1,10}$/
const MINORS = 2 ** 20
const STAT_MINORS = 2 ** 8

/** "254,0". Raw dialects print the kernel's one number for it, and traceconv the one that stat() gives. */
const dev: Field<string> = {
  extent: 'word',
  read(text: string): string | undefined {
    if (DEVICE.test(text)) return word.read(text)
    const number = readInteger(text)
    if (number === undefined || number < 0) return undefined
    // No disk has the major number 0.
    const minors = number < MINORS ? STAT_MINORS : MINORS
    return `${Math.floor(number / minors)},${number % minors}`
  },
  accepts: value => isString(value) && DEVICE.test(value),
}

/** Vendors add letters of their own, as in HarmonyOS's "RCVHS". */
const isRwbs = (value: unknown): boolean => isString(value) && /^\w{1,16}$/.test(value)
const rwbs: Field<string> = { extent: 'word', read: text => (isRwbs(text) ? text : undefined), accepts: isRwbs }

/** A request that has no place on the disk prints 2^64 - 1, which is left out. */
const isSize = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0
const size: Field<number> = {
  extent: 'word',
  read(text: string): number | undefined {
    const value = readInteger(text)
    return isSize(value) ? value : undefined
  },
  accepts: isSize,
}

const REQUEST = { dev, rwbs, sector: optional(size), nr_sector: id, ioprio: optional(word) }

const HEAD = String.raw`^(?<dev>\d+,\d+) (?<rwbs>\w+) `
/** The bytes of a SCSI command, until 4.10. */
const COMMAND = String.raw`\((?<cmd>[^)]*)\) `
/** The I/O priority came with 6.11. */
const PLACE = String.raw`(?<sector>\d+) \+ (?<nr_sector>\d+) (?:(?<ioprio>\w+,\d+,\d+) )?`
const COMM = String.raw`\[(?<comm>.*?)\]?$`

const PLACE_FIELDS = 'dev:device sector nr_sector'
const BIO_FIELDS = `${PLACE_FIELDS} rwbs comm`
const REQUEST_FIELDS = `${PLACE_FIELDS} bytes rwbs comm cmd`
const IO_FIELDS = `${PLACE_FIELDS} bytes raw_ioprio rwbs comm cmd`
const END_FIELDS = `${PLACE_FIELDS} errors rwbs cmd error`

// 254,0 WS 23424 + 128 [disk-write]
const bio = defineEvent(
  { ...REQUEST, comm: optional(comm) },
  {
    protobuf: { block_getrq: [122, BIO_FIELDS], block_bio_frontmerge: [118, BIO_FIELDS] },
    layouts: [new RegExp(HEAD + PLACE + COMM, 's')],
  },
)

// 254,0 WS 65536 () 23424 + 128 be,0,4 [disk-write]
const withComm = defineEvent(
  { ...REQUEST, bytes: optional(size), comm: optional(comm), cmd: optional(rest) },
  {
    protobuf: {
      block_rq_issue: [45, REQUEST_FIELDS],
      block_rq_insert: [126, REQUEST_FIELDS],
      block_io_start: [546, IO_FIELDS],
      block_io_done: [547, IO_FIELDS],
    },
    layouts: [new RegExp(String.raw`${HEAD}(?<bytes>\d+) ${COMMAND}${PLACE}${COMM}`, 's')],
  },
)

// 254,0 WS () 23424 + 128 be,0,4 [-5]
const withError = defineEvent(
  { ...REQUEST, error: optional(alias(int32, 'errors')), cmd: optional(rest) },
  {
    protobuf: { block_rq_complete: [125, END_FIELDS], block_rq_requeue: [129, END_FIELDS] },
    layouts: [new RegExp(String.raw`${HEAD}${COMMAND}${PLACE}\[(?<error>-?\d+)\]`)],
  },
)

export const BLOCK_EVENTS = {
  block_getrq: bio,
  block_io_start: withComm,
  block_rq_insert: withComm,
  block_bio_frontmerge: bio,
  block_rq_merge: withComm,
  block_rq_issue: withComm,
  block_rq_requeue: withError,
  block_rq_complete: withError,
  block_io_done: withComm,
}
