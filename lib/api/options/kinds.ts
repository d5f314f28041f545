// The kinds of option. An option is defined once, by calling one of these in a table. Its library type, its check,
// its flag and its line of help all follow from that entry: the key `minDur` is the flag `--min-dur`.
import { usageError } from '../../model/errors.js'

export interface Flag {
  readonly help: string
  readonly letter?: string
  /** The heading in the help. */
  readonly group?: string
  /** For a flag without a value: what it sets the option to. If that is `false`, it is spelled `--no-NAME`. */
  readonly gives?: boolean
}

/** `Given` is what a library user passes, and `Setting` is what the stages get. `name` is for messages. */
export interface Option<Given = unknown, Setting = Given> {
  /** Undefined if only the library has the option. */
  readonly flag: Flag | undefined
  /** Reads the flag's text: one string for each time that the flag was given. */
  parse(texts: readonly string[], name: string): Given
  check(value: unknown, name: string): Setting
}

export type OptionTable = Readonly<Record<string, Option>>
export type OptionsOf<Table extends OptionTable> = { -readonly [Key in keyof Table]?: ReturnType<Table[Key]['parse']> }
export type SettingsOf<Table extends OptionTable> = { [Key in keyof Table]?: ReturnType<Table[Key]['check']> }
export type OneOrMore<Value> = Value | readonly Value[]

const NANOSECONDS_IN: ReadonlyMap<string, number> = new Map(
  Object.entries({ ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 }),
)
const MAX_IDS_IN_RANGE = 100_000
const MAX_COUNT = 999_999

/** Puts the table's flags under one heading of the help. */
export function group<Table extends OptionTable>(heading: string, table: Table): Table {
  const entries = Object.entries(table).map(([key, option]) => [
    key,
    { ...option, flag: option.flag && { ...option.flag, group: heading } },
  ])
  return Object.fromEntries(entries) as Table
}

export function libraryOnly<Value>(expected: string, accepts: (value: unknown) => boolean): Option<Value> {
  return { flag: undefined, parse: onlyText as () => Value, check: checker(expected, accepts) }
}

export function onSwitch(help: string, letter?: string): Option<boolean> {
  const check = checker<boolean>('true or false', value => typeof value === 'boolean')
  return { flag: { help, letter, gives: true }, parse: () => true, check }
}

/** On by default: the key `idle` is the flag `--no-idle`. */
export function offSwitch(help: string): Option<boolean> {
  return { ...onSwitch(help), flag: { help, gives: false }, parse: () => false }
}

export function text(help: string, letter?: string): Option<string> {
  return { flag: { help, letter }, parse: onlyText, check: checker('a string', value => typeof value === 'string') }
}

export function choice<const Value extends string>(values: readonly Value[], help: string): Option<Value> {
  const check = checker<Value>(`one of ${values.join(', ')}`, value => values.includes(value as Value))
  return { flag: { help }, parse: (texts, name) => onlyText(texts, name) as Value, check }
}

/** Comma-separated on the command line, where the flag may also be repeated. */
export function list<Value extends string = string>(
  help: string,
  expected: string = 'a string',
  accepts: (item: string) => boolean = () => true,
): Option<OneOrMore<Value>, readonly Value[]> {
  return {
    flag: { help },
    parse: (texts, name) => itemsOf(texts, name) as Value[],
    check: listChecker(expected, item => typeof item === 'string' && accepts(item)),
  }
}

export function ids(help: string, letter?: string): Option<OneOrMore<number>, readonly number[]> {
  const expand = (item: string, name: string): number[] => {
    const range = /^(\d{1,10})(?:-(\d{1,10}))?$/.exec(item)
    const [first, last] = [Number(range?.[1]), Number(range?.[2] ?? range?.[1])]
    if (!(first <= last && last - first < MAX_IDS_IN_RANGE))
      throw usageError(`${name} takes numbers and ranges, such as 1,4-7, not "${item}"`)
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset)
  }
  return {
    flag: { help, letter },
    parse: (texts, name) => itemsOf(texts, name).flatMap(item => expand(item, name)),
    check: listChecker('a whole number', item => Number.isInteger(item) && isNotNegative(item)),
  }
}

