// Slices by name. Syscalls and traced functions are far more numerous, so each has a table of its own.
import { MAX_ERRNO } from '../../../model/linux.js'
import type { SliceRecord } from '../../../model/records.js'
import type { Column } from '../../../output/table.js'
import { sliceKind } from '../../slice-names.js'
import { ownerLabel, ownerPrinter } from '../owners.js'
import type { Owner, OwnerLabel } from '../owners.js'
import type { Page } from '../page.js'
import { defineTable } from '../table.js'
import { Tallies } from '../tallies.js'
import type { Tally, TallyReport } from '../tallies.js'

interface SliceLabel {
  category: string
  name: string
  process?: string
  pid?: number
  /** Stands in for `pid` where the process is unknown. `process` is then the thread's name. */
  tid?: number
}

export type SliceTally = SliceLabel & TallyReport
export type SyscallTally = SliceTally & { errors: number }

/** The kernel runs these on any thread, so they are not added up by process. */
const KERNEL_WORK: readonly string[] = ['workqueue', 'suspend', 'regulator', 'function']
const OWN_TABLE: readonly string[] = ['syscall', 'function']

export const slices = defineTable({
  reads: ['slice'],
  count({ limits, owners }) {
    const rows = new Tallies<SliceLabel>(limits)
    return {
      add(record) {
        const { category } = record
        if (!OWN_TABLE.includes(category))
          addSlice(rows, record, KERNEL_WORK.includes(category) ? undefined : owners.of(record))
      },
      report: (): { slices: SliceTally[] } => ({ slices: rows.report() }),
      dropped: () => rows.dropped,
    }
  },
  print({ slices }, page) {
    const isKernelWork = (row: SliceTally): boolean => KERNEL_WORK.includes(row.category)
    page.table(
      'Slices',
      slices.filter(row => !isKernelWork(row)),
      [
        page.text('SLICE', row => (row.category === 'async' ? `${row.name} (async)` : row.name)),
        processColumn(slices, page),
        ...page.tallyColumns(),
      ],
    )
    page.table('Kernel work', slices.filter(isKernelWork), [
      page.text('NAME', row => row.name),
      page.text('KIND', row => row.category),
      ...page.tallyColumns(),
    ])
  },
})

export const syscalls = defineTable({
  reads: ['slice'],
  count({ limits, owners }) {
    const rows = new Tallies<SliceLabel, 'errors'>(limits, ['errors'])
    return {
      add(record) {
        if (record.category !== 'syscall') return
        const { sums } = addSlice(rows, record, owners.of(record))
        if (record.ret !== undefined && record.ret < 0 && record.ret >= -MAX_ERRNO) sums.errors++
      },
      report: (): { syscalls: SyscallTally[] } => ({ syscalls: rows.report() }),
      dropped: () => rows.dropped,
    }
  },
  print({ syscalls }, page) {
    page.table('Syscalls', syscalls, [
      page.text('SYSCALL', row => row.name),
      processColumn(syscalls, page),
      page.count('ERRORS', row => row.errors),
      ...page.tallyColumns(),
    ])
  },
})

export const functions = defineTable({
  reads: ['slice'],
  count({ limits }) {
    const rows = new Tallies<SliceLabel>(limits)
    return {
      add(record) {
        if (record.category === 'function') addSlice(rows, record, undefined)
      },
      report: (): { functions: SliceTally[] } => ({ functions: rows.report() }),
      dropped: () => rows.dropped,
    }
  },
  print({ functions }, page) {
    page.table('Kernel functions', functions, [page.text('FUNCTION', row => row.name), ...page.tallyColumns()])
  },
})

function addSlice<Sum extends string>(
  rows: Tallies<SliceLabel, Sum>,
  slice: SliceRecord,
  owner: Owner | undefined,
): Tally<Sum> {
  const name = sliceKind(slice)
  const { category } = slice
  return (
    rows.get(category, owner, name) ?? rows.start([category, owner, name], labelLater(category, name, owner))
  ).add(slice)
}

function labelLater(category: string, name: string, owner: Owner | undefined): () => SliceLabel {
  return () => {
    const { name: process, pid, tid } = owner ? ownerLabel(owner) : {}
    return { category, name, process, pid, tid }
  }
}

function processColumn(rows: readonly SliceLabel[], page: Page): Column<SliceLabel> {
  const ownerOf = ({ process, pid, tid }: SliceLabel): OwnerLabel => ({ name: process, pid, tid })
  const ownerText = ownerPrinter(rows.map(ownerOf))
  return { ...page.text('PROCESS', row => ownerText(ownerOf(row))), isSecondary: true }
}
