import { StallAnalysis } from '../../../lib/analyze/stalls/analysis.js'
import { describeItem } from '../../../lib/analyze/stalls/text.js'
import { Warnings } from '../../../lib/model/warnings.js'
import { Tracking } from '../../../lib/pipeline/tracking.js'
import { brief, innerEventsOf, line } from '../../helpers.js'

export const MS = 1000

/** A waking and its wakeup, onto the CPU `to`. */
export const wake = (us, cpu, by, tid, to, options = {}) =>
  ['sched_waking', 'sched_wakeup'].map(event =>
    line(us, cpu, by, `${event}: comm=t${tid} pid=${tid} prio=120 target_cpu=00${to}`, options),
  )

export const tick = (us, cpu = 3) => line(us, cpu, 0, `cpu_idle: state=1 cpu_id=${cpu}`)

export function stallsStep(options = {}) {
  const given = []
  const warnings = new Warnings(warning => given.push(warning))
  return { step: new Tracking([new StallAnalysis(options, warnings)], { warnings }), warnings, given }
}

/** Runs the analysis itself, which takes `historyLimits` and `wantsPath`. */
export async function explained(input, options = {}, batchSize = Infinity) {
  const events = await innerEventsOf(Array.isArray(input) ? input.flat() : input)
  const { step, given } = stallsStep(options)
  const items = []
  while (events.length > 0)
    for (const some of step.push({ kind: 'events', events: events.splice(0, batchSize) })) items.push(...some)
  for (const some of step.end()) items.push(...some)
  const reports = items.filter(({ type }) => type === 'report')
  const stalls = reports.map(({ record }) => record)
  return {
    reports,
    stalls,
    warnings: given,
    totals: items.find(({ type }) => type === 'totals').record,
    /** As "11 R+ 100-20100: running 12 20000". */
    briefs: stalls.map(
      stall =>
        `${stall.tid} ${brief(stall, stall.state ?? stall.name)}${stall.ongoing ? ' ongoing' : ''}: ${causesOf(stall)}`,
    ),
    text: (style = {}) => items.map(item => describeItem(item, { width: 200, ...style })).join(''),
  }
}

export const causesOf = ({ causes }) =>
  causes.map(({ cause, tid, dur, via }) => `${cause} ${tid ?? '-'} ${dur / 1000}${via ? ` via ${via}` : ''}`).join(', ')
