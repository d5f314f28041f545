// Made-up machines and phones for diagnose. Times are milliseconds after 10 s.
import { printed } from '../../../lib/analyze/findings/printed.js'
import { diagnose } from '../../../lib/index.js'
import { bytesOf, cli, drain, eventsOf } from '../../helpers.js'
import { MAIN, Phone, RENDER, SYSTEM, thread } from '../../phone.js'

export const MS = 1e6
export const task = (tid, comm, cpu = 0, prio = 120) => ({ ...thread(tid, tid, comm, cpu), prio })
const idleOn = cpu => thread(0, undefined, '<idle>', cpu)

export class Machine extends Phone {
  /** A thread on CPU 7 wakes at the start and the end, which gives the trace its length. */
  constructor(length = 2000) {
    super()
    const clock = task(9, 'clock', 7)
    this.run(clock, 1, 1.5).run(clock, length, length + 1)
  }

  /** `victim` is woken at `at`, and waits for `dur` while `rival` has its CPU. */
  woken(victim, rival, at, dur) {
    const idle = idleOn(victim.cpu)
    this.wake(rival, at - 0.2).switch(at - 0.1, idle, 'R', rival)
    this.wake(victim, at, rival).switch(at + dur, rival, 'S', victim)
    return this.switch(at + dur + 0.1, victim, 'S', idle)
  }

  /** `victim` runs, and loses its CPU to `rival` at `at`. */
  preempted(victim, rival, at, dur) {
    const idle = idleOn(victim.cpu)
    this.wake(victim, at - 0.3).switch(at - 0.2, idle, 'R', victim)
    this.wake(rival, at - 0.1, victim).switch(at, victim, 'R+', rival)
    return this.switch(at + dur, rival, 'S', victim).switch(at + dur + 0.1, victim, 'S', idle)
  }

  /** `victim` is in `D` from `at` until `by`, or an interrupt, wakes it. */
  blocked(victim, at, dur, by) {
    return this.run(victim, at - 0.2, at, { state: 'D' }).run(victim, at + dur + 0.01, at + dur + 0.2, { by })
  }

  repeat(times, every, add) {
    for (let index = 0; index < times; index++) add(this, 20 + index * every, index)
    return this
  }
}

/** An app's frames, one every four refreshes. Those for which `isLate` holds wait 30 ms for a binder call. */
export function scroll(frames, isLate = () => false) {
  const phone = new Machine(frames * 64 + 100).ticks(16, frames * 4 + 4)
  for (let index = 0; index < frames; index++) {
    const at = 80.5 + index * 64
    const ui = isLate(index) ? 32 : 2
    phone.frame(at, { ui }).run(RENDER, at + ui - 0.05, at + ui + 3.2)
    if (ui === 2) phone.run(MAIN, at - 0.1, at + ui + 0.3)
    else {
      phone.run(MAIN, at - 0.1, at + 0.6).slice(MAIN, `bindView ${index}`, at + 0.3, at + 31)
      phone.run(SYSTEM, at + 0.55, at + 30.5, { by: MAIN }).call(MAIN, SYSTEM, at + 0.5, at + 30.5)
      phone.run(MAIN, at + 30.45, at + ui + 0.3, { by: SYSTEM })
    }
  }
  return phone
}

/** A cold start, which is nearly all `bindApplication`. */
export function launch(dur, phone = new Machine(), at = 100) {
  phone.mark(SYSTEM, at, 'S', 'launching: com.demo|0').mark(SYSTEM, at + dur, 'F', 'launching: com.demo|0')
  phone.run(MAIN, at + 1, at + dur - 1).slice(MAIN, 'bindApplication', at + 2, at + dur - 5)
  return phone.slice(MAIN, 'activityResume', at + dur - 4, at + dur - 2)
}

export const inputOf = trace => bytesOf(trace.lines ?? trace)

export async function diagnosed(trace, options = {}) {
  const { items: records, error } = await drain(diagnose(options), await eventsOf(inputOf(trace)))
  const findings = records.filter(({ type }) => type === 'finding')
  const diagnosis = records.find(({ type }) => type === 'diagnosis')
  return {
    records,
    error,
    findings,
    diagnosis,
    text: top => printed({ findings, diagnosis, stats: records.at(-1) }, 'text', { width: 80, files: [], top }),
    gaps: diagnosis?.gaps.map(({ code }) => code),
    briefs: findings.map(
      ({ category, comm, culprit_comm = '-', stalls, routine }) =>
        `${category} ${comm} ${culprit_comm} ${stalls}${routine ? ' routine' : ''}`,
    ),
  }
}

export const run = (trace, ...args) => cli(['diagnose', '-q', ...args], { input: inputOf(trace) })
export const linesOf = text => text.trimEnd().split('\n')
/** The text without its line breaks. */
export const flat = text => text.replace(/\s+/g, ' ')
