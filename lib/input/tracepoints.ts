// Which of the kernel's events a live trace enables.
import { TraceError } from '../model/errors.js'

/** Lists of `system:event`, which may have wildcards. The group `default` is always on. */
export type TracepointGroups = ReadonlyMap<string, readonly string[]>

export function optionalGroups(groups: TracepointGroups): string[] {
  return [...groups.keys()].filter(name => name !== 'default')
}

/**
 * `wanted` holds groups, or the kernel's own names: `sched_stat_wait`, `block:block_rq_issue`, `signal`, `sched:*_stat_*`.
 * A group gives those of its events that this kernel has.
 */
export function chooseTracepoints(
  available: readonly string[],
  groups: TracepointGroups,
  wanted: readonly string[],
  listPath: string,
): Set<string> {
  const chosen = findTracepoints(available, groups, ['default'])
  for (const name of wanted) {
    const found = findTracepoints(available, groups, [name])
    if (found.length === 0) {
      const what = `${groups.has(name) ? 'events of the group' : 'event'} "${name}"`
      const advice = `see ${listPath}, or use a group: ${optionalGroups(groups).join(', ')}`
      throw new TraceError('TRACEFS', `this kernel has no ${what}; ${advice}`)
    }
    chosen.push(...found)
  }
  return new Set(chosen)
}

/** Like `chooseTracepoints`, without the group `default`, and with no error for a name that the kernel lacks. */
export function findTracepoints(
  available: readonly string[],
  groups: TracepointGroups,
  names: readonly string[],
): string[] {
  const pattern = patternOf(names.flatMap(name => groups.get(name) ?? spellings(name)))
  return available.filter(event => pattern.test(event))
}

/** As in set_event, a bare name is a system or an event, and an empty side of the colon matches anything. */
function spellings(name: string): string[] {
  const [system = '', event] = name.split(/[:/]/)
  return event === undefined ? [`${name}:*`, `*:${name}`] : [`${system || '*'}:${event || '*'}`]
}

function patternOf(names: readonly string[]): RegExp {
  const sources = names.map(name =>
    name
      .replace(/[^\w:*?]/g, '\\$&')
      .replace(/\*+/g, '[^:]*')
      .replaceAll('?', '[^:]'),
  )
  return new RegExp(`^(?:${sources.join('|')})$`)
}
