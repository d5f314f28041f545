// The general parser for one line of text. The fast scanner must give the same events.
import { timedEvent } from '../model/events.js'
import type { EventPrefix, TimedEvent } from '../model/events.js'
import type { Body } from './body.js'
import { findEventKind, findOtherKind } from './events/index.js'
import { withoutPasteMarks, withoutPrintkPrefix } from './framing.js'
import { readUnknownPairs } from './payload.js'

/** A line as the tracer printed it, without what the kernel log or a web page added. */
export function cleanLine(text: string): string {
  return withoutPrintkPrefix(withoutPasteMarks(text))
}

/** Undefined if the event is a known one and its payload does not parse. */
export function eventOf(prefix: EventPrefix, { name, payload, fieldText }: Body): TimedEvent | undefined {
  const kind = findEventKind(name)
  if (!kind) return otherEventOf(prefix, name, payload, readUnknownPairs(payload), fieldText)
  const args = kind.spec.parse(payload)
  return args && timedEvent(kind, prefix.ts, prefix.cpu, prefix, prefix.context, args)
}

export function otherEventOf(
  prefix: EventPrefix,
  name: string,
  text: string,
  args: Record<string, string> = {},
  fieldText: string = text,
): TimedEvent {
  const kind = findOtherKind(name, text)
  const printed = { name, text, args }
  return timedEvent(kind, prefix.ts, prefix.cpu, prefix, prefix.context, kind.spec.parse(fieldText), printed)
}
