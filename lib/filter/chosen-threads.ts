// The threads whose time is explained, and what to say if none turns up.
import type { Filters } from '../model/settings.js'
import type { Warnings } from '../model/warnings.js'
import type { ThreadView, TraceView } from '../track/view.js'
import { threadFilter } from './filter.js'
import type { ThreadTest } from './filter.js'
import { MatchCheck } from './no-match.js'

const THREADS_SUGGESTED = 5

export class ChosenThreads {
  readonly #choice: Filters
  readonly #view: () => TraceView
  readonly #passes: ThreadTest | undefined
  readonly #matches = new MatchCheck()
  readonly #runTimes = new WeakMap<ThreadView, number>()
  #busiest: ThreadView[] = []

  constructor(choice: Filters, view: () => TraceView) {
    this.#choice = choice
    this.#view = view
    this.#passes = threadFilter(choice)
    // A choice of threads gets its warning even if the trace has none.
    if (this.#passes) this.#matches.note(false)
  }

  get hasSeenOne(): boolean {
    return this.#matches.hasMatched
  }

  /** Ask again each time, since a thread's name and process can be learnt late. */
  has(thread: ThreadView): boolean {
    if (thread.utid === 0 || this.#passes?.(thread) === false || this.#view().notes.isOwn(thread)) return false
    return this.#matches.note(true)
  }

  noteRun(thread: ThreadView, dur: number): void {
    if (this.hasSeenOne || this.has(thread)) return
    const timeOf = (one: ThreadView): number => this.#runTimes.get(one) ?? 0
    this.#runTimes.set(thread, timeOf(thread) + dur)
    const last = this.#busiest[THREADS_SUGGESTED - 1]
    if (last && timeOf(thread) < timeOf(last)) return
    this.#busiest = [...new Set([...this.#busiest, thread])]
      .sort((a, b) => timeOf(b) - timeOf(a))
      .slice(0, THREADS_SUGGESTED)
  }

  warnIfNone(threads: Iterable<ThreadView>, warnings: Warnings): void {
    for (const thread of threads) this.has(thread)
    const busiest = this.#busiest.map(({ comm, tid, pid, process }) => {
      const name = this.#choice.process && process?.name ? `, process ${process.name}` : ''
      return `${comm ?? '?'} (tid ${tid}${pid === undefined ? '' : `, pid ${pid}`}${name})`
    })
    const hint = busiest.length > 0 ? `. The busiest are: ${busiest.join(', ')}` : ''
    this.#matches.warnIfNone(warnings, `no thread matches ${describeChoice(this.#choice)}${hint}`, 'ROOT_NOT_FOUND')
  }
}

/** "pid 9 or 10 and the name /Render/" */
function describeChoice({ tid, pid, comm, process, cgroup, live }: Filters): string {
  const terms = [
    tid && `tid ${tid.join(' or ')}`,
    pid && `pid ${pid.join(' or ')}`,
    comm && `the name ${String(comm)}`,
    process && `the process name ${String(process)}`,
    cgroup && `the cgroup ${String(cgroup)} (known from cgroup_attach_task, or in a live run)`,
    live?.isChild && 'the traced command',
  ]
  return terms.filter(Boolean).join(' and ')
}
