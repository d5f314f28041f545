// The view as the URL's fragment, so that a link opens on what its sender saw.
// #time=12.949012,13.352012&range=13.0,13.1&stall=1&span=412&at=13.05&find=doFrame&open=p7&fold=cpus,p2&y=240
import type { Clock } from './clock.js'
import type { TimeRange } from './rows.js'

export interface SavedView {
  /** A side that the link leaves open is infinite. */
  range?: TimeRange
  measured?: TimeRange
  /** An index into the page's stalls. */
  stall?: number
  /** An index into the findings. It stands for that finding's worst stall, and is only read. */
  finding?: number
  /** See `idOf`. */
  span?: string
  at?: number
  find: string
  /** The groups that the reader has opened (true) or folded. */
  isOpen: Map<string, boolean>
  scrollTop: number
}

export function formatFragment(view: SavedView, clock: Clock): string {
  const groupsThatAre = (open: boolean): string =>
    [...view.isOpen.keys()].filter(id => view.isOpen.get(id) === open).join()
  const timeText = (time: number): string => clock.text(time, 1)
  const keys = {
    time: view.range?.map(timeText).join(),
    range: view.measured?.map(timeText).join(),
    stall: view.stall === undefined ? '' : view.stall + 1,
    span: view.span,
    at: view.at === undefined ? '' : timeText(view.at),
    find: encodeURIComponent(view.find.replace(/\p{Surrogate}/gu, '')),
    open: groupsThatAre(true),
    fold: groupsThatAre(false),
    y: Math.round(view.scrollTop) || '',
  }
  const given = Object.entries(keys).filter(([, value]) => value !== undefined && value !== '')
  return `#${given.map(entry => entry.join('=')).join('&')}`
}

/** `unreadable` lists the keys that were left out, because they are unknown or their value is bad. */
export function parseFragment(fragment: string, clock: Clock): { saved: SavedView; unreadable: string[] } {
  const keys = new URLSearchParams(fragment.slice(1))
  const unread = new Set(keys.keys())
  function read<Value>(key: string, parse: (text: string) => Value | undefined): Value | undefined {
    const text = keys.get(key)
    const value = text === null ? undefined : parse(text)
    if (value !== undefined) unread.delete(key)
    return value
  }
  const groups = (key: string): [string, boolean][] =>
    read(key, text => text.split(','))?.map(id => [id, key === 'open']) ?? []
  const saved = {
    range: read('time', text => parseRange(text, clock)),
    measured: read('range', text => parseRange(text, clock)),
    stall: read('stall', parseRank),
    finding: read('finding', parseRank),
    span: read('span', String),
    at: read('at', text => clock.parse(text)),
    find: read('find', String) ?? '',
    isOpen: new Map([...groups('open'), ...groups('fold')]),
    scrollTop: read('y', text => (/^\d+$/.test(text) ? Number(text) : undefined)) ?? 0,
  }
  return { saved, unreadable: [...unread] }
}

/** People count from 1. */
function parseRank(text: string): number | undefined {
  return /^[1-9]\d*$/.test(text) ? Number(text) - 1 : undefined
}

/** "12.95,13.35". As with --time, either end may be empty. */
function parseRange(text: string, clock: Clock): TimeRange | undefined {
  const ends = text.split(',').map(end => end.trim())
  const [start, end] = ends.map((time, side) => (time ? clock.parse(time) : side === 0 ? -Infinity : Infinity))
  return ends.length === 2 && start !== undefined && end !== undefined && start <= end ? [start, end] : undefined
}
