// The yargs wiring: it finds the command, parses its flags and prints the help.
import { existsSync } from 'node:fs'
import yargs from 'yargs'
import { Parser } from 'yargs/helpers'
import type { Argv, Options as YargsOptions } from 'yargs'
import type { OptionTable } from '../api/options/kinds.js'
import { TraceError, usageError } from '../model/errors.js'
import type { Command } from './command.js'
import { COMMANDS, MAIN_COMMAND } from './commands/index.js'
import { flagsGiven, readFlags, yargsOptions } from './flags.js'
import { LIVE_OPTIONS, SESSION_OPTIONS } from './session-options.js'
import type { SessionSettings } from './session-options.js'
import type { Invocation } from './session.js'

const INPUTS =
  'FILE is ftrace, atrace or hitrace text, systrace HTML or a Perfetto trace, also\n' +
  'gzipped or zipped; or a trace.dat or perf.data, or their text. No FILE, or -, is\n' +
  'standard input. Several are merged by time, as parts of one recording.'
const PURPOSE_COLUMN = 39
const COMMAND_LIKE = /^[a-z][\w-]{2,}$/i
const PROGRAM_LIKE = /^[a-z][\w-]*$/i
const PARSING = {
  'parse-positional-numbers': false,
  'parse-numbers': false,
  'dot-notation': false,
  'camel-case-expansion': false,
  'boolean-negation': false,
  'populate--': true,
}

export class CommandLine {
  /** The main command, until yargs has found another. */
  command: Command = MAIN_COMMAND
  readonly #args: readonly string[]
  readonly #version: string

  constructor(args: readonly string[], version: string) {
    this.#args = args[0] === 'help' ? [...args.slice(1), '--help'] : args
    this.#version = version
  }

  /** Throws a TraceError if the arguments are wrong. For --help and --version, yargs prints and exits. */
  parse(): Invocation {
    const command = (this.command = findCommand(this.#args))
    refuseValuesOfSwitches(this.#args, yargsOptions(optionsOf(command)))
    const argv = this.#commandParser().parseSync()
    const settings = readFlags(command.options, argv)
    const session: SessionSettings = readFlags(SESSION_OPTIONS, argv)
    const operands = argv._.slice(command.name ? 1 : 0).map(String)
    const afterDashes = ((argv['--'] ?? []) as unknown[]).map(String)

    if (command.isAlwaysLive || session.live) {
      if (operands.length > 0)
        throw usageError(`a live trace reads no files. Use -o FILE for the output, or -- before a command to trace`)
      const evidence = command.wantsEvidence && session.evidence !== false
      return { command, settings, session: { ...session, live: true, evidence }, files: [], tracedCommand: afterDashes }
    }
    const [liveFlag] = flagsGiven(LIVE_OPTIONS, argv)
    if (liveFlag === '--events' && 'event' in command.options)
      throw usageError('--events needs --live. To choose among the events of a file, use --event')
    if (liveFlag) throw usageError(`${liveFlag} needs --live`)
    const [program = ''] = afterDashes
    if (PROGRAM_LIKE.test(program) && !existsSync(program))
      throw new TraceError('READ_FAILED', `cannot read ${program}: no such file. To trace it as a command, add --live`)
    const misplaced = operands.find(word => COMMANDS.some(({ name }) => name && name === word) && !existsSync(word))
    if (misplaced) throw usageError(`the command comes before the files: ftrace-stream ${misplaced} FILE`)
    return { command, settings, session, files: [...operands, ...afterDashes], tracedCommand: [] }
  }

  showHelp(): void {
    this.#commandParser().showHelp()
  }

  #commandParser(): Argv {
    const { command } = this
    return newParser(this.#args)
      .usage(usageOf(command))
      .options(yargsOptions(optionsOf(command)))
      .epilog(`Examples:\n${command.examples.join('\n')}`)
      .version(this.#version)
      .alias('help', 'h')
      .strictOptions()
      .fail((message: string) => {
        throw usageError(message + unknownFlagHint(/^Unknown argument: (.*)/.exec(message)?.[1], command))
      })
  }
}

/** To find the command in `-qo events summary`, yargs must know which flags of any command take a value. */
function findCommand(args: readonly string[]): Command {
  const flags = Object.entries(yargsOptions(Object.assign({}, ...COMMANDS.map(optionsOf)) as OptionTable))
  const switches = flags.flatMap(([name, { type, alias = [] }]) => (type === 'boolean' ? [name, alias].flat() : []))
  const { _: words } = Parser([...args], { boolean: [...switches, 'help', 'h', 'version'], configuration: PARSING })
  const word = String(words[0] ?? '')
  const named = COMMANDS.find(({ name }) => name === word)
  if (!named && COMMAND_LIKE.test(word) && !existsSync(word)) refuseIfLikeCommand(word)
  return named ?? MAIN_COMMAND
}

/** Suggests a command for a typo. If the main parser knew the commands, yargs would lay out the help on every run. */
function refuseIfLikeCommand(word: string): void {
  const parser = newParser([word]).recommendCommands()
  for (const { name } of COMMANDS) if (name) parser.command(name, '')
  parser.fail((hint: string) => {
    throw usageError(`"${word}" is no command or file. ${hint}`)
  })
  parser.parseSync()
}

/** Names the commands that have this flag, or else this command's flags that begin like it. Empty if there are none. */
function unknownFlagHint(flag: string | undefined, command: Command): string {
  if (flag === undefined) return ''
  const takers = COMMANDS.filter(({ options }) => Object.hasOwn(yargsOptions(options), flag))
  if (takers.length > 0) return `. --${flag} is for ${takers.map(({ name }) => name || 'the main command').join(', ')}`
  const alike = Object.keys(yargsOptions(optionsOf(command))).filter(
    name => flag.length > 1 && (name.startsWith(flag) || flag.startsWith(name)),
  )
  return alike.length > 0 ? `. Try ${alike.map(name => `--${name}`).join(' or ')}` : ''
}

function optionsOf(command: Command): OptionTable {
  return { ...command.options, ...SESSION_OPTIONS }
}

function newParser(args: readonly string[]): Argv {
  return yargs(args).locale('en').parserConfiguration(PARSING)
}

function usageOf(command: Command): string {
  const synopses = (command.name ? [command] : COMMANDS).map(({ name, isAlwaysLive, purpose }) => {
    const words = ['ftrace-stream', name, isAlwaysLive ? '[-- COMMAND]' : '[FILE...]']
    return words.filter(Boolean).join(' ').padEnd(PURPOSE_COLUMN) + purpose
  })
  return [synopses.join('\n'), ...(command.isAlwaysLive ? [] : [INPUTS])].join('\n\n')
}

/** yargs would take --strict=yes for false. */
function refuseValuesOfSwitches(args: readonly string[], flags: Record<string, YargsOptions>): void {
  for (const arg of args) {
    if (arg === '--') return
    const name = /^--([\w-]+)=/.exec(arg)?.[1] ?? ''
    if (flags[name]?.type === 'boolean') throw usageError(`--${name} takes no value`)
  }
}
