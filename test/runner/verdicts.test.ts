import { beforeAll, describe, expect, test } from 'vitest'
import { MATCHERS } from '../../runtime/guest/testing/matchers.js'
import { mod, report } from './support.js'

/** For each matcher: its arguments, a value that meets it and one that does not. */
const SAMPLES = {
  toBe: ['1', '1', '2'],
  toEqual: ['{ a: [1] }', '{ a: [1], b: undefined }', '{ a: [2] }'],
  toStrictEqual: ['{ a: 1 }', '{ a: 1 }', '{ a: 1, b: undefined }'],
  toMatchObject: ['{ a: 1 }', '{ a: 1, b: 2 }', '{ b: 2 }'],
  toContain: ['1', '[1]', '[2]'],
  toContainEqual: ['{ a: 1 }', '[{ a: 1 }]', '[{ a: 2 }]'],
  toHaveLength: ['2', '"ab"', '"a"'],
  toHaveProperty: ['"a.b", 1', '{ a: { b: 1 } }', '{ a: { b: 2 } }'],
  toBeUndefined: ['', 'undefined', 'null'],
  toBeDefined: ['', 'null', 'undefined'],
  toBeNull: ['', 'null', 'undefined'],
  toBeTruthy: ['', '1', '0'],
  toBeFalsy: ['', '""', '"a"'],
  toBeNaN: ['', 'NaN', '1'],
  toBeGreaterThan: ['1', '2', '1'],
  toBeGreaterThanOrEqual: ['1', '1', '0'],
  toBeLessThan: ['1', '0', '1'],
  toBeLessThanOrEqual: ['1', '1', '2'],
  toMatch: ['/^a/', '"ab"', '"ba"'],
  toStartWith: ['"a"', '"ab"', '"ba"'],
  toEndWith: ['"a"', '"ba"', '"ab"'],
  toBeInstanceOf: ['Map', 'new Map()', 'new Set()'],
  toThrow: ['"no"', '() => { throw new Error("no") }', '() => {}'],
}

const ASYMMETRIC = {
  any: ['Number', '1', '"1"'],
  anything: ['', '0', 'null'],
  stringContaining: ['"a"', '"bab"', '"b"'],
  stringMatching: ['/^a/', '"ab"', '"ba"'],
  objectContaining: ['{ a: 1 }', '{ a: 1, b: 2 }', '{ a: 2 }'],
  arrayContaining: ['[1]', '[2, 1]', '[2]'],
}

describe('matchers', () => {
  const checks = [
    ...Object.entries(SAMPLES).map(([name, [args, meets, misses]]) => [name, `${name}(${args})`, meets, misses]),
    ...Object.entries(ASYMMETRIC).map(([name, [args, meets, misses]]) => [
      name,
      `toEqual(expect.${name}(${args}))`,
      meets,
      misses,
    ]),
  ]
  let run
  beforeAll(async () => {
    const tests = checks.map(
      ([name, call, meets, misses]) => `describe('${name}', () => {
      test('meets', () => expect(${meets}).${call})
      test('misses', () => expect(${misses}).${call})
      test('not meets', () => expect(${meets}).not.${call})
      test('not misses', () => expect(${misses}).not.${call})
      test('resolves misses', () => expect(Promise.resolve(${misses})).resolves.${call})
    })`,
    )
    run = await report(mod({ 'a.test.ts': tests.join('\n') }))
  })

  test('every matcher has a sample', () => expect(Object.keys(SAMPLES).sort()).toEqual(Object.keys(MATCHERS).sort()))

  test.each(checks)('%s passes and fails, and .not turns it around', (name) => {
    const cases = ['meets', 'misses', 'not meets', 'not misses', 'resolves misses']
    const verdicts = cases
      .map((title) => run.byTitle[`${name} > ${title}`])
      .map(({ status, error }) => error?.name ?? status)
    expect(verdicts).toEqual(['pass', 'AssertionError', 'AssertionError', 'pass', 'AssertionError'])
  })
})

describe('a test fails for', () => {
  const CAUSES = {
    'a throw': [`throw new RangeError('out')`, /^RangeError: out$/],
    'a rejection': [`await Promise.reject(new TypeError('late'))`, /^TypeError: late$/],
    'a rejection with no reason': ['await Promise.reject()', /undefined/],
    'a promise that was to reject': [
      'await expect(Promise.resolve(1)).rejects.toThrow()',
      /Received promise resolved with 1/,
    ],
    'a promise that was to resolve': [
      'await expect(Promise.reject(1)).resolves.toBe(1)',
      /Received promise rejected with 1/,
    ],
    'an event that no stub answers': [`await $.tool.call({ tool: 'A' })`, /no implementation for tool\.call/],
    "a stub's expect, though the body swallows it": [
      `on('tool.call', (_, e) => expect(e.tool).toBe('B')); await $.tool.call({ tool: 'A' }).catch(() => {})`,
      /^AssertionError: [^]*Received: "A"\n\nin the test's tool\.call hook$/,
    ],
    "a stub's answer of the wrong shape, though the mod swallows it": [
      `on('store.get', () => ({})); await $.tool.call({ tool: 'Store' })`,
      /neither \{ value \} nor \{ deny \}\n\nin the test's store\.get hook$/,
    ],
    'a stub that comes too late': [
      `await $.tool.call({ tool: 'Store' }); on('store.get', () => ({ value: 1 }))`,
      /^TypeError: on\("store\.get"\) after the test first called \$$/,
    ],
  }
  let run
  beforeAll(async () => {
    const tests = Object.entries(CAUSES).map(
      ([title, [body]]) => `test(${JSON.stringify(title)}, async ($, on) => { ${body} })`,
    )
    const hook = `on('tool.call', { tool: 'Store' }, async ($) => ({ result: await $.store.get('a').catch(() => 0) }))`
    run = await report(mod({ 'a.test.ts': tests.join('\n') }, hook))
  })

  test.each(Object.entries(CAUSES))('%s', (title, [, message]) => {
    const { status, error } = run.byTitle[title]
    expect([run.status, status]).toEqual([1, 'fail'])
    expect(`${error.name}: ${error.message}`).toMatch(message)
  })
})

test('a rejection that nothing handles fails the file, not the test', async () => {
  const { status, tests } = await report(
    mod({ 'a.test.ts': `test('leaks', () => {\nPromise.reject(new Error('lost')) })` }),
  )
  expect(status).toBe(1)
  expect(tests).toMatchObject([
    { title: 'leaks', status: 'pass' },
    { title: 'the file ran to its end', error: { message: 'a rejection nothing handled: lost', at: { line: 3 } } },
  ])
})

test('a file that does not load or declares nothing is one failed test, and the other files run', async () => {
  const { status, tests } = await report(
    mod({
      'a.test.ts': 'const a = ;',
      'b.test.ts': `test('never runs', () => {})\nthrow new Error('at the top')`,
      'c.test.ts': `import 'node:fs'`,
      'd.test.ts': '',
      'e.test.ts': `test('a', { timeoutMs: 0 }, () => {})`,
      'f.test.ts': `test('runs', () => {})`,
    }),
  )
  const refused = (message, at?) => ({
    title: 'the file did not load',
    error: { message: expect.stringContaining(message), ...(at && { at }) },
  })
  expect(status).toBe(1)
  expect(tests).toMatchObject([
    refused('Expression expected', { file: 'a.test.ts', line: 2 }),
    refused('at the top', { file: 'b.test.ts', line: 3 }),
    refused('"node:fs"'),
    refused('it declares no test(): nothing ran'),
    refused('timeoutMs must be a positive number'),
    { title: 'runs', status: 'pass' },
  ])
})
