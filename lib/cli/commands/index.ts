import type { Command } from '../command.js'
import { convert } from './convert.js'
import { criticalPath } from './critical-path.js'
import { diagnose } from './diagnose.js'
import { events } from './events.js'
import { explain } from './explain.js'
import { record } from './record.js'
import { summary } from './summary.js'
import { timeline } from './timeline.js'

export const MAIN_COMMAND: Command = convert
/** In the order of the help. */
export const COMMANDS: readonly Command[] = [
  diagnose,
  explain,
  summary,
  timeline,
  criticalPath,
  convert,
  record,
  events,
]
