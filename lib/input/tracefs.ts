// A tracefs instance of our own, so that nobody else's tracing changes.
import {
  accessSync,
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs'
import { basename, join } from 'node:path'
import { systemCode, systemReason, TraceError } from '../model/errors.js'
import { EVIDENCE } from './evidence.js'
import { Kprobes } from './kprobes.js'
import type { Kprobe } from './kprobes.js'
import { isProbeOfARun, OWN_NAME } from './leftovers.js'
import { pollFile } from './sources.js'
import { chooseTracepoints, findTracepoints } from './tracepoints.js'
import type { TracepointGroups } from './tracepoints.js'

const MOUNT_POINTS: readonly string[] = ['/sys/kernel/tracing', '/sys/kernel/debug/tracing']
/** Each wake-up of the reader is itself traced, so it wakes seldom. */
const POLL_MS = 100

/** Bits of a switch's `prev_state`. */
const [SLEEPING, BLOCKED] = [1, 2]
/** Recent kernels copy this many bytes of a syscall's buffer into its event, and those may be a password. */
const SYSCALL_PAYLOAD = 'syscall_user_buf_size'
/** Programs write their markers to the top instance. With this option, recent kernels copy them to ours. */
const COPY_MARKERS = 'copy_trace_marker'

/** A new instance inherits the top one's options, and some would make its text unreadable or hide a loss. */
const OPTIONS: Readonly<Record<string, 0 | 1>> = {
  'record-tgid': 1,
  'record-cmd': 1,
  'context-info': 1,
  'irq-info': 1,
  overwrite: 1,
  markers: 1,
  'latency-format': 0,
  'printk-msg-only': 0,
  'sym-addr': 0,
  'sym-offset': 0,
  stacktrace: 0,
  userstacktrace: 0,
  fields: 0,
  raw: 0,
  hex: 0,
  bin: 0,
}

//    node-4312    (   4312) [002] .....   812.400000: tracing_mark_write: ftrace-stream
const OWN_MARKER = /-(\d+) +(?:\([ \d-]+\) +)?\[\d+\].*: ftrace-stream$/m
// now ts:   812.400000
const CLOCK_NOW = /^now ts: +(\d+\.\d+)$/m

export interface InstanceOptions {
  /** Where tracefs is mounted. */
  readonly root: string
  /** This process's, for the instance's name. */
  readonly pid: number
  readonly groups: TracepointGroups
  /** Groups, or the kernel's own names. */
  readonly moreEvents: readonly string[]
  readonly bufferKb: number
  readonly clock: string | undefined
  /** Whether to record the kernel's stack where a thread blocks or sleeps. */
  readonly stacks: boolean
  /** Whether to record `EVIDENCE` too, and the stack where a thread blocks. */
  readonly evidence: boolean
}

export class TraceInstance {
  /** As `system:event`. */
  readonly tracepoints: ReadonlySet<string>
  /** Our pid as the trace shows it. Inside a pid namespace, the process itself knows another. */
  readonly ownPid: number | undefined
  readonly clock: string | undefined
  /** The kprobes that are on. */
  probes: readonly Kprobe[] = []
  /** Why the kprobes that were wanted are not on. */
  probeFailure: string | undefined
  /** Why the stacks of `evidence` are not recorded. */
  stackFailure: string | undefined
  readonly #kprobes: Kprobes
  readonly #path: string
  #pipeFd: number | undefined
  #holdFd: number | undefined
  #exists: boolean = true
  #isStopped: boolean = false

  /** Sets everything up for `start`. If it throws, nothing is left behind. */
  constructor(options: InstanceOptions) {
    const { root, groups, evidence } = options
    const list = join(root, 'available_events')
    const available = attempt(`read ${list}`, () => readFileSync(list, 'utf8'))
      .split('\n')
      .filter(event => event && !isProbeOfARun(event))
    const asked = chooseTracepoints(available, groups, options.moreEvents, list)
    const added = evidence ? findTracepoints(available, groups, EVIDENCE.events) : []
    this.tracepoints = new Set([...asked, ...added])
    this.#kprobes = new Kprobes(root)
    this.#path = makeInstance(root, options.pid)
    try {
      attempt(`find trace_pipe in ${this.#path}`, () => accessSync(this.#file('trace_pipe')), 'is that tracefs?')
      this.#hold()
      this.#setOption(COPY_MARKERS, 0)
      for (const [option, value] of Object.entries(OPTIONS)) this.#setOption(option, value)
      this.ownPid = this.#findOwnPid()
      this.#set('tracing_on', '0')
      this.#configure(options)
      this.clock = /\[(.*)\]/.exec(this.#read('trace_clock'))?.[1]
      for (const [event, filter] of Object.entries(EVIDENCE.filters))
        if (added.includes(event) && !asked.has(event)) this.#set(`events/${event.replace(':', '/')}/filter`, filter)
      if (evidence) this.#addProbes(EVIDENCE.probes)
    } catch (error) {
      this.remove()
      throw error
    }
  }

  start(): void {
    this.#pipeFd = attempt('open trace_pipe', () =>
      openSync(this.#file('trace_pipe'), constants.O_RDONLY | constants.O_NONBLOCK),
    )
    this.#set('tracing_on', '1')
    this.#setOption(COPY_MARKERS, 1)
  }

  get isStopped(): boolean {
    return this.#isStopped
  }

  /** Ends after `stop`, once the buffer is drained. `onEmpty` is called whenever all so far has been taken. */
  bytes(onEmpty: () => void): AsyncIterable<Buffer> {
    const name = this.#file('trace_pipe')
    return pollFile(this.#pipeFd ?? -1, { name, pollMs: POLL_MS, isOver: () => this.#isStopped, onEmpty })
  }

  /** The trace's clock in nanoseconds. Undefined if it counts ticks, or once the instance is gone. */
  now(): number | undefined {
    const seconds = CLOCK_NOW.exec(this.#read('per_cpu/cpu0/stats'))?.[1]
    return seconds === undefined ? undefined : Math.round(Number(seconds) * 1e9)
  }

  stop(): void {
    if (this.#isStopped) return
    this.#isStopped = true
    // While a stopped instance asks for copies, the kernel fails every other program's write to the top trace_marker.
    this.#setOption(COPY_MARKERS, 0)
    this.#set('tracing_on', '0')
  }

  remove(): void {
    if (!this.#exists) return
    this.#exists = false
    try {
      this.stop()
    } finally {
      // The kernel lets an instance go only when its files are closed.
      for (const fd of [this.#pipeFd, this.#holdFd]) if (fd !== undefined) closeSync(fd)
      attempt(`remove ${this.#path}`, () => rmdirSync(this.#path), 'close its files and rmdir it')
      attempt('remove our kprobes', () => this.#kprobes.remove(basename(this.#path)), 'a later run will try again')
    }
  }

  /**
   * While a file of the instance is open, no other run can remove it. When this one closes, as it does after SIGKILL,
   * the kernel frees the buffer and can stop tracing. An instance that copies markers must go on: see `stop`.
   */
  #hold(): void {
    this.#holdFd = attempt('open free_buffer', () => openSync(this.#file('free_buffer'), 'w'))
    this.#setOption('disable_on_free', existsSync(this.#file(`options/${COPY_MARKERS}`)) ? 0 : 1)
  }

  /** All or none, since a throttle without its end would seem to last for ever. */
  #addProbes(probes: readonly Kprobe[]): void {
    const enabled: string[] = []
    try {
      for (const event of this.#kprobes.add(basename(this.#path), probes)) {
        this.#enable(event)
        enabled.push(event)
      }
      this.probes = probes
    } catch (error) {
      for (const event of enabled) this.#enable(`!${event}`)
      this.probeFailure = systemReason(error)
    }
  }

  #enable(event: string): void {
    attempt(`enable ${event}`, () => appendFileSync(this.#file('set_event'), `${event}\n`))
  }

  #configure({ bufferKb, clock, stacks, evidence }: InstanceOptions): void {
    this.#set(
      'buffer_size_kb',
      String(bufferKb),
      `set a buffer of ${bufferKb} KB for each CPU`,
      'try a smaller --buffer-size',
    )
    if (clock !== undefined) {
      const clocks: string[] = this.#read('trace_clock').match(/[\w-]+/g) ?? []
      if (!clocks.includes(clock))
        throw new TraceError('TRACEFS', `this kernel has no clock "${clock}"; it has ${clocks.join(', ')}`)
      this.#set('trace_clock', clock)
    }
    if (existsSync(this.#file(SYSCALL_PAYLOAD))) this.#set(SYSCALL_PAYLOAD, '0')
    for (const event of this.tracepoints) this.#enable(event)
    try {
      if (stacks || evidence) this.#recordStacks(stacks ? SLEEPING | BLOCKED : BLOCKED)
    } catch (error) {
      // Evidence is on by default, so a kernel that lacks it must not end the run.
      if (stacks) throw error
      this.stackFailure = systemReason((error as Error).cause)
    }
  }

  #recordStacks(states: number): void {
    const trigger = `stacktrace if prev_state & ${states}`
    this.#set('events/sched/sched_switch/trigger', trigger, 'record stacks', 'leave out --stacks')
  }

  /** Writes a marker into the empty buffer, reads its prefix, and empties the buffer again. */
  #findOwnPid(): number | undefined {
    if (!existsSync(this.#file('trace_marker'))) return undefined
    this.#set('tracing_on', '1')
    this.#set('trace_marker', 'ftrace-stream')
    const pid = OWN_MARKER.exec(this.#read('trace'))?.[1]
    this.#set('trace', '')
    return pid === undefined ? undefined : Number(pid)
  }

  #file(name: string): string {
    return join(this.#path, name)
  }

  /** Empty if this kernel lacks the file. */
  #read(name: string): string {
    const file = this.#file(name)
    return existsSync(file) ? attempt(`read ${name}`, () => readFileSync(file, 'latin1')) : ''
  }

  #set(name: string, value: string, task: string = `write ${name}`, advice?: string): void {
    attempt(task, () => writeFileSync(this.#file(name), `${value}\n`), advice)
  }

  /** Only where the kernel has the option. */
  #setOption(option: string, value: 0 | 1): void {
    if (existsSync(this.#file(`options/${option}`))) this.#set(`options/${option}`, String(value))
  }
}

function attempt<Result>(task: string, action: () => Result, ownAdvice?: string): Result {
  try {
    return action()
  } catch (error) {
    const isDenied = ['EACCES', 'EPERM', 'EROFS'].includes(systemCode(error) ?? '')
    const advice = isDenied ? 'run it as root (sudo), with tracefs mounted for writing' : ownAdvice
    throw new TraceError('TRACEFS', `cannot ${task}: ${systemReason(error)}${advice ? `; ${advice}` : ''}`, error)
  }
}

/** Returns its path. A run in another pid namespace may have our pid, and so our first choice of name. */
function makeInstance(root: string, pid: number): string {
  const first = join(root, 'instances', `${OWN_NAME}-${pid}`)
  let path = first
  for (let number = 2; existsSync(path); number++) path = `${first}-${number}`
  attempt(`make the instance ${path}`, () => mkdirSync(path))
  return path
}

export function findTracefs(given: string | undefined): string {
  const candidates = given === undefined ? MOUNT_POINTS : [given]
  for (const root of candidates) {
    try {
      closeSync(openSync(join(root, 'instances'), constants.O_RDONLY | constants.O_DIRECTORY))
      return root
    } catch (error) {
      if (systemCode(error) === 'EACCES')
        throw new TraceError('TRACEFS', `no permission for ${root}; run it as root (sudo)`, error)
    }
  }
  throw new TraceError(
    'TRACEFS',
    `no tracefs at ${candidates.join(' or ')}; mount it (mount -t tracefs tracefs /sys/kernel/tracing) or give --tracefs DIR`,
  )
}
