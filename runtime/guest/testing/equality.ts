/** `loose` ignores undefined properties, `strict` counts them and prototypes, `subset` ignores extra properties. */
export type Mode = 'loose' | 'strict' | 'subset'

/** Stands in an expected value for anything that passes its test. */
export class Asymmetric {
  readonly text: string
  readonly test: (received: unknown) => boolean

  constructor(text: string, test: (received: unknown) => boolean) {
    this.text = text
    this.test = test
  }
}

export type Fields = Record<string, unknown>
type Same = (received: unknown, expected: unknown) => boolean

export const isObject = (value: unknown): value is Fields => typeof value === 'object' && value !== null

/** Values of different kinds are never equal. As in Claude Code, all else (errors too) compares by enumerable keys. */
export function kindOf(value: object): 'array' | 'date' | 'pattern' | 'map' | 'set' | 'record' {
  if (Array.isArray(value)) return 'array'
  if (value instanceof Date) return 'date'
  if (value instanceof RegExp) return 'pattern'
  if (value instanceof Map) return 'map'
  return value instanceof Set ? 'set' : 'record'
}

/** The keys of `record` that take part in a comparison. */
export function comparedKeys(record: Fields, mode: Mode): string[] {
  const keys = Object.keys(record)
  return mode === 'loose' ? keys.filter((key) => record[key] !== undefined) : keys
}

export function hasKey(received: Fields, key: string, mode: Mode): boolean {
  return mode === 'subset' ? key in received : Object.hasOwn(received, key)
}

function sameRecord(received: Fields, expected: Fields, same: Same, mode: Mode): boolean {
  const keys = comparedKeys(expected, mode)
  if (mode !== 'subset' && comparedKeys(received, mode).length !== keys.length) return false
  return keys.every((key) => hasKey(received, key, mode) && same(received[key], expected[key]))
}

/** Each expected member needs a partner of its own. */
function sameSet(received: Set<unknown>, expected: Set<unknown>, same: Same): boolean {
  if (received.size !== expected.size) return false
  const unpaired = [...received].filter((member) => !expected.has(member))
  return [...expected].every((member) => {
    if (received.has(member)) return true
    const index = unpaired.findIndex((candidate) => same(candidate, member))
    return index >= 0 && unpaired.splice(index, 1).length > 0
  })
}

const COMPARE = {
  array: (received: unknown[], expected: unknown[], same: Same) =>
    received.length === expected.length && expected.findIndex((item, index) => !same(received[index], item)) < 0,
  date: (received: Date, expected: Date) => Object.is(received.getTime(), expected.getTime()),
  pattern: (received: RegExp, expected: RegExp) => String(received) === String(expected),
  map: (received: Map<unknown, unknown>, expected: Map<unknown, unknown>, same: Same) =>
    received.size === expected.size &&
    [...expected].every(([key, value]) => received.has(key) && same(received.get(key), value)),
  set: sameSet,
  record: sameRecord,
} satisfies Record<string, (received: never, expected: never, same: Same, mode: Mode) => boolean>

export function equals(receivedRoot: unknown, expectedRoot: unknown, mode: Mode): boolean {
  // A pair met before counts as equal, which ends cycles and compares shared parts once.
  const met = new Map<object, Set<object>>()

  function same(received: unknown, expected: unknown): boolean {
    if (expected instanceof Asymmetric) return expected.test(received)
    if (Object.is(received, expected)) return true
    if (!isObject(received) || !isObject(expected)) return false
    const kind = kindOf(expected)
    if (kindOf(received) !== kind) return false
    if (mode === 'strict' && Object.getPrototypeOf(received) !== Object.getPrototypeOf(expected)) return false
    const partners = met.get(expected) ?? new Set()
    if (partners.has(received)) return true
    met.set(expected, partners.add(received))
    const isSame = COMPARE[kind](received as never, expected as never, same, mode)
    if (!isSame) partners.delete(received)
    return isSame
  }

  return same(receivedRoot, expectedRoot)
}
