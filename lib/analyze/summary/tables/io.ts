// Block I/O latency, from issue to completion, by device and operation.
import { elapsed } from '../../../model/time.js'
import { BYTES, scaled } from '../../../output/text.js'
import { defineTable } from '../table.js'
import { Tallies } from '../tallies.js'

/** F is tested last, since a leading F only means a flush before the operation: FWS is a write. */
const OPERATIONS = Object.entries({ W: 'write', R: 'read', D: 'discard', F: 'flush' })

export const io = defineTable({
  reads: ['io'],
  count({ limits }) {
    const rows = new Tallies<{ device: string; operation: string }, 'bytes' | 'errors' | 'queue_dur'>(limits, [
      'bytes',
      'errors',
      'queue_dur',
    ])
    return {
      add(record) {
        const { ts, device, rwbs, bytes, errno, queued_ts } = record
        const operation = OPERATIONS.find(([letter]) => rwbs.includes(letter))?.[1] ?? 'other'
        const { sums } = (
          rows.get(device, operation) ?? rows.start([device, operation], () => ({ device, operation }))
        ).add(record)
        sums.bytes += bytes ?? 0
        if (errno) sums.errors++
        if (queued_ts !== undefined) sums.queue_dur += elapsed(queued_ts, ts)
      },
      report: () => ({ io: rows.report() }),
      dropped: () => rows.dropped,
    }
  },
  print({ io }, page) {
    page.table('Block I/O', io, [
      page.text('DEVICE', row => row.device),
      page.text('OP', row => row.operation),
      page.id('SIZE', row => scaled(row.bytes, BYTES)),
      io.some(row => row.errors) && page.count('ERRORS', row => row.errors),
      io.some(row => row.queue_dur) && page.duration('QUEUE', row => row.queue_dur),
      ...page.tallyColumns(),
    ])
  },
})
