// Waits for a disk. They are the waiter's, and never those of the thread that handles the completion.
import type { RecordOfType } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { shortened } from '../../output/wrap.js'
import { usualValue } from '../stalls/majority.js'
import type { History } from '../walk/history.js'
import type { Link } from '../walk/segments.js'
import { waitAbove } from './helpers.js'
import { subjectDid } from './phrases.js'
import type { Part, Reason } from './reason.js'

/** A request that is made this soon after the wait began was only on its way, as from a plug or a workqueue. */
const SHORTEST_HOLD = 2e6

const isForRequest = ({ facts }: Link): boolean => facts!.io_id !== undefined
const isForIo = ({ facts }: Link): boolean =>
  facts!.io_id !== undefined ||
  facts!.state.endsWith('-IO') ||
  facts!.waker_irq === 'BLOCK' ||
  facts!.kernel_stack?.some(frame => frame.startsWith('io_schedule')) === true

/** The wait for a request that the part belongs to. A completion thread that is kept from its CPU has another reason. */
function requestOf({ segment, queued }: Part, history: History): [Link, RecordOfType<'io'>] | undefined {
  const wait = queued || history.requests.isEmpty ? undefined : waitAbove(segment.link, isForRequest)
  const request = wait && history.requests.get(wait.facts!.io_id)
  return request && !(segment.cause === 'waking' && wait === segment.link) ? [wait, request] : undefined
}

const diskName = (device: string | undefined): string => (device === undefined ? 'a disk' : `disk ${shortened(device)}`)

export const ioThrottling: Reason = {
  name: 'io_throttling',
  label: 'I/O throttling',
  color: '#e86a33',
  causes: ['waiting'],
  charges: 'subject',
  watch(history) {
    const busy = history.evidence.table<string>()
    return {
      onRecord(record) {
        if (record.type === 'io') busy.of(record.device).add(record.ts, record.ts + record.dur)
      },
      claim(part) {
        const [wait, request] = requestOf(part, history) ?? []
        if (!wait || !request) return
        const { device, ts, queued_ts: madeAt = ts } = request
        if (madeAt <= part.start || !(madeAt - wait.since >= SHORTEST_HOLD)) return
        // A request that is still in flight has no record yet.
        const end = Math.min(part.end, madeAt, history.view?.busySince(device) ?? Infinity)
        if (end <= part.start) return
        part.take(elapsed(part.start, end) - (busy.get(device)?.within(part.start, end) ?? 0), device, wait)
      },
    }
  },
  // Only a cgroup has an io.max. For any other thread, a layer above the disk is as likely as throttling.
  isDoubtful: ({ thread }) => (thread?.cgroup ?? '/') === '/',
  phrase: ({ resource }) => `had its I/O held back before it reached ${diskName(resource)}`,
  describe(story) {
    const { resource, isDoubtful, thread } = story
    const limit = isDoubtful ? "a cgroup's io.max" : `io.max of ${shortened(thread!.cgroup!)}`
    return {
      phrases: subjectDid(story, 'had its I/O held back', `before it reached ${diskName(resource)}`),
      notes: [
        `the disk was idle, and is not to blame: this is ${limit}, writeback throttling, or a layer above the disk such as dm`,
      ],
      advice: !isDoubtful && `Check ${limit} and of the cgroups above it`,
    }
  },
}

export const io: Reason = {
  name: 'io',
  label: 'disk I/O',
  color: '#ff9900',
  causes: ['waiting', 'running', 'waking'],
  charges: 'subject',
  watch: history => ({
    claim(part) {
      const { cause, link } = part.segment
      const [wait, request] = requestOf(part, history) ?? []
      if (wait && request) {
        // A thread that worked before the request was made, such as one that encrypts it, keeps that time.
        const from = cause === 'running' ? Math.max(part.start, request.queued_ts ?? request.ts) : part.start
        if (from < part.end) part.take(elapsed(from, part.end), request.device, wait)
      } else if (cause === 'waiting') {
        const waitForIo = waitAbove(link, isForIo)
        if (waitForIo) part.take(Infinity, undefined, waitForIo)
      }
    },
  }),
  // Without its request, nothing tells a busy disk from io.max, which phones do not use.
  isDoubtful: ({ resource }, _history, machine) => resource === undefined && !machine.isPhone,
  phrase: ({ resource }) => `waited for ${resource === undefined ? 'I/O' : diskName(resource)}`,
  describe(story) {
    const { segments, history, resource } = story
    if (resource === undefined) {
      return {
        phrases: subjectDid(story, 'waited for I/O'),
        notes: [
          story.isDoubtful &&
            'the trace does not show whether the disk was slow or the request was held back, as by io.max',
        ],
        events: ['block_rq_issue'],
      }
    }
    const request = history.requests.label(usualValue(segments, ({ link }) => link.facts?.io_id))
    return {
      phrases: subjectDid(
        story,
        ...(request ? ['waited for block request', request] : [`waited for ${diskName(resource)}`]),
      ),
      advice: `Do less I/O here, or see in "summary" what else keeps ${diskName(resource)} busy`,
    }
  },
}
