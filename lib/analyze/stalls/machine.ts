// What kind of machine a trace comes from, so that words and advice fit it.
import type { SchedSliceRecord, ThreadStateRecord } from '../../model/records.js'
import type { TraceView } from '../../track/view.js'
import { isOfHarmonyOs } from '../../model/harmony-os.js'
import type { Machine } from '../reasons/reason.js'

/** Only Android's kernels have it. */
const PHONE_EVENT = 'sched_blocked_reason'
const PHONE_THREAD =
  /^(?:surfaceflinger|SurfaceFlinger|system_server|RenderThread|atrace$|adbd|[bB]inder[:_]\w|render_service|hitrace)/
/** A CPU on which a thread is queued usually logs something far sooner. */
const LONG_SILENCE = 10e6
/** A CPU that goes offline costs a switch or two. */
export const NOTABLE_MISMATCHES = 5

export class TracedMachine implements Machine {
  hasLinuxPriorities: boolean = true
  showsContexts: boolean = false
  mismatchedSwitches: number = 0
  view!: TraceView
  #hasPhoneThread: boolean = false
  #newestUtid: number = 0
  readonly #silentCpus = new Set<number>()

  get isPhone(): boolean {
    if (!this.hasLinuxPriorities || this.#hasPhoneThread) return true
    return !this.hasSeen('local_timer_entry') && this.hasSeen(PHONE_EVENT)
  }

  get hasQuotaProbes(): boolean {
    return this.hasSeen('cfs_throttle') || this.view.notes.probes.includes('throttle_cfs_rq')
  }

  get lacksSwitches(): boolean {
    return this.mismatchedSwitches >= NOTABLE_MISMATCHES
  }

  get lacksCpus(): boolean {
    for (const id of this.#silentCpus) if (this.view.cpu(id)) this.#silentCpus.delete(id)
    return this.#silentCpus.size > 0
  }

  hasSeen(event: string): boolean {
    return this.view.hasSeen(event)
  }

  note(record: SchedSliceRecord | ThreadStateRecord): void {
    this.hasLinuxPriorities &&= !isOfHarmonyOs(record)
    if (record.type === 'thread_state' && record.waker_context === 'task') this.showsContexts = true
    if (record.incomplete === 'lost' && record.type === 'thread_state' && record.dur >= LONG_SILENCE)
      if (record.queued_cpu !== undefined) this.#silentCpus.add(record.queued_cpu)
    // Testing the name of every run would be slow, and one of the many such threads is enough.
    if (record.utid <= this.#newestUtid) return
    this.#newestUtid = record.utid
    this.#hasPhoneThread ||= PHONE_THREAD.test(record.comm ?? '')
  }
}
