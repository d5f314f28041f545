// `prev_state` is the kernel's own number, and its bits have moved between releases.
import { STATE_OF_NUMBER } from '../events/sched.js'

const LOW_STATES = ['S', 'D', 'T', 't', 'X', 'Z']
const BEFORE_4_14 = { dead: 0x40, killable: 0x80, parked: 0x200 }
const SINCE_4_14 = { parked: 0x40, killable: 0x100 }
/** With D, this bit makes an idle wait. */
const NO_LOAD = 0x400

/** `release` is as `uname -r` prints it. */
export function stateLetters(state: number, release: string | undefined): string {
  const [, major, minor] = /^(\d+)\.(\d+)/.exec(release ?? '') ?? []
  const isBefore = (wanted: number): boolean => Number(major) < 4 || (Number(major) === 4 && Number(minor) < wanted)
  if (isBefore(14)) {
    // These kernels add the bit to the state that the thread was about to sleep in.
    if (state & (isBefore(2) ? 0x400 : isBefore(8) ? 0x800 : 0x1000)) return 'R+'
    if (state & BEFORE_4_14.dead) return 'x'
    if (state & BEFORE_4_14.parked) return 'P'
    return waitLetters(state, BEFORE_4_14.killable) ?? (state === 0 ? 'R' : 'R+')
  }
  if (major !== undefined && state === SINCE_4_14.parked) return 'P'
  // Writers that use BPF give the task's state with all its bits, such as 0x2001.
  return STATE_OF_NUMBER.get(state) ?? waitLetters(state, SINCE_4_14.killable) ?? `0x${(state >>> 0).toString(16)}`
}

function waitLetters(state: number, killable: number): string | undefined {
  const letter = LOW_STATES.find((_, bit) => state & (1 << bit))
  if (letter !== 'D') return letter
  return state & NO_LOAD ? 'I' : state & killable ? 'D|K' : 'D'
}
