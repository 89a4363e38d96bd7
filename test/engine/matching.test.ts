import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { missedField } from '../../runtime/contract/matcher.js'
import { covers, isPattern, selects } from '../../runtime/contract/patterns.js'
import { fileHost, onCall, PROFILES, rejection } from './support.js'

const open = fileHost()
const HOOK = '($, e, next) => next(e)'

/** Opens one mod with a hook for each matcher. The function that it returns tells which of them hear an input. */
async function hearing(matchers: string[], profile) {
  const hooks = matchers.map(
    (matcher, i) => `on('tool.call', ${matcher}, ($, e, next) => { console.log('${i}'); return next(e) })`,
  )
  const { call, lines } = await open({ matchers: hooks.join('\n') }, { profile })
  return async (input) => {
    await call(input)
    return lines.splice(0).map((i) => matchers[+i])
  }
}

const nested = (levels) => `${'{ a: '.repeat(levels)}1${' }'.repeat(levels)}`
const withNodes = (nodes) => `{ a: [${'1,'.repeat(nodes - 2)}] }`

describe.each(PROFILES)('in the %s profile', (profile) => {
  test('a pattern is a name, a prefix, a star or one negation', async () => {
    const patterns = ['tool.call', 'command.*', '*', '!session.*', '!tool.call']
    const hooks = patterns.map(
      (pattern) => `on('${pattern}', ($, e, next) => { console.log('${pattern} ' + next.event); return next(e) })`,
    )
    const { session, call, lines } = await open({ patterns: hooks.join('\n') }, { profile })
    const heard = (event) => lines.filter((line) => line.endsWith(` ${event}`)).map((line) => line.split(' ')[0])

    await call()
    await session.runCommand('go', '', { core: () => ({}) })

    expect(heard('session.start')).toEqual(['*', '!tool.call'])
    expect(heard('tool.call')).toEqual(['tool.call', '*', '!session.*'])
    expect(heard('command.run')).toEqual(['command.*', '*', '!session.*', '!tool.call'])
  })

  test.each([
    ['the pattern !*', `on('!*', ${HOOK})`, '!*'],
    ['a double negation', `on('!!tool.call', ${HOOK})`, '!!tool.call'],
    ['an unknown event', `on('tool.result', ${HOOK})`, 'tool.result'],
    ['a second hook without a matcher', `on('tool.call', ${HOOK}); on('tool.call', ${HOOK})`, 'twice'],
    ['a second hook on one wildcard', `on('tool.*', { a: 1 }, ${HOOK}); on('tool.*', { a: 2 }, ${HOOK})`, 'twice'],
    ['a second hook on one negation', `on('!ui.log', ${HOOK}); on('!ui.log', ${HOOK})`, 'twice'],
    ['a g regex', `on('tool.call', { a: /x/g }, ${HOOK})`, 'g and y'],
    ['a y regex', `on('tool.call', { a: /x/y }, ${HOOK})`, 'g and y'],
    ['a nested quantifier', `on('tool.call', { a: /(x+)*$/ }, ${HOOK})`, 'nested quantifier'],
    ['a function in a matcher', `on('tool.call', { a: () => true }, ${HOOK})`, 'function'],
    ['nine levels', `on('tool.call', ${nested(9)}, ${HOOK})`, '8 levels'],
    ['257 nodes', `on('tool.call', ${withNodes(257)}, ${HOOK})`, '256'],
    ['a string of 65,537 characters', `on('tool.call', { a: 'x'.repeat(65537) }, ${HOOK})`, '65536'],
  ])('%s rejects the session, with the line', async (_, body, cause) => {
    const error = await rejection(open({ bad: body }, { profile }))

    expect(error).toMatchObject({ name: 'ModError', plugin: 'bad', at: { file: 'hooks/register.js', line: 2 } })
    expect(error.message).toContain(cause)
  })

  test('a matcher at its limits loads, and so do equal matchers', async () => {
    const heard = await hearing([nested(8), withNodes(256), withNodes(256), `{ a: 'x'.repeat(65536) }`], profile)

    expect(await heard({ a: 1 })).toHaveLength(2)
    expect(await heard({ a: 'x'.repeat(65_536) })).toHaveLength(1)
  })

  test('every field must match, arrays are alternatives, and nested objects are data', async () => {
    const [both, either, inner, operator, none, isNull] = [
      `{ a: 1, b: 2 }`,
      `{ a: [1, 'one'] }`,
      `{ a: { b: true } }`,
      `{ a: { startsWith: 'o' } }`,
      `{ a: [] }`,
      `{ b: null }`,
    ]
    const heard = await hearing([both, either, inner, operator, none, isNull], profile)

    expect(await heard({ a: 1, b: 2, c: 3 })).toEqual([both, either])
    expect(await heard({ a: 'one' })).toEqual([either])
    expect(await heard({ a: '1', b: null })).toEqual([isNull])
    expect(await heard({ a: { b: true, startsWith: 'o' } })).toEqual([inner, operator])
  })

  test('a regex tests the text of a field that is there, and lets text past 65,536 characters through', async () => {
    const heard = await hearing([`{ a: /^12|undefined/ }`], profile)

    expect(await heard({ a: 123 })).toHaveLength(1)
    expect(await heard({})).toHaveLength(0)
    expect(await heard({ a: 'x'.repeat(65_536) })).toHaveLength(0)
    expect(await heard({ a: 'x'.repeat(65_537) })).toHaveLength(1)
  })

  test('what every object inherits is no field of the event', async () => {
    const matchers = [`{ constructor: /Object/ }`, `{ ['__proto__']: {} }`, `{ a: { toString: /./ } }`]
    const heard = await hearing(matchers, profile)

    expect(await heard({ a: {} })).toEqual([])
    expect(await heard(JSON.parse('{ "constructor": "Object", "__proto__": {}, "a": { "toString": 1 } }'))).toEqual(
      matchers,
    )
  })

  test('a matcher sees a date as the text that the hook would get', async () => {
    const heard = await hearing([`{ a: '1970-01-01T00:00:00.000Z' }`], profile)

    expect(await heard({ a: new Date(0) })).toHaveLength(1)
  })

  test('a matcher is copied when it is registered', async () => {
    const { call } = await open(
      {
        guard: `const matcher = { tool: ['Bash'] }; on('tool.call', matcher, () => ({ deny: 'no' })); matcher.tool[0] = 'Read'`,
      },
      { profile },
    )

    expect(await call({ tool: 'Bash' })).toEqual({ deny: 'no' })
    expect(await call({ tool: 'Read' })).toEqual({ result: 'ran' })
  })

  test('a matcher is tested against the event as it reaches its hook', async () => {
    const { call } = await open(
      {
        rewriter: onCall(`return next({ ...e, text: e.becomes })`),
        guard: `on('tool.call', { text: 'rm' }, () => ({ deny: 'no' }))`,
      },
      { profile },
    )

    expect(await call({ text: 'ls', becomes: 'rm' })).toEqual({ deny: 'no' })
    expect(await call({ text: 'rm', becomes: 'ls' })).toEqual({ result: 'ls' })
  })
})

