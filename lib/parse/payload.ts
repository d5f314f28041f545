// Turns an event's field list into its parser and its check.
import type { ArgsOf, Fields } from './fields.js'
import { readPairs, splitPairs } from './pairs.js'
import type { Slot, Values } from './pairs.js'

/**
 * By the name of an event, the number of its message in Perfetto's protobuf, and that message's fields from number 1 on.
 * A field has its key or an alias, and any other word skips a number. perfetto/payloads.ts has the forms after a colon.
 */
export type ProtobufForms = Readonly<Record<string, readonly [number: number, fields: string]>>

export interface EventSpec<Args = object> {
  /** The args of printed text, or undefined if it does not parse. Depends on the text alone. */
  readonly parse: (payload: string) => Args | undefined
  /** The args of an object from outside, or undefined if a field is missing or of the wrong kind. */
  readonly check: (args: Readonly<Record<string, unknown>>) => Args | undefined
  readonly protobuf?: ProtobufForms
  /** The protobuf reader gives `fromFields` the values of `slots`. Without these, it gives `parse` the fields as pairs. */
  readonly slots?: readonly Slot[]
  readonly fromFields?: (values: never) => Args | undefined
}

interface Variants<Args> {
  readonly protobuf?: ProtobufForms
  /** Forms other than `key=value`, tried first. Their named groups are the fields. */
  readonly layouts?: readonly RegExp[]
  /** Text that every layout contains. The layouts are tried only on a payload that has it, which saves time. */
  readonly layoutHint?: string
  /** Fills in or respells values, so that every dialect gives the same args. `isPairs` is true for `key=value` text. */
  readonly normalize?: (args: Args, isPairs: boolean) => void
}

// The start of a second event, which shows that two lines were spliced. A thread's name is too short to imitate it.
const SPLICE = /\d\.\d{6}: +\w{5,}: /

export function defineEvent<F extends Fields>(fields: F, variants: Variants<ArgsOf<F>> = {}): EventSpec<ArgsOf<F>> {
  const { layouts = [], layoutHint = '', normalize, protobuf } = variants
  const slots = slotsOf(fields)

  function finish(values: Values | undefined, isPairs: boolean = false): ArgsOf<F> | undefined {
    if (!values) return undefined
    const args = values as ArgsOf<F>
    normalize?.(args, isPairs)
    return args
  }

  return {
    protobuf,
    slots,
    fromFields: finish,
    parse(payload: string): ArgsOf<F> | undefined {
      if (payload.includes(': ') && SPLICE.test(payload)) return undefined
      const count = payload.includes(layoutHint) ? layouts.length : 0
      for (let index = 0; index < count; index++) {
        const groups = layouts[index]!.exec(payload)?.groups
        if (groups) return finish(readGroups(slots, groups))
      }
      return finish(readPairs(slots, payload), true)
    },
    check: (args: Readonly<Values>): ArgsOf<F> | undefined => finish(checkValues(slots, args)),
  }
}

export function slotsOf(fields: Fields): Slot[] {
  return Object.entries(fields).map(([key, field]) => {
    return { key, field, labels: [key, ...(field.aliases ?? [])].map(name => ` ${name}=`) }
  })
}

function readGroups(slots: readonly Slot[], groups: Record<string, string | undefined>): Values | undefined {
  const values: Values = {}
  for (const { key, field } of slots) {
    const text = groups[key]
    const value = text === undefined ? undefined : field.read(text)
    const mayBeAbsent = field.absent === 'anywhere' || (field.absent === 'compact' && !(key in groups))
    if (value === undefined && !mayBeAbsent) return undefined
    values[key] = value
  }
  return values
}

function checkValues(slots: readonly Slot[], given: Readonly<Values>): Values | undefined {
  const values: Values = {}
  for (const { key, field } of slots) {
    const value = given[key] ?? undefined
    if (value === undefined ? !field.absent : !field.accepts(value)) return undefined
    values[key] = value
  }
  return values
}

/** The `key=value` pairs of an `other` event. */
export function readUnknownPairs(payload: string): Record<string, string> {
  return Object.fromEntries(splitPairs(payload))
}
