// What one thread waited for another on, as far as its stacks show.
import { functionName } from '../idle-waits.js'
import type { SpanFacts } from '../walk/facts.js'
import type { Hop } from './report.js'

const LOCKS: readonly (readonly [functions: RegExp, words: string])[] = [
  [/futex_(?:lock|wait_requeue)_pi/, 'a priority-inheriting futex'],
  [/futex/, 'a futex'],
  [/^_*(?:rt_mutex|rtlock|rt_spin_lock)/, 'a real-time kernel lock'],
  [/mutex_lock/, 'a kernel mutex'],
  [/^rwsem_down_read|^_*down_read/, 'a kernel rwsem, to read'],
  [/^rwsem_down_write|^_*down_write/, 'a kernel rwsem, to write'],
  [/^_*(?:folio_lock|lock_page)/, 'a page lock'],
  [/flock|locks_lock_inode_wait|fcntl_setlk/, 'a file lock'],
  [/^(?:anon_)?pipe_(?:read|write|wait)/, 'a pipe'],
  [/^_*wait_rcu_gp|^synchronize_s?rcu/, 'an RCU grace period'],
  [/^sk_wait_data|^unix_stream_(?:data_wait|read_generic)/, 'a socket'],
]

/** A frame that is only an address says nothing. */
const isNamed = (frame: string): boolean => /^(?!0x|[\da-f]{8,16}\b)[\w/]/.test(frame)

export function lockOf(wait: SpanFacts | undefined): Pick<Hop, 'lock' | 'waiterFrame' | 'wakerFrame'> {
  const frames = (wait?.kernel_stack ?? (wait?.blocked_function ? [wait.blocked_function] : [])).map(functionName)
  return {
    lock: frames.length > 0 ? LOCKS.find(([names]) => frames.some(frame => names.test(frame)))?.[1] : undefined,
    waiterFrame: wait?.user_stack?.find(isNamed),
    wakerFrame: wait?.waker_user_stack?.find(isNamed),
  }
}
