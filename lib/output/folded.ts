import type { WeightedStack } from '../analyze/path/stacks.js'
import { printable } from './text.js'

/** One line for each stack: its frames joined by semicolons, a space, and its weight. */
export function foldStacks(stacks: readonly WeightedStack[]): string {
  const frame = (name: string): string => printable(name).replaceAll(';', '\\x3b').trim() || '(unnamed)'
  return stacks
    .map(({ stack, dur }) => `${stack.map(frame).join(';')} ${dur}\n`)
    .sort()
    .join('')
}
