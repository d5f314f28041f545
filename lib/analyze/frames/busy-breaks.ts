// A break between two frames is taken as a pause, unless the trace shows that a frame was due. But a thread that hardly
// slept in the break may have been too busy to draw.
import { elapsed } from '../../model/time.js'
import type { ThreadView } from '../../track/view.js'
import type { Stall } from '../stalls/rules.js'

const LONG_BREAK = 50e6
const MOST_ASLEEP = 0.2

/** The thread of a frame, as it was when that frame was finished. */
interface Sighting {
  readonly thread: ThreadView
  readonly frameEnd: number
  readonly slept: number
  readonly gaps: number
}

export class BusyBreaks {
  /** Zero if there was none. */
  longest: number = 0
  #last: Sighting | undefined

  add({ thread, start, end, frame, hidesEarlyTime }: Stall, now: number): void {
    const { state, since, sleepingTotal, gaps } = thread
    const last = this.#last
    const slept = sleepingTotal + (state?.class === 'sleeping' ? elapsed(since, now) : 0)
    this.#last = state && { thread, frameEnd: end, slept, gaps }
    if (last?.thread !== thread || last.gaps !== gaps || !(hidesEarlyTime || frame!.toolkit === 'surface')) return
    const dur = start - last.frameEnd
    if (dur >= LONG_BREAK && slept - last.slept < dur * MOST_ASLEEP)
      this.longest = Math.max(this.longest, Math.round(dur))
  }
}
