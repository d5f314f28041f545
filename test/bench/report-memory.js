// Preloaded into each measured process: writes its peak resident memory, in kilobytes, and its CPU time, in
// milliseconds, to descriptor 3.
import { readFileSync, writeSync } from 'node:fs'

process.on('exit', () => {
  const { userCPUTime, systemCPUTime } = process.resourceUsage()
  // `maxRSS` would be at least the size of the parent, which Linux carries over the exec.
  const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))
  writeSync(3, `${peak} ${(userCPUTime + systemCPUTime) / 1000}`)
})
