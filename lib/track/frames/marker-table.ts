// Finds a marker's handler by the start of its name. Every marker of a trace is looked up, and most match nothing, so
// the first character picks the few prefixes that are worth comparing.
interface Entry<Handler> {
  readonly prefix: string
  readonly handler: Handler
}

const ASCII = 128

export class MarkerTable<Handler> {
  readonly #byFirstCharacter: Entry<Handler>[][] = Array.from({ length: ASCII }, () => [])

  /** Of two prefixes that match a name, the earlier wins. */
  constructor(entries: Iterable<readonly [prefix: string, handler: Handler]>) {
    for (const [prefix, handler] of entries) this.#byFirstCharacter[prefix.charCodeAt(0)]!.push({ prefix, handler })
  }

  find(name: string): Handler | undefined {
    const first = name === '' ? ASCII : name.charCodeAt(0)
    if (first >= ASCII) return undefined
    const entries = this.#byFirstCharacter[first]!
    for (let at = 0; at < entries.length; at++) if (name.startsWith(entries[at]!.prefix)) return entries[at]!.handler
    return undefined
  }
}
