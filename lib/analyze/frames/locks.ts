// What Android's runtime says of a lock, in the name of the slice in which a thread waits for it.
import type { Stack } from '../walk/slice-stack.js'

export interface Lock {
  /** The thread's name. The number after it is the runtime's own, and no tid. */
  readonly owner: string | undefined
  /** The method in which the owner took it, and the one that wants it, each with its file and line. */
  readonly heldAt: string | undefined
  readonly wantedAt: string | undefined
  /** For a lock of the runtime itself, such as "thread list lock". */
  readonly name: string | undefined
}

const MONITOR = 'monitor contention'
const RUNTIME_LOCK = 'Lock contention on '
/** The kernel cuts a marker at about this length. */
const LONGEST_NAME = 1024

export function isLockSlice(name: string): boolean {
  return name.startsWith(MONITOR) || name.startsWith(RUNTIME_LOCK)
}

/** The slice of the lock that the thread waits for. A monitor's has one of the runtime's inside it, which says less. */
export function lockSliceOf(stack: Stack): Stack {
  let found: Stack
  for (let frame = stack; frame; frame = frame.outer) if (isLockSlice(frame.name)) found = frame
  return found
}

// monitor contention with owner Loader (29) at void a.B.save()(B.java:52) waiters=0 blocking from int a.B.get()(B.java:31)
// Lock contention on thread list lock (owner tid: 812)
export function runtimeLockOf(slice: string): Lock {
  const text = slice.slice(0, LONGEST_NAME)
  const [held = '', wantedAt] = text.split(' blocking from ')
  const [, owner, heldAt] =
    /^monitor contention with owner (.*?) \(\d+\)(?: at (.*?))?(?: waiters=\d+)?$/.exec(held) ?? []
  return { owner, heldAt, wantedAt, name: /^Lock contention on (?:an? )?(.*?)(?: \(owner|$)/.exec(text)?.[1] }
}
