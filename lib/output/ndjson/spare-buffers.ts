// Memory for NDJSON that is used again once it has been written. A new buffer for each batch makes V8 collect garbage
// more often. Only the command gives buffers back: a library's user keeps what it gets.

const MOST_SPARE = 4
/** With a little extra room, a buffer also fits the next batches, which are of about the same size. */
const GROWTH = 1.25

const spare: ArrayBufferLike[] = []
const lent = new WeakSet<Buffer>()

export function copyToSpare(bytes: Buffer): Buffer {
  const memory = spare.pop()
  const copy = !memory
    ? Buffer.allocUnsafeSlow(bytes.length)
    : Buffer.from(memory.byteLength < bytes.length ? new ArrayBuffer(GROWTH * bytes.length) : memory, 0, bytes.length)
  copy.set(bytes)
  lent.add(copy)
  return copy
}

/** The caller must not read `bytes` again. A buffer that did not come from `copyToSpare` is left alone. */
export function giveBack(bytes: Buffer): void {
  if (lent.delete(bytes) && spare.length < MOST_SPARE) spare.push(bytes.buffer)
}
