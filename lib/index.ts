/// <reference types="node" preserve="true" />
export { TraceError } from './model/errors.js'
export type { ErrorCode } from './model/errors.js'
export type { Options } from './api/options/shared.js'
export type { PathOptions, PathOutputOptions } from './api/options/path.js'
export type { SummaryOptions } from './api/options/summary.js'
export type { PathFormat } from './model/settings.js'
export type { FieldEventName, KernelArgs, KernelEventName } from './parse/events/index.js'
export type { Context, EventPrefix, InputStatsEvent, LostEvent, ProcessDumpEvent, TimeUnit } from './model/events.js'
export type {
  EventFields,
  FieldEvent,
  OtherEvent,
  WrittenEvent as TraceEvent,
  WrittenKernelEvent as KernelEvent,
} from './model/written-events.js'
export type { NoteEvent } from './model/notes.js'
export type { MarkerArgs, MarkerPhase } from './parse/events/markers.js'
export { parseEvents, toNdjson, trackSpans } from './api/streams.js'
export { readRecords } from './api/read-records.js'
export { criticalPath, toCriticalPath } from './api/critical-path.js'
export { diagnose } from './api/diagnose.js'
export type { DiagnoseOptions } from './api/options/diagnose.js'
export { explain } from './api/explain.js'
export type { ExplainOptions } from './api/options/explain.js'
export { summarize } from './api/summarize.js'
export type { Report as SummaryReport } from './analyze/summary/report.js'
export type { StreamOf } from './api/duplex.js'
export type { EventNamed } from './api/streams.js'
export type * from './model/records.js'
export type { Warning, WarningCode } from './model/warnings.js'
