// Perfetto's protobuf. Its packets are far out of order, and the names and clocks often come last, so it takes two passes.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { PieceStore } from '../input/piece-store.js'
import type { InputBatch } from '../model/batches.js'
import { TraceError } from '../model/errors.js'
import type { TraceEvent } from '../model/events.js'
import { HeldError } from '../model/held-error.js'
import { counted } from '../model/warnings.js'
import { PacketSplitter } from '../parse/perfetto/packets.js'
import { Replay } from '../parse/perfetto/replay.js'
import { Survey } from '../parse/perfetto/survey.js'
import type { FormatInput, ReadingOptions } from './reading.js'

/** Signals and timers are served between turns of the event loop. */
const BATCHES_PER_TURN = 8

const NO_SOURCES =
  'this Perfetto trace has neither ftrace events nor frames. Record them: ' +
  'adb shell perfetto -o /data/misc/perfetto-traces/trace -t 10s sched gfx view am wm binder_driver, ' +
  'or use the config in docs/perfetto.md, which has the data sources linux.ftrace and android.surfaceflinger.frametimeline'

export async function* readPerfetto({
  source,
  bytes,
  wasPacked,
  options,
  error,
}: FormatInput): AsyncIterable<InputBatch> {
  const store = new PieceStore(wasPacked ? undefined : source.readAt)
  const showProgress = source.addSecondPass?.()
  try {
    const survey = new Survey(store)
    const packets = new PacketSplitter(survey.onPacket)
    // All that comes before a failure is still given.
    const firstPass = new HeldError()
    try {
      for await (const chunk of bytes) {
        packets.push(chunk)
        source.signal?.throwIfAborted()
      }
      packets.end()
    } catch (reason) {
      firstPass.hold(reason)
    }
    if (survey.pieces.count === 0) firstPass.throwIfHeld()
    if (!survey.hasSources) throw new TraceError('NOT_A_TRACE', NO_SOURCES)

    const replay = new Replay(survey, store, options.keepsOtherText || options.keepsText === true)
    let events: TraceEvent[] = survey.tree.events()
    try {
      for (let count = 1; !error.isHeld && replay.fill(events); count++) {
        yield batchOf(events, options)
        events = []
        showProgress?.(replay.bytes / survey.pieces.bytes)
        if (count % BATCHES_PER_TURN === 0) await nextTurn()
        source.signal?.throwIfAborted()
      }
    } catch (reason) {
      error.hold(reason)
    }
    const bad_lines = warnOfSkipped(survey, replay, options)
    events.push({
      event: 'input_stats',
      args: { lines: packets.count, events: replay.events, bad_lines, time_unit: 'ns' },
    })
    yield batchOf(events, options)
    showProgress?.(1)
    error.throwIfHeld()
    firstPass.throwIfHeld()
  } finally {
    store.close()
  }
}

function batchOf(events: TraceEvent[], { warnings }: ReadingOptions): InputBatch {
  for (const event of events) if (event.event === 'lost') warnings.lostEvents(event.cpu)
  return { kind: 'events', events, timeUnit: 'ns' }
}

/** Returns how many events could not be read. */
function warnOfSkipped({ leftOut }: Survey, replay: Replay, { warnings, label = '' }: ReadingOptions): number {
  const skipped = [
    [replay.damagedEvents, `that could not be read (first: ${replay.firstDamage})`],
    [leftOut.withoutTime, 'without a time'],
    [leftOut.ofOtherMachines, 'of other machines than the host'],
  ] as const
  for (const [count, which] of skipped)
    if (count > 0) warnings.give({ code: 'BAD_LINES', message: `${label}skipped ${counted(count, 'event')} ${which}` })
  return skipped.reduce((sum, [count]) => sum + count, 0)
}
