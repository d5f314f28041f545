// The calls that the function_graph tracer prints. The kernel's code is in kernel/trace/trace_functions_graph.c.
import { id, isString, optional, rest, signed64, word } from '../fields.js'
import type { ArgsOf, Field } from '../fields.js'
import { intern } from '../names.js'
import { defineEvent } from '../payload.js'
import type { EventSpec } from '../payload.js'

type Step = 'entry' | 'exit' | 'leaf'
const isStep = (value: unknown): value is Step => value === 'entry' || value === 'exit' || value === 'leaf'
const step: Field<Step> = { extent: 'word', read: text => (isStep(text) ? text : undefined), accepts: isStep }
const nanoseconds: Field<number> = { ...signed64, accepts: value => signed64.accepts(value) && Number(value) >= 0 }

const CALL = {
  step,
  function: optional(rest),
  /** The kernel's own count of the calls around this one. */
  depth: optional(id),
  duration: optional(nanoseconds),
  arguments: optional(rest),
  ret: optional(signed64),
}
type Call = ArgsOf<typeof CALL>

// "+ 70.305 us   |    ". Events that release 0.1.0 saved have neither the duration nor the indentation.
const COLUMNS = /^(?:[+!#*@$] )?(?:(?<micros>\d{1,12}(?:\.\d{1,3})?) us)? *\|(?<indent> *)/
// vfs_write() {      pipe_write();      xfs_ilock [xfs](ip=0xffff8881, flags=4) { /* <-xfs_iget+0x4c/0x90 */
const ENTRY = /^(?<name>[\w.$]+(?: \[\w+\])?)\((?<args>[^;]*?)\)(?<end>;| \{)/
// }      } /* vfs_write */      } /* vfs_write ret=0x1 */
const EXIT = /^\}(?: \/\* (?<name>[\w.$]+(?: \[\w+\])?) )?/
// "/* = -22 */" until 6.12, then "/* ret=-22 */". trace-cmd prints "(ret=0x0)".
const RETURN_VALUE = /(?: = |ret=)(-?\d+|0x[\da-f]+)(?: \*\/|\))$/
const INDENT = 2

function parse(text: string): Call | undefined {
  const columns = COLUMNS.exec(text)
  const { micros, indent } = columns?.groups ?? {}
  const call = text.slice(columns?.[0].length)
  const match = ENTRY.exec(call) ?? EXIT.exec(call)
  if (!match) return parseRecord(text)
  const { name, args, end } = match.groups!
  const ret = RETURN_VALUE.exec(call.slice(match[0].length - 1))?.[1]
  return {
    step: end === undefined ? 'exit' : end === ';' ? 'leaf' : 'entry',
    function: isString(name) ? intern(name) : undefined,
    depth: indent === undefined ? undefined : Math.max(0, Math.floor(indent.length / INDENT) - 1),
    duration: micros === undefined ? undefined : Math.round(Number(micros) * 1000),
    arguments: args ? intern(args) : undefined,
    ret: ret === undefined ? undefined : signed64.read(ret),
  }
}

// trace-cmd report -N: "--> vfs_write (2)", "<-- vfs_write (2) (start: e802dc50  end: e8052fef) over: 0 retval: 1"
const ARROW =
  /^(?:-->|<--) (?<name>\S+(?: \[\w+\])?) \((?<depth>\d+)\)(?: \(start: (?<start>[\da-f]+) +end: (?<end>[\da-f]+)\))?/
const ARROW_RETURN_VALUE = / retval: ([\da-f]+)$/
// trace-cmd report -R and traceconv: "func=vfs_write depth=2". One prints an exit's times in hex and the other in
// decimal, so they give no duration.
const PAIRS = defineEvent({ func: word, depth: id, rettime: optional(word) })

/** Parses the forms of trace-cmd and traceconv, which print each entry and exit as an event, without indentation. */
function parseRecord(text: string): Call | undefined {
  const { name, depth, start, end } = ARROW.exec(text)?.groups ?? {}
  const pairs = name === undefined ? PAIRS.parse(text) : undefined
  const callee = name ?? pairs?.func
  if (callee === undefined) return undefined
  const duration = start === undefined ? undefined : Number(BigInt(`0x${end}`) - BigInt(`0x${start}`))
  const ret = ARROW_RETURN_VALUE.exec(text)?.[1]
  return {
    step: text.startsWith('<--') || pairs?.rettime !== undefined ? 'exit' : 'entry',
    function: intern(callee),
    depth: pairs?.depth ?? id.read(depth!),
    duration: nanoseconds.accepts(duration) ? duration : undefined,
    arguments: undefined,
    ret: ret === undefined ? undefined : signed64.read(`0x${ret}`),
  }
}

const call: EventSpec<Call> = {
  parse,
  check: defineEvent(CALL).check,
  protobuf: {
    funcgraph_entry: [437, 'depth func:function'],
    funcgraph_exit: [438, 'calltime depth func:function overrun rettime'],
  },
}

/** The last two are trace-cmd's names. */
export const FUNCTION_GRAPH_EVENTS = { funcgraph: call, funcgraph_entry: call, funcgraph_exit: call }
