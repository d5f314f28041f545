import { onlyText } from '../api/options/kinds.js'
import type { Option } from '../api/options/kinds.js'
import { usageError } from '../model/errors.js'

export interface Address {
  readonly host: string
  readonly port: number
  /** For messages. */
  readonly text: string
}

const LOOPBACK = '127.0.0.1'
// 9464      0.0.0.0:9464      [::1]:9464
const HOST_AND_PORT = /^(?:([\w.-]+|\[[\da-f:.]+\]):)?([1-9]\d{0,4})$/i

/** A flag that takes [HOST:]PORT to listen on. */
export function address(help: string): Option<Address> {
  const parse = (texts: readonly string[], name: string): Address => {
    const given = onlyText(texts, name)
    const [, host = LOOPBACK, port] = HOST_AND_PORT.exec(given) ?? []
    if (!(Number(port) < 2 ** 16))
      throw usageError(`${name} takes PORT or HOST:PORT, such as 9464 or 0.0.0.0:9464, not "${given}"`)
    return { host: host.replace(/^\[|\]$/g, ''), port: Number(port), text: `${host}:${port}` }
  }
  return { flag: { help }, parse, check: value => value as Address }
}
