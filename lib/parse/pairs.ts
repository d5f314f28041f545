// Finds the fields of a `key=value` payload. A thread name in it may hold spaces, and may imitate a key.
import type { Field } from './fields.js'

export interface Slot {
  readonly key: string
  readonly field: Field
  /** " key=", for the key and each alias. */
  readonly labels: readonly string[]
}

export type Values = Record<string, unknown>

const MAX_COMM_LENGTH = 15

/** The kernel prints the keys in the order of `slots`. Perfetto's traceconv prints them in any order. */
export function readPairs(slots: readonly Slot[], payload: string): Values | undefined {
  const text = ` ${payload}`
  const values = readInOrder(slots, text)
  if (values && !hasFieldInsideName(slots, values, text) && !hasSkippedField(slots, values, text)) return values
  return readInAnyOrder(slots, payload) ?? values
}

/** Whether a value read as a name holds a key that is nowhere else in the payload. That key is real, only out of order. */
function hasFieldInsideName(slots: readonly Slot[], values: Values, text: string): boolean {
  for (let index = 0; index < slots.length; index++) {
    const name = values[slots[index]!.key]
    if (typeof name !== 'string' || !name.includes('=')) continue
    // The kernel may leave out an optional field before the name, so only the name can hold that key.
    const others = slots.filter(({ field }, at) => at > index || field.absent !== 'anywhere')
    const isReal = (label: string): boolean => name.includes(label) && text.indexOf(label) === text.lastIndexOf(label)
    if (others.some(({ labels }) => labels.some(isReal))) return true
  }
  return false
}

/** Whether an optional field was missed because it stands before the first name. */
function hasSkippedField(slots: readonly Slot[], values: Values, text: string): boolean {
  const name = slots.find(({ field }) => field.extent === 'name')
  const nameStart = name ? valueStart(text, name, 0, undefined) : -1
  if (nameStart <= (name?.labels[0]?.length ?? 0)) return false
  const before = text.slice(0, nameStart)
  return slots.some(({ key, labels }) => values[key] === undefined && labels.some(label => before.includes(label)))
}

function readInAnyOrder(slots: readonly Slot[], payload: string): Values | undefined {
  const pairs = splitPairs(payload)
  const texts = new Map(pairs.map(([key, text]) => [` ${key}=`, text]))
  // If a key comes twice, a thread's name imitates it, or two lines were spliced.
  if (texts.size < pairs.length) return undefined
  // If the last field is a name, a newline in it may have cut the line short. Even optional fields are then required.
  const lastLabel = ` ${pairs.at(-1)?.[0]}=`
  const mayBeCut = slots.some(({ field, labels }) => field.extent === 'name' && labels.includes(lastLabel))
  const values: Values = {}
  for (const { key, field, labels } of slots) {
    const text = labels.map(label => texts.get(label)).find(found => found !== undefined)
    const value = text === undefined ? undefined : field.read(field.extent === 'word' ? text.split(' ', 1)[0]! : text)
    if (value === undefined && (field.absent !== 'anywhere' || mayBeCut)) return undefined
    values[key] = value
  }
  return values
}

/** Finds each field by its key and passes over unknown ones. The search never goes back into a name. */
function readInOrder(slots: readonly Slot[], text: string): Values | undefined {
  const values: Values = {}
  let cursor = 0
  for (let index = 0; index < slots.length; index++) {
    const slot = slots[index]!
    const next = index + 1 < slots.length ? slots[index + 1] : undefined
    const { key, field } = slot
    const start = valueStart(text, slot, cursor, next)
    let value: unknown
    if (start >= 0) {
      const end = valueEnd(text, start, field, next)
      if (end < 0) return undefined
      if (field.extent !== 'word') cursor = end
      value = field.read(text.slice(start, end))
    }
    if (value === undefined && field.absent !== 'anywhere') return undefined
    values[key] = value
  }
  return values
}

function valueStart(text: string, slot: Slot, from: number, next: Slot | undefined): number {
  for (const label of slot.labels) {
    const at = text.indexOf(label, from)
    if (at < 0) continue
    // A key that is found only after the next name has begun is part of that name.
    if (
      slot.field.absent === 'anywhere' &&
      next?.field.extent === 'name' &&
      valueStart(text, next, from, undefined) <= at
    )
      break
    return at + label.length
  }
  return -1
}

function valueEnd(text: string, start: number, field: Field, next: Slot | undefined): number {
  if (field.extent === 'word') {
    const space = text.indexOf(' ', start)
    return space < 0 ? text.length : space
  }
  if (field.extent === 'rest' || !next) return text.length
  // prev_comm=x prev_pid=1 prev_pid=312: the name may imitate the key that ends it, but only within its 15 bytes.
  for (const label of next.labels) {
    const last = text.lastIndexOf(label, start + MAX_COMM_LENGTH)
    const end = last >= start ? last : text.indexOf(label, start)
    if (end >= 0) return end
  }
  return -1
}

// d_name=kgsl-3d0 state=ACTIVE
const PAIR_KEY = /(?:^| )([A-Za-z_]\w{0,63})=/

/** A value runs to the next key. */
export function splitPairs(payload: string): [key: string, value: string][] {
  const [, ...parts] = payload.split(PAIR_KEY)
  const pairs: [string, string][] = []
  for (let i = 0; i < parts.length; i += 2) pairs.push([parts[i] ?? '', parts[i + 1] ?? ''])
  return pairs
}
