// Which lanes are listed, and how far they are scrolled. A change to the list keeps what the reader was looking at.
import type { PageStall } from '../output/page/data.js'
import { byId } from './dom.js'
import { FOCUS_ID, focusOn } from './focus.js'
import type { Focus } from './focus.js'
import type { Hit } from './hits.js'
import { Layout } from './layout.js'
import type { Extent, Heading } from './layout.js'
import { search } from './search.js'
import type { Found } from './search.js'
import { sortByBusy } from './trace.js'
import type { Trace } from './trace.js'

export class LaneList {
  layout: Layout
  focus: Focus | undefined
  query: string = ''
  found: Found | undefined
  /** The groups that the reader has opened (true) or folded, by id. */
  isOpen: Map<string, boolean> = new Map()
  readonly #trace: Trace
  readonly #onChange: () => void
  readonly #scroller: HTMLElement = byId('scroller')
  /** What the end of a search goes back to. */
  #beforeSearch: { scrollTop: number; isOpen: Map<string, boolean> } | undefined

  constructor(trace: Trace, onChange: () => void) {
    this.#trace = trace
    this.#onChange = onChange
    this.layout = new Layout(trace, this.isOpen)
    this.#scroller.addEventListener('scroll', onChange)
  }

  get scrollTop(): number {
    return this.#scroller.scrollTop
  }

  set scrollTop(y: number) {
    this.#scroller.scrollTop = y
  }

  get height(): number {
    return this.#scroller.clientHeight
  }

  restore(stall: PageStall | undefined, query: string, isOpen: Map<string, boolean>): void {
    this.#beforeSearch = undefined
    this.isOpen = isOpen
    this.#setFocus(stall)
    this.#setQuery(query)
    this.#arrange()
  }

  showStall(stall: PageStall): void {
    const isOpen = this.#beforeSearch?.isOpen ?? this.isOpen
    isOpen.delete(FOCUS_ID)
    this.restore(stall, '', isOpen)
    this.scrollTop = 0
  }

  /** The lanes take another order, so the one at the top of the window is kept there. */
  dropStall(): void {
    if (!this.focus) return
    const { scrollTop } = this
    const [top] = this.layout.between(scrollTop + 1, scrollTop + 1)
    this.#setFocus(undefined)
    if (top && top.group.id !== FOCUS_ID && top.kind === 'lane') this.isOpen.set(top.group.id, true)
    this.#arrange()
    const moved = top && top.group.id !== FOCUS_ID && this.layout.sameBandAs(top)
    this.scrollTop = moved ? scrollTop + moved.start - top.start : 0
  }

  /** When a search ends, `kept` stays where it is in the window. Without it, the lanes go back to where it began. */
  find(query: string, kept?: Hit): void {
    const wasSearching = this.found !== undefined
    const keptAt = kept && this.extentOf(kept)
    const offset = keptAt && keptAt.start - this.scrollTop
    if (!wasSearching) this.#beforeSearch = { scrollTop: this.scrollTop, isOpen: this.isOpen }
    this.#setQuery(query)
    // A new search starts with no group folded, so that no match is hidden.
    this.isOpen = this.found ? new Map() : (this.#beforeSearch?.isOpen ?? new Map())
    this.#arrange()
    this.scrollTop = this.found ? 0 : (this.#beforeSearch?.scrollTop ?? 0)
    if (this.found) return
    this.#beforeSearch = undefined
    if (!wasSearching || !kept || offset === undefined) return
    this.#list(kept)
    this.scrollTop = (this.extentOf(kept)?.start ?? 0) - offset
  }

  toggle({ group, isOpen }: Heading): void {
    this.isOpen.set(group.id, !isOpen)
    this.#arrange()
  }

  /** The span's row. A pinned thread has two, of which this is the one that was clicked, or else the nearer. */
  extentOf(hit: Hit): Extent | undefined {
    const middle = this.scrollTop + this.height / 2
    const rows = this.layout.rowsOf(hit).sort((a, b) => Math.abs(a.start - middle) - Math.abs(b.start - middle))
    return rows.find(({ group }) => group === hit.group) ?? rows[0]
  }

  /** Makes sure that the span's row is in the window. */
  reveal(hit: Hit): void {
    this.#list(hit)
    const row = this.extentOf(hit)
    if (row) this.scrollTo(row)
  }

  /** Scrolls as little as it can for a neighbour, and puts anything further in the middle. */
  scrollTo({ start, end }: Extent): void {
    const { scrollTop, height } = this
    const beyond = start < scrollTop ? start - scrollTop : Math.max(0, end - scrollTop - height)
    if (beyond !== 0) this.scrollTop = Math.abs(beyond) < 50 ? scrollTop + beyond : (start + end - height) / 2
  }

  /** Ends a search that hides the span's lane, and unfolds its group. */
  #list(hit: Hit): void {
    if (this.found && !this.found.rankOf.has(hit.owner)) this.find('')
    if (this.extentOf(hit)) return
    const group = this.#trace.groups.find(({ owners }) => owners.includes(hit.owner))
    this.isOpen.set(group?.id ?? FOCUS_ID, true)
    this.#arrange()
  }

  #setFocus(stall: PageStall | undefined): void {
    this.focus = stall && focusOn(this.#trace, stall)
    sortByBusy(this.#trace, stall ? [stall.ts, stall.ts + stall.dur] : this.#trace.range)
  }

  #setQuery(query: string): void {
    this.query = query
    this.found = query.trim() ? search(this.#trace, query.trim()) : undefined
  }

  #arrange(): void {
    this.layout = new Layout(this.#trace, this.isOpen, this.focus, this.found?.rankOf)
    byId('labels').style.height = `${this.layout.height}px`
    this.#onChange()
  }
}
