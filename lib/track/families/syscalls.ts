// Syscalls, as slices. A thread is in one at a time. If both kinds of event are on, each call is printed twice:
//
//   sys_enter: NR 0 (5, ...)      sys_read(fd: 5, ...)      ...      sys_exit: NR 0 = 512      sys_read -> 0x200
import type { KernelEvent } from '../../model/events.js'
import { MAX_ERRNO } from '../../model/linux.js'
import { keptName } from '../eviction.js'
import { tracepoints } from '../family.js'
import type { Core, FamilyTracker, ThreadHandlers } from '../family.js'
import type { Thread } from '../model.js'
import { PerThread } from '../own-state.js'
import type { OpenSlice, Slices } from '../slices.js'
import type { TraceState } from '../trace-state.js'

type Kind = 'named' | 'raw'

/** A thread's latest call, as each kind of enter event named it. An exit clears the name of its own kind. */
class Syscall {
  named: string | undefined = undefined
  raw: string | undefined = undefined
  hasReturned: boolean = true
}

/** `sigreturn` clears the syscall's number, so it has no named exit event, and its raw exit has the number -1. */
const FORGOTTEN = rawName(-1)
const isSignalReturn = (name: string): boolean => name.endsWith('sigreturn')
/** On x86, `execveat` (322) returns as `execve` (59). */
const RETURNS_AS: ReadonlyMap<string, string> = new Map([
  ['execveat', 'execve'],
  [rawName(322), rawName(59)],
])

const TWO_TO_32 = 2 ** 32

export class Syscalls implements FamilyTracker {
  static readonly records = [] as const
  static readonly affects = ['slice'] as const
  static readonly anomalies = ['unmatched_syscall_exits', 'unfinished_syscalls'] as const
  static readonly tracepoints = { syscalls: tracepoints('syscalls', '*') }

  readonly #trace: TraceState
  readonly #slices: Slices
  readonly #calls: PerThread<Syscall>
  #is64Bit: boolean = false

  constructor({ trace, slices }: Core) {
    this.#trace = trace
    this.#slices = slices
    this.#calls = new PerThread(trace, () => new Syscall())
  }

  readonly onThread: ThreadHandlers = {
    syscall_enter: ({ ts, args }, thread) => this.#onEnter(thread, ts, 'named', args.syscall, args.arguments),
    syscall_exit: ({ ts, args }, thread) => this.#onExit(thread, ts, 'named', args.syscall, args.ret),
    'sys_enter_*': (event, thread) => this.#onEnter(thread, event.ts, 'named', nameOf(event), event.args.arguments),
    'sys_exit_*': (event, thread) => this.#onExit(thread, event.ts, 'named', nameOf(event), event.args.ret),
    sys_enter: ({ ts, args }, thread) => this.#onEnter(thread, ts, 'raw', rawName(args.id), args.args),
    sys_exit: ({ ts, args }, thread) => this.#onExit(thread, ts, 'raw', rawName(args.id), args.ret),
  }

  /** Only counts an unfinished call. `Slices` has written its slice already. */
  endThread(thread: Thread): void {
    const call = this.#calls.peek(thread)
    if (!call) return
    if (!call.hasReturned) this.#trace.count('unfinished_syscalls')
    Object.assign(call, new Syscall())
  }

  #onEnter(thread: Thread, ts: number, kind: Kind, name: string, printedArguments: string | undefined): void {
    const call = this.#calls.of(thread)
    const open = this.#openOn(thread)
    const text = printedArguments || undefined
    if (open && call[kind] === undefined && !this.#trace.isLost(thread, open.ts)) {
      call[kind] = keptName(name)
      if (kind === 'named') this.#slices.rename(open, name, text)
      return
    }

    if (open) this.#abandon(open, ts)
    call.named = call.raw = undefined
    call.hasReturned = isSignalReturn(name)
    // `sigreturn` gets no slice. Left open, one would cover all that the thread does up to its next syscall.
    if (call.hasReturned) return this.#trace.count('unfinished_syscalls')
    call[kind] = keptName(name)
    this.#slices.begin(thread, ts, 'syscall', name, undefined, text)
  }

  #onExit(thread: Thread, ts: number, kind: Kind, name: string, ret: number | undefined): void {
    const call = this.#calls.of(thread)
    const open = this.#openOn(thread)
    const entered = call[kind]
    const isSameCall =
      entered !== undefined && (name === entered || name === FORGOTTEN || name === RETURNS_AS.get(entered))
    if (!isSameCall) this.#trace.count('unmatched_syscall_exits')
    // The trace may have begun between the raw and the named enter, so the other kind's slice stays open.
    if (entered === undefined) return
    call[kind] = undefined
    call.hasReturned = true
    if (!open) return
    if (isSameCall) this.#slices.closeSlice(open, ts, undefined, this.#signed(ret, open.name))
    else this.#abandon(open, ts)
  }

  #openOn(thread: Thread): OpenSlice | undefined {
    return this.#slices.find(thread, 'syscall')
  }

  /** The thread has begun or ended another call, so this one's exit event is missing. */
  #abandon(slice: OpenSlice, ts: number): void {
    this.#trace.count('unfinished_syscalls')
    this.#slices.closeSlice(slice, ts, 'lost')
  }

  /** A 32-bit kernel prints -11 as 0xfffffff5. */
  #signed(ret: number | undefined, name: string): number | undefined {
    if (ret === undefined) return undefined
    if (ret >= TWO_TO_32) this.#is64Bit = true
    const isError = ret >= TWO_TO_32 - MAX_ERRNO && !this.#is64Bit && name !== 'lseek'
    return isError ? ret - TWO_TO_32 : ret
  }
}

function rawName(id: number): string {
  return `syscall ${id}`
}

function nameOf({ printed }: KernelEvent<'sys_enter_*' | 'sys_exit_*'>): string {
  const { name } = printed!
  return name.slice(name.indexOf('_', 'sys_'.length) + 1)
}
