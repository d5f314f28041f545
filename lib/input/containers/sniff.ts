// Tells from the first bytes what the input is. The answer does not depend on how they are cut into chunks.

export type Form =
  | { kind: 'text' }
  | { kind: 'gzip' | 'zip' | 'html' | 'chrome-json' }
  | { kind: 'utf-16'; label: string }
  /** `newline` is what a terminal between the device and the file made of each LF. */
  | { kind: 'zlib'; offset: number; newline: string }
  | { kind: 'unreadable'; advice: string }

export const NEED_MORE = undefined
export const MAX_HEAD_BYTES = 4096
/** Enough for each magic number below. No trace line is so short. */
const MAGIC_BYTES = 16

const unreadable = (advice: string): Form => ({ kind: 'unreadable', advice })
const unpackWith = (format: string, command: string): Form =>
  unreadable(`this is ${format}. Unpack it: ${command} | ftrace-stream`)
const BARE_CR = unreadable("its lines end in CR alone. Run: tr '\\r' '\\n' < FILE | ftrace-stream")
const BINARY = unreadable('this is binary data, not ftrace text. For a trace.dat, run: trace-cmd report -N -l FILE')
const TAR = unpackWith('a tar archive', 'tar -xOf FILE NAME')
const JSON_ARRAY = unreadable(
  "this is a JSON array. Events and records must be one to a line: jq -c '.[]' FILE | ftrace-stream",
)
const TRACE_EVENT_ARRAY = unreadable('this is Trace Event JSON, which holds no ftrace text. Open it in Perfetto UI')
/** A tar file starts with a name of up to 100 bytes, padded with NULs, and has its magic word here. */
const TAR_MAGIC = { start: 257, end: 262 }

/* oxlint-disable no-control-regex */
export const TRACE_DAT = /^\x17\x08Dtracing/
export const PERF_DATA = /^(?:PERFILE2|2ELIFREP)/

const MAGIC: readonly (readonly [RegExp, Form])[] = [
  [/^\x1f\x8b/, { kind: 'gzip' }],
  [/^x[\x01\x9c\xda]/, { kind: 'zlib', offset: 0, newline: '\n' }],
  [/^\xff\xfe/, { kind: 'utf-16', label: 'utf-16le' }],
  [/^\xfe\xff/, { kind: 'utf-16', label: 'utf-16be' }],
  [
    TRACE_DAT,
    unreadable(
      'this is a binary trace.dat. Give the command its path, unpacked, or run: trace-cmd report -N -l FILE | ftrace-stream',
    ),
  ],
  [
    /^OHOSPROF/,
    unreadable('this is a binary .htrace from hiprofiler. Capture text instead: hdc shell hitrace -t 10 sched'),
  ],
  [/^\x49\xdf/, unreadable('this is a raw hitrace capture. Capture text instead: run hitrace without --raw')],
  [
    PERF_DATA,
    unreadable(
      'this is a binary perf.data. Give the command its path, unpacked, or run: perf script -i FILE | ftrace-stream',
    ),
  ],
  [
    /^SLOW[\0-\x08\xf0-\xf8]\0|^\*version\r?\n/,
    unreadable(
      'this is an ART method trace, which holds no kernel events. Open it in Android Studio, or capture a system trace: adb shell atrace sched',
    ),
  ],
  [/^PK(?:\x03\x04|\x05\x06)/, { kind: 'zip' }],
  [/^\xfd7zXZ/, unpackWith('xz data', 'xzcat FILE')],
  [/^\x28\xb5\x2f\xfd/, unpackWith('zstd data', 'zstdcat FILE')],
  [/^BZh\d1AY/, unpackWith('bzip2 data', 'bzcat FILE')],
  [/^\x04\x22\x4d\x18/, unpackWith('lz4 data', 'lz4cat FILE')],
  [/^7z\xbc\xaf\x27\x1c/, unpackWith('a 7z archive', '7z e -so FILE NAME')],
  [/^Rar!\x1a\x07/, unpackWith('a RAR archive', 'unrar p -inul FILE NAME')],
  [
    /^\r+\n.*[\0-\x08\x0e-\x1a\x1c-\x1f]/s,
    unreadable('this seems to be a Perfetto trace whose bytes a terminal has changed. Copy it with "adb pull"'),
  ],
  [
    /^(?:[^\0]\0){8}|^(?:\0[^\0]){8}/,
    unreadable('this seems to be UTF-16 without a byte order mark. Run: iconv -f utf-16le FILE | ftrace-stream'),
  ],
]

// The banner of atrace or bytrace, or one of hitrace's dated lines, and then a zlib header.
const ZLIB_AFTER_BANNER =
  /(?:TRACE:|capturing trace\.\.\.(?: done)?|\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d [ -~]{1,200})(\r*\n)x[\x01\x5e\x9c\xda]/
const TEXT_SIGN = /# tracer:|\d\.\d{6}(?:\d{3})?(?::| \|)|\d(?:us.?)?: \w+: /
/** The input is compressed if a banner with a zlib header comes before any sign of text. */
const ZLIB_OR_TEXT = new RegExp(`${ZLIB_AFTER_BANNER.source}|${TEXT_SIGN.source}`)
const TAR_NAME = /^[^\n]{0,100}\0\0|^[^\n]{100}\d{6}/
/* oxlint-enable no-control-regex */

