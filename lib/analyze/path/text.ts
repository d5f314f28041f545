// A wait or a chosen slice, for people: who held it up, as a tree with the longest first.
import type { Incomplete } from '../../model/records.js'
import { elapsed } from '../../model/time.js'
import { percent, threadLabel, timeText } from '../../output/text.js'
import { shortened, wrapped } from '../../output/wrap.js'
import type { TextStyle } from '../../output/wrap.js'
import type { TraceView } from '../../track/view.js'
import { functionName } from '../idle-waits.js'
import { frameLabel, framesOf } from '../walk/slice-stack.js'
import type { Stack } from '../walk/slice-stack.js'
import type { History } from '../walk/history.js'
import type { Link, Segment } from '../walk/segments.js'
import type { PathWriter, Stretch } from './analysis.js'

interface TreeLine {
  /** A line is printed as its state, its duration, and then the phrases of `place`. */
  readonly state: string
  readonly place: readonly string[]
  readonly depth: number
  readonly parent: TreeLine | undefined
  readonly children: Map<string, TreeLine>
  dur: number
}

/** A line that is deeper than this is indented no further, and shows its depth as a number. */
const MAX_INDENT = 12
/** Only this many of the innermost slices are shown. */
const MAX_SLICES = 4
const LINES_IN_BATCH = 512

export class TextWriter implements PathWriter<Buffer> {
  readonly skipsRuns: boolean = true
  readonly #style: TextStyle

  constructor(style: TextStyle) {
    this.#style = style
  }

  *stretch(stretch: Stretch, segments: Iterable<Segment[]>, view: TraceView): Iterable<Buffer[]> {
    const { root, start, end, sliceName, incomplete, history } = stretch
    const { width, timeOfDay } = this.#style
    const { duration, moment } = timeText(view.timeUnit)
    const total = elapsed(start, end)
    const headline = [
      threadLabel(root.comm && shortened(root.comm), root.tid),
      ...(sliceName === undefined
        ? [`waited ${duration(total)}`]
        : [`spent ${duration(total)}`, `in ${shortened(sliceName)}`]),
      `at ${timeOfDay?.(start) ?? moment(start)}`,
      ...(incomplete ? [`[${incomplete}]`] : []),
    ]
    const lines = [wrapped('', headline, width, 4)]

    for (const pending = shortestFirst(treeOf(segments, history)); pending.length > 0;) {
      const node = pending.pop()!
      const indent = '  '.repeat(Math.min(node.depth, MAX_INDENT)) + (node.depth > MAX_INDENT ? `[${node.depth}] ` : '')
      const lead = `${percent(node.dur, total).padStart(7)}  ${indent}`
      lines.push(wrapped(lead, [`${node.state} ${duration(node.dur)}`, ...node.place], width, lead.length + 4))
      for (const child of shortestFirst(node)) pending.push(child)
      if (lines.length >= LINES_IN_BATCH) yield [Buffer.from(lines.splice(0).join(''))]
    }
    yield [Buffer.from(`${lines.join('')}\n`)]
  }
}

function shortestFirst({ children }: TreeLine): TreeLine[] {
  return [...children.values()].sort((a, b) => b.dur - a.dur).reverse()
}

function treeOf(segments: Iterable<Segment[]>, history: History): TreeLine {
  const top: TreeLine = { state: '', place: [], depth: -1, parent: undefined, children: new Map(), dur: 0 }
  const nodes: TreeLine[] = []
  const nodeOfWaiter = new WeakMap<Link, TreeLine>()

  function childOf(link: Link, stack: Stack, incomplete: Incomplete | undefined): TreeLine {
    const parent = link.waiter ? nodeOfWaiter.get(link.waiter)! : top
    const { thread, facts, depth } = link
    const who = depth === 0 ? '' : `${threadLabel(thread.comm && shortened(thread.comm), thread.tid)} `
    const state = who + shortened(facts?.state ?? 'state unknown')
    const place = placeOf(link, stack, incomplete, history)
    const key = `${state}\0${place.join('\0')}`
    let node = parent.children.get(key)
    if (!node) {
      parent.children.set(key, (node = { state, place, depth, parent, children: new Map(), dur: 0 }))
      nodes.push(node)
    }
    return node
  }

  for (const batch of segments) {
    for (const { dur, link, stack, incomplete } of batch) {
      const unplaced: Link[] = []
      for (let waiter = link.waiter; waiter && !nodeOfWaiter.has(waiter); waiter = waiter.waiter) unplaced.push(waiter)
      for (const waiter of unplaced.reverse()) nodeOfWaiter.set(waiter, childOf(waiter, waiter.stack, undefined))
      childOf(link, stack, incomplete).dur += dur
    }
  }
  // Children are made after their parents, so going backwards adds each finished total to the one above.
  for (const node of nodes.reverse()) node.parent!.dur += node.dur
  return top
}

/** "in pwrite64", "at submit_bio_wait,", "254,0 WS 64 KiB" */
function placeOf({ facts }: Link, stack: Stack, incomplete: Incomplete | undefined, history: History): string[] {
  const frames = framesOf(stack)
  const names = frames.slice(-MAX_SLICES).map(frame => shortened(frameLabel(frame)))
  if (frames.length > MAX_SLICES) names.unshift('…')
  const phrases = names.map((name, index) => `${index === 0 ? 'in' : '>'} ${name}`)
  if (facts?.blocked_function !== undefined) phrases.push(`at ${shortened(functionName(facts.blocked_function))}`)
  const request = history.requests.label(facts?.io_id)
  const context = facts?.waker_context ?? 'task'
  if (request !== undefined) {
    if (phrases.length > 0) phrases.push(`${phrases.pop()},`)
    phrases.push(request)
  } else if (context !== 'task') phrases.push(shortened(`until ${context} ${facts?.waker_irq ?? ''}`.trimEnd()))
  if (incomplete === 'lost' || incomplete === 'evicted') phrases.push(`[${incomplete}]`)
  return phrases
}
