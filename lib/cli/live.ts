// This machine's tracer as a command's input: the instance, the traced command and the saved copy.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { OWN_NAME, removeLeftovers } from '../input/leftovers.js'
import { LiveNotes } from '../input/live-notes.js'
import { OwnTasks } from '../input/own-tasks.js'
import { Proc } from '../input/proc.js'
import type { Source } from '../input/sources.js'
import { findTracefs, TraceInstance } from '../input/tracefs.js'
import { usageError } from '../model/errors.js'
import { isTimed } from '../model/events.js'
import type { TraceEvent } from '../model/events.js'
import { HeldError } from '../model/held-error.js'
import { MAX_TIMER_MS } from '../model/limits.js'
import type { LiveTrace } from '../model/live.js'
import type { Warning } from '../model/warnings.js'
import { TRACEPOINT_GROUPS } from '../track/families/index.js'
import { Output } from './output.js'
import { DEFAULT_BUFFER_KB } from './session-options.js'
import type { SessionSettings } from './session-options.js'
import { TracedCommand } from './traced-command.js'

/** After a signal, tracing goes on for this long at most, to cover the command's own exit. */
const COMMAND_GRACE_MS = 1000
/** How often the trace's clock is compared with the time of day. It drifts, and stands still in a suspend. */
const CLOCK_CHECK_MS = 1000
const LAG_CHECK_MS = 500
/** The first warning comes at this lag, and another each time that it has grown fourfold. */
const LAG_TO_WARN_SECONDS = 2

interface Surroundings {
  readonly output: Output
  readonly onWarning: (warning: Warning) => void
  readonly onProgress: () => void
}

export class LiveInput implements LiveTrace {
  readonly isChild: LiveTrace['isChild']
  readonly #settings: SessionSettings
  readonly #command: TracedCommand | undefined
  /** A failure to start the command, write the saved copy or stop tracing. It is thrown once the buffer is drained. */
  readonly #error = new HeldError()
  readonly #proc = new Proc()
  readonly #hasEvidence: boolean
  #instance: TraceInstance | undefined
  #notes: LiveNotes | undefined
  /** When the kernel's buffer was last found empty, by `performance.now`. */
  #emptyAt: number = 0
  #latestTs: number = 0
  #tasks: OwnTasks | undefined
  #chunks: AsyncGenerator<Buffer, void> | undefined
  #clock: { readonly checkedAt: number; readonly offsetMs: number | undefined } | undefined

  constructor(settings: SessionSettings, command: readonly string[]) {
    if ((settings.duration ?? 0) / 1e6 > MAX_TIMER_MS) throw usageError('--duration can be at most 596h')
    if (settings.children && command.length === 0) throw usageError('--children needs a command after --')
    this.#settings = settings
    this.#hasEvidence = settings.evidence === true
    this.#command = command.length > 0 ? new TracedCommand(command) : undefined
    this.isChild = settings.children ? (task, ts) => this.#tasks?.isDescendant(task, ts) === true : undefined
  }

  /** Undefined if there is no command, or it was still running at the end. */
  get commandStatus(): number | undefined {
    return this.#command?.status
  }

