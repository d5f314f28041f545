// The names to the left of the lanes. Only those near the window are made, since a trace can have 100,000 threads.
import { button, byId, element, splitAtId } from './dom.js'
import { FOCUS_ID } from './focus.js'
import { needsHeading } from './layout.js'
import type { Band, Heading, LaneBand, Layout } from './layout.js'
import type { View } from './view.js'

export class Labels {
  readonly #view: View
  #shown: { layout: Layout; scrollTop: number; height: number } | undefined
  #headings: Map<Element | null, Heading> = new Map()

  constructor(view: View) {
    this.#view = view
  }

  /** The heading that has the keyboard's focus. */
  get focused(): Heading | undefined {
    this.show()
    return this.#headings.get(document.activeElement)
  }

  focus(heading: Heading): void {
    this.#view.lanes.scrollTo(heading)
    this.show()
    this.#focusGroup(heading.group.id)
  }

  #focusGroup(id: string | undefined): void {
    const [label] = [...this.#headings].find(([, { group }]) => group.id === id) ?? []
    if (label instanceof HTMLElement) label.focus({ preventScroll: true })
  }

  /** Makes the labels again if those that are there no longer cover the window. */
  show(): void {
    const { layout, scrollTop, height } = this.#view.lanes
    const shown = this.#shown
    if (shown?.layout === layout && shown.height >= height && Math.abs(shown.scrollTop - scrollTop) < height / 2) return
    this.#shown = { layout, scrollTop, height }
    const focusedId = this.#headings.get(document.activeElement)?.group.id
    this.#headings = new Map()
    const labels = layout.between(scrollTop - height, scrollTop + 2 * height).map(band => this.#placed(band))
    byId('labels').replaceChildren(...labels)
    this.#focusGroup(focusedId)
  }

  #placed(band: Band): HTMLElement {
    const label = band.kind === 'heading' ? this.#heading(band) : this.#laneLabel(band)
    const lineHeight = band.kind === 'heading' ? band.end - band.start : band.rowHeight + (band.isFirst ? 3 : -1)
    Object.assign(label.style, {
      top: `${band.start}px`,
      height: `${band.end - band.start}px`,
      lineHeight: `${lineHeight}px`,
    })
    return label
  }

  #heading(band: Heading): HTMLElement {
    const { group, isOpen } = band
    const className = `label heading${group.id === FOCUS_ID ? ' pinned' : ''}`
    const label = button(className, () => this.#view.lanes.toggle(band), nameOf(group.name), this.#busyNote(group.busy))
    label.setAttribute('aria-expanded', String(isOpen))
    this.#headings.set(label, band)
    return label
  }

  #laneLabel({ group, owner, lane, isFirst }: LaneBand): HTMLElement {
    if (!isFirst) return element('div', 'label minor', nameOf(lane.name))
    const { trace, lanes } = this.#view
    const { focus, found, query } = lanes
    const name = nameOf((!found && focus?.names.get(owner)) || owner.name, [owner.name, ...(owner.otherNames ?? [])])
    if (group.id === FOCUS_ID)
      return element('div', 'label major noted', name, element('small', '', focus?.roles.get(owner) ?? ''))
    const isWanted = (text: string): boolean => text.toLowerCase().includes(query.trim().toLowerCase())
    const foundAs = found && !isWanted(owner.name) && !isWanted(group.name) && owner.otherNames?.find(isWanted)
    const share = `${Math.round((100 * owner.busy) / (focus?.stall.dur ?? trace.range[1] - trace.range[0]))}%`
    const cpuNote = owner.cpu !== undefined && (lane.name === 'threads' ? share : lane.name)
    const note = foundAs ? element('small', 'former', `was ${foundAs}`) : this.#busyNote(owner.busy, cpuNote)
    return element('div', `label major${needsHeading(group) ? '' : ' alone'}`, name, note)
  }

  #busyNote(busy: number, text?: string | false): HTMLElement {
    const note = element('small', '', text || (busy > 0 ? this.#view.clock.duration(busy) : ''))
    const { trace, lanes } = this.#view
    note.title = `How long it ${trace.showsRuns ? 'ran' : 'was in slices'} ${lanes.focus ? 'during the stall' : 'in all'}`
    return note
  }
}

/** The id is a part of its own, so that only the name is cut when there is no room. */
function nameOf(name: string, allNames: readonly string[] = []): HTMLElement {
  const [head, id] = splitAtId(name)
  const label = element('span', 'name', element('span', '', head), id)
  const others = allNames.filter(other => other !== name && other !== head)
  label.title = others.length > 0 ? `${name}, also named ${others.join(', ')}` : name
  return label
}
