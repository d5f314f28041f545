// The library's stream of findings, and the run that it shares with the command.
import { FindingAnalysis } from '../analyze/findings/analysis.js'
import { compared } from '../analyze/findings/compare.js'
import { recordsOf } from '../analyze/findings/diagnosed.js'
import type { Diagnosed, DiagnoseRecord } from '../analyze/findings/diagnosed.js'
import { limited } from '../analyze/findings/limits.js'
import { openFile } from '../input/sources.js'
import type { Source } from '../input/sources.js'
import type { InputBatch } from '../model/batches.js'
import { TraceError, usageError } from '../model/errors.js'
import { MAX_PRETTY_BASELINE_BYTES } from '../model/limits.js'
import type { TraceRecord } from '../model/records.js'
import type { RunSettings } from '../model/settings.js'
import type { Warning } from '../model/warnings.js'
import { Pipeline } from '../pipeline/pipeline.js'
import type { Input } from '../pipeline/pipeline.js'
import { isRecord } from '../pipeline/record-specs.js'
import { fromEvents } from './duplex.js'
import type { StreamOf } from './duplex.js'
import { checkOptions } from './options/check.js'
import { checkDiagnoseSettings, DIAGNOSE_OPTIONS } from './options/diagnose.js'
import type { DiagnoseOptions } from './options/diagnose.js'
import type { SettingsOf } from './options/kinds.js'

const PRETTY_START = /^\s*(?:\[|\{\s)/

type Settings = SettingsOf<typeof DIAGNOSE_OPTIONS> & RunSettings

/**
 * `TraceEvent` objects in. At their end come the `finding` records, worst first, then `diagnosis` and `stats`. A limit
 * that cannot be measured then ends the stream with an `UNMEASURED` error.
 */
export function diagnose(options: DiagnoseOptions = {}): StreamOf<DiagnoseRecord> {
  const settings = checkOptions(DIAGNOSE_OPTIONS, options)
  checkDiagnoseSettings(settings)
  return fromEvents({ gives: 'objects', signal: settings.signal }, async function* (input) {
    for await (const diagnosed of judged(input, settings, await readBaseline(settings))) {
      yield JSON.parse(JSON.stringify(recordsOf(diagnosed))) as object[]
      const error = unmeasuredError(diagnosed)
      if (error) throw error
    }
  })
}

/** Gives one diagnosis. As everywhere, an error in the input is thrown after the result for what could be read. */
export function judged(input: Input, settings: Settings, baseline: Diagnosed | undefined): AsyncIterable<Diagnosed> {
  const pipeline = new Pipeline(settings)
  const tracking = pipeline.track(new FindingAnalysis(settings, pipeline.warnings))
  function judge(found: Diagnosed): Diagnosed {
    const diagnosed = baseline ? compared(found, baseline) : found
    return settings.limit ? limited(diagnosed, settings.limit, baseline) : diagnosed
  }
  return pipeline.run(input, tracking, { push: (batch: Diagnosed[]) => batch.map(judge), end: () => [] })
}

/** A trace is searched as the main input is, except by ids and times, which belong to one run. */
export async function readBaseline(settings: Settings, open = openFile): Promise<Diagnosed | undefined> {
  const {
    baseline,
    signal,
    onWarning,
    tid: _tid,
    pid: _pid,
    time: _time,
    live: _live,
    limit: _limit,
    ...shared
  } = settings
  if (baseline === undefined) return undefined
  const reading = new AbortController()
  const stop = AbortSignal.any([reading.signal, ...(signal ? [signal] : [])])
  const warn = (warning: Warning): void => onWarning?.({ ...warning, message: `baseline: ${warning.message}` })
  let result: Diagnosed | undefined
  try {
    const input = typeof baseline === 'string' ? fromFile(open(baseline, stop), stop) : given(baseline)
    for await (const diagnosed of judged(input, { ...shared, onWarning: warn }, undefined)) result = diagnosed
  } catch (error) {
    throw error instanceof TraceError ? new TraceError(error.code, `baseline: ${error.message}`, error) : error
  } finally {
    reading.abort()
  }
  if (!result || result.stats?.events === 0) throw new TraceError('NOT_A_TRACE', 'baseline: it holds no events')
  return result
}

export function unmeasuredError({ diagnosis: { limits = [] } }: Diagnosed): TraceError | undefined {
  const unmeasured = limits.find(({ result }) => result === 'unmeasured')
  return (
    unmeasured &&
    new TraceError('UNMEASURED', `the limit ${unmeasured.limit} cannot be measured. ${unmeasured.headline}`)
  )
}

function fromFile(source: Source, signal: AbortSignal): Input {
  const rows = prettyRecords(source)
  return rows ? given(rows) : { sources: [{ ...source, signal }] }
}

/** The records of a file that jq or a formatter has spread over many lines, or put in an array. */
function prettyRecords({ size = Infinity, readAt }: Source): object[] | undefined {
  if (!readAt || size > MAX_PRETTY_BASELINE_BYTES || !PRETTY_START.test(readAt(0, 16).toString())) return undefined
  try {
    // A string holds no line break, so a brace at the start of a line is between two records.
    const text = readAt(0, size).toString().trim()
    const rows = JSON.parse(text.startsWith('[') ? text : `[${text.replaceAll('\n{', ',{')}]`) as ({
      type?: unknown
    } | null)[]
    return rows.some(row => row?.type === 'diagnosis') ? (rows as object[]) : undefined
  } catch {
    // The usual reader says what is wrong with it.
    return undefined
  }
}

function given(rows: readonly object[]): Input {
  if (!rows.every(row => row instanceof Object && isRecord(row as Record<string, unknown>)))
    throw usageError('these are not the records of a diagnosis')
  async function* batches(): AsyncIterable<InputBatch> {
    yield { kind: 'records', records: rows as TraceRecord[] }
  }
  return { batches: batches() }
}
