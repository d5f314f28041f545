// Removes the instances and kprobes that killed runs have left.
import { existsSync, readdirSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { Kprobes } from './kprobes.js'
import type { Proc } from './proc.js'

export const OWN_NAME = 'ftrace-stream'
// ftrace-stream-812      ftrace-stream-1-2, if a run in another pid namespace has the same pid
const INSTANCE_NAME = new RegExp(`^${OWN_NAME}-(\\d+)(?:-\\d+)?$`)

/** Whether `system:event` is a kprobe of some run. Enabling it would keep that run from removing it. */
export function isProbeOfARun(event: string): boolean {
  return INSTANCE_NAME.test(event.split(':')[0]!.replaceAll('_', '-'))
}

/**
 * Returns the names of the runs that were cleared away. A live run holds a file of its instance open, and the kernel
 * then refuses to remove it. That holds across pid namespaces. The look at /proc covers a run that is just starting.
 */
export function removeLeftovers(tracefs: string, proc: Proc, ownPid: number): string[] {
  const folder = join(tracefs, 'instances')
  const kprobes = new Kprobes(tracefs)
  return [...new Set([...kprobes.owners(), ...readdirSync(folder)])].filter(name => {
    const pid = Number(INSTANCE_NAME.exec(name)?.[1])
    if (!pid || (pid !== ownPid && isRunning(proc, pid))) return false
    try {
      if (existsSync(join(folder, name))) rmdirSync(join(folder, name))
      kprobes.remove(name)
      return true
    } catch {
      return false
    }
  })
}

/** A killed run stays in /proc as a zombie until its parent has waited for it. */
function isRunning(proc: Proc, pid: number): boolean {
  const status = proc.read(`${pid}/status`)
  return status.startsWith(`Name:\t${OWN_NAME}\n`) && !/^State:\tZ/m.test(status)
}
