import type { Tier } from './rows/row.js'

const PATTERN = /^(?:\*|!?[A-Za-z_$][\w$]*\.(?:\*|[A-Za-z_$][\w$]*))$/

/** An event name, `noun.*`, `*`, or one of the first two behind `!`. */
export function isPattern(pattern: unknown): pattern is string {
  return typeof pattern === 'string' && PATTERN.test(pattern)
}

export function isWildcard(pattern: string): boolean {
  return pattern.endsWith('*') || pattern.startsWith('!')
}

/** What `next.is` answers. */
export function covers(pattern: string, event: string): boolean {
  if (pattern.startsWith('!')) return !covers(pattern.slice(1), event)
  return pattern.endsWith('*') ? event.startsWith(pattern.slice(0, -1)) : pattern === event
}

/** Whether a hook on `pattern` hears `event`. Some events are too sensitive to be caught by a wildcard. */
export function selects(pattern: string, event: string, tier: Tier): boolean {
  if (pattern === event) return true
  if (!covers(pattern, event) || event === 'tool.run') return false
  if (event === 'ui.key') return tier === 'prepend' || tier === 'append'
  return !event.startsWith('telemetry.') || pattern === 'telemetry.*' || tier === 'builtin'
}
