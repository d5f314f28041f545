// A block request's events have no id. These functions make a key of what they do share: the device and the sector.
import type { KernelArgs } from '../../model/events.js'

export type DiskRange = Pick<KernelArgs<'block_rq_issue'>, 'dev' | 'rwbs' | 'sector' | 'nr_sector'>

/** "FWS" is a write with a flush before it, and "FF" is a flush. */
export function operationOf({ rwbs }: { rwbs: string }): string {
  return /^F[RWD]/.test(rwbs) ? rwbs[1]! : rwbs[0]!
}

/** Flushes and commands that pass through to the device (N) have no sector, whatever they print. */
export function hasSector(range: DiskRange): range is DiskRange & { sector: number } {
  return range.sector !== undefined && range.nr_sector > 0
}

/**
 * A zone append is issued at its zone's first sector, and completes at the sector where the device put the data.
 * Kernels that have no letters for it print N, as for a write of zeroes, so those are matched in the same way.
 */
export function mayBeAppend(range: DiskRange): boolean {
  return /^F?(?:ZA|N)/.test(range.rwbs) && hasSector(range)
}

/** The key under which an issued request waits for its completion. */
export function openPlaceOf(range: DiskRange, sectorsDone: number = 0): string {
  return mayBeAppend(range) ? `${range.dev} append` : placeOf(range, sectorsDone)
}

/** The key that a request's events share, or that of its rest after some sectors. */
export function placeOf(range: DiskRange, sectorsDone: number = 0): string {
  if (hasSector(range)) return `${range.dev} ${range.sector + sectorsDone}`
  return `${range.dev} ${range.rwbs.startsWith('F') ? 'flush' : range.rwbs}`
}
