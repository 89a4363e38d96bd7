import type { Fields } from './rows/row.js'

/** Longer text is not searched: the hook runs, and decides for itself. */
const LONGEST_SEARCHED = 65_536

/**
 * A hook as the world outside its realm knows it. A regular expression can backtrack without end, so it runs only
 * inside the realm; here it is `undefined`, which may match anything that is present.
 */
export interface Registration {
  pattern: string
  matcher?: Fields | undefined
  hasCatch: boolean
}

export interface MatchRules {
  matchesArrayItems: boolean
  /** Only a realm searches an event's arrays, because only there is the work on a budget. Elsewhere they may match. */
  isInRealm?: boolean
  /** Other names of the event's tool. */
  aliases?: readonly string[] | undefined
}

function fits(wanted: unknown, value: unknown, rules: MatchRules): boolean {
  if (wanted === value) return value !== undefined
  if (Array.isArray(wanted)) return wanted.some((option) => fits(option, value, rules))
  if (value === undefined) return false
  if (wanted === undefined) return true
  // On the host's thread, an event may still hold what its hooks will see as text.
  if (value instanceof Date) return fits(wanted, value.toJSON(), rules)
  if (rules.matchesArrayItems && Array.isArray(value)) return !rules.isInRealm || fitsAnItem(wanted, value, rules)
  if (typeof wanted !== 'object' || wanted === null) return false
  if (wanted instanceof RegExp) {
    const text = textOf(value)
    return text.length > LONGEST_SEARCHED || wanted.test(text)
  }
  return (
    typeof value === 'object' && value !== null && firstMiss(wanted as Fields, value as Fields, rules) === undefined
  )
}

/** Arrays may nest, and may hold themselves. */
function fitsAnItem(wanted: unknown, list: unknown[], rules: MatchRules): boolean {
  const lists = new Set([list])
  for (const items of lists) {
    for (const item of items) {
      if (Array.isArray(item)) lists.add(item)
      else if (fits(wanted, item, rules)) return true
    }
  }
  return false
}

/** An event's own `toString` field must not keep a guard from running. */
function textOf(value: unknown): string {
  try {
    return String(value)
  } catch {
    return '[object Object]'
  }
}

function firstMiss(matcher: Fields, fields: Fields, rules: MatchRules): string | undefined {
  for (const key in matcher) if (!Object.hasOwn(fields, key) || !fits(matcher[key], fields[key], rules)) return key
  return undefined
}

/** Events about one plugin's element or site, which a matcher without `plugin` hears for its own plugin alone. */
const OWNED = new Set(['ui.press', 'ui.input', 'ui.select', 'ui.focus', 'ui.key', 'ui.render'])

/** The first field of `input` that keeps a hook of `plugin` from running, or undefined if it runs. */
export function missedField(
  matcher: Fields | undefined,
  event: string,
  input: Fields,
  plugin: string,
  rules: MatchRules,
): string | undefined {
  if (OWNED.has(event)) {
    if (matcher?.plugin === '*') return firstMiss(matcher, { ...input, plugin: '*' }, rules)
    const namesPlugin = matcher !== undefined && 'plugin' in matcher
    if (!namesPlugin && input.plugin !== undefined && input.plugin !== plugin) return 'plugin'
  }
  if (!matcher) return undefined
  const missed = firstMiss(matcher, input, rules)
  if (missed === undefined || !rules.aliases) return missed
  const field = 'tool_name' in input && event.startsWith('classic.') && !('tool' in input) ? 'tool_name' : 'tool'
  const fitsAlias = (alias: string): boolean => firstMiss(matcher, { ...input, [field]: alias }, rules) === undefined
  return rules.aliases.some(fitsAlias) ? undefined : missed
}
