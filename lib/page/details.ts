// The panel under the lanes: the chosen span with its links and its record, or else what ran in the marked range.
import { counted } from '../model/warnings.js'
import type { PageStall } from '../output/page/data.js'
import { lengthOf, recordList, titleOf } from './describe.js'
import { button, byId, element } from './dom.js'
import { isMoment } from './hits.js'
import type { Hit } from './hits.js'
import type { Link } from './links.js'
import { measure } from './measure.js'
import type { TimeRange } from './rows.js'
import type { View } from './view.js'

const LINKS_SHOWN = 8
const ROWS_SHOWN = 12

export function showDetails(view: View): void {
  const panel = byId('details')
  view.watch(
    () => view.selected ?? view.measured,
    chosen => {
      // The button that was pressed is about to go, and the keyboard's focus would go with it.
      if (panel.contains(document.activeElement)) byId('lanes').focus({ preventScroll: true })
      panel.hidden = !chosen
      if (!chosen) return
      const parts = 'span' in chosen ? spanParts(view, chosen) : rangeParts(view, chosen)
      panel.replaceChildren(
        button('close', () => view.letGo(), 'Close'),
        ...parts,
      )
      panel.scrollTop = 0
    },
  )
}

function spanParts(view: View, hit: Hit): Node[] {
  const { span, owner } = hit
  const { links, clock } = view
  const zoomText = span.end > span.start ? `Zoom to it (${lengthOf(span, clock)})` : 'Zoom to it'
  const stall = stallOf(view, hit)
  const linkList = element('ul', 'links', ...links.slice(0, LINKS_SHOWN).map(link => linkItem(view, link)))
  if (links.length > LINKS_SHOWN) {
    const showRest = (): void => more.replaceWith(...links.slice(LINKS_SHOWN).map(link => linkItem(view, link)))
    const more = element('li', '', button('link', showRest, `and ${links.length - LINKS_SHOWN} more`))
    linkList.append(more)
  }
  return [
    element('h2', '', titleOf(hit)),
    element(
      'small',
      'where',
      `at ${clock.text(span.start)}${span.record && !isMoment(span) ? `, on ${owner.name}` : ''}`,
    ),
    button('link', () => view.zoomToChosen(), zoomText),
    ...(stall >= 0 ? [button('link', () => view.chooseStall(stall), 'Show why')] : []),
    linkList,
    ...(span.record ? [recordList(span.record, clock)] : []),
  ]
}

/** The index of the listed stall that the span is, unless that is chosen already. Otherwise -1. */
function stallOf({ data, lanes }: View, { span: { record, start, end } }: Hit): number {
  const utid = record && 'utid' in record ? record.utid : undefined
  // A stall can begin a little before its span, as a wait for a CPU does at its waking.
  const isSame = ({ ts, dur, threads }: PageStall): boolean =>
    threads[0]!.utid === utid && Math.min(end, ts + dur) - Math.max(start, ts) > 0.8 * Math.max(dur, end - start)
  return data.stalls.findIndex(stall => isSame(stall) && stall !== lanes.focus?.stall)
}

function linkItem(view: View, { text, target }: Link): Node {
  return element('li', '', target ? button('link', () => view.follow(target), `${text}: go there`) : text)
}

function rangeParts(view: View, range: TimeRange): Node[] {
  const { clock, trace } = view
  const length = range[1] - range[0]
  const { ran, slices, hasLoss } = measure(trace, range)
  const row = (name: string, figure: string, hit: Hit): Node =>
    element(
      'li',
      '',
      element('small', '', figure),
      button('link', () => view.follow(hit), name),
    )
  const table = (title: string, rows: Node[], count: number): Node => {
    const rest =
      count > rows.length ? [element('li', '', element('small', '', ''), `and ${count - rows.length} more`)] : []
    return element('div', '', element('h3', '', title), element('ol', '', ...rows, ...rest))
  }
  const threadRows = ran
    .slice(0, ROWS_SHOWN)
    .map(({ name, dur, longest }) => row(name, `${clock.duration(dur)}, ${Math.round((100 * dur) / length)}%`, longest))
  const sliceRows = slices
    .slice(0, ROWS_SHOWN)
    .map(hit => row(`${hit.span.name}, on ${hit.owner.name}`, lengthOf(hit.span, clock), hit))
  const nothingRan = trace.showsRuns ? 'No thread on this page ran in it' : 'The page does not show what ran'
  const caveats = [
    hasLoss && 'Events were lost in it, so more may have run',
    view.data.filters && 'The page is cut by filters',
  ]
  return [
    element('h2', '', `Range of ${clock.duration(length)}`),
    element(
      'small',
      'where',
      [`from ${range.map(time => clock.text(time, length / 1e4)).join(' to ')}`, ...caveats].filter(Boolean).join('. '),
    ),
    button('link', () => view.zoomToChosen(), 'Zoom to it'),
    element(
      'div',
      'tables',
      table(ran.length > 0 ? `${counted(ran.length, 'thread')} ran` : nothingRan, threadRows, ran.length),
      ...(slices.length > 0 ? [table('The longest slices inside it', sliceRows, slices.length)] : []),
    ),
  ]
}
