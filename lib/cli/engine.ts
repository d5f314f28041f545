// Settings of the JavaScript engine. They belong to the command: a library must leave its host's alone.
import { readdirSync } from 'node:fs'

/** Shorter runs would lose more by loading node:v8 than they gain. */
const DELAY_MS = 30
const HELPER_NICENESS = 10

const FLAGS: readonly string[] = [
  // Little survives a young collection here, so waking helper threads costs more than the work. In a trace, it shows too.
  '--no-parallel-scavenge',
  // By default the heap grows to four times what is alive before dead threads are swept out.
  '--heap-growing-percent=60',
]

export function tuneEngine(): void {
  const tune = async (): Promise<void> => (await import('node:v8')).setFlagsFromString(FLAGS.join(' '))
  setTimeout(() => void tune(), DELAY_MS).unref()
}

/**
 * Node compiles hot code on four helper threads, which on two cores crowd out the main one for the first half second.
 * This is for files only: on a busy machine, a live reader cannot afford a starved helper.
 */
export async function favourMainThread(): Promise<void> {
  // Only Linux has a priority for each thread.
  if (process.platform !== 'linux') return
  const { getPriority, setPriority } = await import('node:os')
  try {
    const niceness = Math.min(19, getPriority() + HELPER_NICENESS)
    for (const tid of readdirSync('/proc/self/task').map(Number)) if (tid !== process.pid) setPriority(tid, niceness)
  } catch {
    // A sandbox may forbid it, which costs only speed.
  }
}
