import { SingleBar } from 'cli-progress'
import type { Bytes, Source } from '../input/sources.js'
import { standardError } from './output.js'

/** For a format that is read twice: the share of the time that the first pass takes. */
const FIRST_PASS_SHARE = 0.1

/** A bar on stderr for files of known size. It leaves nothing behind. */
export class Progress {
  readonly #bar = new SingleBar({
    stream: standardError(),
    format: '{bar} {percentage}% of {megabytes} MB',
    barCompleteChar: '█',
    barIncompleteChar: '░',
    barsize: 30,
    clearOnComplete: true,
    stopOnComplete: true,
    // With other values, cli-progress would turn off the terminal's line wrap and handle signals itself.
    linewrap: true,
    gracefulExit: false,
  })

  constructor(totalBytes: number) {
    this.#bar.start(totalBytes, 0, { megabytes: Math.round(totalBytes / 1e6) })
  }

  watch(source: Source): Source {
    const bar = this.#bar
    const size = source.size ?? 0
    let [read, shown, firstPassShare] = [0, 0, 1]
    const show = (secondPassDone: number): void => {
      const done = Math.round(read * firstPassShare + size * (1 - firstPassShare) * secondPassDone)
      bar.increment(done - shown)
      shown = done
    }
    const bytes = async function* (): Bytes {
      for await (const chunk of source.bytes) {
        read += chunk.length
        show(0)
        yield chunk
      }
    }
    const addSecondPass = (): typeof show => {
      firstPassShare = FIRST_PASS_SHARE
      return show
    }
    return { ...source, bytes: bytes(), addSecondPass }
  }

  stop(): void {
    this.#bar.stop()
  }
}
