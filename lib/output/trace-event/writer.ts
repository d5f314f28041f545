// Records as Chrome's Trace Event JSON, one event to a line.
import { TIMELINE_LIMITS } from '../../model/limits.js'
import type { TimelineLimits } from '../../model/limits.js'
import type { CounterRecord, ThreadStateRecord, TraceRecord } from '../../model/records.js'
import type { Step } from '../../model/step.js'
import { later } from '../../model/time.js'
import { marksOf } from '../lanes.js'
import type { Mark, Place } from '../lanes.js'
import { threadLabel } from '../text.js'
import { Tracks } from './tracks.js'
import type { Track } from './tracks.js'

/** Records are written with a delay, because a thread's process may be learnt only after its first spans. */
interface DelayedRecord {
  record: TraceRecord
  args: string
  bytes: number
}

const HEAD = '{"displayTimeUnit":"ns","traceEvents":[\n'
const TAIL = '\n]}\n'
/** The trace event's own fields or its track already hold these keys. */
const KEYS_NOT_IN_ARGS: ReadonlySet<string> = new Set(['type', 'ts', 'dur', 'name', 'utid', 'upid'])

export class TraceEventWriter implements Step<TraceRecord[], Buffer> {
  readonly #lookaheadBytes: number
  readonly #tracks: Tracks
  #waiting: DelayedRecord[] = []
  #waitingBytes: number = 0
  #lines: string[] = []
  #separator: string = HEAD
  #nextId: number = 1

  constructor(limits: TimelineLimits = TIMELINE_LIMITS) {
    this.#lookaheadBytes = limits.exportLookaheadBytes
    this.#tracks = new Tracks(event => this.#lines.push(JSON.stringify(event)), limits.exportThreads)
  }

  push(records: TraceRecord[]): Buffer[] {
    let written = 0
    for (const record of records) {
      if (record.type === 'thread') this.#tracks.learnProcess(record)
      const args = argsOf(record)
      const bytes = args.length + ('name' in record ? (record.name?.length ?? 0) : 0)
      this.#waiting.push({ record, args, bytes })
      this.#waitingBytes += bytes
      while (this.#waitingBytes > this.#lookaheadBytes) this.#writeRecord(this.#waiting[written++]!)
    }
    this.#waiting = this.#waiting.slice(written)
    return this.#takeLines()
  }

  end(): Buffer[] {
    for (const waiting of this.#waiting) this.#writeRecord(waiting)
    return [...this.#takeLines(), Buffer.from(this.#separator === HEAD ? HEAD + TAIL : TAIL)]
  }

  #takeLines(): Buffer[] {
    if (this.#lines.length === 0) return []
    const text = this.#separator + this.#lines.join(',\n')
    this.#separator = ',\n'
    this.#lines = []
    return [Buffer.from(text)]
  }

  #writeRecord({ record, args, bytes }: DelayedRecord): void {
    this.#waitingBytes -= bytes
    if (record.type === 'thread') return this.#tracks.renameThread(record)
    if (record.type === 'process') return this.#tracks.renameProcess(record)
    if (record.type === 'sched_slice' && record.tid === 0 && record.incomplete !== 'lost') return
    const marks = marksOf(record)
    const [first, second] = marks
    if (!first) return
    if (record.type === 'counter') return this.#writeCounter(record, first.place)
    for (const mark of marks) this.#writeSpan(record, mark, `,"args":${args}`)
    if (record.type === 'thread_state') this.#writeWake(record, first)
    if (record.type === 'binder' && second) this.#writeFlow('binder', { ...first, name: 'send' }, second)
  }

  #writeCounter({ ts, value }: CounterRecord, place: Place): void {
    const name = place.owner === 'cpu' ? `CPU ${place.cpu} ${place.lane}` : place.lane
    const pid = this.#tracks.pidOf(place)
    this.#writeEvent('C', 'counter', name, { pid, tid: pid }, ts, `,"args":${JSON.stringify({ value })}`)
  }

  #writeSpan(record: TraceRecord, { place, name, ts, dur, mayCross }: Mark, args: string): void {
    const track = this.#tracks.trackOf(place)
    if (record.type === 'instant') return this.#writeEvent('i', record.type, name, track, ts, `,"s":"t"${args}`)
    if (!mayCross) return this.#writeEvent('X', record.type, name, track, ts, `,"dur":${micros(dur)}${args}`)
    // Complete events on a track must nest. Async ones need not.
    const id = `,"id2":{"local":"0x${(this.#nextId++).toString(16)}"}`
    // Viewers give async events a track for each name, so the name says whose they are.
    const fullName = place.owner === 'cpu' ? `CPU ${place.cpu}: ${name}` : place.owner === 'system' ? place.lane : name
    this.#writeEvent('b', record.type, fullName, track, ts, id + args)
    this.#writeEvent('e', record.type, fullName, track, later(ts, dur), id)
  }

  #writeWake(state: ThreadStateRecord, runnable: Mark): void {
    const { waker_utid: utid, waker_tid: tid, waker_comm: comm } = state
    if (state.state_class !== 'runnable' || utid === undefined || tid === undefined) return
    const place: Place = { owner: 'thread', thread: { utid, tid, comm }, lane: 'states' }
    const ts = Math.min(state.waking_ts ?? state.ts, state.ts)
    this.#writeFlow('thread_state', { place, ts, name: `wakes ${threadLabel(state.comm, state.tid)}` }, runnable)
  }

  /** A flow joins two spans, not two moments. An empty span at `from` makes the arrow start at the right time. */
  #writeFlow(category: string, from: Pick<Mark, 'place' | 'ts' | 'name'>, to: Mark): void {
    const source = this.#tracks.trackOf(from.place)
    const name = category === 'binder' ? 'binder' : 'wake'
    const id = `,"id":${this.#nextId++}`
    this.#writeEvent('X', category, from.name, source, from.ts, ',"dur":0')
    this.#writeEvent('s', category, name, source, from.ts, id)
    this.#writeEvent('f', category, name, this.#tracks.trackOf(to.place), to.ts, `${id},"bp":"e"`)
  }

  #writeEvent(phase: string, category: string, name: string, { pid, tid }: Track, ts: number, rest: string): void {
    this.#lines.push(
      `{"ph":"${phase}","cat":"${category}","name":${JSON.stringify(name)},"pid":${pid},"tid":${tid},"ts":${micros(ts)}${rest}}`,
    )
  }
}

function argsOf(record: TraceRecord): string {
  const args: Record<string, unknown> = {}
  for (const [key, value] of Object.entries(record)) if (!KEYS_NOT_IN_ARGS.has(key)) args[key] = value
  return JSON.stringify(args)
}

/** The decimal point is moved in the text, since a division would round off the nanoseconds of a long uptime. */
function micros(nanoseconds: number): string {
  if (nanoseconds % 1000 === 0 || !Number.isSafeInteger(nanoseconds)) return String(Math.round(nanoseconds / 1000))
  const digits = String(Math.abs(nanoseconds)).padStart(4, '0')
  return `${nanoseconds < 0 ? '-' : ''}${digits.slice(0, -3)}.${digits.slice(-3)}`
}
