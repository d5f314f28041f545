// V8 settings that keep memory and wakes low. Only the command makes them: a library must leave its host's alone.
// docs/performance.md gives what each gains.

/** Nothing is set before the first check, because loading node:v8 would slow a short run down. */
const CHECK_EVERY_MS = 30
const YOUNG_GENERATION_BYTES = 16 * 2 ** 20

export function tuneEngine(): void {
  setTimeout(() => void import('node:v8').then(tune), CHECK_EVERY_MS).unref()
}

function tune({ getHeapSpaceStatistics, setFlagsFromString }: typeof import('node:v8')): void {
  // Young collections are short here, so helper threads gain nothing, and each of their wakes shows in a live trace.
  setFlagsFromString('--no-parallel-scavenge')
  // By default the heap grows to four times what is alive before the objects of dead threads are collected.
  setFlagsFromString('--heap-growing-percent=60')

  // Node 24 and later let the young generation grow much larger, though little survives in it here.
  // Its maximum can be set only before Node starts, but its growth can be stopped at any time.
  const timer = setInterval(() => {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')
    if (young && young.space_size < YOUNG_GENERATION_BYTES) return
    setFlagsFromString('--semi-space-growth-factor=1')
    clearInterval(timer)
  }, CHECK_EVERY_MS).unref()
}
