// Writes a made-up phone's trace. Times are milliseconds after 10 s, and lines may be added in any order.
import { line } from './helpers.js'

export const thread = (tid, pid, comm, cpu) => ({ tid, pid, comm, cpu })
export const MAIN = thread(400, 400, 'com.demo', 0)
export const RENDER = thread(420, 400, 'RenderThread', 1)
export const GPU = thread(430, 400, 'GPU completion', 2)
export const VSYNC = thread(91, 90, 'app', 3)
export const SYSTEM = thread(61, 60, 'binder:60_1', 4)

const idleOf = cpu => thread(0, undefined, '<idle>', cpu)
const nameOf = ({ tid, comm, cpu }) => (tid === 0 ? `swapper/${cpu}` : comm)

export class Phone {
  #lines = []
  #gpuFreeAt = 0

  get lines() {
    return this.#lines.toSorted((a, b) => a.us - b.us).map(({ text }) => text)
  }

  event({ tid, pid, comm, cpu }, ms, text, flags = '.....') {
    const us = Math.round(ms * 1000)
    this.#lines.push({ us, text: line(us, cpu, tid, text, { tgid: pid, comm, flags }) })
    return this
  }

  mark(on, ms, phase, text) {
    return this.event(on, ms, `tracing_mark_write: ${phase}|${on.markerPid ?? on.pid}${text ? `|${text}` : ''}`)
  }

  /** Without `to`, it never ends. */
  slice(on, name, from, to) {
    this.mark(on, from, 'B', name)
    return to === undefined ? this : this.mark(on, to, 'E', '')
  }

  ticks(from, count, refresh = 16, name = 'VSYNC-app') {
    for (let index = 0; index < count; index++) this.mark(VSYNC, from + index * refresh, 'C', `${name}|${index % 2}`)
    return this
  }

  request(ms, on = MAIN) {
    return this.slice(on, 'Choreographer#scheduleVsyncLocked', ms, ms + 0.01)
  }

  /** A callback at `at`, which works for `ui`, and a render thread that then takes `render` up to its hand-over's end. */
  frame(at, { id, ui = 2, render = 3, gpu = 0, on = MAIN, queues = true } = {}) {
    const handed = at + ui
    const done = handed + render
    this.slice(on, `Choreographer#doFrame${id === undefined ? '' : ` ${id}`}`, at, handed + 0.2)
    this.slice(on, 'draw', handed - 0.2, handed + 0.1)
    this.slice(RENDER, id === undefined ? 'DrawFrame' : `DrawFrames ${id}`, handed, done + 0.1)
    if (queues) this.slice(RENDER, 'queueBuffer', done - 0.5, done).slice(RENDER, 'queueBuffer', done - 0.4, done - 0.3)
    if (gpu === 0) return this
    const fence = Math.round(at)
    this.slice(RENDER, `Trace GPU completion fence ${fence}`, done - 0.2, done - 0.1)
    const from = Math.max(done, this.#gpuFreeAt) + 0.05
    this.#gpuFreeAt = done + gpu
    return this.slice(GPU, `waiting for GPU completion ${fence}`, from, done + gpu)
  }

  switch(ms, from, state, to) {
    const previous = `prev_comm=${nameOf(from)} prev_pid=${from.tid} prev_prio=${from.prio ?? 120} prev_state=${state}`
    const next = `next_comm=${nameOf(to)} next_pid=${to.tid} next_prio=${to.prio ?? 120}`
    return this.event(from, ms, `sched_switch: ${previous} ==> ${next}`, 'd..2.')
  }

  /** Without `by`, an interrupt wakes it. */
  wake(on, ms, by) {
    const text = `comm=${on.comm} pid=${on.tid} prio=${on.prio ?? 120} target_cpu=00${on.cpu}`
    for (const event of ['sched_waking', 'sched_wakeup'])
      this.event(by ?? idleOf(on.cpu), ms, `${event}: ${text}`, by ? 'd..2.' : 'd.h2.')
    return this
  }

  /** The thread is woken, has its CPU from `from` to `to`, and then waits in `state`. */
  run(on, from, to, { by, state = 'S' } = {}) {
    this.wake(on, from - 0.01, by).switch(from, idleOf(on.cpu), 'R', on)
    return this.switch(to, on, state, idleOf(on.cpu))
  }

  /** A two-way call. The caller's own runs are not part of it. */
  call(caller, server, from, to) {
    const id = Math.round(from * 10)
    const send = (on, ms, transaction, target, reply) =>
      this.event(
        on,
        ms,
        `binder_transaction: transaction=${transaction} dest_node=5 dest_proc=${target.pid} dest_thread=${reply ? target.tid : 0} reply=${reply} flags=0x10 code=0x3`,
      )
    send(caller, from, id, server, 0).event(server, from + 0.1, `binder_transaction_received: transaction=${id}`)
    return send(server, to - 0.1, id + 1, caller, 1).event(
      caller,
      to,
      `binder_transaction_received: transaction=${id + 1}`,
    )
  }

  /** FrameTimeline's two slices for one layer. Each is a start and an end. */
  timeline(id, expected, actual, jank = 1, { pid = 400, layer = 'TX - Main#1', isBuffer = 1 } = {}) {
    const none = { ...idleOf(0), pid: undefined }
    const slice = (event, [from, to], rest) => {
      const cookie = this.#lines.length
      const text = `${event}: cookie=${cookie} token=${id} display_token=1 pid=${pid} ${rest}layer=${layer}`
      this.event(none, from, text).event(none, to, `frame_end: cookie=${cookie}`)
    }
    if (expected) slice('expected_surface_frame', expected, '')
    slice(
      'actual_surface_frame',
      actual,
      `present_type=1 on_time=1 gpu_composition=0 jank_type=${jank} is_buffer=${isBuffer} `,
    )
    return this
  }
}
