// The search box, and the count of matches beside it.
import { counted } from '../model/warnings.js'
import { byId } from './dom.js'
import type { View } from './view.js'

export function showSearchBox(view: View): void {
  const box: HTMLInputElement = byId('search')
  const { lanes } = view
  const placeOfChosen = (): number => lanes.found?.hits.findIndex(hit => hit.span === view.selected?.span) ?? -1
  const chosenInSearch = (): View['selected'] => (view.selected === chosenBefore ? undefined : view.selected)
  /** The span that was already chosen when the search began. */
  let chosenBefore: View['selected']

  function find(query: string): void {
    if (!lanes.found) chosenBefore = view.selected
    lanes.find(query, chosenInSearch())
  }

  function showCount(): void {
    const { hits = [], rankOf } = lanes.found ?? {}
    const place = placeOfChosen()
    const parts = [
      rankOf?.size === 0 && 'No match',
      rankOf && rankOf.size > 0 && hits.length === 0 && counted(rankOf.size, 'lane'),
      hits.length > 0 && place < 0 && `${counted(hits.length, 'span')}. Enter goes to the longest`,
      place >= 0 && `${place + 1} of ${counted(hits.length, 'span')}, longest first`,
    ]
    byId('matches').textContent = parts.filter(Boolean).join('')
  }

  function stepThroughHits(step: 1 | -1): void {
    const hits = lanes.found?.hits ?? []
    const place = placeOfChosen()
    const next = hits[place < 0 ? 0 : (place + step + hits.length) % hits.length]
    if (next) view.showHit(next, place < 0)
  }

  view.watch(
    () => lanes.query,
    query => box.value === query || (box.value = query),
  )
  view.watch(() => lanes.found, showCount)
  view.watch(() => view.selected, showCount)
  box.addEventListener('input', () => find(box.value))
  box.addEventListener('keydown', event => {
    // The page's own keys do not apply while text is typed.
    event.stopPropagation()
    if (event.isComposing) return
    if (event.key === 'Enter') stepThroughHits(event.shiftKey ? -1 : 1)
    else if (event.key === 'ArrowDown') byId('lanes').focus({ preventScroll: true })
    else if (event.key === 'Escape') {
      find('')
      byId('lanes').focus({ preventScroll: true })
    }
  })
}
