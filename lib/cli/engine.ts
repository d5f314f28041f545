// Settings of the JavaScript engine. They belong to the command: a library must leave its host's alone.

/** Shorter runs would lose more by loading node:v8 than they gain. */
const DELAY_MS = 30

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
