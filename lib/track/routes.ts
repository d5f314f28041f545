// Which handlers each event goes to.
import type { TimedEvent } from '../model/events.js'
import type { CpuHandlers, FamilyTracker } from './family.js'
import type { Cpu, Thread } from './model.js'
import type { TraceState } from './trace-state.js'

type CpuHandler = (event: TimedEvent, cpu: Cpu, actor: Thread | undefined) => void
type ThreadHandler = (event: TimedEvent, actor: Thread, cpu: Cpu) => void

/** One event's handlers, in the order in which they run. */
class Route {
  readonly onCpu: CpuHandler[] = []
  readonly onThread: ThreadHandler[] = []
  readonly ofAnalyses: CpuHandler[] = []
  isSeen: boolean = false
}

export class Routes {
  readonly #byName = new Map<string, Route>()
  readonly #trace: TraceState

  constructor(trackers: readonly FamilyTracker[], trace: TraceState) {
    this.#trace = trace
    for (const { onCpu = {}, onThread = {} } of trackers) {
      for (const [name, handler] of Object.entries(onCpu)) this.#routeOf(name).onCpu.push(handler as CpuHandler)
      for (const [name, handler] of Object.entries(onThread))
        this.#routeOf(name).onThread.push(handler as ThreadHandler)
    }
  }

  /** These run after the trackers' own. */
  add(handlers: CpuHandlers): void {
    for (const [name, handler] of Object.entries(handlers)) this.#routeOf(name).ofAnalyses.push(handler as CpuHandler)
  }

  hasSeen(name: string): boolean {
    return this.#byName.get(name)?.isSeen ?? false
  }

  send(event: TimedEvent, cpu: Cpu, actor: Thread | undefined): void {
    const route = event.event === 'other' ? undefined : this.#byName.get(event.event)
    if (!route) return
    route.isSeen = true
    const { onCpu, onThread, ofAnalyses } = route
    for (let at = 0; at < onCpu.length; at++) onCpu[at]!(event, cpu, actor)
    if (actor) for (let at = 0; at < onThread.length; at++) onThread[at]!(event, actor, cpu)
    else if (onThread.length > 0) this.#trace.count('events_without_thread')
    for (let at = 0; at < ofAnalyses.length; at++) ofAnalyses[at]!(event, cpu, actor)
  }

  #routeOf(name: string): Route {
    if (!this.#byName.has(name)) this.#byName.set(name, new Route())
    return this.#byName.get(name)!
  }
}
