// What Linux's priorities mean. None of this holds for a trace that `isOfHarmonyOs`.

/** The kernel's -1 is a deadline task, and 0 to 99 are real-time priorities. An unknown priority is NaN. */
export function isRealTimePriority(prio: number): boolean {
  return prio < 100
}

/** 100 to 139 are the nice values. */
export function isNormalPriority(prio: number): boolean {
  return prio >= 100
}

/** As `chrt` and `nice` print it. The usual priority has no name. */
export function priorityName(prio: number = NaN): string | undefined {
  if (Number.isNaN(prio) || prio === 120 || prio > 139) return undefined
  return prio < 0 ? 'deadline priority' : prio < 100 ? `real-time priority ${99 - prio}` : `nice ${prio - 120}`
}
