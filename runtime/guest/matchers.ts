import type { Fields } from '../contract/rows/row.js'
import { hooksError } from './host.js'

const MOST_LEVELS = 8
const MOST_NODES = 256
const LONGEST_TEXT = 65_536

/** Escapes and classes, which hold no quantifiers; brackets; and the quantifiers that repeat without bound. */
const REGEX_TOKENS = /\\.|\[(?:\\.|[^\]\\])*\]|\(|\)(?:[*+]|\{\d+,\})?|[*+]|\{\d+,\}/gs

/** Whether a group that repeats holds a repetition, which is how a short pattern comes to backtrack for ever. */
function hasNestedQuantifier(source: string): boolean {
  const groupsRepeat = [false]
  for (const token of source.match(REGEX_TOKENS) ?? []) {
    if (token === '(') groupsRepeat.push(false)
    else if (token[0] !== '\\' && token[0] !== '[') {
      const holdsRepetition = token[0] === ')' && groupsRepeat.pop()
      if (holdsRepetition && token !== ')') return true
      if (holdsRepetition || token !== ')') groupsRepeat[groupsRepeat.length - 1] = true
    }
  }
  return false
}

/** A checked copy of a matcher. With `forWorker`, each regular expression is `undefined`. */
export function copyMatcher(matcher: unknown, forWorker = false): Fields {
  let nodes = 0
  const refuse = (problem: string): never => {
    throw hooksError(`a matcher ${problem}`)
  }

  function copy(value: unknown, level: number): unknown {
    if (++nodes > MOST_NODES) refuse(`has more than ${MOST_NODES} values`)
    if (typeof value === 'string' && value.length > LONGEST_TEXT)
      refuse(`holds text of more than ${LONGEST_TEXT} characters`)
    if (value === null || typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
      return value
    if (typeof value !== 'object')
      return refuse(`cannot hold ${value === undefined ? 'undefined' : `a ${typeof value}`}`)
    if (value instanceof RegExp) {
      if (value.global || value.sticky) refuse(`cannot hold ${value}: the g and y flags keep state between events`)
      if (hasNestedQuantifier(value.source)) refuse(`cannot hold ${value}: it has a nested quantifier`)
      return forWorker ? undefined : new RegExp(value.source, value.flags)
    }
    if (level > MOST_LEVELS) refuse(`nests more than ${MOST_LEVELS} levels`)
    if (Array.isArray(value)) return Array.from(value, (item) => copy(item, level + 1))
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, copy(field, level + 1)]))
  }

  const isRecord =
    typeof matcher === 'object' && matcher !== null && !Array.isArray(matcher) && !(matcher instanceof RegExp)
  return isRecord ? (copy(matcher, 1) as Fields) : refuse('must be a plain object')
}
