// The latest block requests, for the waits that name one by its `io_id`.
import type { RecordOfType } from '../../model/records.js'

const REQUESTS_KEPT = 16_384
const SIZES = [
  [2 ** 20, 'MiB'],
  [2 ** 10, 'KiB'],
  [1, 'B'],
] as const

export class Requests {
  /** A ring: ids count up, so each new request overwrites the oldest. */
  readonly #byId: (RecordOfType<'io'> | undefined)[] = []

  add(request: RecordOfType<'io'>): void {
    this.#byId[request.io_id % REQUESTS_KEPT] = request
  }

  get isEmpty(): boolean {
    return this.#byId.length === 0
  }

  get(id: number | undefined): RecordOfType<'io'> | undefined {
    const request = id === undefined ? undefined : this.#byId[id % REQUESTS_KEPT]
    return request?.io_id === id ? request : undefined
  }

  /** "254,0 WS 64 KiB" */
  label(id: number | undefined): string | undefined {
    const request = this.get(id)
    if (!request) return undefined
    const { device, rwbs, bytes } = request
    const [size, unit] = SIZES.find(([size]) => bytes % size === 0)!
    return `${device} ${rwbs}${bytes > 0 ? ` ${bytes / size} ${unit}` : ''}`
  }
}
