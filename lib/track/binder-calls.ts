// The open binder calls that one thread has made, and those that it serves.
import type { BinderRecord } from '../model/records.js'
import type { Thread } from './model.js'
import type { CallActivity } from './view.js'

export interface Call extends CallActivity {
  readonly record: BinderRecord
  /** The caller. */
  readonly thread: Thread
  server: Thread | undefined
  receivedOrder: number
  replyId: number | undefined
  /** When the waiting caller received something whose send was not seen. It may have been the reply. */
  strayReceiptTs: number | undefined
}

export class ThreadCalls {
  /** Its own two-way calls, outermost first. */
  readonly made: Call[] = []
  /** The calls that it has received and not answered. */
  readonly serving: Call[] = []
  /** A one-way call whose `binder_return` has not come yet. */
  unconfirmedOneway: Call | undefined = undefined

  /** The call whose reply the thread is waiting for. There is none while it serves a nested call from its own server. */
  get awaited(): Call | undefined {
    const call = this.made.at(-1)
    return call && (this.serving.at(-1)?.receivedOrder ?? -1) < call.order ? call : undefined
  }
}

export function remove(calls: Call[], call: Call): boolean {
  const index = calls.lastIndexOf(call)
  if (index >= 0) calls.splice(index, 1)
  return index >= 0
}
