// Keeps the view in the URL, and makes each jump a step in the browser's history.
import { formatFragment, parseFragment } from './fragment.js'
import { showNotices } from './header.js'
import type { View } from './view.js'

/** Browsers limit how often the URL may change. */
const SAVE_DELAY_MS = 150
/** The state of each entry that the page wrote itself. A pasted link has none. */
const OWN = 'own'

export function keepHistory(view: View): void {
  const fragment = (): string => formatFragment(view.save(), view.clock)
  let saveTimer: number | undefined

  function restore(): void {
    const { saved, unreadable } = parseFragment(location.hash, view.clock)
    const keys = new URLSearchParams(location.hash.slice(1))
    const quoted = (key: string): string => `"${key}=${keys.get(key)}" in the link`
    const warnings = unreadable.map(key => `${quoted(key)} could not be read`)
    // The notices take room from the lanes, so they are shown before the lanes are scrolled.
    showNotices(view, warnings)
    const missing = view.restore(saved, history.state === OWN)
    if (missing.length > 0)
      showNotices(view, [...warnings, ...missing.map(key => `${quoted(key)} is not on this page`)])
  }

  view.addEventListener('change', () => {
    clearTimeout(saveTimer)
    saveTimer = window.setTimeout(() => history.replaceState(OWN, '', fragment()), SAVE_DELAY_MS)
  })
  view.addEventListener('jump', () => {
    const before = fragment()
    queueMicrotask(() => {
      if (fragment() === before) return
      history.replaceState(OWN, '', before)
      history.pushState(OWN, '', fragment())
    })
  })
  addEventListener('popstate', restore)
  history.scrollRestoration = 'manual'
  restore()
}
