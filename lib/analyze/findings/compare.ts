// What is new, worse, better and gone since a baseline.
import { usageError } from '../../model/errors.js'
import type { DiagnosisRecord, FindingCategory, FindingRecord } from '../../model/finding-records.js'
import { counted, grouped } from '../../model/warnings.js'
import { scaled } from '../../output/text.js'
import { shortened } from '../../output/wrap.js'
import { withoutSerials } from '../slice-names.js'
import { isVisible } from './diagnosed.js'
import type { App, Diagnosed, Launches } from './diagnosed.js'
import { appOfFinding, findingKey, isNameless, threadKind, victimKey } from './names.js'
import { chanceLevel, hasMoreLateFrames, isOfChance, isOutlier, lostMoreTime, startsSlower } from './noise.js'
import type { Scaled } from './noise.js'
import { CATEGORY_WORDS, listed } from './sentences.js'

type ChangeRecord = NonNullable<DiagnosisRecord['changes']>[number]

interface Change extends Omit<ChangeRecord, 'rank'> {
  /** The present findings that it is about, worst first. */
  readonly findings: readonly FindingRecord[]
}

/** The findings of one run that match one another. */
interface Matched extends Scaled {
  readonly findings: readonly FindingRecord[]
}

/** Runs whose lengths differ by less than this share can be compared by eye. */
const ALIKE = 0.2
const ORDER = { new: 0, worse: 0, better: 1, gone: 1 }

/** The findings are ranked anew, with those that are new or worse first. */
export function compared(now: Diagnosed, baseline: Diagnosed): Diagnosed {
  if ([now, baseline].some(({ stats }) => stats?.time_unit === 'ticks'))
    throw usageError('a trace whose clock counts ticks cannot be compared. Record both with the clock "mono"')
  const changes = [...changedLaunches(now, baseline), ...changedFindings(now, baseline)]
  changes.unshift(...changedApps(now, baseline, changes))
  const changeOf = new Map<FindingRecord, FindingRecord['change']>()
  for (const { change, findings } of changes)
    for (const finding of findings) changeOf.set(finding, change === 'gone' ? 'better' : change)
  const hasGrown = (finding: FindingRecord): number => Number(['new', 'worse'].includes(changeOf.get(finding) ?? ''))
  const ranked = now.findings.toSorted((a, b) => hasGrown(b) - hasGrown(a))
  const rankOf = ({ findings: [worst] }: Change): number | undefined => worst && ranked.indexOf(worst) + 1
  return {
    ...now,
    findings: ranked.map((finding, index) => ({
      ...finding,
      rank: index + 1,
      change: changeOf.get(finding) ?? (scaleOf(finding, now) && scaleOf(finding, baseline) ? 'none' : undefined),
    })),
    diagnosis: {
      ...now.diagnosis,
      changes: changes
        .toSorted((a, b) => ORDER[a.change] - ORDER[b.change] || (rankOf(a) ?? 0) - (rankOf(b) ?? 0))
        .map(one => ({ change: one.change, category: one.category, headline: one.headline, rank: rankOf(one) })),
      not_compared: notCompared(now.diagnosis, baseline.diagnosis),
    },
  }
}

function sameApp(apps: readonly App[], process: string | undefined): App | undefined {
  // An app that was started again has an entry for each of its processes.
  const [first, ...later] = apps.filter(app => app.process === process)
  return later.reduce<App | undefined>(
    (sum, { frames, drawn, late }) => ({
      ...sum!,
      frames: sum!.frames + frames,
      drawn: sum!.drawn + drawn,
      late: sum!.late + late,
    }),
    first,
  )
}

function sameLaunches(all: readonly Launches[], { process, name }: Partial<Launches>): Launches | undefined {
  return all.find(one => one.process === process && one.name === name)
}

