// The side list of stalls.
import type { PageStall } from '../output/page/data.js'
import { printable, threadLabel } from '../output/text.js'
import { button, byId, element, styled } from './dom.js'
import type { View } from './view.js'

/** page.css lays the list over the lanes in a window this narrow. */
const NARROW = '(max-width: 860px)'

export function showStallList(view: View): void {
  const { stalls, stallNote } = view.data
  const isNarrow = matchMedia(NARROW)
  byId('stall-note').textContent = printable(stallNote)
  if (stalls.length === 0) {
    // With no list, the lanes get its room.
    byId('stalls').hidden = byId('fold-list').hidden = true
    return byId('ruler').before(byId('stall-note'))
  }

  const choose = (index: number): void => {
    if (isNarrow.matches) setOpen(false)
    view.chooseStall(index)
  }
  const longest = Math.max(...stalls.map(stall => stall.sureDur))
  const items = stalls.map((stall, index) => button('stall', () => choose(index), ...stallParts(view, stall, longest)))
  byId('stall-list').replaceChildren(...items.map(item => element('li', '', item)))
  view.watch(
    () => view.lanes.focus?.stall,
    chosen => {
      for (const [index, item] of items.entries()) item.setAttribute('aria-pressed', String(stalls[index] === chosen))
      if (chosen) items[stalls.indexOf(chosen)]!.scrollIntoView({ block: 'nearest' })
    },
  )
  setOpen(!isNarrow.matches)
  isNarrow.addEventListener('change', () => setOpen(!isNarrow.matches))
  byId('fold-list').addEventListener('click', () => setOpen(byId('stalls').hidden === true))
}

function setOpen(isOpen: boolean): void {
  byId('stalls').hidden = !isOpen
  byId('fold-list').setAttribute('aria-expanded', String(isOpen))
}

function stallParts(view: View, stall: PageStall, longest: number): Node[] {
  const causes = stall.causes.map(({ dur, reason, utid, text, hops }) =>
    element(
      'span',
      'cause',
      element('b', '', `${Math.round((100 * dur) / stall.dur)}%`),
      element('span', '', styled('swatch', { background: view.trace.reasons.color(reason, utid).css }), text),
      ...hops.map(hop => element('small', 'hop', hop)),
    ),
  )
  return [
    element('b', '', stall.headline),
    element('span', 'length', bar(view, stall, longest), element('small', '', `at ${view.clock.text(stall.ts)}`)),
    ...causes,
    ...[...stall.notes, ...laterNames(view, stall)].map(note => element('small', 'note', note)),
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
