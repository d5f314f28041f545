// Which handlers each event goes to.
import type { TimedEvent } from '../model/events.js'
import type { CpuHandlers, FamilyTracker } from './family.js'
import type { Cpu, Thread } from './model.js'
import type { TraceState } from './trace-state.js'

type Route = (event: TimedEvent, cpu: Cpu, actor: Thread | undefined) => void
type ThreadHandler = (event: TimedEvent, actor: Thread, cpu: Cpu) => void

export class Routes {
  readonly #byName: Map<string, { readonly route: Route; isSeen: boolean }>

  constructor(trackers: readonly FamilyTracker[], trace: TraceState) {
    this.#byName = new Map([...routesOf(trackers, trace)].map(([name, route]) => [name, { route, isSeen: false }]))
  }

  /** These run after the trackers' own. */
  add(handlers: CpuHandlers): void {
    for (const [name, handler] of Object.entries(handlers as Record<string, Route>)) {
      const known = this.#byName.get(name)
      this.#byName.set(name, { route: inTurn(known?.route, handler), isSeen: known?.isSeen ?? false })
    }
  }

  hasSeen(name: string): boolean {
    return this.#byName.get(name)?.isSeen ?? false
  }

  send(event: TimedEvent, cpu: Cpu, actor: Thread | undefined): void {
    const entry = this.#byName.get(event.event)
    if (!entry) return
    entry.isSeen = true
    entry.route(event, cpu, actor)
  }
}

/** An event's CPU handlers run before its thread handlers, each in the order of the trackers. */
function routesOf(trackers: readonly FamilyTracker[], trace: TraceState): ReadonlyMap<string, Route> {
  const routes = byName(trackers.map(({ onCpu }) => onCpu as Record<string, Route> | undefined))
  const onThread = byName(trackers.map(tracker => tracker.onThread as Record<string, ThreadHandler> | undefined))
  for (const [name, handler] of onThread) {
    const route: Route = (event, cpu, actor) =>
      actor ? handler(event, actor, cpu) : trace.count('events_without_thread')
    routes.set(name, inTurn(routes.get(name), route))
  }
  return routes
}

type Handler<A, B> = (event: TimedEvent, a: A, b: B) => void

function byName<A, B>(tables: readonly (Record<string, Handler<A, B>> | undefined)[]): Map<string, Handler<A, B>> {
  const handlers = new Map<string, Handler<A, B>>()
  for (const [name, handler] of tables.flatMap(table => Object.entries(table ?? {})))
    handlers.set(name, inTurn(handlers.get(name), handler))
  return handlers
}

function inTurn<A, B>(first: Handler<A, B> | undefined, second: Handler<A, B>): Handler<A, B> {
  if (!first) return second
  return (event, a, b) => {
    first(event, a, b)
    second(event, a, b)
  }
}
