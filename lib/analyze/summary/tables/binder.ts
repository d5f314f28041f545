// Binder calls by the calling process, the serving process and the code.
import type { BinderRecord } from '../../../model/records.js'
import { elapsed } from '../../../model/time.js'
import { ownerLabel, ownerId, ownerPrinter, cappedName } from '../owners.js'
import type { Owner, OwnerLabel } from '../owners.js'
import { defineTable } from '../table.js'
import { Tallies } from '../tallies.js'
import type { TallyReport } from '../tallies.js'

interface CallLabel {
  caller: string
  caller_pid?: number
  /** Stands in for `caller_pid` where the process is unknown. */
  caller_tid?: number
  server: string
  server_pid?: number
  code: number
  oneway: boolean
}

export type BinderTally = CallLabel & TallyReport & { queue_dur: number; serve_dur: number }

/** Larger codes are binder's own: three or four letters packed into a number, such as _PNG for a ping. */
const LAST_CALL_CODE = 0xffffff

export const binder = defineTable({
  reads: ['binder'],
  count({ limits, owners }) {
    const calls = new Tallies<CallLabel, 'queue_dur' | 'serve_dur'>(limits, ['queue_dur', 'serve_dur'])
    /** A server whose process has no name is shown under the name of its pool of threads. */
    const poolNames = new WeakMap<Owner, string>()
    const label =
      (caller: Owner, server: Owner | undefined, { code, oneway }: BinderRecord) =>
      (): CallLabel => {
        const { pid, tid, name } = ownerLabel(caller)
        const serverName = server && (server.name ?? poolNames.get(server))
        return {
          caller: name ?? ownerId({ pid, tid }),
          caller_pid: pid,
          caller_tid: tid,
          server: serverName ?? ownerId({ pid: server?.pid }),
          server_pid: server?.pid,
          code,
          oneway,
        }
      }
    return {
      add(record) {
        const { ts, code, oneway, server_pid, server_comm, received_ts, reply_ts } = record
        const caller = owners.of(record)
        const server = server_pid === undefined ? undefined : owners.ofPid(server_pid)
        if (server && server_comm && !server.name && (!poolNames.has(server) || record.server_tid === server_pid))
          poolNames.set(server, poolName(server_comm))
        const call = oneway ? `one-way ${code}` : code
        const { sums } = (
          calls.get(caller, server, call) ?? calls.start([caller, server, call], label(caller, server, record))
        ).add(record)
        if (received_ts === undefined) return
        sums.queue_dur += elapsed(ts, received_ts)
        if (reply_ts !== undefined) sums.serve_dur += elapsed(received_ts, reply_ts)
      },
      // A one-way call blocks nobody, so it must not head the table.
      report: (): { binder_calls: BinderTally[] } => ({
        binder_calls: calls.report().sort((a, b) => Number(a.oneway) - Number(b.oneway)),
      }),
      dropped: () => calls.dropped,
    }
  },
  print({ binder_calls }, page) {
    const caller = (row: BinderTally): OwnerLabel => ({ name: row.caller, pid: row.caller_pid, tid: row.caller_tid })
    const server = (row: BinderTally): OwnerLabel => ({ name: row.server, pid: row.server_pid })
    const ownerText = ownerPrinter(binder_calls.flatMap(row => [caller(row), server(row)]))
    const call = [
      page.text<BinderTally>('CALLER', row => ownerText(caller(row))),
      page.text<BinderTally>('SERVER', row => ownerText(server(row))),
      page.id<BinderTally>('CODE', row => codeText(row.code)),
      page.count<BinderTally>('CALLS', row => row.count),
    ]
    const max = page.figure('MAX', 'max')
    const maxAt = page.optional(page.moment<BinderTally>('MAX AT', row => row.max_ts))
    page.table(
      'Binder calls',
      binder_calls.filter(row => !row.oneway),
      [
        ...call,
        page.figure('TOTAL', 'dur'),
        page.optional(page.duration('QUEUE', row => row.queue_dur)),
        page.optional(page.duration('SERVE', row => row.serve_dur)),
        max,
        maxAt,
      ],
    )
    page.table(
      'One-way binder calls, which block nobody',
      binder_calls.filter(row => row.oneway),
      [...call, page.figure('QUEUE', 'dur'), max, maxAt],
    )
  },
})

/** A pool's threads differ only by a suffix: "Binder:924_3" gives "Binder:924". */
function poolName(comm: string): string {
  return cappedName(comm)!.replace(/^(\w*binder:\d+)_[\da-f]*$/i, '$1')
}

function codeText(code: number): string {
  if (code <= LAST_CALL_CODE) return String(code)
  const letters = String.fromCharCode(...[24, 16, 8, 0].map(shift => (code >>> shift) & 0xff))
  return /[A-Z_]{3,4}$/.exec(letters)?.[0] ?? String(code)
}
