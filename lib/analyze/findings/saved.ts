// A diagnosis that an earlier run saved with `--json`.
import { TraceError } from '../../model/errors.js'
import { DIAGNOSIS_VERSION } from '../../model/finding-records.js'
import type { DiagnosisRecord, FindingRecord } from '../../model/finding-records.js'
import { FINDING_LIMITS } from '../../model/limits.js'
import type { StatsRecord, TraceRecord } from '../../model/records.js'
import type { Diagnosed } from './diagnosed.js'

/** Later releases may keep more findings. */
const MAX_FINDINGS = 16 * FINDING_LIMITS.groups

export class SavedDiagnosis {
  readonly #findings: FindingRecord[] = []
  #diagnosis: DiagnosisRecord | undefined
  #stats: StatsRecord | undefined

  add(record: TraceRecord): void {
    if (record.type === 'stats') this.#stats = record
    else if (record.type === 'finding' && this.#findings.length < MAX_FINDINGS) this.#findings.push(record)
    else if (record.type === 'diagnosis') {
      if (this.#diagnosis) throw new TraceError('NOT_A_TRACE', 'the input holds more than one diagnosis')
      this.#diagnosis = record
    }
  }

  /** Without what its own baseline and limits added. */
  result(): Diagnosed {
    const diagnosis = this.#diagnosis
    const findings = this.#findings
    if (!diagnosis && findings.length === 0)
      throw new TraceError(
        'NOT_A_TRACE',
        'the input holds records, but no diagnosis. Give the trace, or what "diagnose --json" wrote',
      )
    if (diagnosis && diagnosis.version > DIAGNOSIS_VERSION)
      throw new TraceError(
        'NOT_A_TRACE',
        `the diagnosis has version ${diagnosis.version}, and needs a later ftrace-stream`,
      )
    // A finding that is missing from a baseline would look new.
    if (diagnosis?.findings !== findings.length)
      throw new TraceError('DAMAGED_INPUT', 'the saved diagnosis is not whole. Save it again with "diagnose --json"')
    return {
      type: 'diagnosed',
      findings: findings.map(finding => ({ ...finding, change: undefined })),
      diagnosis: { ...diagnosis, changes: undefined, not_compared: undefined, limits: undefined },
      stats: this.#stats,
      isSaved: true,
    }
  }
}
