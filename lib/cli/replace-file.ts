// Replaces a file in one step, so that a write that fails leaves the old file whole.
import {
  closeSync,
  fchmodSync,
  fchownSync,
  lstatSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { systemCode } from '../model/errors.js'

/** The folder takes no new file, the file is a mount point, or its owner cannot be kept. It may still be written in place. */
const CANNOT_REPLACE: readonly (string | undefined)[] = ['EACCES', 'EPERM', 'EROFS', 'EBUSY', 'EINVAL']

/** Returns the new file, still open. Undefined means that nothing was done, since `path` can only be written in place. */
export function replaceFile(path: string, bytes: Buffer): number | undefined {
  const old = statSync(path, { throwIfNoEntry: false })
  // A path such as /dev/stdout stands for a file that is already open.
  if (old?.isFile() === false || /^\/(dev\/(std|fd\/)|proc\/)/.test(path)) return undefined
  // A new file would cut the old one's hard links, or take the place of a link whose target is yet to be made.
  if (old ? old.nlink > 1 : lstatSync(path, { throwIfNoEntry: false })) return undefined
  const target = old ? realpathSync(path) : path
  const temporary = join(dirname(target), `.ftrace-stream-${process.pid}-${Date.now()}`)
  let file: number | undefined
  try {
    file = openSync(temporary, 'wx')
    if (old) {
      fchownSync(file, old.uid, old.gid)
      fchmodSync(file, old.mode & 0o777)
    }
    writeFileSync(file, bytes)
    renameSync(temporary, target)
    return file
  } catch (error) {
    if (file !== undefined) {
      closeSync(file)
      rmSync(temporary)
    }
    if (CANNOT_REPLACE.includes(systemCode(error))) return undefined
    throw error
  }
}
