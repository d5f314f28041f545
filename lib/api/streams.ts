// The library's streams for events and records.
import type { WrittenEvent as TraceEvent } from '../model/written-events.js'
import type { RecordOfType, RecordType, TraceRecord } from '../model/records.js'
import { ndjsonFormat } from '../pipeline/ndjson-format.js'
import { Conversion } from '../filter/conversion.js'
import { EventSelection } from '../filter/event-selection.js'
import { Pipeline } from '../pipeline/pipeline.js'
import { fromBytes, fromEvents } from './duplex.js'
import type { StreamOf } from './duplex.js'
import { checkOptions } from './options/check.js'
import type { OneOrMore } from './options/kinds.js'
import { OPTIONS } from './options/shared.js'
import type { Options } from './options/shared.js'
import { plainObjects } from './plain.js'

/** The type of the events of this name. It is any event for a name that `event` never holds, such as `print`. */
export type EventNamed<Name extends string> = Name extends TraceEvent['event']
  ? Extract<TraceEvent, { event: Name }>
  : TraceEvent

/** Trace bytes in, NDJSON bytes out. */
export function toNdjson(options: Options = {}): StreamOf<Buffer> {
  const settings = checkOptions(OPTIONS, options)
  const pipeline = new Pipeline(settings)
  const tracking = pipeline.track(new Conversion(settings, pipeline.warnings))
  return fromBytes({ gives: 'bytes', signal: settings.signal }, input =>
    pipeline.run(input, tracking, ndjsonFormat(tracking)),
  )
}

/** Trace bytes in, one `TraceEvent` at a time out. Of the filters only `event` applies, as trackers need every event. */
export function parseEvents<const Name extends string>(
  options: Options & { event: OneOrMore<Name> },
): StreamOf<EventNamed<Name>>
export function parseEvents(options?: Options): StreamOf<TraceEvent>
export function parseEvents(options: Options = {}): StreamOf<TraceEvent> {
  const settings = checkOptions(OPTIONS, options)
  const pipeline = new Pipeline({ ...settings, time: undefined })
  const selection = new EventSelection({ event: settings.event }, pipeline.warnings)
  return fromBytes({ gives: 'objects', signal: settings.signal }, input =>
    pipeline.run({ ...input, keepsOtherText: true }, selection, plainObjects()),
  )
}

/** `TraceEvent` objects in, one `TraceRecord` at a time out. */
export function trackSpans<Type extends RecordType>(
  options: Options & { type: OneOrMore<Type> },
): StreamOf<RecordOfType<Type>>
export function trackSpans(options?: Options): StreamOf<TraceRecord>
export function trackSpans(options: Options = {}): StreamOf<TraceRecord> {
  const settings = checkOptions(OPTIONS, options)
  const pipeline = new Pipeline(settings)
  const tracking = pipeline.track(new Conversion(settings, pipeline.warnings))
  return fromEvents({ gives: 'objects', signal: settings.signal }, input =>
    pipeline.run(input, tracking, plainObjects()),
  )
}
