// Saved records may have been through jq or an editor. Types and keys that this version does not know are let through.
import { isCount } from './check-event.js'

const keys = (list: string): readonly string[] => list.split(' ')

const REQUIRED = new Map<string, readonly string[]>([
  ['sched_slice', keys('ts dur cpu utid tid')],
  ['thread_state', keys('ts dur utid tid state state_class')],
  ['slice', keys('ts dur category name')],
  ['binder', keys('ts dur tid code')],
  ['irq', keys('ts dur cpu category name')],
  ['thread', keys('ts utid tid')],
  ['process', keys('ts upid pid')],
  ['lost', keys('ts dur cpu reason')],
  ['stats', keys('events')],
])

const TEXT_KEYS = keys(
  'comm name category state state_class end_state incomplete reason time_unit waker_comm waker_context waker_irq ' +
    'preempted_by_comm blocked_function server_comm',
)
const COUNT_KEYS = keys(
  'ts dur cpu utid tid upid pid code count events bad_lines waker_tid preempted_by_tid server_pid received_ts reply_ts',
)

export function isRecord(type: string, row: Readonly<Record<string, unknown>>): boolean {
  return (
    (REQUIRED.get(type) ?? ['ts']).every(key => row[key] !== undefined) &&
    TEXT_KEYS.every(key => row[key] === undefined || typeof row[key] === 'string') &&
    COUNT_KEYS.every(key => row[key] === undefined || isCount(row[key]))
  )
}
