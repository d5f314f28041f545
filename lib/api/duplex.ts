// A pipeline as one native `node:stream` Duplex. Pumpify's own stream is not one, and drops its output on an error.
import { Duplex, PassThrough } from 'node:stream'
import type { Readable } from 'node:stream'
import { inspect } from 'node:util'
import type { InputBatch } from '../model/batches.js'
import { TraceError } from '../model/errors.js'
import { isTimed } from '../model/events.js'
import type { TraceEvent } from '../model/events.js'
import { MAX_BATCH } from '../model/limits.js'
import { checkEvent } from '../parse/check-event.js'
import { addOrFold, takeOpenStack } from '../parse/stack-lines.js'
import type { Input, TextInput } from '../pipeline/pipeline.js'

/** A native Duplex with typed `for await`. If it were an interface, Node's types for `pipeline` would take it for bytes. */
export type StreamOf<Output> = AsyncIterable<Output> & Duplex

interface StreamOptions {
  readonly gives: 'bytes' | 'objects'
  readonly signal: AbortSignal | undefined
}

/** Chunks of bytes, or batches of objects, which the stream gives one at a time. */
type Results = AsyncIterable<Buffer | readonly object[]>

/** A stream that takes the bytes of a trace. */
export function fromBytes(options: StreamOptions, run: (input: TextInput) => Results): Duplex {
  const inbox = new PassThrough()
  return duplexOf(inbox, chunk => Buffer.from(chunk as Buffer), run({ sources: [{ bytes: inbox }] }), options)
}

/** A stream that takes `TraceEvent` objects. An invalid one ends it with an error, after the output for the earlier ones. */
export function fromEvents(options: StreamOptions, run: (input: Input) => Results): Duplex {
  const inbox = new PassThrough({ objectMode: true, highWaterMark: MAX_BATCH })
  let count = 0
  const copy = (given: unknown): TraceEvent | TraceError => {
    count++
    return checkEvent(given) ?? badEvent(count, given)
  }
  return duplexOf(inbox, copy, run({ batches: batchesOf(inbox) }), options)
}

function badEvent(number: number, given: unknown): TraceError {
  if (given instanceof Uint8Array)
    return new TraceError('BAD_EVENT', 'this stream takes events, not bytes. Put parseEvents() before it')
  const shown = inspect(given, { breakLength: Infinity, compact: true })
  return new TraceError('BAD_EVENT', `object ${number} is no valid event: ${shown}`)
}

/** Each batch is all the events that are waiting. */
async function* batchesOf(inbox: Readable): AsyncIterable<InputBatch> {
  let events: TraceEvent[] = []
  let failure: TraceError | undefined
  for await (const first of inbox) {
    let next = first as TraceEvent | TraceError | null
    for (let count = 1; next !== null && !(next instanceof TraceError); count++) {
      addOrFold(events, next)
      next = count < MAX_BATCH ? (inbox.read() as typeof next) : null
    }
    if ((failure = next ?? undefined)) break
    const openStack = takeOpenStack(events)
    yield* batchOf(events)
    events = openStack
  }
  yield* batchOf(events)
  if (failure) throw failure
}

function batchOf(events: TraceEvent[]): InputBatch[] {
  return events.length > 0 ? [{ kind: 'events', events, timeUnit: events.find(isTimed)?.time_unit }] : []
}

/** What is written goes into `inbox` as a copy, because a writer may reuse its buffer or object after the callback. */
function duplexOf(inbox: PassThrough, copy: (chunk: unknown) => unknown, run: Results, options: StreamOptions): Duplex {
  const results = run[Symbol.asyncIterator]()
  inbox.on('error', () => {})
  return new Duplex({
    signal: options.signal,
    writableObjectMode: inbox.writableObjectMode,
    readableObjectMode: options.gives === 'objects',
    // An error drops whatever the stream holds, so it fetches more only when the reader has taken everything.
    readableHighWaterMark: 0,
    read(): void {
      const give = ({ done, value }: IteratorResult<Buffer | readonly object[]>): void => {
        for (const item of done ? [null] : Buffer.isBuffer(value) ? [value] : value) this.push(item)
      }
      results
        .next()
        .then(give)
        .catch((error: Error) => this.destroy(error))
    },
    write(chunk: unknown, _encoding: string, done: () => void): void {
      if (!inbox.destroyed && inbox.write(copy(chunk))) done()
      else inbox.once('drain', done)
    },
    final(done: () => void): void {
      inbox.end()
      done()
    },
    destroy(error: Error | null, done: (error: Error | null) => void): void {
      inbox.destroy()
      results.return?.().catch(() => {})
      done(error)
    },
  })
}
