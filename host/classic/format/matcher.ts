import { messageOf } from '../../../runtime/base/errors.js'
import type { Dialect } from './dialects.js'

/** A matcher of any dialect. The names are tried on a target and its aliases, the pattern on the target alone. */
export interface HookMatcher {
  names: readonly string[]
  pattern?: RegExp
  /** Why it is no regular expression. The names count all the same. */
  fault?: string
}

const EVERYTHING = new Set(['', '*', '.*'])
const PLAIN_LIST = /^[\w\- ,|]+$/

export function fitsEverything(matcher: string): boolean {
  return EVERYTHING.has(matcher.trim())
}

/** Gives `undefined` for a matcher that fits everything. */
export function parseMatcher(written: string, dialect: Dialect): HookMatcher | undefined {
  const text = written.trim()
  if (fitsEverything(text)) return undefined
  if (dialect.matchesNamesExactly) {
    return PLAIN_LIST.test(text) ? { names: tidy(text.split(/[|,]/)) } : withPattern([], text)
  }
  const names = /^[\^(]/.test(text) ? [text] : tidy(alternativesOf(text))
  if (names.some(fitsEverything)) return undefined
  return names.length === 0 ? { names } : withPattern(names, names.join('|'))
}

function withPattern(names: string[], source: string): HookMatcher {
  try {
    return { names, pattern: new RegExp(source) }
  } catch (error) {
    return { names, fault: messageOf(error) }
  }
}

function tidy(entries: string[]): string[] {
  return entries.map((entry) => entry.trim()).filter(Boolean)
}

/** Splits at each `|` that is not escaped and stands outside brackets and parentheses. */
function alternativesOf(text: string): string[] {
  const entries: string[] = []
  let start = 0
  let depth = 0
  let isInClass = false
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '\\') at++
    else if (isInClass) isInClass = char !== ']'
    else if (char === '[') isInClass = true
    else if (char === '(') depth++
    else if (char === ')') depth--
    else if (char === '|' && depth === 0) {
      entries.push(text.slice(start, at))
      start = at + 1
    }
  }
  return [...entries, text.slice(start)]
}
