// Where the time of a group of frames went, so that late frames can be compared with good ones.
import { BoundedMap } from '../../model/bounded-map.js'
import { FRAME_LIMITS } from '../../model/limits.js'
import { frequency, timeText, wholePercent } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { withoutSerials } from '../slice-names.js'
import type { CpuSpeeds } from '../stalls/cpu-speeds.js'
import type { Stall } from '../stalls/rules.js'
import type { Frame } from '../walk/slice-stack.js'
import { wholeWalk } from '../walk/walk.js'

/** With fewer, a difference can be chance. */
const FEWEST_LATE = 2
const FEWEST_GOOD = 5
/** Between the shares of running time on some CPUs. */
const NOTABLE_CPU_SHARE = 0.4
const NOTABLE_SLOWDOWN = 0.7
/** A slice is named if it explains this share of the late frames' extra time. */
const NOTABLE_EXTRA = 0.5

export class FrameProfile {
  frames: number = 0
  dur: number = 0
  /** The running time on each CPU. */
  readonly ranOn = new Map<number, number>()
  /** The running time at a known frequency, and the sum of that time by the frequency. */
  readonly clocked = { dur: 0, khzDur: 0 }
  /** By name, with the time in the slices inside. */
  readonly slices = new BoundedMap<string, { dur: number; depth: number }>(FRAME_LIMITS.comparedSlices)

  add({ history, legs = [], frame }: Stall, cpuSpeeds: CpuSpeeds): void {
    this.frames++
    this.dur += frame!.dur
    const inSlices = new Map<Frame, number>()
    for (const { kind, thread, start, end } of legs) {
      if (!thread || kind === 'gpu') continue
      for (const segment of wholeWalk(history, thread, start, end, { self: true })) {
        const { dur, cpu, cause } = segment
        for (let slice = segment.stack; slice; slice = slice.outer)
          inSlices.set(slice, (inSlices.get(slice) ?? 0) + dur)
        if (cause !== 'running' || cpu === undefined) continue
        this.ranOn.set(cpu, (this.ranOn.get(cpu) ?? 0) + dur)
        const khz = cpuSpeeds.usualFrequency([segment])
        if (khz === undefined) continue
        this.clocked.dur += dur
        this.clocked.khzDur += khz * dur
      }
    }
    for (const [slice, dur] of inSlices) this.#addSlice(slice, dur)
  }

  #addSlice({ name, category, depth, outer }: Frame, dur: number): void {
    if (category !== 'marker') return
    // A slice inside one of its own name would count twice.
    for (let around = outer; around; around = around.outer) if (around.name === name) return
    const kind = shortened(withoutSerials(name))
    const sum = this.slices.get(kind)
    if (sum) sum.dur += dur
    else this.slices.set(kind, { dur, depth })
  }
}

/** Sentences without a full stop. */
export function differences(late: FrameProfile, good: FrameProfile): string[] {
  if (late.frames < FEWEST_LATE || good.frames < FEWEST_GOOD) return []
  return [sliceDifference(late, good), cpuDifference(late, good), speedDifference(late, good)].filter(one => one !== '')
}

/** The innermost slice that holds most of the extra time. */
function sliceDifference(late: FrameProfile, good: FrameProfile): string {
  const extra = late.dur / late.frames - good.dur / good.frames
  const mean = ({ slices, frames }: FrameProfile, name: string): number => (slices.get(name)?.dur ?? 0) / frames
  const [name] =
    [...late.slices]
      .filter(([name]) => extra > 0 && mean(late, name) - mean(good, name) >= extra * NOTABLE_EXTRA)
      .sort(([, a], [, b]) => b.depth - a.depth)[0] ?? []
  if (name === undefined) return ''
  const { duration } = timeText('ns')
  const others = mean(good, name) > 0 ? duration(mean(good, name)) : 'none'
  return `late frames spent ${duration(mean(late, name))} in ${name} on average, the others ${others}`
}

/** A phone's CPUs of one kind have numbers in a row, so the CPUs below and above each number are tried. */
function cpuDifference(late: FrameProfile, good: FrameProfile): string {
  const cpus = [...new Set([...late.ranOn.keys(), ...good.ranOn.keys()])].sort((a, b) => a - b)
  const [lateTotal, goodTotal] = [late, good].map(({ ranOn }) => [...ranOn.values()].reduce((a, b) => a + b, 0))
  let [lateShare, goodShare] = [0, 0]
  let best = { by: NOTABLE_CPU_SHARE, text: '' }
  for (const [index, cpu] of cpus.slice(0, -1).entries()) {
    lateShare += (late.ranOn.get(cpu) ?? 0) / lateTotal!
    goodShare += (good.ranOn.get(cpu) ?? 0) / goodTotal!
    const by = Math.abs(lateShare - goodShare)
    if (!(by > best.by)) continue
    const isBelow = lateShare > goodShare
    const [first, last] = isBelow ? [cpus[0], cpu] : [cpus[index + 1], cpus.at(-1)]
    const percent = (share: number): string => wholePercent(isBelow ? share : 1 - share, 1)
    const where = first === last ? `CPU ${first}` : `CPUs ${first}-${last}`
    best = { by, text: `late frames ran ${percent(lateShare)} on ${where}, the others ${percent(goodShare)}` }
  }
  return best.text
}

function speedDifference(late: FrameProfile, good: FrameProfile): string {
  const [slow = NaN, usual = NaN] = [late, good].map(({ clocked }) => clocked.khzDur / clocked.dur)
  if (!(slow < usual * NOTABLE_SLOWDOWN)) return ''
  return `late frames ran at ${frequency(Math.round(slow))} on average, the others at ${frequency(Math.round(usual))}`
}
