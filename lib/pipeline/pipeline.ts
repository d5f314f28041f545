// The main path, which the command and the library share. Each arrow carries batches, one for each chunk of input.
//
//   bytes -> containers -> format's reader -> (merge) -> (reorder) -> tracker -> format -> bytes
import type { Analysis } from '../analyze/analysis.js'
import { WindowCheck } from '../filter/window-check.js'
import type { Source } from '../input/sources.js'
import type { InputBatch } from '../model/batches.js'
import { TraceError } from '../model/errors.js'
import { HeldError } from '../model/held-error.js'
import type { LiveTrace } from '../model/live.js'
import type { Filters, RunSettings } from '../model/settings.js'
import { eachBatch } from '../model/step.js'
import type { Step } from '../model/step.js'
import { Warnings } from '../model/warnings.js'
import { batchesOf } from './formats.js'
import { mergeByTime } from './merge.js'
import { isRecord } from './record-specs.js'
import { ReorderStage } from './reorder.js'
import { join, Stage } from './stage.js'
import { Tracking } from './tracking.js'

export interface TextInput {
  /** Several are merged by time. */
  readonly sources: readonly Source[]
  /** Whether events without a parser keep their text. Only `events` and `parseEvents` need it. */
  readonly keepsOtherText?: boolean
  /** For snapshots: each batch of events carries the lines that it was read from. A merge drops them. */
  readonly keepsText?: boolean
}

export type Input = TextInput | { readonly batches: AsyncIterable<InputBatch> }

type Settings = RunSettings & Pick<Filters, 'time'>

/** One run, from an input to one kind of output. */
export class Pipeline {
  readonly warnings: Warnings
  readonly #settings: Settings

  constructor(settings: Settings) {
    this.#settings = settings
    this.warnings = new Warnings(settings.onWarning)
  }

  /** The step of one tracker that serves all these analyses. */
  track<Item>(...analyses: Analysis<Item>[]): Tracking<Item> {
    const { runnableFrom, binderRunnable } = this.#settings
    return new Tracking(analyses, { warnings: this.warnings, runnableFrom, binderRunnable })
  }

  /** `analysis` is usually what `track` gives. An error is thrown only after all the output that the input allowed. */
  async *run<Item, Out>(input: Input, analysis: Step<InputBatch, Item>, format: Step<Item, Out>): AsyncIterable<Out> {
    const { reorder, strict, live, time } = this.#settings
    const error = (this.warnings.inputError = new HeldError())
    const stages = [
      ...(reorder ? [new ReorderStage(reorder, error)] : []),
      ...(live ? [new Stage(observedBy(live), error)] : []),
      ...(time ? [new Stage(new WindowCheck(time, this.warnings), error)] : []),
      new Stage(analysis, error),
      new Stage(format, error),
    ]
    yield* join<Out>(this.#read(input), stages, error)
    if (strict && this.warnings.failsStrict)
      throw new TraceError('STRICT', 'strict mode: input was skipped or events were lost')
  }

  #read(input: Input): AsyncIterable<InputBatch> {
    if ('batches' in input) return input.batches
    const { sources, keepsOtherText = false, keepsText = false } = input
    const options = { warnings: this.warnings, keepsOtherText, keepsText, isRecord }
    return sources.length === 1 ? batchesOf(sources[0]!, options) : mergeByTime(sources, options)
  }
}

function observedBy(live: LiveTrace): Step<InputBatch, InputBatch> {
  return eachBatch(batch => {
    if (batch.kind === 'events') live.observe(batch.events)
    return batch
  })
}
