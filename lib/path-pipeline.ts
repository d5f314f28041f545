// The pipeline with the critical path in place of the plain tracker. A plain conversion never loads this.
import { PathAnalysis } from './analyze/path/analysis.js'
import type { PathItem } from './analyze/path/analysis.js'
import { Graph, recordsOf } from './analyze/path/stacks.js'
import { TraceError } from './errors.js'
import type { Batches } from './input/merge.js'
import type { Settings } from './options.js'
import { foldStacks } from './output/folded.js'
import { NdjsonEncoder } from './output/ndjson.js'
import { describeEpisode } from './output/path-text.js'
import type { InputItem, TimeUnit } from './parse/events.js'
import { asEvent, Pipeline } from './pipeline.js'
import { stage } from './stages.js'
import type { Step } from './stages.js'
import type { TraceRecord } from './track/records.js'

export class PathPipeline extends Pipeline {
  constructor(settings: Settings) {
    super(settings)
    if (!settings.tid && !settings.pid && !settings.comm)
      throw new TraceError('BAD_OPTION', 'choose the root threads by tid, pid or comm')
    if (settings.self && settings.followCpu)
      throw new TraceError('BAD_OPTION', 'a self path follows nobody, so it cannot follow the CPU')
  }

  pathRecords(batches: Batches): AsyncIterable<TraceRecord[]> {
    return this.run(batches, [stage(this.#analyze()), stage({ push: toRecords })])
  }

  async *formatted(batches: Batches): AsyncIterable<Buffer> {
    yield* this.run<Buffer>(batches, [stage(this.#analyze()), stage(await this.#format())])
  }

  #analyze(): Step<InputItem[], PathItem[]> {
    const analysis = new PathAnalysis(this.settings, this.warnings)
    return {
      push(items: InputItem[]): PathItem[] {
        for (const item of items) analysis.push(asEvent(item))
        return analysis.takeItems()
      },
      end(): PathItem[] {
        analysis.end()
        return analysis.takeItems()
      },
    }
  }

  async #format(): Promise<Step<PathItem[], Buffer>> {
    switch (this.settings.format ?? 'ndjson') {
      case 'ndjson': {
        const encoder = new NdjsonEncoder()
        return { push: items => Buffer.from(encoder.encode(toRecords(items))) }
      }
      case 'text':
        return {
          push: items =>
            Buffer.from(
              items.map(item => (item.type === 'episode' && item.kind !== 'run' ? describeEpisode(item) : '')).join(''),
            ),
        }
      case 'folded':
        return addUp(graph => Buffer.from(foldStacks(graph.stacks)))
      case 'pprof': {
        const { encodePprof } = await import('./output/pprof.js')
        return addUp((graph, unit) => encodePprof(graph.stacks, unit))
      }
    }
  }
}

function toRecords(items: PathItem[]): TraceRecord[] {
  return items.flatMap((item): TraceRecord[] => (item.type === 'episode' ? recordsOf(item) : [item]))
}

function addUp(encode: (graph: Graph, unit: TimeUnit) => Buffer): Step<PathItem[], Buffer> {
  const graph = new Graph()
  let unit: TimeUnit = 'ns'
  return {
    push(items: PathItem[]): undefined {
      for (const item of items) {
        if (item.type === 'episode') graph.add(item)
        else if (item.type === 'stats') unit = item.time_unit
      }
    },
    end: () => encode(graph, unit),
  }
}
