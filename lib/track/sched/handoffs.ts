// Binder-runnable: a thread that is preempted by the very thread that then receives its transaction.
//
//   sender     transaction 70   switch-out as R+ ........................ switch-in
//   receiver                    switch-in          received 70: R-B
//
// The sender's slice and span are held from its switch-out until the answer is known.
import type { SchedThread, Thread } from '../model.js'
import type { SchedSliceRecord, ThreadStateRecord } from '../../model/records.js'
import type { HeldRecords } from './held-records.js'
import { BINDER_RUNNABLE, PREEMPTED } from './states.js'
import type { State } from './states.js'

export class Handoffs {
  readonly #held: HeldRecords
  readonly #isOn: boolean
  /** By transaction. A thread is here for at most two: its newest, and the one that its records are held for. */
  readonly #senders = new Map<number, SchedThread>()
  /** Each sender's newest transaction, while that can still be the cause of a preemption. */
  readonly #sent = new Map<Thread, number>()

  constructor(held: HeldRecords, isOn: boolean) {
    this.#held = held
    this.#isOn = isOn
  }

  onSend(sender: Thread, transaction: number): void {
    if (!this.#isOn || sender.utid === 0 || sender.goneAt !== undefined) return
    const earlier = this.#senders.get(transaction)
    if (earlier) this.forget(earlier)
    this.#forgetSend(sender)
    this.#sent.set(sender, transaction)
    this.#senders.set(transaction, sender)
  }

  onReceive(receiver: Thread | undefined, transaction: number): void {
    const sender = this.#senders.get(transaction)
    if (!sender) return
    if (this.#sent.get(sender) === transaction) this.#forgetSend(sender)
    const handoff = this.#held.handoffs.get(sender)
    if (handoff?.transaction !== transaction) return
    if (handoff.receiver === receiver) {
      if (handoff.slice) handoff.slice.end_state = BINDER_RUNNABLE.name
      if (handoff.span) handoff.span.state = BINDER_RUNNABLE.name
      else if (sender.state === PREEMPTED) sender.state = BINDER_RUNNABLE
    }
    this.#release(sender)
  }

  /** Returns whether the slice is now held, to be written later. */
  onSwitchOut(sender: Thread, state: State, next: Thread, slice: SchedSliceRecord | undefined): boolean {
    if (this.#senders.size === 0) return false
    this.#release(sender)
    const transaction = this.#sent.get(sender)
    if (transaction === undefined) return false
    if (state !== PREEMPTED) this.#forgetSend(sender)
    if (state !== PREEMPTED || next.utid === 0) return false
    this.#held.handoffs.set(sender, { thread: sender, slice, span: undefined, transaction, receiver: next })
    return true
  }

  /** Returns whether the runnable span is now held, to be written later. */
  holdSpan(sender: Thread, span: ThreadStateRecord): boolean {
    const handoff = this.#senders.size > 0 && this.#held.handoffs.get(sender)
    if (!handoff || handoff.span) return false
    handoff.span = span
    return true
  }

  forget(sender: Thread): void {
    this.#release(sender)
    this.#forgetSend(sender)
  }

  forgetAll(): void {
    for (const sender of this.#senders.values()) this.forget(sender)
  }

  #forgetSend(sender: Thread): void {
    const transaction = this.#sent.get(sender)
    if (transaction === undefined) return
    this.#sent.delete(sender)
    if (transaction !== this.#held.handoffs.get(sender)?.transaction) this.#senders.delete(transaction)
  }

  #release(sender: Thread): void {
    const handoff = this.#held.handoffs.get(sender)
    if (!handoff) return
    if (handoff.transaction !== this.#sent.get(sender)) this.#senders.delete(handoff.transaction)
    this.#held.release(this.#held.handoffs, sender)
  }
}
