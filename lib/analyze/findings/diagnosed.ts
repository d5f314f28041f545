// What the analysis gives. Text, comparisons and limits use only the records, so a saved diagnosis serves as well.
import type { DiagnosisRecord, FindingCategory, FindingRecord } from '../../model/finding-records.js'
import type { StatsRecord } from '../../model/records.js'
import { timeText } from '../../output/text.js'

export interface Diagnosed {
  readonly type: 'diagnosed'
  /** In the order of their ranks. */
  readonly findings: readonly FindingRecord[]
  readonly diagnosis: DiagnosisRecord
  readonly stats: StatsRecord | undefined
  /** Whether it was read from saved `--json`, and not from a trace. */
  readonly isSaved?: boolean
}

export type DiagnoseRecord = FindingRecord | DiagnosisRecord | StatsRecord
export type App = DiagnosisRecord['apps'][number]
export type Launches = DiagnosisRecord['launches'][number]
export type Gap = DiagnosisRecord['gaps'][number]

export function recordsOf({ findings, diagnosis, stats }: Diagnosed): DiagnoseRecord[] {
  return [...findings, diagnosis, ...(stats ? [stats] : [])]
}

export function durationText({ stats }: Pick<Diagnosed, 'stats'>): (dur: number) => string {
  return timeText(stats?.time_unit).duration
}

/** Whether a person sees such a stall on a screen. */
export function isVisible(category: FindingCategory): boolean {
  return category === 'frames' || category === 'startup' || category === 'hold'
}