/** The frames, start-ups or time among which a run could have had such a finding. Zero if it could not. */
function scaleOf(finding: FindingRecord, { diagnosis }: Diagnosed): number {
  const { category } = finding
  if (category === 'startup') return sameLaunches(diagnosis.launches, finding)?.stalls ?? 0
  if (category !== 'frames')
    return diagnosis.looked_at.includes(category) && !isNameless(finding) && !finding.kernel_thread ? diagnosis.dur : 0
  const app = sameApp(diagnosis.apps, appOfFinding(finding))
  return app?.drawn ? app.frames : 0
}

/** A container's cgroup has another id in each run. */
function matchKey(finding: FindingRecord): string {
  const { resource, reason } = finding
  return findingKey({ ...finding, resource: resource && reason === 'cpu_quota' ? withoutSerials(resource) : resource })
}

function gather(findings: readonly FindingRecord[], keyOf: typeof matchKey): Map<string, FindingRecord[]> {
  const lists = new Map<string, FindingRecord[]>()
  for (const finding of findings) lists.set(keyOf(finding), [...(lists.get(keyOf(finding)) ?? []), finding])
  return lists
}

function added(findings: readonly FindingRecord[] = [], scale: number = 0): Matched {
  const sum = (key: 'stalls' | 'dur'): number => findings.reduce((total, finding) => total + finding[key], 0)
  return { findings, scale, stalls: sum('stalls'), dur: sum('dur'), max: Math.max(0, ...findings.map(one => one.max)) }
}

function changedFindings(now: Diagnosed, baseline: Diagnosed): Change[] {
  const runs = [now, baseline].map(run => {
    const findings = run.findings.filter(({ category }) => category !== 'startup')
    const chanceMax = chanceLevel(findings.filter(isOfChance).map(({ max }) => max))
    const names = new Set(findings.flatMap(({ comm, culprit_comm }) => [threadKind(comm), threadKind(culprit_comm)]))
    return { run, names, byKey: gather(findings, matchKey), byVictim: gather(findings, victimKey), chanceMax }
  })
  const examples = new Map(runs.toReversed().flatMap(({ byKey }) => [...byKey].map(([key, [one]]) => [key, one!])))
  return [...examples].flatMap(([key, example]): Change[] => {
    const { category } = example
    const isChance = isOfChance(example)
    const [present, past] = runs.map(({ run, byKey, byVictim, chanceMax }) => {
      const ofVictim = byVictim.get(victimKey(example)) ?? []
      const scale = scaleOf(example, run)
      const usualMax = Math.max(added(ofVictim).max, isChance ? chanceMax : 0)
      return { ...added(byKey.get(key), scale), usualMax, byChance: added(ofVictim.filter(isOfChance), scale) }
    })
    if (!present?.scale || !past?.scale) return []
    const hasManyRivals = isChance && [present, past].some(({ byChance }) => byChance.findings.length > 1)
    const rival = example.culprit_comm
    const amongNeighbours = isChance && (!rival || runs.every(({ names }) => names.has(threadKind(rival))))
    function exceeds(high: typeof present & {}, low: typeof high): boolean {
      if (high.findings.every(finding => finding.routine)) return false
      if (isOutlier(high, low, low.usualMax)) return true
      if (category === 'frames') return hasMoreLateFrames(high, low)
      // Time can merely move from one rival to another.
      return lostMoreTime(high, low, amongNeighbours) && (!hasManyRivals || lostMoreTime(high.byChance, low.byChance))
    }
    const isUp = exceeds(present, past)
    if (!isUp && !exceeds(past, present)) return []
    const change = isUp ? (past.stalls > 0 ? 'worse' : 'new') : present.stalls > 0 ? 'better' : 'gone'
    const before = past.stalls > 0 && present.stalls > 0 ? `. Before: ${figuresOf(past, present, category)}` : ''
    return [{ change, category, headline: example.headline + before, findings: present.findings }]
  })
}

function figuresOf({ stalls, dur, max, scale }: Matched, present: Matched, category: FindingCategory): string {
  if (category === 'frames')
    return `${grouped(stalls)} of ${counted(scale, 'frame')}, against ${grouped(present.scale)} now`
  const length = stalls > 1 ? `${grouped(stalls)} times, ${scaled(dur)} in all, up to ${scaled(max)}` : scaled(dur)
  const isAsLong = Math.abs(scale / present.scale - 1) < ALIKE
  return isAsLong ? length : `${length}, in ${scaled(scale)} of trace against ${scaled(present.scale)} now`
}

