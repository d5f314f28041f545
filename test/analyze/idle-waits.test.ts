import t from 'tap'
import { IdleWaits, isIdleWait } from '../../lib/analyze/idle-waits.js'

await t.test('a wait for work is known by its state or its function', async t => {
  const isIdle = (state, blocked_function) => isIdleWait({ state, blocked_function })
  for (const symbol of ['worker_thread+0x98/0x4c0', 'nocb_gp_wait.isra.0', 'svc_recv [sunrpc]', 'rcu_gp_kthread'])
    t.ok(isIdle('D-NIO', symbol), symbol)
  t.strictSame(
    [isIdle('I'), isIdle('D'), isIdle('D', 'kthread_stop+0x4/0x9'), isIdle('D', '__flush_work')],
    [true, false, false, false],
  )
})

await t.test('a wait without a reason is idle once its kind of thread has idled in D', async t => {
  const waits = new IdleWaits()
  const isIdle = (comm, state, blocked_function) => {
    const wait = { comm, state, state_class: 'blocked', blocked_function }
    waits.learnFrom(wait)
    return waits.isIdle(wait)
  }
  t.notOk(isIdle('kworker/0:1', 'D'))
  t.ok(isIdle('kworker/u8:2', 'D-NIO', 'worker_thread+0x98/0x4c0'))
  t.strictSame(
    [isIdle('kworker/0:1', 'D'), isIdle('kworker/0:1', 'D-IO', 'lock_page'), isIdle('app', 'D')],
    [true, false, false],
  )
})
