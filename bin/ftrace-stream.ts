#!/usr/bin/env node
import { readFileSync } from 'node:fs'
import yargs from 'yargs'
import type { Argv } from 'yargs'
import type { Command } from '../lib/cli/command.js'
import { convert } from '../lib/cli/convert.js'
import { criticalPath } from '../lib/cli/critical-path.js'
import { events } from '../lib/cli/events.js'
import { Flags, usageError } from '../lib/cli/flags.js'
import { record } from '../lib/cli/record.js'
import { complain, NoInput, Session } from '../lib/cli/session.js'
import { summary } from '../lib/cli/summary.js'
import { TraceError } from '../lib/errors.js'

const SUBCOMMANDS: readonly Command[] = [summary, criticalPath, record, events]
const INPUTS =
  'FILE is ftrace text, systrace HTML, atrace or hitrace output, or a trace-cmd report, plain or gzipped. ' +
  'No FILE, or -, is standard input. Several are merged by time.'

const invocation = ({ name }: Command): string => `ftrace-stream${name ? ` ${name}` : ''}`

function usageOf(command: Command): string {
  const lines = (command === convert ? [convert, ...SUBCOMMANDS] : [command]).map(
    listed => `${invocation(listed)} ${listed.operands}`.padEnd(39) + listed.summary,
  )
  return [lines.join('\n'), ...(command.operands ? [INPUTS] : [])].join('\n\n')
}

function parserFor(command: Command, args: readonly string[]): Argv {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
    version: string
  }
  const parser = yargs(args)
    .parserConfiguration({
      'parse-positional-numbers': false,
      'parse-numbers': false,
      'dot-notation': false,
      'camel-case-expansion': false,
      'boolean-negation': false,
    })
    .locale('en')
    .usage(usageOf(command))
    .options(command.flags)
    .version(version)
    .alias('help', 'h')
    .strictOptions()
    .fail((message: string) => {
      throw usageError(message)
    })
  for (const example of command.examples) parser.example([[example]])
  return parser
}

async function main(args: readonly string[]): Promise<void> {
  if (args[0] === 'help') args = [...args.slice(1), '--help']
  const command = SUBCOMMANDS.find(({ name }) => name === args[0]) ?? convert
  const parser = parserFor(command, command === convert ? args : args.slice(1))
  try {
    // yargs would take --strict=yes for false.
    const valued = args.find(arg => command.flags[/^--([\w-]+)=/.exec(arg)?.[1] ?? '']?.type === 'boolean')
    if (valued) throw usageError(`${valued.split('=', 1).join('')} takes no value`)
    const argv = parser.parseSync()
    await new Session(new Flags(argv, argv._.map(String))).run(command)
  } catch (error) {
    if (error instanceof NoInput) parser.showHelp()
    else if (error instanceof TraceError) complain(`${error.message}. See ${invocation(command)} --help`)
    else throw error
    process.exitCode = 2
  }
}

await main(process.argv.slice(2))