/** Late frames can grow through many causes, each within noise. The app's worst finding then stands for them. */
function changedApps(now: Diagnosed, baseline: Diagnosed, known: readonly Change[]): Change[] {
  return [...new Set(now.diagnosis.apps.map(app => app.process))].flatMap((process): Change[] => {
    const [app, old] = [sameApp(now.diagnosis.apps, process)!, sameApp(baseline.diagnosis.apps, process)]
    if (!old?.drawn || !app.drawn) return []
    const [present, past] = [app, old].map(({ late, frames }) => ({ stalls: late, scale: frames }))
    const isUp = hasMoreLateFrames(present!, past!)
    if (!isUp && !hasMoreLateFrames(past!, present!)) return []
    const own = now.findings.filter(one => isVisible(one.category) && appOfFinding(one) === app.process)
    const isExplained = known.some(({ findings }) => own.includes(findings[0]!))
    const share = ({ late, frames }: App): string => `${grouped(late)} of ${grouped(frames)}`
    const headline = `${share(app)} frames were late in ${shortened(app.process)}; before, ${share(old)}`
    const findings = isUp && !isExplained ? own.filter(one => one.category === 'frames').slice(0, 1) : []
    return [{ change: isUp ? 'worse' : 'better', category: 'frames', headline, findings }]
  })
}

/** A start-up is one long stall, so it is compared by its length, whatever its first reason was. */
function changedLaunches(now: Diagnosed, baseline: Diagnosed): Change[] {
  const mean = ({ dur, stalls }: Launches): string => scaled(dur / stalls)
  return now.diagnosis.launches.flatMap((present): Change[] => {
    const past = sameLaunches(baseline.diagnosis.launches, present)
    if (!past) return []
    const isUp = !past.doubtful && startsSlower(present, past)
    if (!isUp && (present.doubtful || !startsSlower(past, present))) return []
    const findings = now.findings.filter(one => one.category === 'startup' && sameLaunches([present], one))
    const headline = `${launchName(present)} took ${mean(present)}; before, ${mean(past)}`
    return [{ change: isUp ? 'worse' : 'better', category: 'startup', headline, findings }]
  })
}

export function launchName({ name, process }: Launches): string {
  return `the ${name ? `${name} start` : 'start-up'} of ${shortened(process)}`
}

function notCompared(now: DiagnosisRecord, baseline: DiagnosisRecord): string[] {
  const onlyIn = (one: DiagnosisRecord, other: DiagnosisRecord): string[] => [
    ...one.looked_at
      .filter(category => !['frames', 'startup'].includes(category) && !other.looked_at.includes(category))
      .map(category => CATEGORY_WORDS[category] ?? category),
    ...one.apps
      .filter(({ drawn, process }) => drawn > 0 && !sameApp(other.apps, process)?.drawn)
      .map(({ process }) => `the frames of ${shortened(process)}`),
    ...one.launches.filter(launches => !sameLaunches(other.launches, launches)).map(launchName),
  ]
  const [added, missing] = [onlyIn(now, baseline), onlyIn(baseline, now)]
  const [flags, oldFlags] = [now, baseline].map(({ narrowed_by = [] }) => narrowed_by.join(' ') || 'no flags')
  return [
    added.length > 0 && `The baseline cannot show ${listed(added)}.`,
    missing.length > 0 && `Only the baseline shows ${listed(missing)}.`,
    flags !== oldFlags && `The baseline was made with ${oldFlags}, and this with ${flags}, which can look like change.`,
    ...baseline.gaps
      .filter(({ code }) => ['lost_events', 'cut_short', 'too_short', 'missing_cpus'].includes(code))
      .map(({ headline }) => `In the baseline: ${headline}`),
  ].filter(sentence => sentence !== false)
}
