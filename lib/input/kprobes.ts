// Kprobe events. Their definitions are global, so each run keeps its own in a group that is named after its instance.
import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { systemCode } from '../model/errors.js'

export interface Kprobe {
  /** `p` fires at the function's entry, and `r` at its return. */
  readonly kind: 'p' | 'r'
  readonly name: string
  readonly symbol: string
  /** The values to record, such as `cfs_rq=$arg1`. */
  readonly fetch: string
}

// p:ftrace_stream_812/cfs_throttle throttle_cfs_rq cfs_rq=$arg1      r10:ftrace_stream_812/cfs_throttled ...
const DEFINITION = /^[pr]\d*:(\w+)\/(\w+) /gm

export class Kprobes {
  readonly #file: string

  constructor(tracefs: string) {
    this.#file = join(tracefs, 'kprobe_events')
  }

  /** The names of the instances whose groups have probes. */
  owners(): string[] {
    return [...new Set(this.#defined().map(({ group }) => group.replaceAll('_', '-')))]
  }

  /** Returns the events as `group:name`. */
  add(instance: string, probes: readonly Kprobe[]): string[] {
    if (!existsSync(this.#file)) throw new Error('this kernel has no kprobes')
    return probes.map(({ kind, name, symbol, fetch }) => {
      this.#write(`${kind}:${groupOf(instance)}/${name} ${symbol} ${fetch}`, `this kernel has no function ${symbol}`)
      return `${groupOf(instance)}:${name}`
    })
  }

  /** The kernel refuses while any instance has one of them enabled. */
  remove(instance: string): void {
    for (const { group, name } of this.#defined()) if (group === groupOf(instance)) this.#write(`-:${group}/${name}`)
  }

  #defined(): { group: string; name: string }[] {
    let list = ''
    try {
      list = readFileSync(this.#file, 'latin1')
    } catch {
      // A kernel without kprobes lacks the file, and a locked-down one refuses to open it.
    }
    return [...list.matchAll(DEFINITION)].map(([, group = '', name = '']) => ({ group, name }))
  }

  /** Always appends: opening the file to overwrite it would delete every other tool's probes. */
  #write(command: string, ifNotFound?: string): void {
    try {
      appendFileSync(this.#file, `${command}\n`)
    } catch (error) {
      if (systemCode(error) !== 'ENOENT') throw error
      if (ifNotFound) throw new Error(ifNotFound, { cause: error })
    }
  }
}

function groupOf(instance: string): string {
  return instance.replaceAll('-', '_')
}