export function count(help: string): Option<number> {
  const accepts = (value: unknown): boolean => /^[1-9]\d*$/.test(String(value)) && Number(value) <= MAX_COUNT
  const expected = `a number from 1 to ${MAX_COUNT}`
  return {
    flag: { help },
    parse: (texts, name) => Number(checker(expected, accepts)(onlyText(texts, name), name)),
    check: checker(expected, value => typeof value === 'number' && accepts(value)),
  }
}

export function pattern(help: string): Option<RegExp | string, RegExp> {
  const check = (value: unknown, name: string): RegExp => {
    // A global or sticky pattern would carry its position from one name to the next.
    if (value instanceof RegExp) return new RegExp(value, value.flags.replace(/[gy]/g, ''))
    const source = checker<string>('a regular expression', given => typeof given === 'string')(value, name)
    try {
      return new RegExp(source)
    } catch (error) {
      throw usageError(`${name}: ${(error as Error).message}`)
    }
  }
  return { flag: { help }, parse: onlyText, check }
}

/** Nanoseconds in the library, and a number with a unit on the command line. */
export function duration(help: string): Option<number> {
  const parse = (texts: readonly string[], name: string): number => {
    const given = onlyText(texts, name)
    const [, amount, unit = ''] = /^(\d+\.?\d*|\.\d+) ?(\D*)$/.exec(given) ?? []
    const size = NANOSECONDS_IN.get(unit)
    if (amount === undefined || (!size && given !== '0'))
      throw usageError(`${name} takes a duration with a unit (ns, us, ms, s, m, h), such as 5ms, not "${given}"`)
    return Math.round(Number(amount) * (size ?? 0))
  }
  return { flag: { help }, parse, check: checker('a number of nanoseconds', isNotNegative) }
}

export function positiveDuration(help: string): Option<number> {
  const anyLength = duration(help)
  const check = (value: unknown, name: string): number => {
    if (value === 0) throw usageError(`${name} must be more than zero`)
    return anyLength.check(value, name)
  }
  return { ...anyLength, check }
}

/** Nanoseconds in the library, and START,END in seconds on the command line. */
export function timeRange(help: string): Option<readonly [start: number, end: number]> {
  const parse = (texts: readonly string[], name: string): [number, number] => {
    const given = onlyText(texts, name)
    const ends = given.split(',').map(end => /^\s*(?:(\d+)(?:\.(\d{0,9}))?s?|(\d+)ns)?\s*$/.exec(end))
    // Seconds become nanoseconds by joining the digits, since multiplying by 1e9 could round.
    const [start, end] = ends.map(match => match?.[3] ?? (match?.[1] && match[1] + (match[2] ?? '').padEnd(9, '0')))
    const range: [number, number] = [Number(start ?? 0), Number(end ?? Infinity)]
    if (ends.length !== 2 || ends.includes(null) || range[0] > range[1])
      throw usageError(`${name} takes START,END in the trace's own seconds, such as 538.1,538.25, not "${given}"`)
    return range
  }
  const accepts = (value: unknown): boolean =>
    Array.isArray(value) && value.length === 2 && value.every(isNotNegative) && value[0]! <= value[1]!
  return { flag: { help }, parse, check: checker('a start and an end that is not before it', accepts) }
}

export function onlyText(texts: readonly string[], name: string): string {
  if (texts.length > 1) throw usageError(`${name} is given more than once`)
  return texts[0]!
}

function itemsOf(texts: readonly string[], name: string): string[] {
  const items = texts.flatMap(given => given.split(',').map(item => item.trim())).filter(Boolean)
  if (items.length === 0) throw usageError(`${name} needs a value`)
  return items
}

function checker<Value>(expected: string, accepts: (value: unknown) => boolean): Option<Value>['check'] {
  return (value, name) => {
    if (accepts(value)) return value as Value
    const isQuotedNumber = typeof value === 'string' && value !== '' && accepts(Number(value))
    throw usageError(`${name} must be ${expected}, not ${isQuotedNumber ? 'the string ' : ''}"${String(value)}"`)
  }
}

function listChecker<Value>(expected: string, accepts: (item: unknown) => boolean): Option<readonly Value[]>['check'] {
  return (value, name) => [value].flat().map(item => checker<Value>(expected, accepts)(item, name))
}

function isNotNegative(value: unknown): value is number {
  return typeof value === 'number' && value >= 0
}
