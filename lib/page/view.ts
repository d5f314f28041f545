// The reader's place: the time and the lanes in view, and what is chosen. Every click and key ends in a method here.
import type { PageData } from '../output/page/data.js'
import { Clock } from './clock.js'
import { byId } from './dom.js'
import type { SavedView } from './fragment.js'
import { hitOfId, idOf } from './hits.js'
import type { Hit } from './hits.js'
import { LaneList } from './lane-list.js'
import { linksOf } from './links.js'
import type { Link } from './links.js'
import type { TimeRange } from './rows.js'
import { buildTrace } from './trace.js'
import type { Trace } from './trace.js'
import { Viewport } from './viewport.js'

/** Sends `change` after any change, and `jump` just before a move that Back should undo. */
export class View extends EventTarget {
  readonly data: PageData
  readonly trace: Trace
  readonly clock: Clock
  readonly viewport: Viewport
  readonly lanes: LaneList
  selected: Hit | undefined
  /** Those of the selected span. */
  links: Link[] = []
  /** The range that the reader has marked. */
  measured: TimeRange | undefined

  constructor(data: PageData) {
    super()
    this.data = data
    this.trace = buildTrace(data)
    this.clock = new Clock(data)
    this.lanes = new LaneList(this.trace, () => this.#changed())
    this.viewport = new Viewport(byId('lanes'), byId('scroller'), this.trace.range, () => this.#changed())
  }

  /** Calls `show` now, and again whenever `read` gives another value. */
  watch<Value>(read: () => Value, show: (value: Value) => void): void {
    let shown = read()
    show(shown)
    this.addEventListener('change', () => read() === shown || show((shown = read())))
  }

  #changed(): void {
    this.dispatchEvent(new Event('change'))
  }

  #aboutToJump(): void {
    this.dispatchEvent(new Event('jump'))
  }

  /** Brings the span's row into view, but leaves the time as it is. */
  select(hit: Hit | undefined): void {
    this.#setSelected(hit)
    if (hit) this.lanes.reveal(hit)
  }

  #setSelected(hit: Hit | undefined): void {
    this.selected = hit
    this.links = hit ? linksOf(this.trace, hit) : []
    this.#changed()
  }

  /** Selects a span, and moves in time if that is needed to see it. */
  bringIntoView(hit: Hit): void {
    const [start, end] = hit.at === undefined ? [hit.span.start, hit.span.end] : [hit.at, hit.at]
    const [from, to] = this.viewport.range
    if (end <= from || start >= to) this.viewport.centerOn(end <= from ? end : start)
    this.select(hit)
  }

  follow(target: Hit): void {
    this.#aboutToJump()
    this.bringIntoView(target)
  }

  /** A run of steps through the hits of one search is one step in the history. */
  showHit(hit: Hit, isFirst: boolean): void {
    if (isFirst) this.#aboutToJump()
    this.select(hit)
    this.#frameChosen()
  }

  measure(range: TimeRange | undefined): void {
    this.measured = range
    this.#setSelected(undefined)
  }

  chooseStall(index: number): void {
    this.#aboutToJump()
    this.measure(undefined)
    this.lanes.showStall(this.data.stalls[index]!)
    this.#frameChosen()
  }

  showAll(): void {
    this.#aboutToJump()
    this.#dropStall()
    this.viewport.show(this.trace.range)
  }

  zoomToChosen(): void {
    this.#aboutToJump()
    this.#frameChosen()
  }

  /** Lets go of one thing: the span, the range, the search, or else the stall. */
  letGo(): void {
    if (this.selected) this.select(undefined)
    else if (this.measured) this.measure(undefined)
    else if (this.lanes.query) this.lanes.find('')
    else {
      this.#aboutToJump()
      this.#dropStall()
    }
  }

  #dropStall(): void {
    // The segments of a path go with their stall.
    if (this.selected && !this.selected.span.record) this.select(undefined)
    this.lanes.dropStall()
  }

  #frameChosen(): void {
    const { span } = this.selected ?? {}
    const { stall } = this.lanes.focus ?? {}
    if (span) this.viewport.frame(span.start, span.end)
    else if (this.measured) this.viewport.frame(...this.measured)
    else if (stall) this.viewport.frame(stall.ts, stall.ts + stall.dur)
  }

  save(): SavedView {
    const { focus, query, isOpen, scrollTop } = this.lanes
    return {
      range: this.viewport.range,
      measured: this.measured,
      stall: focus && this.data.stalls.indexOf(focus.stall),
      span: this.selected && idOf(this.trace, focus, this.selected),
      at: this.selected?.at,
      find: query,
      isOpen,
      scrollTop,
    }
  }

  /**
   * Returns the keys that name something that is not on this page. A link that was made in another window is followed
   * by a scroll to its span, since that window may have been taller.
   */
  restore(saved: SavedView, isOwn: boolean): string[] {
    const [first, last] = this.trace.range
    const cutToTrace = (range: TimeRange | undefined): TimeRange | undefined =>
      range && range[0] <= last && range[1] >= first ? [Math.max(first, range[0]), Math.min(last, range[1])] : undefined
    const range = cutToTrace(saved.range)
    this.measured = cutToTrace(saved.measured)
    const namesNoPlace = !range && !this.measured && !saved.find && saved.span === undefined
    const { findings, opensOn } = this.data.list
    const ofFinding = saved.finding === undefined ? undefined : findings[saved.finding]?.stalls[0]
    const atFirst = opensOn === 'worst' ? 0 : findings.find(({ isRoutine }) => !isRoutine)?.stalls[0]
    const stall = this.data.stalls[saved.stall ?? ofFinding ?? (namesNoPlace ? atFirst : undefined) ?? -1]
    this.lanes.restore(stall, saved.find, saved.isOpen)
    const hit = saved.span === undefined ? undefined : hitOfId(this.trace, this.lanes.focus, saved.span, saved.at)
    this.#setSelected(hit)
    this.lanes.scrollTop = saved.scrollTop
    if (hit && !isOwn) this.lanes.reveal(hit)
    this.viewport.show(range ?? this.trace.range)
    if (!range) this.#frameChosen()
    const missing = {
      time: saved.range && !range,
      range: saved.measured && !this.measured,
      stall: saved.stall !== undefined && !stall,
      finding: saved.finding !== undefined && ofFinding === undefined,
      span: saved.span !== undefined && !hit,
    }
    return Object.entries(missing).flatMap(([key, isMissing]) => (isMissing ? [key] : []))
  }
}
