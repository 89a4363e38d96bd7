import { CLAUDE_TOOL_NAMES } from '../../base/aliases.js'
import { didYouMean } from '../../base/suggest.js'
import type { Dialect } from './dialects.js'
import type { EventRule } from './events.js'

const PERMISSION_RULE = /(?:^|\|)(\w+)\((?!\?|\.\*\))[^()|]+\)(?=\||$)/g

/** Why a matcher, or one of its entries, can never fit. `hostTools` are the names that the host has declared. */
export function whyMatcherMisses(
  matcher: string,
  { target, values = [], matchesBaseName }: EventRule,
  dialect: Dialect,
  hostTools: readonly string[],
): string | undefined {
  if (matchesBaseName && /(?<!\^)\//.test(matcher))
    return 'it is tested against the name of a file, without its folder.'
  const isTool = target === 'tool_name'
  const builtIn = [...CLAUDE_TOOL_NAMES, ...Object.entries(dialect.toolAliases).flat(2)]
  const known = isTool ? [...hostTools, ...builtIn] : values
  if (isTool && [...matcher.matchAll(PERMISSION_RULE)].some(([, tool]) => known.includes(tool!))) {
    return `it is tested against the tool's name alone. Put a permission rule in the hook's "if".`
  }
  const plain = matcher.normalize('NFKC').trim()
  if (isTool && plain !== matcher.trim()) return `it holds look-alike characters. Write "${plain}".`
  const entries = matcher
    .replace(/^\^?\(([^()]*)\)\$?$/, '$1')
    .split(dialect.matchesNamesExactly ? /[|,]/ : '|')
    .map((entry) => entry.trim().replace(/^\^|\$$/g, ''))
  const isExact = dialect.matchesNamesExactly && /^[\w\- ,|]+$/.test(matcher)
  for (const entry of entries.filter((each) => /^[\w\- ,]+$/.test(each))) {
    if (known.some((name) => (dialect.matchesNamesExactly ? name === entry : name.includes(entry)))) continue
    if (isTool && /[ ,]/.test(entry)) return `"${entry}" is read as one name. Separate names with "|".`
    if (isTool && isExact && /^mcp__((?!__).)*(__)?$/.test(entry)) {
      return `"${entry}" is a server and no tool. Write "${entry.replace(/__$/, '')}__.*".`
    }
    const spelling = known.find((name) => name.toLowerCase() === entry.toLowerCase())
    if (spelling && !entries.includes(spelling)) return `"${entry}" misses "${spelling}": names are case-sensitive.`
    const guess = !spelling && !isTool && didYouMean(entry, known)
    if (guess) return `"${entry}" is no known ${target}.${guess}`
  }
  return undefined
}
