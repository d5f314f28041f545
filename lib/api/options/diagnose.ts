// The options of diagnose.
import { usageError } from '../../model/errors.js'
import { LIMIT_NAMES } from '../../model/finding-records.js'
import type { Limit } from '../../model/finding-records.js'
import { EXPLAIN_OPTIONS } from './explain.js'
import { duration, group, list, onlyText } from './kinds.js'
import type { OneOrMore, Option, OptionsOf, SettingsOf } from './kinds.js'

const { ongoing: _ongoing, ...SEARCH_OPTIONS } = EXPLAIN_OPTIONS

const baseline: Option<string | readonly object[]> = {
  flag: { help: 'show what changed since this trace, or saved --json' },
  parse: onlyText,
  check(value, name) {
    if (Array.isArray(value) || (typeof value === 'string' && value !== '')) return value
    throw usageError(`${name} must be a path, or the records of an earlier diagnosis`)
  },
}

const limitTexts = list(
  'exit 3 if one is exceeded: late-frames=5%, frame-p99=25ms, startup=800ms, stall=100ms, latency-p99=2ms, ' +
    'or over the baseline, as in startup=+10%',
)
const limit: Option<OneOrMore<string>, readonly Limit[]> = {
  ...limitTexts,
  check: (value, name) => limitTexts.check(value, name).map(text => limitOf(text, name)),
}

export const DIAGNOSE_OPTIONS = {
  ...group('Comparing:', {
    /** The path of another trace or of a saved diagnosis, or the records that `diagnose` gave earlier. */
    baseline,
    /** Such as `late-frames=5%` or `startup=+10%`. The results are in the `diagnosis` record. */
    limit,
  }),
  ...SEARCH_OPTIONS,
}

export interface DiagnoseOptions extends OptionsOf<typeof DIAGNOSE_OPTIONS> {}

export function checkDiagnoseSettings({ limit: limits, baseline: past }: SettingsOf<typeof DIAGNOSE_OPTIONS>): void {
  const relative = limits?.find(({ isRelative }) => isRelative)
  if (relative && past === undefined) throw usageError(`the limit ${relative.text} needs a baseline`)
}

// late-frames=5%   stall=100ms   startup=+10%   startup=+50ms
function limitOf(text: string, option: string): Limit {
  const [, given, plus, amount = ''] = /^([^=]*?) *= *(\+?)(.*)$/s.exec(text) ?? []
  const name = LIMIT_NAMES.find(known => known === given)
  if (!name) throw usageError(`${option} takes NAME=VALUE, with one of ${LIMIT_NAMES.join(', ')}, not "${text}"`)
  const isRelative = plus === '+'
  const percent = /^(\d+\.?\d*|\.\d+) ?%$/.exec(amount)?.[1]
  if (percent !== undefined && (isRelative || name === 'late-frames'))
    return { text, name, amount: Number(percent) / 100, isPercent: true, isRelative }
  if (name === 'late-frames') throw usageError(`${option} ${name} takes a share, such as 5%, not "${amount}"`)
  return { text, name, amount: duration('').parse([amount], `${option} ${name}`), isPercent: false, isRelative }
}
