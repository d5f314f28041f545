// The side list. One tab has the findings, each of which opens to its stalls, and the other all the worst stalls.
import { counted, grouped } from '../model/warnings.js'
import type { PageFinding } from '../output/page/data.js'
import { button, byId, element } from './dom.js'
import { stallParts } from './stall-item.js'
import type { View } from './view.js'

/** page.css lays the list over the lanes in a window this narrow. */
const NARROW = '(max-width: 860px)'

/** page.css shows this many of a finding's stalls until more are asked for, so that the next findings stay in view. */
const STALLS_AT_FIRST = 3

type Tab = 'findings' | 'worst'

export function showSideList(view: View): void {
  const { stalls, list } = view.data
  if (stalls.length === 0) {
    // With no list, the lanes get its room.
    byId('stalls').hidden = byId('fold-list').hidden = true
    const sentences = list.opensOn === 'findings' ? [...list.opening, ...list.closing] : [list.worstNote]
    return byId('ruler').before(element('p', 'summary', sentences.join(' ')))
  }

  const isNarrow = matchMedia(NARROW)
  setOpen(!isNarrow.matches)
  isNarrow.addEventListener('change', () => setOpen(!isNarrow.matches))
  byId('fold-list').addEventListener('click', () => setOpen(byId('stalls').hidden === true))

  const worst = Array.from({ length: list.worstCount }, (_, index) => index)
  byId('worst').append(element('p', 'summary', list.worstNote), stallList(view, worst))
  byId('findings').append(...findingParts(view))
  for (const tab of ['findings', 'worst'] as const) byId(`${tab}-tab`).addEventListener('click', () => showTab(tab))
  showTab(list.opensOn)
  view.watch(
    () => view.lanes.focus?.stall,
    stall => markChosen(stall ? stalls.indexOf(stall) : -1),
  )
}

function setOpen(isOpen: boolean): void {
  byId('stalls').hidden = !isOpen
  byId('fold-list').setAttribute('aria-expanded', String(isOpen))
}

function showTab(shown: Tab): void {
  for (const tab of ['findings', 'worst'] as const) {
    byId(tab).hidden = tab !== shown
    byId(`${tab}-tab`).setAttribute('aria-selected', String(tab === shown))
  }
}

/** Brings the chosen stall into view, in the present tab if that has it. Only its own finding stays open. */
function markChosen(index: number): void {
  const items = [...document.querySelectorAll<HTMLElement>('.stall')]
  for (const item of items) item.setAttribute('aria-pressed', String(item.dataset.stall === String(index)))
  const chosen = items.filter(item => item.dataset.stall === String(index))
  const item = chosen.find(one => !one.closest<HTMLElement>('[role=tabpanel]')!.hidden) ?? chosen[0]
  if (!item) return
  showTab(item.closest('[role=tabpanel]')!.id as Tab)
  for (const fold of byId('findings').querySelectorAll('details')) fold.open = chosen.some(one => fold.contains(one))
  // With a finding's first stall, the finding's own words stay in view.
  const title = item.parentElement!.previousElementSibling ? undefined : item.closest('details')?.firstElementChild
  for (const part of title ? [item.firstElementChild!, title] : [item]) part.scrollIntoView({ block: 'nearest' })
}

function choose(view: View, index: number): void {
  if (matchMedia(NARROW).matches) setOpen(false)
  view.chooseStall(index)
}

/** A note that is in `said` is not repeated. */
function stallList(view: View, indexes: readonly number[], said: readonly string[] = []): HTMLElement {
  const { stalls } = view.data
  const longest = Math.max(...indexes.map(index => stalls[index]!.sureDur))
  const items = indexes.map(index => {
    const item = button('stall', () => choose(view, index), ...stallParts(view, stalls[index]!, longest, said))
    item.dataset.stall = String(index)
    return element('li', '', item)
  })
  return element('ol', '', ...items)
}

function findingParts(view: View): Node[] {
  const { findings, opening, closing } = view.data.list
  const items = findings.map((finding, index) => findingItem(view, finding, index + 1))
  const routine = items.filter((_, index) => findings[index]!.isRoutine)
  const routineTitle = element('summary', '', `${counted(routine.length, 'kind')} of routine wait`)
  return [
    ...opening.map(sentence => element('p', 'summary', sentence)),
    ...items.filter(item => !routine.includes(item)),
    ...(routine.length > 0 ? [element('details', 'routine', routineTitle, ...routine)] : []),
    ...closing.map(sentence => element('p', 'summary', sentence)),
  ]
}

/** To open a finding is to choose its worst stall. */
function findingItem(
  view: View,
  { headline, notes, advice, stalls, stallCount }: PageFinding,
  rank: number,
): HTMLElement {
  const title = element('summary', '', element('span', 'rank', String(rank)), element('span', '', headline))
  const rest = stallCount - stalls.length
  const item = element(
    'details',
    'finding',
    title,
    ...notes.map(note => element('p', 'summary', note)),
    ...(advice ? [element('p', 'advice', advice)] : []),
    stallList(view, stalls, notes),
    ...(stalls.length > STALLS_AT_FIRST
      ? [button('more', () => item.classList.add('whole'), `Show the worst ${stalls.length}`)]
      : []),
    ...(rest > 0 ? [element('p', 'summary rest', `and ${grouped(rest)} more`)] : []),
  )
  title.addEventListener('click', event => {
    if (item.open) return
    event.preventDefault()
    item.open = true
    choose(view, stalls[0]!)
  })
  return item
}
