// A thread that needs memory and finds none frees some itself, or is made to wait until others have.
import type { EventHandlers, ThreadView } from '../../track/view.js'
import { functionName } from '../idle-waits.js'
import { usualValue } from '../stalls/majority.js'
import type { SpanFacts } from '../walk/facts.js'
import type { Link } from '../walk/segments.js'
import { servedWait, waitAbove } from './helpers.js'
import { subjectDid } from './phrases.js'
import type { Reason } from './reason.js'

const STEPS = ['mm_vmscan_direct_reclaim', 'mm_vmscan_memcg_reclaim', 'mm_compaction'] as const
const OVER_LIMIT = /^_*mem_cgroup_handle_over_high$/
const WAITS =
  /^_*(?:mem_cgroup_handle_over_high|reclaim_throttle|throttle_direct_reclaim|too_many_isolated|shrink_inactive_list)$/

const waitsIn = (names: RegExp, facts: SpanFacts | undefined): boolean =>
  facts?.blocked_function !== undefined && names.test(functionName(facts.blocked_function))
const waitsForMemory = ({ facts }: Link): boolean => waitsIn(WAITS, facts)

export const reclaim: Reason = {
  name: 'reclaim',
  label: 'memory reclaim',
  color: '#c2571a',
  causes: ['running', 'waiting', 'idle', 'waking'],
  charges: 'subject',
  watch(history, machine) {
    const reclaiming = history.evidence.table<ThreadView>()
    const onEvent: EventHandlers = {}
    for (const step of STEPS) {
      onEvent[`${step}_begin`] = ({ ts }, _cpu, thread) => {
        if (thread) reclaiming.of(thread).openSince = ts
      }
      onEvent[`${step}_end`] = ({ ts }, _cpu, thread) => {
        if (thread) reclaiming.get(thread)?.close(ts)
      }
    }
    return {
      onEvent,
      nextChange: ({ link }, ts) => (reclaiming.size > 0 ? reclaiming.get(link.thread)?.nextEdge(ts) : undefined),
      claim(part) {
        const { segment, queued, start, end } = part
        // Whoever ends such a wait has only cut it short.
        const wait = segment.cause === 'waking' ? undefined : waitAbove(segment.link, waitsForMemory)
        if (wait) return part.take(Infinity, undefined, wait)
        if (reclaiming.size === 0 || queued || segment.cause === 'waking') return
        if (!STEPS.some(step => machine.hasSeen(`${step}_end`))) return
        const link = segment.cause === 'waiting' ? servedWait(segment.link) : segment.link
        part.take(reclaiming.get(link.thread)?.within(start, end) ?? 0, undefined, link)
      },
    }
  },
  phrase: () => 'was short of memory, and reclaimed or waited for some',
  describe(story) {
    const { segments, machine } = story
    if (usualValue(segments, ({ link }) => waitsIn(OVER_LIMIT, link.facts))) {
      return {
        phrases: subjectDid(story, 'was made to wait', 'because its cgroup is over memory.high'),
        advice: 'Raise memory.high of its cgroup, or use less memory',
      }
    }
    const ran = usualValue(segments, ({ cause }) => cause === 'running')
    return {
      phrases: subjectDid(
        story,
        'was short of memory,',
        ran ? 'and reclaimed or compacted some itself' : 'and waited for reclaim',
      ),
      advice: machine.isPhone
        ? 'Allocate less here, or free memory earlier'
        : 'Free some memory, or raise the limit of its cgroup',
    }
  },
}
