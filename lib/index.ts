/// <reference types="node" preserve="true" />
export { TraceError } from './errors.js'
export type { ErrorCode } from './errors.js'
export type { Options, PathFormat, PathOptions, PathOutputOptions } from './options.js'
export type { KernelArgs, KernelEventName } from './parse/catalog.js'
export type {
  Context,
  EventPrefix,
  InputStatsEvent,
  KernelEvent,
  LostEvent,
  OtherEvent,
  ProcessDumpEvent,
  TimeUnit,
  TraceEvent,
} from './parse/events.js'
export type { MarkerArgs, MarkerPhase } from './parse/markers.js'
export { criticalPath, parseEvents, readRecords, toCriticalPath, toNdjson, trackSpans } from './streams.js'
export type { StreamOf } from './streams.js'
export type * from './track/records.js'
export type { Warning, WarningCode } from './warnings.js'
