import fc from 'fast-check'
import { isDeepStrictEqual } from 'node:util'
import { expect, test } from 'vitest'
import consoleFormat from '../../runtime/guest/lazy/console-format.js'
import { AssertionError, expect as guestExpect } from '../../runtime/guest/testing/expect.js'
import { format } from '../../runtime/guest/testing/format.js'
import { MATCHERS } from '../../runtime/guest/testing/matchers.js'

const check: any = guestExpect
const throwing = (error: unknown) => () => {
  throw error
}
class Point {
  x = 1
}

function failureOf(run: () => unknown) {
  try {
    run()
  } catch (error) {
    if (error instanceof AssertionError) return error.message
    throw error
  }
  return undefined
}

const diffOf = (run: () => unknown) => failureOf(run)?.split('+ Received\n\n')[1]?.split('\n')

/** A matcher, its arguments, a value that passes and one that fails. */
const SEPARATIONS: [string, unknown[], unknown, unknown][] = [
  ['toBe', [0], 0, -0],
  ['toEqual', [{ a: [1] }], { a: [1], b: undefined }, { a: [1], b: null }],
  ['toEqual', [new Set([{ a: 1 }, { a: 1 }])], new Set([{ a: 1 }, { a: 1 }]), new Set([{ a: 1 }, { a: 2 }])],
  ['toEqual', [new Map([[1, [2]]])], new Map([[1, [2]]]), {}],
  ['toEqual', [Object.assign([], { 1: 'x' })], [undefined, 'x'], ['y', 'x']],
  ['toStrictEqual', [new Point()], new Point(), { x: 1 }],
  ['toMatchObject', [{ a: undefined }], { a: undefined, b: 1 }, { b: 1 }],
  ['toMatchObject', [{ message: 'a' }], new Error('a'), null],
  ['toContain', ['1'], 'a1', 1],
  ['toContainEqual', [[1, 2]], new Map([[1, 2]]), undefined],
  ['toHaveLength', [0], '', null],
  ['toHaveProperty', ['a.length', undefined], { a: { length: undefined } }, { a: 'text' }],
  ['toBeUndefined', [], undefined, null],
  ['toBeDefined', [], null, undefined],
  ['toBeNull', [], null, undefined],
  ['toBeTruthy', [], {}, 0],
  ['toBeFalsy', [], '', ' '],
  ['toBeNaN', [], NaN, 'text'],
  ['toBeGreaterThan', [1], 2n, 1],
  ['toBeGreaterThanOrEqual', [1], 1, NaN],
  ['toBeLessThan', [1], 0, undefined],
  ['toBeLessThanOrEqual', [1], 1, 2],
  ['toMatch', [/1/g], '1', 1],
  ['toStartWith', ['a'], 'ab', ['a']],
  ['toEndWith', ['a'], 'ba', 'ab'],
  ['toBeInstanceOf', [Point], new Point(), { x: 1 }],
  ['toThrow', [], throwing(undefined), () => {}],
  ['toThrow', ['b'], throwing('abc'), throwing({ b: 'b' })],
  ['toEqual', [check.any(String)], '', 1],
  ['toEqual', [{ a: check.anything() }], { a: false }, {}],
  ['toEqual', [check.stringContaining('.')], 'a.', 'ab'],
  ['toEqual', [check.stringMatching('a.')], 'ab', 'a'],
  ['toEqual', [check.objectContaining({ a: { b: 1 } })], { a: { b: 1, c: 2 } }, { a: {} }],
  ['toEqual', [check.arrayContaining([{ a: 1 }])], [2, { a: 1 }], [{ a: 1, b: 2 }]],
]

test.each(SEPARATIONS)('%s can pass and can fail, and .not reverses it (%#)', (name, args, good, bad) => {
  expect(failureOf(() => check(good)[name](...args))).toBeUndefined()
  expect(failureOf(() => check(bad).not[name](...args))).toBeUndefined()
  expect(failureOf(() => check(bad)[name](...args))).toContain(`expect(received).${name}()\n\nExpected: `)
  expect(failureOf(() => check(good).not[name](...args))).toContain(`expect(received).not.${name}()\n\nExpected: not `)
})

test('no matcher is left without a failing case', () => {
  expect(new Set(SEPARATIONS.map(([name]) => name))).toEqual(new Set(Object.keys(MATCHERS)))
})

test('toThrow fails on what cannot be called, under .not too', () => {
  expect(failureOf(() => check(1).not.toThrow())).toContain('received is not a function')
})

