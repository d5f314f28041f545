import { alias, id, int32, integer, optional, word } from '../fields.js'
import { defineEvent } from '../payload.js'

const transaction = alias(int32, 'debug_id')

// By the low byte of `cmd`, for dialects that print the number alone.
const RETURN_NAMES: readonly string[] = (
  'ERROR OK TRANSACTION REPLY ACQUIRE_RESULT DEAD_REPLY TRANSACTION_COMPLETE INCREFS ACQUIRE RELEASE DECREFS ' +
  'ATTEMPT_ACQUIRE NOOP SPAWN_LOOPER FINISHED DEAD_BINDER CLEAR_DEATH_NOTIFICATION_DONE FAILED_REPLY FROZEN_REPLY ' +
  'ONEWAY_SPAM_SUSPECT TRANSACTION_PENDING_FROZEN'
)
  .split(' ')
  .map(name => `BR_${name}`)

// tag=binder_ioctl
const lock = defineEvent(
  { tag: word },
  { protobuf: { binder_lock: [53, 'tag'], binder_locked: [54, 'tag'], binder_unlock: [55, 'tag'] } },
)

export const BINDER_EVENTS = {
  // transaction=70 dest_node=5 dest_proc=200 dest_thread=0 reply=0 flags=0x10 code=0x3
  binder_transaction: defineEvent(
    {
      transaction,
      dest_node: alias(integer, 'target_node'),
      dest_proc: alias(id, 'to_proc'),
      dest_thread: alias(id, 'to_thread'),
      reply: id,
      flags: integer,
      code: integer,
    },
    { protobuf: { binder_transaction: [50, 'debug_id target_node to_proc to_thread reply code flags'] } },
  ),
  binder_transaction_received: defineEvent(
    { transaction },
    { protobuf: { binder_transaction_received: [51, 'debug_id'] } },
  ),
  // transaction=70 data_size=96 offsets_size=8
  binder_transaction_alloc_buf: defineEvent(
    { transaction, data_size: integer, offsets_size: integer },
    { protobuf: { binder_transaction_alloc_buf: [323, 'data_size debug_id offsets_size'] } },
  ),
  binder_return: defineEvent(
    { cmd: integer, name: optional(word) },
    {
      protobuf: { binder_return: [486, 'cmd'] },
      // cmd=0x7205 BR_DEAD_REPLY
      layouts: [/^cmd=(?<cmd>0x[\da-f]+) (?<name>BR_\w+)$/],
      normalize(args): void {
        args.name ??= RETURN_NAMES[args.cmd & 0xff]
      },
    },
  ),
  binder_lock: lock,
  binder_locked: lock,
  binder_unlock: lock,
}
