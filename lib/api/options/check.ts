import { usageError } from '../../model/errors.js'
import { DIAGNOSE_OPTIONS } from './diagnose.js'
import { EXPLAIN_OPTIONS } from './explain.js'
import type { OptionTable, SettingsOf } from './kinds.js'
import { PATH_OPTIONS } from './path.js'
import { OPTIONS } from './shared.js'
import { SUMMARY_OPTIONS } from './summary.js'

/** Each export ignores the options of the others, so that one object can serve every stream of a pipeline. */
const EVERY_OPTION: OptionTable = {
  ...OPTIONS,
  ...PATH_OPTIONS,
  ...EXPLAIN_OPTIONS,
  ...DIAGNOSE_OPTIONS,
  ...SUMMARY_OPTIONS,
}

/** What a library user gave, checked, with every list a list and every pattern compiled. */
export function checkOptions<Table extends OptionTable>(table: Table, options: object = {}): SettingsOf<Table> {
  if (typeof options === 'string')
    throw usageError('this takes an object of options, not a path. Pipe the trace into the stream that it returns')
  const settings: Record<string, unknown> = {}
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(EVERY_OPTION, key))
      throw usageError(`unknown option "${key}". Known: ${Object.keys(table).join(', ')}`)
    if (value !== undefined && table[key]) settings[key] = table[key].check(value, key)
  }
  return settings as SettingsOf<Table>
}
