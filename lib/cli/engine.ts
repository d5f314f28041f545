/** Shorter runs would lose more by loading node:v8 than they gain. */
const DELAY_MS = 30

/**
 * Little survives a young-generation collection here, so waking helper threads for each one costs more than the work:
 * about 6% of a conversion on two cores. On a live trace those wake-ups are also events.
 */
export function tuneEngine(): void {
  const tune = async (): Promise<void> => (await import('node:v8')).setFlagsFromString('--no-parallel-scavenge')
  setTimeout(() => void tune(), DELAY_MS).unref()
}
