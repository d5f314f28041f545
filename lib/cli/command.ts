import type { OptionTable, SettingsOf } from '../api/options/kinds.js'
import type { RunSettings } from '../model/settings.js'
import type { Session } from './session.js'

export interface Command<Table extends OptionTable = OptionTable> {
  /** Empty for the main command. */
  readonly name: string
  /** A few words for the list of commands. */
  readonly purpose: string
  /** Its own flags. The flags for input and output are added to every command. */
  readonly options: Table
  /** Whether it traces this machine in place of reading files. */
  readonly isAlwaysLive?: boolean
  /** Whether it gives reasons for stalls, so that a live run records the evidence for them. */
  readonly wantsEvidence?: boolean
  readonly examples: readonly string[]
  /** Gives the bytes to write. Code that only this command needs is imported here, so that the others start quickly. */
  run(settings: SettingsOf<Table> & RunSettings, session: Session): Promise<AsyncIterable<Buffer>>
}

/** Lets TypeScript work out the type of `settings` from the options. */
export function defineCommand<Table extends OptionTable>(command: Command<Table>): Command {
  return command as Command
}
