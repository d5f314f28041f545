// Every record type, for the stages that cannot see the trackers: the reader, the formats and the options.
import { recordCheck } from '../model/record-check.js'
import type { RecordSpec } from '../model/record-spec.js'
import { defineStats, SHARED_RECORDS } from '../model/records.js'
import type { RecordType } from '../model/records.js'
import { ANOMALIES, FAMILY_RECORDS } from '../track/families/index.js'

export const RECORD_SPECS: readonly RecordSpec[] = [...SHARED_RECORDS, ...FAMILY_RECORDS, defineStats(ANOMALIES)]
export const RECORD_TYPES = RECORD_SPECS.map(({ type }) => type) as readonly RecordType[]
export const isRecord: (row: Readonly<Record<string, unknown>>) => boolean = recordCheck(RECORD_SPECS)
