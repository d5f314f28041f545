import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

/** The program that the environment variable names, or else the first of `names` on PATH. */
export function findProgram(variable, names) {
  const onPath = names.flatMap(name => process.env.PATH.split(delimiter).map(folder => join(folder, name)))
  const path = process.env[variable] || onPath.find(path => existsSync(path))
  if (!path) throw new Error(`no ${names[0]} on PATH. Install it, or set ${variable} to its path`)
  return path
}

export function launchChromium() {
  const executablePath = findProgram('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome'])
  return chromium.launch({ executablePath, args: ['--disable-background-networking'] })
}
