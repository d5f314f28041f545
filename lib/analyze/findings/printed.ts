import { encodeRows } from '../../output/ndjson/encoder.js'
import { recordsOf } from './diagnosed.js'
import type { Diagnosed } from './diagnosed.js'
import { diagnosisMarkdown } from './markdown.js'
import { outlineOf } from './outline.js'
import type { OutlineStyle } from './outline.js'
import { diagnosisText } from './text.js'

export function printed(
  diagnosed: Diagnosed,
  format: 'text' | 'markdown' | 'json',
  style: OutlineStyle & { width: number },
): string {
  if (format === 'json') return String(encodeRows(recordsOf(diagnosed)))
  const outline = outlineOf(diagnosed, style)
  const showsAll = style.top !== undefined
  return format === 'markdown' ? diagnosisMarkdown(outline, showsAll) : diagnosisText(outline, style.width, !showsAll)
}
