// The bounds on input and memory. docs/limits.md says what happens past each.

export const MAX_TEXT_LINE_BYTES = 64 * 1024
/** Leaves room for the longest text line, written as an event with every byte escaped. */
export const MAX_JSON_LINE_BYTES = 1024 * 1024
export const MAX_JSON_DEPTH = 64
/** A baseline that is not one record to a line is read whole. */
export const MAX_PRETTY_BASELINE_BYTES = 16 * 2 ** 20
export const MAX_ZIP_BYTES = 4 * 2 ** 30
export const MAX_ZIP_FILES = 4096
/** What is unpacked of a zip's files, in all, to tell which of them is the trace. */
export const MAX_ZIP_SEARCH_BYTES = 2 ** 30
export const PERFETTO_LIMITS = {
  /** For a packet, and for what a compressed one unpacks to. */
  packetBytes: 16 * 2 ** 20,
  /** Bundles of events, and packets of FrameTimeline. */
  pieces: 2 ** 23,
  /** The pieces that cover one instant. */
  overlappingBytes: 64 * 2 ** 20,
  /** The pieces of a piped or compressed trace, which go to a temporary file. */
  copiedBytes: 16 * 2 ** 30,
  /** Writers, their CPUs, kernel symbols and described events. */
  definitions: 500_000,
}
export const MAX_LINES_BEFORE_FIRST_EVENT = 100_000
/** The kernel's own NR_CPUS stops at 8,192. */
export const MAX_CPUS = 8192
export const MAX_REORDER_EVENTS = 250_000
/** For batches that do not come from a chunk of text. */
export const MAX_BATCH = 1024
/** The longest delay that setTimeout takes. A longer one fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/** The counters whose last sample `--time` carries into its window, and the bytes of their names. */
export const CARRIED_COUNTERS = { entries: 65_536, bytes: 8 * 2 ** 20 }

export const MAX_THREADS = 65_536

export const TRACKER_LIMITS = {
  threads: MAX_THREADS,
  threadlessProcesses: 8192,
  rememberedDeaths: 8192,
  sliceDepth: 1024,
  /** For each table of open spans: slices, async slices, binder calls and so on. */
  openSpans: 32_768,
  irqDepth: 16,
  /** Distinct stacks. A long one counts as several. */
  stacks: 65_536,
  stackFrames: 256,
  /** The binder calls that one thread has received and not answered. */
  servedCalls: 256,
  runsOfACpu: 65_536,
  /** The migrations of a thread during one wait for a CPU. */
  queueMoves: 256,
}
export type TrackerLimits = Readonly<typeof TRACKER_LIMITS>

/** What is under way at once. Fences are those of one frame. */
export const FRAME_LIMITS = {
  processes: 1024,
  ofAProcess: 16,
  fences: 4,
  timelineSlices: 16_384,
  launches: 64,
  processesOfALaunch: 32,
  /** The names by which an app's late frames are compared with its good ones. */
  comparedSlices: 256,
}
/** A recorder switches markers off before the other events. A trace that goes on for longer than this has not lost any. */
export const CUT_MARKERS_NS = 1e9

/** Names of threads, processes, functions and states are cut to this. The kernel's own are far shorter. */
export const MAX_KEPT_NAME_LENGTH = 512
/** Timestamps on a live pipe step back by tens of milliseconds. A larger step than this is damage or a new clock. */
export const MAX_DISORDER_NS = 1e9
/** A jump in time waits for this many later timestamps, to tell damage from a pause or a new start. */
export const MAX_DAMAGED_IN_A_ROW = 3
/** Pauses up to this long are usual on a quiet live pipe, so one later timestamp is enough to confirm one. */
export const USUAL_PAUSE_NS = 10e9

/** An entry is a span, a run on a CPU or a change of stack. */
export const PATH_HISTORY = { entries: 400_000, nameBytes: 32 * 2 ** 20 }
export const STALL_HISTORY = { entries: 100_000, nameBytes: 8 * 2 ** 20 }
export type HistoryLimits = Readonly<typeof PATH_HISTORY>
/** A step of a walk is one span or run of another thread. The overdraft is for each span of the stalled thread. */
export const WALK_LIMITS = { firstSteps: 100_000, stepsPerEntry: 32, savedSteps: 400_000, overdraft: 1024 }
export const MAX_PATH_FRAMES = 64
export const GRAPH_LIMITS = { stacks: 100_000, nameBytes: 32 * 2 ** 20 }
/** Causes with a thread, in one record. */
export const MAX_CAUSES = 32
export const MAX_VIA = 64
export const TOTALS_LIMITS = { rows: 4096, nameBytes: 2 ** 20, sureStalls: 1024 }
/** The last waits, and the last other stalls, are held back in case they turn out to lie inside a later one. */
export const FINDING_LIMITS = { groups: 1024, heldWaits: 512, heldOthers: 64, holes: 256 }
export const SNAPSHOT_LIMITS = { ringBytes: 32 * 2 ** 20, files: 100, bytes: 2 ** 30 }
export const METRICS_LIMITS = {
  cgroups: 200,
  /** A cgroup without a stall for this long gives its series to a new one. */
  quietNs: 600e9,
  labelLength: 256,
  connections: 64,
  connectionMs: 5000,
}
export const MAX_SUMMARY_ROWS = 8192
export const MAX_SUMMARY_NAME_BYTES = 8 * 1024 * 1024

export const TIMELINE_LIMITS = {
  pageSpans: 1_000_000,
  pageBytes: 160 * 2 ** 20,
  listedStalls: 100,
  listedFindings: 50,
  stallsOfFinding: 10,
  segmentsOfStall: 5000,
  /** Records are held back to learn their threads' pids, since a written event cannot change its process. */
  exportLookaheadBytes: 2 ** 20,
  exportThreads: 2 * MAX_THREADS,
}
export type TimelineLimits = Readonly<typeof TIMELINE_LIMITS>
