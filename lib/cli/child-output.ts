// The output of another program, as input.
import { spawn } from 'node:child_process'
import { readStream } from '../input/sources.js'
import type { Bytes } from '../input/sources.js'

export interface Ending {
  /** Set if the program could not be started. */
  readonly error: Error | undefined
  /** How it failed, as in "exit status 1". Undefined if it did not. */
  readonly failure: string | undefined
  /** The last lines of its standard error, as one. */
  readonly complaint: string
  readonly hadOutput: boolean
}

const MAX_COMPLAINT_LENGTH = 400

/** Runs it without a shell. It is killed when `signal` is aborted, and does not get the terminal's Ctrl-C itself. */
export async function* outputOf(
  [program, ...args]: readonly [string, ...string[]],
  stdin: number | 'ignore',
  signal: AbortSignal,
  onEnd: (ending: Ending) => void,
): Bytes {
  signal.throwIfAborted()
  const child = spawn(program, args, { stdio: [stdin, 'pipe', 'pipe'], detached: stdin === 'ignore' })
  let [complaint, hadOutput] = ['', false]
  let error: Error | undefined
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(-MAX_COMPLAINT_LENGTH)
  })
  child.on('error', (reason: Error) => (error = reason))
  const closed = new Promise(resolve => child.on('close', resolve))
  signal.addEventListener('abort', () => child.kill('SIGKILL'))
  for await (const chunk of readStream(child.stdout!, signal)) {
    hadOutput = true
    yield chunk
  }
  await closed
  signal.throwIfAborted()
  const failure = child.signalCode ?? (child.exitCode === 0 ? undefined : `exit status ${child.exitCode}`)
  onEnd({ error, failure, complaint: complaint.trim().replace(/\s*\n\s*/g, '; '), hadOutput })
}
