// Preloaded into each measured process: writes its peak resident memory, in kilobytes, to descriptor 3.
import { writeSync } from 'node:fs'

process.on('exit', () => writeSync(3, String(process.resourceUsage().maxRSS)))
