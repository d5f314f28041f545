import { crc32, deflateRawSync } from 'node:zlib'
import { convert, mark, sample } from '../helpers.js'

export const text = `${sample('android.txt')}${mark(803e6, 0, 4300, 'I|4300|café 😀 "q" \\n </script> x', { tgid: 4300 })}\n`
export const clean = await convert(text)

function littleEndian(...fields) {
  return Buffer.concat(fields.map(([size, value]) => Buffer.from(Uint32Array.of(value).buffer, 0, size)))
}

/** With flag 8, as macOS writes zips, the sizes follow the data and are missing from its header. */
export function zipOf(files, { method = 8, flags = 0 } = {}) {
  const [parts, list] = [[], []]
  for (const [path, content] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(content)]
    const packed = method === 8 ? deflateRawSync(data) : data
    const sums = littleEndian([4, crc32(data)], [4, packed.length], [4, data.length])
    const common = littleEndian([2, 20], [2, flags], [2, method], [4, 0])
    const lengths = littleEndian([2, name.length], [2, 0])
    const offset = littleEndian([4, Buffer.concat(parts).length])
    parts.push(Buffer.from('PK\x03\x04'), common, flags & 8 ? Buffer.alloc(12) : sums, lengths, name, packed)
    if (flags & 8) parts.push(Buffer.from('PK\x07\x08'), sums)
    list.push(Buffer.from('PK\x01\x02\x14\x03'), common, sums, lengths, Buffer.alloc(10), offset, name)
  }
  const [body, directory, count] = [Buffer.concat(parts), Buffer.concat(list), Object.keys(files).length]
  const end = littleEndian([4, 0], [2, count], [2, count], [4, directory.length], [4, body.length], [2, 0])
  return Buffer.concat([body, directory, Buffer.from('PK\x05\x06'), end])
}
