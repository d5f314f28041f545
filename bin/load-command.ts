// Loads the files of the bundled command with V8's code cache, which the build writes. That saves parsing them at each start.
import { readFileSync, writeFileSync } from 'node:fs'
import { Script } from 'node:vm'
import { crc32 } from 'node:zlib'
import type { main } from '../lib/cli/main.js'

type Require = (id: string) => unknown
type Wrapper = (exports: object, require: Require, filename: string, dirname: string) => void

interface LoadedCommand {
  readonly main: typeof main
  /** Writes the cache of each file that was loaded, with the functions that have run so far. */
  saveCaches(): void
}

export function loadCommand(requireFromNode: Require = require): LoadedCommand {
  const files = new Map<string, { exports: object; saveCache: () => void }>()

  function load(id: string): unknown {
    if (!id.startsWith('./')) return requireFromNode(id)
    const path = `${import.meta.dirname}/${id.slice(2)}`
    if (!files.has(path)) {
      const { script, saveCache } = compile(path)
      const exports = {}
      files.set(path, { exports, saveCache })
      ;(script.runInThisContext() as Wrapper)(exports, load, path, import.meta.dirname)
    }
    return files.get(path)!.exports
  }

  const command = load('./command.js') as Pick<LoadedCommand, 'main'>
  return { main: command.main, saveCaches: () => files.forEach(({ saveCache }) => saveCache()) }
}

/**
 * V8 checks only its own version and the source's length, and aborts on a cache that is damaged or from another build.
 * So a cache starts with a checksum of the Node, the source and the cached code, and is used only if that still holds.
 */
function compile(path: string): { script: Script; saveCache: () => void } {
  const source = readFileSync(path)
  const cachePath = path.replace(/js$/, 'cache')
  const origin = crc32(source, crc32(JSON.stringify([process.versions, process.platform, process.arch])))
  const checksumOf = (code: Buffer): Buffer => Buffer.from(Uint32Array.of(crc32(code, origin)).buffer)

  function readCache(): Buffer | undefined {
    try {
      const cache = readFileSync(cachePath)
      const code = cache.subarray(Uint32Array.BYTES_PER_ELEMENT)
      return checksumOf(code).equals(cache.subarray(0, Uint32Array.BYTES_PER_ELEMENT)) ? code : undefined
    } catch {
      return undefined
    }
  }

  function saveCache(): void {
    const code = script.createCachedData()
    writeFileSync(cachePath, Buffer.concat([checksumOf(code), code]))
  }

  const script = new Script(source.toString(), { filename: path, cachedData: readCache() })
  return { script, saveCache }
}