test('an array in the event matches by its items in claude, and by its text in qwen', async () => {
  const matchers = [`{ a: 'y' }`, `{ a: /^x,y$/ }`]

  expect(await (await hearing(matchers, 'claude'))({ a: ['x', 'y'] })).toEqual([matchers[0]])
  expect(await (await hearing(matchers, 'qwen'))({ a: ['x', 'y'] })).toEqual([matchers[1]])
})

test('qwen refuses a hook on an event outside its seven, and passes such an event straight to the core', async () => {
  expect((await rejection(open({ bad: `on('prompt.submit', ${HOOK})` }, { profile: 'qwen' }))).message).toContain(
    'prompt.submit',
  )

  const { session } = await open(
    { all: `on('*', ($, e, next) => next.event === 'prompt.submit' ? { drop: 'no' } : next(e))` },
    { profile: 'qwen' },
  )
  expect(await session.dispatch('prompt.submit', { text: 'hi' })).toMatchObject({ text: 'hi' })
})

test('an array that holds itself many times is matched at once', async () => {
  const { call } = await open({
    rewriter: onCall(
      `const list = []; for (let i = 0; i < 100; i++) list.push(list); return next({ ...e, list: [list, e.item] })`,
    ),
    guard: `on('tool.call', { list: 'rm' }, () => ({ deny: 'no' }))`,
  })

  expect([await call({ item: 'ls' }), await call({ item: 'rm' })]).toEqual([{ result: 'ran' }, { deny: 'no' }])
})

describe('for random input', () => {
  const runs = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 2000) }
  const key = fc.constantFrom('a', 'b', 'length', '0', '__proto__', 'toString')
  const scalar = fc.constantFrom<unknown>('a', 'b', '1', 1, 0, true, null)
  const recordOf = (value) => fc.array(fc.tuple(key, value), { maxLength: 2 }).map(Object.fromEntries)
  const treeOf = (leaf) =>
    recordOf(
      fc.letrec((tie) => ({
        value: fc.oneof({ maxDepth: 2 }, leaf, fc.array(tie('value'), { maxLength: 3 }), recordOf(tie('value'))),
      })).value,
    )

  /** A matcher as the host knows it. */
  function withoutRegexes(value) {
    if (value instanceof RegExp) return undefined
    if (typeof value !== 'object' || value === null) return value
    return Array.isArray(value)
      ? value.map(withoutRegexes)
      : Object.fromEntries(Object.entries(value).map(([name, field]) => [name, withoutRegexes(field)]))
  }

  test('the host never spares the trip for an event that the realm would match', () => {
    const matchers = treeOf(fc.oneof(scalar, fc.constantFrom(/a/, /^$/, /object/)))

    fc.assert(
      fc.property(
        matchers,
        treeOf(fc.oneof(scalar, fc.constant(undefined))),
        fc.boolean(),
        (matcher, input, matchesArrayItems) => {
          const matches = (given) => missedField(given, 'tool.call', input, 'mod', { matchesArrayItems }) === undefined
          expect(!matches(matcher) || matches(withoutRegexes(matcher))).toBe(true)
        },
      ),
      runs,
    )
  })

  test('a pattern selects only what it covers, and its negation covers the rest', () => {
    const text = fc.string({ unit: fc.constantFrom('tool', 'call', 'tools', '.', '*', '!', ' ', '\n'), maxLength: 5 })
    const event = fc.constantFrom('tool.call', 'tool.run', 'tools.call', 'call.tool', 'telemetry.log')

    fc.assert(
      fc.property(text, event, (pattern, name) => {
        if (!isPattern(pattern)) return
        const [noun, verb] = pattern.replace('!', '').split('.')
        const isNamed = noun === '*' || (name.split('.')[0] === noun && ['*', name.split('.')[1]].includes(verb))
        expect(covers(pattern, name)).toBe(isNamed !== pattern.startsWith('!'))
        expect(!selects(pattern, name, 'user') || covers(pattern, name)).toBe(true)
      }),
      runs,
    )
  })
})
