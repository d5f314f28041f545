// Gathers the records and stalls of a page, and writes them into its template.
import { gzipSync } from 'node:zlib'
import { TraceError } from '../../model/errors.js'
import type { TimeUnit } from '../../model/events.js'
import { TIMELINE_LIMITS } from '../../model/limits.js'
import type { TimelineLimits } from '../../model/limits.js'
import type { ThreadRecord, TraceRecord } from '../../model/records.js'
import type { Filters } from '../../model/settings.js'
import type { Step } from '../../model/step.js'
import { marksOf } from '../lanes.js'
import { RecordPacker, timeBetween } from './data.js'
import type { PageData, ThrottledRecord } from './data.js'

/** The stall list, with times on the trace's own clock. */
export interface StallList extends Pick<PageData, 'stalls' | 'list' | 'reasons'> {
  type: 'stall_list'
  throttled: ThrottledRecord[]
}

/** The warnings are added last, since some are known only when the run has ended. */
export type PageContent = Omit<PageData, 'warnings'>

export type PageItem = TraceRecord | StallList

export interface PageOptions {
  title: string
  filters: Filters
  limits?: TimelineLimits
}

const DATA_SLOT = '<!--data-->'
const MAX_EARLY_NAMES = 4

export function fillTemplate(template: string, data: PageData): Buffer {
  // Base64 has no character that HTML acts on, whatever the trace's names are.
  const text = gzipSync(JSON.stringify(data)).toString('base64')
  return Buffer.from(template.replace(DATA_SLOT, () => text))
}

export class PageWriter implements Step<PageItem[], PageContent> {
  readonly #options: PageOptions
  readonly #packer: RecordPacker = new RecordPacker()
  // The page names only the threads and processes that it draws.
  readonly #utids: Set<number> = new Set()
  readonly #upids: Set<number | undefined> = new Set()
  readonly #pids: Set<number | undefined> = new Set()
  /** By utid, the names of each living thread that has no span yet. A search finds a thread by any of them. */
  readonly #earlyNames: Map<number, ThreadRecord[]> = new Map()
  #spans: number = 0
  #origin: number | undefined
  #timeUnit: TimeUnit = 'ns'
  #stallList: StallList | undefined

  constructor(options: PageOptions) {
    this.#options = options
  }

  push(items: PageItem[]): PageContent[] {
    for (const item of items) {
      if (item.type === 'stall_list') this.#stallList = item
      else if (item.type === 'stats') this.#timeUnit = item.time_unit
      else if (this.#isNeeded(item)) this.#packer.add(item, this.#originNear(item.ts))
    }
    const { pageSpans, pageBytes } = this.#options.limits ?? TIMELINE_LIMITS
    if (this.#spans > pageSpans) throw tooLarge(`${pageSpans.toLocaleString('en-US')} spans`)
    if (this.#packer.bytes > pageBytes) throw tooLarge(`${Math.round(pageBytes / 2 ** 20)} MiB of spans and names`)
    return []
  }

  end(): PageContent[] {
    return this.#stallList ? [this.#content(this.#stallList)] : []
  }

  #isNeeded(record: TraceRecord): boolean {
    if (record.type === 'process') return this.#upids.has(record.upid) || this.#pids.has(record.pid)
    if (record.type === 'thread') {
      const isDrawn = this.#utids.has(record.utid)
      if (isDrawn) this.#upids.add(record.upid)
      else this.#keepEarlyName(record)
      return isDrawn
    }
    const marks = marksOf(record)
    for (const { place } of marks) {
      if (place.owner === 'pid') this.#pids.add(place.pid)
      else if ('thread' in place) this.#addThread(place.thread.utid)
    }
    if (marks.length === 0) return false
    if ('upid' in record) this.#upids.add(record.upid)
    this.#spans++
    return true
  }

  #keepEarlyName(thread: ThreadRecord): void {
    const others = this.#earlyNames.get(thread.utid)?.filter(({ comm }) => comm !== thread.comm) ?? []
    if (thread.final) this.#earlyNames.delete(thread.utid)
    else this.#earlyNames.set(thread.utid, [...others, thread].slice(-MAX_EARLY_NAMES))
  }

  #addThread(utid: number): void {
    if (this.#utids.has(utid)) return
    this.#utids.add(utid)
    for (const thread of this.#earlyNames.get(utid) ?? []) this.#packer.add(thread, this.#originNear(thread.ts))
    this.#earlyNames.delete(utid)
  }

  #originNear(ts: number): number {
    return (this.#origin ??= Math.floor(ts / 1e9) * 1e9)
  }

  #content({ stalls, list, reasons, throttled }: StallList): PageContent {
    const { title, filters } = this.#options
    const [start, end] = filters.time ?? [-Infinity, Infinity]
    const origin = this.#originNear(stalls[0]?.ts ?? 0)
    for (const time of throttled) if (this.#utids.has(time.utid)) this.#packer.add(time, origin)
    const shifted = <Span extends { ts: number }>(span: Span): Span => ({ ...span, ts: timeBetween(origin, span.ts) })
    const edge = (ts: number): number | null => (Number.isFinite(ts) ? timeBetween(origin, ts) : null)
    return {
      title,
      origin,
      timeUnit: this.#timeUnit,
      filters: filtersText(filters),
      window: [edge(start), edge(end)],
      stalls: stalls.map(stall => ({ ...shifted(stall), path: stall.path.map(shifted) })),
      list,
      reasons,
      ...this.#packer.packed(),
    }
  }
}

/** The page shows its filters, so that a lane that they emptied is not taken for an idle one. */
function filtersText({ type, tid, pid, comm, process, name, cpu, time, live }: Filters): string {
  const flags = [
    type && `--type ${type.join()}`,
    tid && `-t ${tid.join()}`,
    pid && `-p ${pid.join()}`,
    comm && `--comm ${comm.source}`,
    process && `--process ${process.source}`,
    name && `--name ${name.source}`,
    live?.isChild && '--children',
    cpu && `-C ${cpu.join()}`,
    time && '--time',
  ]
  return flags.filter(Boolean).join(' ')
}

function tooLarge(limit: string): TraceError {
  return new TraceError(
    'TOO_LARGE',
    `a page holds at most ${limit}. Cut the trace with --time or -p, save the parts around its stalls with "explain --snapshots", or use --format trace-event`,
  )
}
