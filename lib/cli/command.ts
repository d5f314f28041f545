import type { FlagTable, Flags } from './flags.js'
import type { Session } from './session.js'

export interface Command {
  /** Undefined for the main command. */
  readonly name: string | undefined
  readonly operands: string
  readonly summary: string
  readonly flags: FlagTable
  readonly examples: readonly string[]
  /** The bytes to write. */
  run(flags: Flags, session: Session): AsyncIterable<Buffer> | Promise<AsyncIterable<Buffer>>
}

export interface CommandLine {
  readonly command: Command
  /** Throws a usage error if they are wrong. */
  readonly readFlags: () => Flags
}
