import type { TrackListener } from './view.js'

/** No hook has more arguments. They are named one by one, since passing on a list of them is several times slower. */
type Hook = (a?: unknown, b?: unknown, c?: unknown, d?: unknown, e?: unknown, f?: unknown) => void

const HOOKS: Readonly<Record<keyof TrackListener, true>> = {
  spanClosed: true,
  stateChanged: true,
  spanAmended: true,
  cpuSliceClosed: true,
  activityBegan: true,
  activityEnded: true,
  frameBegan: true,
  frameEnded: true,
  vsyncAsked: true,
  startupBegan: true,
  startupEnded: true,
  asyncBegan: true,
  asyncEnded: true,
  timeJumped: true,
}

/** Joins the listeners into one. A hook that only one has gets no wrapper, since the hooks run for nearly every event. */
export function allOf(listeners: readonly TrackListener[]): TrackListener | undefined {
  if (listeners.length <= 1) return listeners[0]
  const hooksNamed = (name: keyof TrackListener): Hook[] =>
    listeners.flatMap(listener => (listener[name] as Hook | undefined)?.bind(listener) ?? [])
  const names = Object.keys(HOOKS) as (keyof TrackListener)[]
  return Object.fromEntries(names.map(name => [name, hooksNamed(name).reduce<Hook | undefined>(inTurn, undefined)]))
}

function inTurn(first: Hook | undefined, second: Hook): Hook {
  if (!first) return second
  return (a, b, c, d, e, f) => {
    first(a, b, c, d, e, f)
    second(a, b, c, d, e, f)
  }
}
