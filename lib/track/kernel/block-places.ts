// A block request's events have no id. These functions make a key of what they do share: the device and the sector.
import type { KernelArgs } from '../../model/events.js'

export type Extent = Pick<KernelArgs<'block_rq_issue'>, 'dev' | 'rwbs' | 'sector' | 'nr_sector'>

/** "FWS" is a write with a flush before it, and "FF" is a flush. */
export function operationOf({ rwbs }: { rwbs: string }): string {
  return /^F[RWD]/.test(rwbs) ? rwbs[1]! : rwbs[0]!
}

/** Flushes and commands that pass through to the device (N) have no sector, whatever they print. */
export function hasSector(extent: Extent): extent is Extent & { sector: number } {
  return extent.sector !== undefined && extent.nr_sector > 0
}

/**
 * A zone append is issued at its zone's first sector, and completes at the sector where the device put the data.
 * Kernels that have no letters for it print N, as for a write of zeroes, so those are matched in the same way.
 */
export function mayBeAppend(extent: Extent): boolean {
  return /^F?(?:ZA|N)/.test(extent.rwbs) && hasSector(extent)
}

/** The key under which an issued request waits for its completion. */
export function openPlaceOf(extent: Extent, sectorsDone: number = 0): string {
  return mayBeAppend(extent) ? `${extent.dev} append` : placeOf(extent, sectorsDone)
}

/** The key that a request's events share, or that of its rest after some sectors. */
export function placeOf(extent: Extent, sectorsDone: number = 0): string {
  if (hasSector(extent)) return `${extent.dev} ${extent.sector + sectorsDone}`
  return `${extent.dev} ${extent.rwbs.startsWith('F') ? 'flush' : extent.rwbs}`
}
