import { Refusal } from '../rows/row.js'

export const TREE_LIMITS = { depth: 32, nodes: 20_000, textChars: 100_000 } as const

/** Says what is wrong with a value, as the rest of a sentence that names it, or nothing if it is right. */
export type Check = (value: unknown) => string | undefined

export function refuse(reason: string): never {
  throw new Refusal(reason)
}

/** A mod's text for use in a message: short, and with nothing that a terminal would obey. */
export function quote(text: string): string {
  return JSON.stringify(text.slice(0, 80)).replace(/\p{Cc}/gu, '\ufffd')
}

export function must(expected: string, holds: (value: unknown) => boolean): Check {
  return (value) => (holds(value) ? undefined : `must be ${expected}`)
}

export function oneOf(...values: readonly unknown[]): Check {
  return must(`one of ${values.join(', ')}`, (value) => values.includes(value))
}

export function isWithin(value: unknown, min: number, max: number): value is number {
  return typeof value === 'number' && value >= min && value <= max
}

export function wholeNumber(min: number, max: number): Check {
  return must(`a whole number from ${min} to ${max}`, (value) => isWithin(value, min, max) && Number.isInteger(value))
}

export function matching(expected: string, pattern: RegExp): Check {
  return must(expected, (value) => typeof value === 'string' && pattern.test(value))
}

const CONTROL_CHARACTER = /[^\P{Cc}\t\n\r]/u

/** A string that a surface shows, which therefore may hold no escape sequence. */
export function text(maxChars = Infinity): Check {
  return (value) => {
    if (typeof value !== 'string') return 'must be a string'
    if (value.length > maxChars) return `is longer than ${maxChars} characters`
    return CONTROL_CHARACTER.test(value) ? 'holds a control character' : undefined
  }
}

export const anyText = text()
export const flag = must('a boolean', (value) => typeof value === 'boolean')
export const onlyTrue = must('true or absent', (value) => value === true)

const RESERVED_KEYS = new Set(['__proto__', 'constructor', 'prototype'])

/** The JSON that a Client is given or posts, held to the limits of a tree. */
export const clientData: Check = (data) => {
  let values = 0
  let chars = 0
  const check = (value: unknown, depth: number): string | undefined => {
    if (depth > TREE_LIMITS.depth) return `is deeper than ${TREE_LIMITS.depth}`
    if (++values > TREE_LIMITS.nodes) return `holds more than ${TREE_LIMITS.nodes} values`
    if (typeof value === 'string') chars += value.length
    if (chars > TREE_LIMITS.textChars) return `holds more than ${TREE_LIMITS.textChars} characters`
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return undefined
    if (Number.isFinite(value)) return undefined
    if (typeof value !== 'object') return `holds ${typeof value === 'number' ? value : typeof value}, which JSON lacks`
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (typeof key === 'string' && RESERVED_KEYS.has(key)) return `holds the key "${key}"`
      if (typeof key === 'string') chars += key.length
      const problem = check(item, depth + 1)
      if (problem) return problem
    }
    return undefined
  }
  return check(data, 0)
}
