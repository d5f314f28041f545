// Makes, from a record's definition, the function that lists its items for the writer. A loop over the definition would
// read every key at one place in the code, which V8 cannot make fast. With a line for each key, each read is a plain
// load. For `count`, with its label at 1280, it comes to:
//
//   if ((value = r.count) !== undefined) { labels[at] = 1280; numbers[at++] = value }
//
// Only the definitions go into the source, never text from a trace.
import { THREAD } from '../../model/record-keys.js'
import type { Key, RecordSpec } from '../../model/record-spec.js'
import { ITEM_LABELS, ITEM_NUMBERS, ITEM_TEXTS, LABELS, MAX_ITEMS, NO_TEXT } from '../../wasm/writer-memory.js'
import { TextArea } from './texts.js'
import type { TextCache } from './texts.js'

/** Writes a record's items from the index `at` on, and returns the index after them. Items that do not fit are dropped. */
export type ListItems = (record: object, at: number) => number

const THREAD_KEYS = Object.keys(THREAD)

/** False under Node's --disallow-code-generation-from-strings. */
export function canGenerateCode(): boolean {
  try {
    // oxlint-disable-next-line typescript/no-implied-eval
    return Boolean(new Function(''))
  } catch {
    return false
  }
}

export class ItemGenerator {
  /** The variables that the generated code can use. */
  readonly #scope: Readonly<Record<string, object>>
  readonly #labels: TextArea

  constructor(memory: ArrayBuffer, texts: TextCache) {
    this.#scope = {
      labels: new Int32Array(memory, ITEM_LABELS, MAX_ITEMS),
      addresses: new Int32Array(memory, ITEM_TEXTS, MAX_ITEMS),
      numbers: new Float64Array(memory, ITEM_NUMBERS, MAX_ITEMS),
      texts,
    }
    this.#labels = new TextArea(memory, LABELS, ITEM_LABELS)
  }

  generate({ type, keys }: RecordSpec): ListItems {
    // A thread has many spans, so the JSON of its keys is cached as one text.
    const isSpanOfThread = keys.utid === THREAD.utid && 'dur' in keys
    const lines = Object.entries(keys).map(([name, key], index) => {
      if (isSpanOfThread && THREAD_KEYS.includes(name)) return name === 'utid' ? this.#thread(keys.cpu) : ''
      // The type goes out together with the first key, which every record has.
      const label = `${index === 0 ? `{"type":"${type}"` : ''},"${name}":`
      return `if ((value = r.${name}) !== undefined) { ${this.#value(label, key)} }`
    })
    const source = `'use strict'
      return function list_${type}(r, at) {
        let value
        ${lines.join('\n')}
        ${this.#text('}\n', NO_TEXT)}
        return at
      }`
    if (this.#labels.isFull) throw new RangeError('the labels of the record types do not fit in the writer')
    // oxlint-disable-next-line typescript/no-implied-eval
    const make = new Function(...Object.keys(this.#scope), source) as (...values: object[]) => ListItems
    return make(...Object.values(this.#scope))
  }

  #value(label: string, { kind, item }: Key): string {
    if (kind === 'count' || kind === 'number') return `labels[at] = ${this.#labels.add(label)}; numbers[at++] = value`
    if (kind === 'text') return this.#text(label, 'texts.of(value)')
    if (kind === 'boolean')
      return this.#text(label, `value ? ${this.#labels.add('true')} : ${this.#labels.add('false')}`)
    if (item?.kind !== 'text') return this.#text(label, 'texts.add(JSON.stringify(value))')
    return `${this.#text(`${label}[`, `value.length > 0 ? texts.of(value[0]) : ${NO_TEXT}`)}
      for (let index = 1; index < value.length; index++) { ${this.#text(',', 'texts.of(value[index])')} }
      ${this.#text(']', NO_TEXT)}`
  }

  #thread(cpu: Key | undefined): string {
    const values = [...THREAD_KEYS.map(name => `r.${name}`), cpu && !cpu.isOptional ? 'r.cpu' : '0']
    return this.#text(',', `texts.ofThread(${values.join(', ')})`)
  }

  #text(label: string, address: string | number): string {
    return `labels[at] = ${-this.#labels.add(label)}; addresses[at++] = ${address}`
  }
}
