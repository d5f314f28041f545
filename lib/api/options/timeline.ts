// The options of the timeline.
import { usageError } from '../../model/errors.js'
import { STALL_OPTIONS } from './explain.js'
import { choice, group } from './kinds.js'
import type { SettingsOf } from './kinds.js'
import { RECORD_FILTERS, RUN_OPTIONS, TRACKING_OPTIONS } from './shared.js'

export const TIMELINE_OPTIONS = {
  ...group('Timeline:', {
    format: choice(['html', 'trace-event'], 'html (default), or trace-event for Perfetto UI'),
  }),
  ...RECORD_FILTERS,
  // Here `state` and `minDur` choose the stalls, so these replace the filters of those names.
  ...STALL_OPTIONS,
  ...TRACKING_OPTIONS,
  ...RUN_OPTIONS,
}

export function checkTimelineSettings({
  format,
  slice,
  binder,
  frames,
  startups,
  holds,
}: SettingsOf<typeof TIMELINE_OPTIONS>): void {
  if (format === 'trace-event' && (slice || binder || frames || startups || holds))
    throw usageError(
      '--slice, --binder, --frames, --startups and --holds choose the stalls of a page, and trace-event lists none',
    )
}
