import type { TrackListener } from './view.js'

type Hook = (...args: never[]) => void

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

/** Joins the listeners into one. With one or none there is no wrapper, since the hooks run for nearly every event. */
export function allOf(listeners: readonly TrackListener[]): TrackListener | undefined {
  if (listeners.length <= 1) return listeners[0]
  const tellAll =
    (name: keyof TrackListener): Hook =>
    (...args) => {
      for (const listener of listeners) (listener[name] as Hook | undefined)?.(...args)
    }
  return Object.fromEntries(Object.keys(HOOKS).map(name => [name, tellAll(name as keyof TrackListener)]))
}
