// Binder calls. A reply has its own id and does not name its call, so each thread has a stack of calls it serves.
//
//   two-way   caller   transaction 70 ............................................ received 71
//             server                   received 70 ..... transaction 71 (reply)
//   one-way   caller   transaction 72
//             server                   received 72
//   failed    caller   transaction 73 ... binder_return BR_DEAD_REPLY
import { BoundedMap } from '../../model/bounded-map.js'
import type { KernelEvent } from '../../model/events.js'
import { INCOMPLETE, SPAN, THREAD } from '../../model/record-keys.js'
import { boolean, count, defineRecord, number, optional, text } from '../../model/record-spec.js'
import type { Whole } from '../../model/record-spec.js'
import type { BinderRecord, Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { remove, ThreadCalls } from '../binder-calls.js'
import type { Call } from '../binder-calls.js'
import { tracepoints } from '../family.js'
import type { Core, FamilyTracker, ThreadHandlers } from '../family.js'
import type { Thread } from '../model.js'
import { PerThread } from '../own-state.js'
import type { Sched } from '../sched/sched.js'
import type { TraceState } from '../trace-state.js'

const BINDER = defineRecord(
  'binder',
  'One binder call. The thread is the caller.',
  {
    ...SPAN,
    ...THREAD,
    binder_id: number,
    code: number,
    flags: number,
    oneway: boolean,
    data_size: optional(number),
    offsets_size: optional(number),
    server_tid: optional(count),
    server_utid: optional(count),
    server_pid: optional(count),
    server_comm: optional(text),
    received_ts: optional(count),
    reply_ts: optional(count),
    error: optional(text),
    ...INCOMPLETE,
  },
  ['ts', 'dur', 'tid', 'code'],
)

type Transaction = KernelEvent<'binder_transaction'>

interface Receipt {
  readonly thread: Thread
  readonly ts: number
}

/** On a live pipe, a receipt can be printed a few milliseconds before its send. So many are kept until then. */
const MAX_EARLY_RECEIPTS = 1024
const FAILURES: ReadonlySet<string> = new Set(['BR_DEAD_REPLY', 'BR_FAILED_REPLY', 'BR_FROZEN_REPLY'])

const NO_CALLS: readonly Call[] = []

export class Binder implements FamilyTracker {
  static readonly records = [BINDER] as const
  static readonly affects = ['thread_state', 'sched_slice'] as const
  static readonly anomalies = [
    'unmatched_binder_receipts',
    'unmatched_binder_replies',
    'unmatched_binder_failures',
  ] as const
  static readonly tracepoints = {
    // The driver that is written in Rust has the same events, under `rust_binder`.
    default: tracepoints(
      '*binder',
      'binder_transaction binder_transaction_received binder_transaction_alloc_buf binder_return',
    ),
  }

  readonly #trace: TraceState
  readonly #sched: Sched
  readonly #calls: PerThread<ThreadCalls>
  readonly #byId: BoundedMap<number, Call>
  readonly #byReplyId = new Map<number, Call>()
  readonly #earlyReceipts = new BoundedMap<number, Receipt>(MAX_EARLY_RECEIPTS)

  constructor({ trace, sched }: Core) {
    this.#trace = trace
    this.#sched = sched
    this.#byId = new BoundedMap(trace.limits.openSpans, { onEvict: call => this.#evict(call) })
    this.#calls = new PerThread(trace, () => new ThreadCalls())
  }

  readonly onThread: ThreadHandlers = {
    binder_transaction: (event, thread) => this.#onTransaction(event, thread),
    binder_transaction_received: (event, thread) => this.#onReceived(event, thread),
    binder_transaction_alloc_buf: event => this.#onAllocBuf(event),
    binder_return: (event, thread) => this.#onReturn(event, thread),
  }

  activitiesOf(thread: Thread): readonly Call[] {
    return this.#calls.peek(thread)?.made ?? NO_CALLS
  }

  /** A wait inside a two-way call carries the call's id, unless the call may have ended unseen. */
  onWait(thread: Thread): void {
    const call = this.#calls.peek(thread)?.made.at(-1)
    if (call && call.strayReceiptTs === undefined && !this.#trace.isLost(thread, call.ts))
      this.#sched.states.annotate(thread, { binder_id: call.record.binder_id })
  }

  /** Ends the thread's two-way calls. Its one-way calls can still be received. */
  endThread(thread: Thread, ts: number, incomplete: Incomplete): void {
    const made = this.activitiesOf(thread)
    while (made.length > 0) this.#close(made.at(-1)!, ts, incomplete)
  }

  endAll(ts: number, incomplete: Incomplete): void {
    for (const call of this.#byId.values()) this.#close(call, ts, incomplete)
    this.#earlyReceipts.clear()
  }

  #onTransaction(event: Transaction, thread: Thread): void {
    const { ts, args } = event
    if (!isOneway(event)) this.#sched.handoffs.onSend(thread, args.transaction)
    this.#calls.of(thread).unconfirmedOneway = undefined
    if (args.reply) this.#onReply(event, thread)
    else this.#onCall(event, thread)

    const early = this.#earlyReceipts.get(args.transaction)
    if (!early) return
    this.#earlyReceipts.delete(args.transaction)
    if (early.ts >= ts && this.#receive(args.transaction, early.thread, early.ts))
      this.#trace.stats.unmatched_binder_receipts--
  }

  #onCall(event: Transaction, thread: Thread): void {
    const { ts, args } = event
    const oneway = isOneway(event)
    const calls = this.#calls.of(thread)
    // A caller that is still waiting for its reply cannot call again, so that reply was missed.
    const sameId = this.#byId.get(args.transaction)
    const { awaited } = calls
    if (sameId) this.#close(sameId, ts, 'lost')
    if (awaited && awaited !== sameId && !oneway) this.#close(awaited, ts, 'lost')
    const record = openRecord(event, thread, oneway)
    const order = this.#trace.nextOrder()
    const call: Call = {
      record,
      category: 'binder',
      ts,
      thread,
      order,
      server: undefined,
      receivedOrder: -1,
      replyId: undefined,
      strayReceiptTs: undefined,
    }
    this.#byId.set(args.transaction, call)
    if (oneway) calls.unconfirmedOneway = call
    else {
      calls.made.push(call)
      this.#trace.listener?.activityBegan?.(call)
    }
  }

  #evict(call: Call): void {
    this.#trace.count('evicted')
    this.#close(call, this.#trace.lastTs, 'evicted')
  }

  #onAllocBuf({ args }: KernelEvent<'binder_transaction_alloc_buf'>): void {
    const record = this.#byId.get(args.transaction)?.record
    if (!record) return
    record.data_size = args.data_size
    record.offsets_size = args.offsets_size
  }

  #onReceived({ ts, args }: KernelEvent<'binder_transaction_received'>, thread: Thread): void {
    this.#sched.handoffs.onReceive(thread, args.transaction)
    if (this.#receive(args.transaction, thread, ts)) return
    this.#trace.count('unmatched_binder_receipts')
    this.#earlyReceipts.set(args.transaction, { thread, ts })
    const { awaited } = this.#calls.of(thread)
    if (awaited) awaited.strayReceiptTs = ts
  }

  /** Returns whether the transaction's send has been seen. */
  #receive(transaction: number, thread: Thread, ts: number): boolean {
    const answered = this.#byReplyId.get(transaction)
    const call = answered?.thread === thread ? answered : this.#byId.get(transaction)
    if (!call || (call.server && call !== answered)) return false
    const calls = this.#calls.of(thread)
    const awaited = calls.made.at(-1)
    if (awaited?.strayReceiptTs === ts) awaited.strayReceiptTs = undefined
    if (call !== answered) {
      call.server = thread
      call.receivedOrder = this.#trace.nextOrder()
      call.record.received_ts = Math.max(call.record.ts, ts)
    }
    if (call === answered || call.record.oneway) this.#close(call, ts, undefined)
    else if (calls.serving.push(call) > this.#trace.limits.servedCalls) this.#evict(calls.serving[0]!)
    return true
  }

  /** The return that follows a send tells whether it failed. A two-way call can also fail later. */
  #onReturn({ ts, args }: KernelEvent<'binder_return'>, thread: Thread): void {
    const calls = this.#calls.of(thread)
    const { unconfirmedOneway: oneway, awaited } = calls
    calls.unconfirmedOneway = undefined
    if (args.name === 'BR_REPLY' && awaited?.strayReceiptTs !== undefined)
      return this.#close(awaited, awaited.strayReceiptTs, undefined)
    if (args.name === undefined || !FAILURES.has(args.name)) return
    const call = oneway ?? awaited
    if (!call) return this.#trace.count('unmatched_binder_failures')
    call.record.error = args.name
    this.#close(call, ts, undefined)
  }

  #onReply({ ts, args }: Transaction, server: Thread): void {
    const { serving } = this.#calls.of(server)
    const index = serving.findLastIndex(({ thread }) => args.dest_thread === 0 || thread.tid === args.dest_thread)
    const call = serving[index]
    if (!call) return this.#trace.count('unmatched_binder_replies')
    serving.splice(index, 1)
    call.replyId = args.transaction
    call.record.reply_ts = Math.max(call.record.received_ts ?? ts, ts)
    this.#byReplyId.set(args.transaction, call)
  }

  #close(call: Call, ts: number, incomplete: Incomplete | undefined): void {
    const { record, thread: caller, server } = call
    this.#byId.delete(record.binder_id)
    if (call.replyId !== undefined) this.#byReplyId.delete(call.replyId)
    else if (server) remove(this.#calls.of(server).serving, call)
    const calls = this.#calls.of(caller)
    if (calls.unconfirmedOneway === call) calls.unconfirmedOneway = undefined

    if (incomplete && call.strayReceiptTs !== undefined) [ts, incomplete] = [call.strayReceiptTs, 'lost']
    const end = Math.max(ts, record.reply_ts ?? record.received_ts ?? record.ts)
    record.dur = elapsed(record.ts, end)
    record.server_tid = server?.tid
    record.server_utid = server?.utid
    record.server_comm = server?.comm
    record.incomplete = this.#trace.isLost(caller, record.ts) ? 'lost' : incomplete
    this.#trace.writeWithThread(record, caller)
    if (remove(calls.made, call)) this.#trace.listener?.activityEnded?.(call, end, record.incomplete)
  }
}

function isOneway({ args }: Transaction): boolean {
  return !args.reply && (args.flags & 0x1) !== 0
}

function openRecord({ ts, args }: Transaction, caller: Thread, oneway: boolean): Whole<BinderRecord> {
  return {
    type: 'binder',
    ts,
    dur: 0,
    utid: caller.utid,
    tid: caller.tid,
    upid: undefined,
    pid: undefined,
    comm: undefined,
    binder_id: args.transaction,
    code: args.code,
    flags: args.flags,
    oneway,
    data_size: undefined,
    offsets_size: undefined,
    server_tid: undefined,
    server_utid: undefined,
    server_pid: args.dest_proc || undefined,
    server_comm: undefined,
    received_ts: undefined,
    reply_ts: undefined,
    error: undefined,
    incomplete: undefined,
  }
}
