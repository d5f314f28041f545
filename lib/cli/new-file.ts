// Output that is no use on a terminal goes to a new file, and the terminal gets the file's path.
import { closeSync, openSync } from 'node:fs'
import { basename } from 'node:path'
import { systemCode, systemReason, TraceError } from '../model/errors.js'
import { printable } from '../output/text.js'
import { Output } from './output.js'

/** Makes the file with the first bytes, so that a refused input leaves none. `stem` is its path without the ending. */
export async function* intoNewFile(bytes: AsyncIterable<Buffer>, stem: string, ending: string): AsyncIterable<Buffer> {
  let path: string | undefined
  let file: Output | undefined
  try {
    for await (const chunk of bytes) {
      path ??= createFile(stem, ending)
      file ??= new Output(path)
      await file.write(chunk)
    }
  } finally {
    // Damaged input still gives a file of what came before the damage.
    if (path !== undefined) yield Buffer.from(`${printable(path)}\n`)
  }
}

/** Never takes a name that is in use. If no file can be made there, as in tracefs, it uses the working folder. */
function createFile(stem: string, ending: string): string {
  for (let copy = 1; ; copy++) {
    const path = copy === 1 ? stem + ending : `${stem}-${copy}${ending}`
    try {
      closeSync(openSync(path, 'wx'))
      return path
    } catch (error) {
      if (systemCode(error) === 'EEXIST') continue
      if (basename(stem) !== stem) return createFile(basename(stem), ending)
      throw new TraceError('WRITE_FAILED', `cannot write ${path}: ${systemReason(error)}. Use -o FILE`, error)
    }
  }
}
