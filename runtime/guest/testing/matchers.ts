import { matchesText, type Class } from './asymmetric.js'
import { diff } from './diff.js'
import { equals, isObject, type Fields, type Mode } from './equality.js'
import { format } from './format.js'

/** The texts are functions because a check that holds should not pay for them. */
export interface Verdict {
  pass: boolean
  expected(): string
  /** By default, the received value. */
  received?(): string
  /** Follows the two values when the check fails without `.not`. */
  detail?(): string | undefined
}

/** What `toThrow` is given in place of the received value. */
export type Outcome = { threw: true; error: unknown } | { threw: false }

type Matcher<Args extends unknown[]> = (received: unknown, ...args: Args) => Verdict

const comparing =
  (mode: Mode): Matcher<[expected: unknown]> =>
  (received, expected) => ({
    pass: (mode !== 'subset' || isObject(received)) && equals(received, expected, mode),
    expected: () => format(expected),
    detail: () => diff(received, expected, mode),
  })

const being =
  (text: string, test: (received: unknown) => boolean): Matcher<[]> =>
  (received) => ({
    pass: test(received),
    expected: () => text,
  })

/** A matcher of one argument, which the failure shows after `words`. */
const relating =
  <Arg>(words: string, test: (received: never, arg: Arg) => boolean): Matcher<[Arg]> =>
  (received, arg) => ({ pass: test(received as never, arg), expected: () => words + format(arg) })

function itemsOf(received: unknown): unknown[] {
  return typeof Object(received)[Symbol.iterator] === 'function' ? [...(received as Iterable<unknown>)] : []
}

function contains(received: unknown, item: unknown): boolean {
  if (typeof received === 'string') return typeof item === 'string' && received.includes(item)
  return itemsOf(received).includes(item)
}

function lookUp(root: unknown, path: string | readonly PropertyKey[]): { value: unknown } | undefined {
  let value = root
  for (const key of Array.isArray(path) ? path : String(path).split('.')) {
    if (value === null || value === undefined || !(key in Object(value))) return undefined
    value = (value as Fields)[key]
  }
  return { value }
}

function isExpectedError(error: unknown, expected: unknown): boolean {
  if (expected === undefined) return true
  if (typeof expected === 'function') return error instanceof expected
  const message = isObject(error) ? error.message : String(error)
  if (typeof expected === 'string' || expected instanceof RegExp) return matchesText(message, expected)
  return isObject(expected) && typeof message === 'string' && expected.message === message
}

const isText = (value: unknown): value is string => typeof value === 'string'

type Quantity = number | bigint

export const MATCHERS = {
  toBe: (received: unknown, expected: unknown): Verdict => ({
    pass: Object.is(received, expected),
    expected: () => format(expected),
    detail: () =>
      isObject(received) && equals(received, expected, 'strict')
        ? 'They have the same contents but are two objects: toEqual compares contents.'
        : diff(received, expected, 'strict'),
  }),
  toEqual: comparing('loose'),
  toStrictEqual: comparing('strict'),
  toMatchObject: comparing('subset'),

  toContain: relating('containing ', contains),
  toContainEqual: relating('containing ', (received, item: unknown) =>
    itemsOf(received).some((each) => equals(each, item, 'loose')),
  ),

  toHaveLength(received: unknown, length: number): Verdict {
    const found = lookUp(received, ['length'])
    return {
      pass: found !== undefined && found.value === length,
      expected: () => `length ${format(length)}`,
      received: () => (found ? `length ${format(found.value)}` : `${format(received)}, which has no length`),
    }
  },

  toHaveProperty(received: unknown, path: string | readonly PropertyKey[], ...value: [unknown?]): Verdict {
    const found = lookUp(received, path)
    return {
      pass: found !== undefined && (value.length === 0 || equals(found.value, value[0], 'loose')),
      expected: () => `property ${format(path)}${value.length === 0 ? '' : ` = ${format(value[0])}`}`,
    }
  },

  toBeUndefined: being('undefined', (received) => received === undefined),
  toBeDefined: being('defined', (received) => received !== undefined),
  toBeNull: being('null', (received) => received === null),
  toBeTruthy: being('truthy', (received) => Boolean(received)),
  toBeFalsy: being('falsy', (received) => !received),
  toBeNaN: being('NaN', Number.isNaN),

  toBeGreaterThan: relating('> ', (received, bound: Quantity) => received > bound),
  toBeGreaterThanOrEqual: relating('>= ', (received, bound: Quantity) => received >= bound),
  toBeLessThan: relating('< ', (received, bound: Quantity) => received < bound),
  toBeLessThanOrEqual: relating('<= ', (received, bound: Quantity) => received <= bound),

  toMatch: relating<string | RegExp>('', matchesText),
  toStartWith: relating('starting with ', (text: unknown, start: string) => isText(text) && text.startsWith(start)),
  toEndWith: relating('ending with ', (text: unknown, end: string) => isText(text) && text.endsWith(end)),

  toBeInstanceOf: (received: unknown, type: Class): Verdict => ({
    pass: typeof type === 'function' && received instanceof type,
    expected: () => `an instance of ${typeof type === 'function' ? type.name : format(type)}`,
  }),

  toThrow(received: unknown, expected?: string | RegExp | Class | { message: string }): Verdict {
    const outcome = received as Outcome
    return {
      pass: outcome.threw && isExpectedError(outcome.error, expected),
      expected: () => (expected === undefined ? 'a throw' : format(expected)),
      received: () => (outcome.threw ? format(outcome.error) : 'nothing thrown'),
    }
  },
}
