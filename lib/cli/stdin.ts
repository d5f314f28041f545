import { fstatSync } from 'node:fs'
import { pollFile, readFailure, readStream } from '../input/sources.js'
import type { Bytes, Source } from '../input/sources.js'

export const STDIN = 0
const NAME = 'standard input'

export function openStdin(signal: AbortSignal): Source {
  const stats = fstatSync(STDIN)
  if (stats.isDirectory()) throw readFailure('it is a directory', NAME)
  if (!stats.isFile()) return { name: NAME, bytes: readStream(process.stdin, signal) }
  if (stats.size === 0) return { name: NAME, bytes: readThroughCat(signal) }
  return { name: NAME, size: stats.size, bytes: pollFile(STDIN, { name: NAME, signal }) }
}

/**
 * `< trace_pipe` looks like an empty file, but blocks. Node can neither make the descriptor non-blocking nor cancel
 * a read, and newer kernels refuse to open it again. So a child does the reading, and is killed at the end.
 */
async function* readThroughCat(signal: AbortSignal): Bytes {
  const { outputOf } = await import('./child-output.js')
  yield* outputOf(['cat'], STDIN, signal, ({ error, complaint }) => {
    if (error || complaint) throw readFailure(error ?? complaint, NAME)
  })
}
