import { Asymmetric, equals } from './equality.js'
import { format } from './format.js'

export type Class = abstract new (...args: never[]) => unknown

/** `search` ignores `lastIndex`, so a global pattern answers the same each time. */
export function matchesText(received: unknown, pattern: unknown): boolean {
  if (typeof received !== 'string') return false
  return pattern instanceof RegExp ? received.search(pattern) >= 0 : received.includes(String(pattern))
}

const isPresent = (value: unknown): boolean => value !== null && value !== undefined

export const ASYMMETRIC_MATCHERS = {
  any: (type: Class | BigIntConstructor | SymbolConstructor): Asymmetric =>
    new Asymmetric(`Any<${type.name}>`, (received) => isPresent(received) && Object(received) instanceof type),

  anything: (): Asymmetric => new Asymmetric('Anything', isPresent),

  stringContaining: (part: string): Asymmetric =>
    new Asymmetric(`StringContaining ${format(part)}`, (received) => matchesText(received, String(part))),

  stringMatching: (pattern: string | RegExp): Asymmetric =>
    new Asymmetric(`StringMatching ${format(pattern)}`, (received) => matchesText(received, new RegExp(pattern))),

  objectContaining: (subset: object): Asymmetric =>
    new Asymmetric(`ObjectContaining ${format(subset)}`, (received) => equals(received, subset, 'subset')),

  arrayContaining: (items: readonly unknown[]): Asymmetric =>
    new Asymmetric(
      `ArrayContaining ${format(items)}`,
      (received) =>
        Array.isArray(received) && items.every((item) => received.some((each) => equals(each, item, 'loose'))),
    ),
}