  get lagSeconds(): number {
    const sinceEmpty = (performance.now() - this.#emptyAt) / 1e3
    const sinceLatest = ((this.#instance?.now() ?? Infinity) - this.#latestTs) / 1e9
    // Each is too long at times: the first while the reader only just keeps up, the second while nothing happens.
    return this.#instance ? Math.max(0, Math.min(sinceEmpty, sinceLatest)) : 0
  }

  /** Starts tracing. The command and the duration start when the source is first read. */
  open({ output, onWarning, onProgress }: Surroundings): Source {
    const { save, tracefs, clock, events = [], stacks = false, bufferSize } = this.#settings
    const copy = save === undefined ? undefined : new Output(save)
    if (copy?.isSameAs(output)) throw usageError('--save and the output need different files')

    const proc = this.#proc
    const root = findTracefs(tracefs)
    proc.nameOwnThreads(OWN_NAME)
    const leftovers = removeLeftovers(root, proc, process.pid)
    if (leftovers.length > 0)
      onWarning({ code: 'LEFTOVERS', message: `removed what a killed run had left: ${leftovers.join(', ')}` })
    const instance = new TraceInstance({
      root,
      pid: process.pid,
      groups: TRACEPOINT_GROUPS,
      moreEvents: events,
      bufferKb: bufferSize ?? DEFAULT_BUFFER_KB,
      clock,
      stacks,
      evidence: this.#hasEvidence,
    })
    this.#instance = instance
    // Inside a pid namespace /proc has other numbers than the trace, and our threads are known by their pid alone.
    const pid = instance.ownPid ?? process.pid
    const sharesPids = pid === process.pid
    this.#tasks = new OwnTasks(pid, sharesPids ? proc.tidsOf('self') : [])
    this.#notes = new LiveNotes(instance, proc, sharesPids)
    copy?.open()
    output.open()
    for (const warning of this.#blindSpots(instance, sharesPids)) onWarning(warning)
    instance.start()
    const text = this.#text(instance, this.#notes, this.#notes.first())
    this.#warnOfLag(onWarning)

    const chunks = this.#read(instance, text, output, copy, onProgress)
    if (copy) this.#chunks = chunks
    // This iterator has no `return`, so a pipeline that ends early cannot close the generator that `drain` needs.
    return { bytes: { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) } }
  }

  /** Stops tracing, after a short wait for the traced command. The run ends as usual once the buffer is empty. */
  interrupt(signal: NodeJS.Signals): void {
    if (!this.#command?.isRunning) return this.#stop()
    // Ctrl-C has reached the command already, and a second one makes many programs skip their clean-up.
    if (signal !== 'SIGINT') this.#command.kill(signal)
    setTimeout(() => this.#stop(), COMMAND_GRACE_MS)
  }

  /** After the output has failed or closed: the rest of the buffer still goes to the saved copy. */
  async drain(): Promise<void> {
    this.#stop()
    while ((await this.#chunks?.next())?.done === false);
  }

  close(): void {
    this.#command?.kill('SIGTERM')
    this.#instance?.remove()
  }

  observe(events: readonly TraceEvent[]): void {
    this.#tasks?.observe(events)
    this.#notes?.observe(events)
    this.#latestTs = events.findLast(isTimed)?.ts ?? this.#latestTs
  }

  timeOfDay(ts: number): string | undefined {
    if (!this.#clock || Math.abs(Date.now() - this.#clock.checkedAt) > CLOCK_CHECK_MS) {
      const [now, checkedAt] = [this.#instance?.now(), Date.now()]
      this.#clock = { checkedAt, offsetMs: now === undefined ? undefined : checkedAt - now / 1e6 }
    }
    if (this.#clock.offsetMs === undefined) return undefined
    const date = new Date(ts / 1e6 + this.#clock.offsetMs)
    return `${date.toTimeString().slice(0, 'hh:mm:ss'.length)}.${String(date.getMilliseconds()).padStart(3, '0')}`
  }

  *#blindSpots({ tracepoints, probeFailure, stackFailure }: TraceInstance, sharesPids: boolean): Iterable<Warning> {
    // Mainline kernels give a reason for blocked time only through events that need this sysctl.
    const needsSchedstats = tracepoints.has('sched:sched_stat_iowait') && !tracepoints.has('sched:sched_blocked_reason')
    if (needsSchedstats && this.#proc.read('sys/kernel/sched_schedstats') === '0') {
      const message = 'to tell disk waits (D-IO) from other blocked time, first run: sysctl kernel.sched_schedstats=1'
      yield { code: 'NO_SCHEDSTATS', message }
    }
    if (probeFailure !== undefined) {
      const message = `cannot watch CPU quotas (${probeFailure}), so a throttled thread may seem to wait for another`
      yield { code: 'NO_KPROBES', message }
    }
    if (stackFailure !== undefined) {
      const message = `cannot record stacks (${stackFailure}), so a stall may not say where its thread blocked`
      yield { code: 'NO_STACKS', message }
    }
    if (this.#hasEvidence && !(sharesPids && this.#proc.hasWholeCgroupPaths)) {
      const [kind, hidden] = sharesPids
        ? ['cgroup', 'cgroups']
        : ['pid', 'cgroups, and threads that are already blocked']
      yield { code: 'IN_NAMESPACE', message: `this ${kind} namespace hides ${hidden}; run it in the host's` }
    }
  }

  #warnOfLag(onWarning: (warning: Warning) => void): void {
    let limit = LAG_TO_WARN_SECONDS
    this.#emptyAt = performance.now()
    setInterval(() => {
      const lag = this.#instance?.isStopped ? 0 : this.lagSeconds
      if (lag < limit) return
      limit = 4 * lag
      const advice = `Read the output faster, or record less${this.#hasEvidence ? ' (--no-evidence)' : ''}`
      const message = `${lag.toFixed(1)} s behind the kernel, which drops events once its buffer is full. ${advice}`
      onWarning({ code: 'FALLING_BEHIND', message })
    }, LAG_CHECK_MS).unref()
  }

  /** The kernel's text, with notes. A later note goes where the buffer was empty, so it splits no line or stack. */
  async *#text(instance: TraceInstance, notes: LiveNotes, first: string): AsyncIterable<Buffer> {
    yield Buffer.from(first)
    let later = ''
    const onEmpty = (): void => {
      this.#emptyAt = performance.now()
      later += notes.later()
    }
    for await (const chunk of instance.bytes(onEmpty)) {
      if (later) yield Buffer.from(later)
      later = ''
      yield chunk
      // The command's exit and the end of --duration are heard only between turns, however far behind we are.
      await nextTurn()
    }
  }

  async *#read(
    instance: TraceInstance,
    text: AsyncIterable<Buffer>,
    output: Output,
    copy: Output | undefined,
    onProgress: () => void,
  ): AsyncGenerator<Buffer, void> {
    const fail = (reason: unknown): void => {
      this.#error.hold(reason)
      this.#stop()
    }
    const { duration, save } = this.#settings
    if (duration !== undefined) setTimeout(() => this.#stop(), duration / 1e6).unref()
    const isStdoutFree = !output.isStdout && !copy?.isStdout
    if (!instance.isStopped) void this.#command?.run(isStdoutFree).then(() => this.#stop(), fail)

    // Each chunk is a gzip member of its own, so the file is whole however the run ends.
    const pack = save?.endsWith('.gz') ? (chunk: Buffer) => gzipSync(chunk, { level: 1 }) : undefined
    for await (const chunk of text) {
      onProgress()
      await copy?.write(pack?.(chunk) ?? chunk).catch((reason: unknown) => {
        copy = undefined
        fail(reason)
      })
      yield chunk
    }
    this.#error.throwIfHeld()
  }

  #stop(): void {
    try {
      this.#instance?.stop()
    } catch (reason) {
      this.#error.hold(reason)
    }
  }
}
