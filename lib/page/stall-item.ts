// One stall in the side list: its headline, a bar for its length, and its reasons.
import type { PageStall } from '../output/page/data.js'
import { threadLabel } from '../output/text.js'
import { element, styled } from './dom.js'
import type { View } from './view.js'

/** `longest` is the length that fills the bar. */
export function stallParts(view: View, stall: PageStall, longest: number, said: readonly string[]): Node[] {
  const causes = stall.causes.map(({ dur, reason, utid, text, hops }) =>
    element(
      'span',
      'cause',
      element('b', '', `${Math.round((100 * dur) / stall.dur)}%`),
      element(
        'span',
        '',
        reason ? styled('swatch', { background: view.trace.reasons.color(reason, utid).css }) : '',
        text,
      ),
      ...hops.map(hop => element('small', 'hop', hop)),
    ),
  )
  return [
    element('b', '', stall.headline),
    element('span', 'length', bar(view, stall, longest), element('small', '', `at ${view.clock.text(stall.ts, 1000)}`)),
    ...causes,
    ...[
      ...stall.notes.filter(note => !said.some(other => other.toLowerCase() === `${note.toLowerCase()}.`)),
      ...laterNames(view, stall),
    ].map(note => element('small', 'note', note)),
  ]
}

/** As long as the stall's sure length, in the colours of its reasons. */
function bar({ trace }: View, { parts, dur, sureDur }: PageStall, longest: number): Node {
  const shares = styled('shares', { width: `${Math.max(3, (100 * sureDur) / longest)}%` })
  for (const part of parts) {
    const background = trace.reasons.color(part.reason, part.utid).css
    if (part.reason !== 'unknown' || sureDur === dur) shares.append(styled('', { flex: `${part.dur} 0 0`, background }))
  }
  return element('span', '', shares)
}

/** The list calls a thread what it was called at the time, and its lane otherwise has its last name. */
function laterNames({ trace }: View, { threads, headline, causes }: PageStall): string[] {
  const text = [headline, ...causes.map(cause => cause.text)].join()
  return threads.flatMap(({ utid, tid, comm }) => {
    const [then, last] = [threadLabel(comm, tid), trace.threads.get(utid)?.name]
    return last && last !== then && text.includes(then) ? [`${then} is ${last} by the end of the trace`] : []
  })
}