test('toStrictEqual agrees with Node on JSON values', () => {
  const small = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(0, -0, null, 'a\nb'), tie('list'), tie('record')),
    list: fc.array(tie('value'), { maxLength: 2 }),
    record: fc.dictionary(fc.constantFrom('a', 'constructor'), tie('value'), { noNullPrototype: true }),
  })).value
  fc.assert(
    fc.property(small, small, (a, b) => {
      expect(failureOf(() => check(a).toStrictEqual(structuredClone(a)))).toBeUndefined()
      expect(failureOf(() => check(a).toStrictEqual(b)) === undefined).toBe(isDeepStrictEqual(a, b))
    }),
    { seed: 1, numRuns: 500 },
  )
})

test('cycles and much-shared parts are compared and reported in bounded space', () => {
  const tangle = (leaf: number) => {
    const root: any = { leaf }
    let node = root
    for (let i = 0; i < 60; i++) node = { left: node, right: node }
    return Object.assign(root, { node })
  }
  expect(failureOf(() => check(tangle(1)).toEqual(tangle(1)))).toBeUndefined()
  expect(failureOf(() => check(tangle(1)).toEqual(tangle(2)))!.length).toBeLessThan(1_000_000)
})

test('a failure has the custom message, the call and both values', () => {
  expect(failureOf(() => check({ a: 1 }, 'the count').toEqual(2))).toBe(
    'the count\n\nexpect(received).toEqual()\n\nExpected: 2\nReceived: { a: 1 }',
  )
})

test('a diff shows what the check objects to and not what it ignores', () => {
  const received = { extra: 1, list: [1, 2, 3, 4, 5, { id: 7, text: 'a' }] }
  const expected = { list: [1, 3, 4, 5, { id: check.any(Number), text: 'b' }] }
  expect(diffOf(() => check(received).toMatchObject(expected))).toEqual([
    '  {',
    '    list: [',
    '      1',
    '+     2',
    '      3',
    '      ...',
    '      5',
    '      {',
    '        id: 7',
    '-       text: "b"',
    '+       text: "a"',
    '      }',
    '    ]',
    '  }',
  ])
})

test('texts of several lines are compared line by line', () => {
  expect(diffOf(() => check('a\nb \nc').toBe('a\nb\nc'))).toEqual([
    '  lines (',
    '    "a"',
    '-   "b"',
    '+   "b "',
    '    "c"',
    '  )',
  ])
})

test('a diff stays short, and finds a change far down a long list', () => {
  const numbers = Array.from({ length: 10_000 }, (_, index) => index)
  expect(diffOf(() => check(numbers.with(9000, -1)).toEqual(numbers))).toContain('+   -1')
  expect(diffOf(() => check(numbers.map(String)).toEqual(numbers))!.length).toBeLessThan(40)
})

test('toBe says when toEqual was meant', () => {
  expect(failureOf(() => check([1]).toBe([1]))).toContain('toEqual compares contents')
})

test.each([
  [() => check(Promise.resolve(1)).resolves.toBe(2), 'resolves.toBe()\n\nExpected: 2'],
  [() => check(Promise.resolve(1)).rejects.not.toThrow(), 'Received promise resolved with 1'],
  [() => check(Promise.reject(new Error('no'))).resolves.not.toBe(1), 'Received promise rejected with Error: no'],
  [() => check(Promise.reject(new Error('no'))).rejects.toThrow('yes'), 'Expected: "yes"\nReceived: Error: no'],
])("a failed check of a promise keeps the test's place in its stack (%#)", async (run, wording) => {
  const error = await run().catch((caught: unknown) => caught)
  expect(error).toBeInstanceOf(AssertionError)
  expect(error.message).toContain(wording)
  expect(error.stack).toContain('expect.test.ts')
})

test.each([
  [{ a: 1, 'b-c': [1n, 'x', -0] }, '{ a: 1, "b-c": [1n, "x", -0] }'],
  [[new Map([[1, 2]]), new Set(), () => {}], '[Map { 1 => 2 }, Set {}, [Function]]'],
  [[new Point(), Uint8Array.of(1), Object.create(null)], '[Point { x: 1 }, Uint8Array [1], {}]'],
  [[new URL('a:b'), new Date(NaN)], '[URL(a:b), Date(invalid)]'],
  [{ a: ['x'.repeat(55)] }, `{\n  a: ["${'x'.repeat(55)}"]\n}`],
  [
    [
      {
        get broken() {
          throw new Error('no')
        },
      },
    ],
    '[[Unreadable]]',
  ],
])('a value is written as a person would write it (%#)', (value, text) => {
  expect(format(value)).toBe(text)
})

test.each([
  [['a', 1, { b: 'c' }], 'a 1 { b: "c" }'],
  [['%s is %d%% of %o', 'it', '5', ['x'], 'more'], 'it is 5% of ["x"] more'],
  [['%i %s', 1.9], '1 %s'],
  [['100%%'], '100%%'],
])('console arguments %j make the line %j', (args, line) => {
  expect(consoleFormat()(args)).toBe(line)
})
