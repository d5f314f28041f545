// Traces in which many threads wait through the same history. `random` gives numbers from 0 to 1.
const FIRST = 1000
export const HOLDER = 5
const RIVAL = 6

class Trace {
  lines = []
  us = 100e6
  #running = [0, 0]

  log(cpu, text, flags = 'd..2.') {
    const tid = this.#running[cpu]
    this.lines.push(`${tid ? `t${tid}` : '<idle>'}-${tid} [00${cpu}] ${flags} ${(this.us / 1e6).toFixed(6)}: ${text}`)
  }

  /** The thread on the CPU leaves it in `state`. */
  switchTo(cpu, next, state) {
    const prev = this.#running[cpu]
    const left = `prev_comm=t${prev} prev_pid=${prev} prev_prio=120 prev_state=${prev ? state : 'R'}`
    this.log(cpu, `sched_switch: ${left} ==> next_comm=t${next} next_pid=${next} next_prio=120`)
    this.#running[cpu] = next
  }

  wake(cpu, tid, target = cpu, flags) {
    this.log(cpu, `sched_wakeup: comm=t${tid} pid=${tid} prio=120 target_cpu=00${target}`, flags)
  }

  /** Each thread runs on CPU 0 for a moment, and then waits. */
  block(tids, state) {
    for (const tid of [...tids, 0]) {
      this.switchTo(0, tid, state)
      this.us += 2
    }
  }
}

const tidsOf = count => Array.from({ length: count }, (_, index) => FIRST + index)
const upTo = (most, random) => 1 + Math.floor(random() * most)

/** The holder has CPU 1, but for short sleeps and for the runs of a rival if `isDisturbed`. It is mostly in "work". */
function keepBusy(trace, rounds, isDisturbed, random) {
  for (let round = 0; round < rounds; round++) {
    trace.log(1, `tracing_mark_write: B|${HOLDER}|${random() < 0.8 ? 'work' : `step ${round}`}`)
    trace.us += upTo(40, random)
    trace.log(1, `tracing_mark_write: E|${HOLDER}`)
    trace.us += upTo(4, random)
    if (!isDisturbed) continue
    const sleeps = random() < 0.3
    trace.switchTo(1, RIVAL, sleeps ? 'S' : 'R+')
    trace.us += upTo(random() < 0.002 ? 5000 : 10, random)
    if (sleeps) trace.wake(1, HOLDER, 1, 'd.h2.')
    trace.switchTo(1, HOLDER, 'R+')
  }
}

function queued(isDisturbed) {
  return (count, rounds, random) => {
    const trace = new Trace()
    trace.block(tidsOf(count), 'S')
    trace.switchTo(1, HOLDER)
    for (const tid of tidsOf(count)) trace.wake(1, tid)
    keepBusy(trace, rounds, isDisturbed, random)
    for (const tid of tidsOf(count)) {
      trace.switchTo(1, tid, 'S')
      trace.us += 2
    }
    return trace.lines
  }
}

export const CROWDS = {
  'behind one busy thread': queued(false),
  'behind two that take turns': queued(true),

  'woken by one holder'(count, rounds, random) {
    const trace = new Trace()
    trace.switchTo(1, HOLDER)
    trace.block(tidsOf(count), 'D')
    keepBusy(trace, rounds, true, random)
    for (const tid of tidsOf(count)) trace.wake(1, tid, 0)
    trace.block(tidsOf(count), 'S')
    return trace.lines
  },

  /** Each hands the lock to the next. A few keep it for long, and a few are served out of turn. */
  'in a lock convoy'(count, rounds, random) {
    const trace = new Trace()
    const tids = tidsOf(count)
    trace.switchTo(1, HOLDER)
    trace.block(tids, 'D')
    trace.us += 10 * rounds
    for (let index = 0; index < count; index++) {
      if (index + 1 < count && random() < 0.05) tids.splice(index, 2, tids[index + 1], tids[index])
      trace.wake(1, tids[index])
      trace.us += upTo(2, random)
      trace.switchTo(1, tids[index], 'S')
      trace.us += upTo(random() < 3 / count ? 5000 : 20, random)
    }
    trace.switchTo(1, 0, 'S')
    return trace.lines
  },
}

/** The same numbers for the same seed. */
export function seededRandom(seed) {
  let state = (seed >>> 0) % 2147483646 || 1
  return () => (state = (state * 48271) % 2147483647) / 2147483647
}
