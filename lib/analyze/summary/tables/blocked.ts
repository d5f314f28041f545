// Where in the kernel threads waited, and the longest uninterruptible waits. Idle kernel threads are left out.
import type { ThreadStateRecord } from '../../../model/records.js'
import { threadLabel } from '../../../output/text.js'
import { functionName, isIdleWait } from '../../idle-waits.js'
import { Longest } from '../longest.js'
import { defineTable } from '../table.js'
import { Tallies } from '../tallies.js'

export const worstBlockedWaits = defineTable({
  reads: ['thread_state'],
  count({ worstWaits, idleWaits, isOwn }) {
    // A display thread blocks in the same place at each frame, and would fill the table.
    const waits = new Longest<ThreadStateRecord>(worstWaits, wait => `${wait.utid} ${wait.blocked_function}`)
    return {
      add(record) {
        idleWaits.learnFrom(record)
        if (record.state_class === 'blocked' && !idleWaits.isIdle(record) && !isOwn(record)) waits.add(record)
      },
      // Other threads' waits still show which kinds of thread idle in D.
      addUnchosen: record => idleWaits.learnFrom(record),
      report: () => ({ worst_blocked_waits: waits.sorted() }),
    }
  },
  print({ worst_blocked_waits: waits }, page) {
    page.table('Worst blocked waits, one for each thread and function', waits.slice(0, page.style.top), [
      ...page.waitColumns(),
      page.text('STATE', row => row.state),
      waits.some(row => row.blocked_function) && page.text('IN', row => functionName(row.blocked_function ?? '-')),
      page.optional(page.text('WOKEN BY', wakerOf)),
    ])
  },
})

export const blockedFunctions = defineTable({
  reads: ['thread_state'],
  count({ limits }) {
    const blocks = new Tallies<{ name: string }>(limits)
    // Sleeps get their own table, because a few idle event loops would outweigh every blocked wait.
    const sleeps = new Tallies<{ name: string }>(limits)
    return {
      add(record) {
        const name = record.blocked_function
        if (name === undefined || isIdleWait(record)) return
        const rows = record.state_class === 'blocked' ? blocks : sleeps
        const tally = rows.get(name) ?? rows.start([name], () => ({ name }))
        tally.add(record)
      },
      report: () => ({ blocked_functions: blocks.report(), sleeping_functions: sleeps.report() }),
      dropped: () => blocks.dropped + sleeps.dropped,
    }
  },
  print({ blocked_functions, sleeping_functions }, page) {
    const columns = [
      page.text<(typeof blocked_functions)[number]>('FUNCTION', row => row.name),
      ...page.tallyColumns({ percentiles: false }),
    ]
    page.table('Blocked functions', blocked_functions, columns)
    page.table('Sleeping functions', sleeping_functions, columns)
  },
})

function wakerOf({ waker_tid, waker_comm, waker_context, waker_irq }: ThreadStateRecord): string {
  if (waker_tid !== undefined) return threadLabel(waker_comm, waker_tid)
  return waker_context === undefined || waker_context === 'task' ? '-' : `${waker_context} ${waker_irq ?? ''}`.trimEnd()
}
