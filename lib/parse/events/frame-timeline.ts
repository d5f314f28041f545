// SurfaceFlinger's verdict on each frame, from Android 12 on. Only Perfetto's protobuf has these. Each event but the
// last starts a span, and `frame_end` ends the one with its cookie. A token is a vsync id.
import { id, integer, optional, rest } from '../fields.js'
import { defineEvent } from '../payload.js'

const DISPLAY = { cookie: integer, token: integer, pid: id }
const SURFACE = { cookie: integer, token: integer, display_token: integer, pid: id }
const VERDICT = {
  /** 1 on time, 2 late, 3 early, 4 dropped, 5 unknown */
  present_type: integer,
  on_time: integer,
  gpu_composition: integer,
  /** A mask, in which 1 means no jank. */
  jank_type: integer,
}

const DISPLAY_FIELDS = 'cookie token pid'
const SURFACE_FIELDS = 'cookie token display_token pid layer'
const VERDICT_FIELDS = 'present_type on_time gpu_composition jank_type prediction_type'

/** Their numbers count in a packet of FrameTimeline, not in an ftrace event. */
export const FRAME_TIMELINE_EVENTS = {
  expected_display_frame: defineEvent(DISPLAY, { protobuf: { expected_display_frame: [1, DISPLAY_FIELDS] } }),
  actual_display_frame: defineEvent(
    { ...DISPLAY, ...VERDICT },
    { protobuf: { actual_display_frame: [2, `${DISPLAY_FIELDS} ${VERDICT_FIELDS}`] } },
  ),
  expected_surface_frame: defineEvent(
    { ...SURFACE, layer: rest },
    { protobuf: { expected_surface_frame: [3, SURFACE_FIELDS] } },
  ),
  actual_surface_frame: defineEvent(
    { ...SURFACE, ...VERDICT, is_buffer: optional(integer), layer: rest },
    { protobuf: { actual_surface_frame: [4, `${SURFACE_FIELDS} ${VERDICT_FIELDS} is_buffer`] } },
  ),
  frame_end: defineEvent({ cookie: integer }, { protobuf: { frame_end: [5, 'cookie'] } }),
}
