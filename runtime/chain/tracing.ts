import { inspect, isDeepStrictEqual } from 'node:util'
import { shortened } from '../base/data.js'
import { mapText } from '../base/text.js'
import type { LinkTrace, Trace } from '../contract/reports.js'
import type { Fields } from '../contract/rows/row.js'
import type { Link } from './link.js'

const PREVIEW_CHARS = 200

export function traceLink(
  trace: Trace | undefined,
  link: Link,
  outcome: LinkTrace['outcome'],
  reason?: string,
): LinkTrace | undefined {
  if (!trace) return undefined
  const entry: LinkTrace = { plugin: link.name, outcome, ...(reason && { reason }), ms: 0, rewrites: [], calls: [] }
  trace.links.push(entry)
  return entry
}

export function rewritesOf(before: Fields, after: Fields, mask: (text: string) => string): LinkTrace['rewrites'] {
  // Masked before it is quoted or cut, since half of a secret would no longer be found; then again for keys and
  // numbers.
  const preview = (value: unknown): string => {
    const whole = inspect(mapText(value, mask), { depth: 4, breakLength: Infinity, maxStringLength: Infinity })
    return shortened(mask(whole), PREVIEW_CHARS)
  }
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .filter((field) => !isDeepStrictEqual(before[field], after[field]))
    .map((field) => ({ field: mask(field), from: preview(before[field]), to: preview(after[field]) }))
}