const HTML = /^(?:<!doctype|<!--|<html|<head|<body|<meta|<script)/i
const LONGEST_HTML_START = '<!doctype'.length
const ARRAY_ROW = /"(?:(ph)|event|type)"\s*:/
const CHROME_OR_ROW = /"(?:(traceEvents|systemTraceEvents|androidProcessDump)|event|type)"\s*:|\n/

/** `head` has one character for each byte. `isAll` says that no more bytes will be given, so a form must be chosen. */
export function sniff(head: string, isAll: boolean): Form | typeof NEED_MORE {
  if (head.length < MAGIC_BYTES && !isAll) return NEED_MORE
  const magic = MAGIC.find(([pattern]) => pattern.test(head.slice(0, MAGIC_BYTES)))
  if (magic) return magic[1]
  if (head.slice(0, MAGIC_BYTES).includes('\0') || TAR_NAME.test(head)) {
    if (head.length < TAR_MAGIC.end && !isAll) return NEED_MORE
    if (head.slice(TAR_MAGIC.start, TAR_MAGIC.end) === 'ustar') return TAR
    if (head.slice(0, MAGIC_BYTES).includes('\0')) return BINARY
  }

  const text = head.replace(/^\xef\xbb\xbf/, '').trimStart()
  if (text.length < LONGEST_HTML_START && !isAll) return NEED_MORE
  if (HTML.test(text)) return { kind: 'html' }
  if (/^\[\s*\{/.test(text)) {
    const key = ARRAY_ROW.exec(text)
    if (!key && !isAll) return NEED_MORE
    return key?.[1] ? TRACE_EVENT_ARRAY : JSON_ARRAY
  }
  if (/^\{\s*"/.test(text) || (!isAll && /^\{\s*$/.test(text))) {
    const first = CHROME_OR_ROW.exec(text)
    if (!first && !isAll) return NEED_MORE
    // Only NDJSON has a row's key on its first line, or a whole object there.
    const isRow = first && !first[1] && (first[0] !== '\n' || text.slice(0, first.index).trimEnd().endsWith('}'))
    if (!isRow) return { kind: 'chrome-json' }
    const rowEnd = /\n|\}\r\{/.exec(text)?.[0]
    if (!rowEnd && !isAll) return NEED_MORE
    return rowEnd?.includes('\r') ? BARE_CR : { kind: 'text' }
  }

  if (!head.includes('\n')) {
    if (!isAll) return NEED_MORE
    if (/\r[^\r]/.test(head)) return BARE_CR
  }

  const first = ZLIB_OR_TEXT.exec(head)
  if (first?.[1]) return { kind: 'zlib', offset: first.index + first[0].length - 2, newline: first[1] }
  return first || isAll ? { kind: 'text' } : NEED_MORE
}

export function isText(head: string, isAll: boolean): boolean | typeof NEED_MORE {
  const form = sniff(head, isAll)
  return form && form.kind === 'text'
}

// A packet starts like a blank line, and control bytes follow.
// oxlint-disable-next-line no-control-regex
const PACKET_START = /^\n.{0,30}[\0-\x08\x0e-\x1a\x1c-\x1f]/s

/** Perfetto's protobuf has no header. It is a run of packets: a newline, a length, and that many bytes. */
export function isPerfetto(head: string, isAll: boolean): boolean | typeof NEED_MORE {
  if (!PACKET_START.test(head)) return isAll || !/^(?:\n.{0,30})?$/s.test(head) ? false : NEED_MORE
  const next = head[endOfPacket(head, 0)]
  return next === undefined ? isAll || NEED_MORE : next === '\n'
}

/** Most other protobuf files, such as those in a bug report, have other fields too. */
export function looksLikePerfetto(start: string): boolean {
  let count = 0
  for (let at = 0; at < start.length; at = endOfPacket(start, at), count++) if (start[at] !== '\n') return false
  return count > 1
}

/** A length has seven bits in each byte, and the eighth says that another byte follows. */
function endOfPacket(text: string, start: number): number {
  let length = 0
  for (let at = start + 1; at < text.length; at++) {
    const byte = text.charCodeAt(at)
    length += (byte & 0x7f) * 128 ** (at - start - 1)
    if (byte < 0x80) return at + 1 + length
  }
  return text.length
}

const TRACE_HEADER = /^(?:# tracer:|PROCESS DUMP|CGROUP DUMP)/
const TRACE_LINES: readonly RegExp[] = [
  // a-11 [001] d..2. 10.000100:      a-11   1d..2.  259us+:
  /^.{0,120}(?:\[\d+\]|-\d+ +\d+[.\w-]{3,9}).{0,40}\d(?:\.\d{6,9}|us.?):/,
  // A frame, from the kernel or from perf
  /^ ?=> |^\t *[\da-f]+ /,
  /^\{"(?:event|type)":"\w+",.*"ts":/,
]

/** Tells the start of a trace from the logs and notes that are packed beside it, which may quote some of its lines. */
export function looksLikeText(text: string): boolean {
  const lines = text.split('\n').filter(line => line.trim() !== '')
  if (lines.slice(0, 5).some(line => TRACE_HEADER.test(line.trimStart()))) return true
  const data = lines.filter(line => !line.startsWith('#'))
  return data.filter(line => TRACE_LINES.some(pattern => pattern.test(line))).length * 2 > data.length
}
