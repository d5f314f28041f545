// Some kernel threads wait for work uninterruptibly. Such a wait looks like a block, but it holds nobody up.
import type { ThreadStateRecord } from '../model/records.js'

/** Main loops of kernel threads. A wait made directly in one is a wait for work; the work waits in other functions. */
const IDLE_LOOPS: ReadonlySet<string> = new Set([
  // Workqueues and kthreads. A new thread waits in `kthread` until it is started.
  'worker_thread',
  'rescuer_thread',
  'kthread',
  'kthreadd',
  'kthread_worker_fn',
  'smpboot_thread_fn',
  'irq_thread',
  'irq_wait_for_interrupt',
  // RCU.
  'rcu_gp_kthread',
  'rcu_gp_fqs_loop',
  'rcu_nocb_kthread',
  'rcu_nocb_gp_kthread',
  'rcu_nocb_cb_kthread',
  'nocb_gp_wait',
  'nocb_cb_wait',
  'rcu_tasks_kthread',
  'rcu_tasks_one_gp',
  // Memory and file systems.
  'kswapd',
  'kswapd_try_to_sleep',
  'kcompactd',
  'kdamond_fn',
  'kdamond_usleep',
  'xfsaild',
  'svc_recv',
  'svc_get_next_xprt',
  // Qualcomm's display threads.
  'dsi_event_thread',
  '__mdss_fb_display_thread',
])

/** "worker_thread+0x98/0x4c0", "nocb_gp_wait.isra.0" and "svc_recv [sunrpc]" without what follows the name. */
export function functionName(symbol: string): string {
  const end = symbol.search(/[+. ]/)
  return end > 0 ? symbol.slice(0, end) : symbol
}

/** Whether a wait is a kernel thread's wait for work. `I` says so itself; in `D`, only the blocked function can. */
export function isIdleWait({
  state,
  blocked_function,
}: Pick<ThreadStateRecord, 'state' | 'blocked_function'>): boolean {
  return state === 'I' || (blocked_function !== undefined && IDLE_LOOPS.has(functionName(blocked_function)))
}

type Wait = Pick<ThreadStateRecord, 'state' | 'state_class' | 'blocked_function' | 'comm'>

const MAX_THREAD_KINDS = 256

/**
 * Finds idle waits over a whole trace. A blocked reason is logged at the wake, so an open wait has none yet. Such a
 * wait is taken as idle if a thread of its kind has idled in `D` before.
 */
export class IdleWaits {
  readonly #kindsThatIdleInD = new Set<string>()

  /** Give it every blocked span, in order. */
  learnFrom(wait: Wait): void {
    const kinds = this.#kindsThatIdleInD
    if (wait.state_class !== 'blocked' || !wait.comm || !isIdleWait(wait) || kinds.size >= MAX_THREAD_KINDS) return
    // Any new thread waits once in `kthread`, which says nothing of how it idles later.
    if (functionName(wait.blocked_function!) !== 'kthread') kinds.add(beforeSlash(wait.comm))
  }

  isIdle(wait: Wait): boolean {
    const kinds = this.#kindsThatIdleInD
    if (wait.state_class !== 'blocked' || wait.blocked_function !== undefined) return isIdleWait(wait)
    return wait.state === 'D' && kinds.size > 0 && kinds.has(beforeSlash(wait.comm))
  }
}

/** "kworker/u16:7" gives "kworker". */
function beforeSlash(comm: string = ''): string {
  return comm.slice(0, 16).split('/')[0]!
}
