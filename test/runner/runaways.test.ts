import { expect, test } from 'vitest'
import { mod, report } from './support.js'

const STUCK_BUILT_IN = 'Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)'
const CALL = `await $.tool.call({ tool: 'A' })`

/** The body of the test, the mod's hooks, and what names the culprit. */
const RUNAWAYS = {
  'a wait that never ends': ['await new Promise(() => {})', '', /"timed out after 1000 ms"/],
  'a loop in a test': ['for (;;);', '', /the test was in a busy loop/],
  'an endless chain of promises in a test': ['for (;;) await 1', '', /the test was in a busy loop/],
  'a loop in a stub': [
    `on('tool.call', () => { for (;;); }); ${CALL}`,
    '',
    /"plugin":"test","kind":"timeout"|the test file was stuck/,
  ],
  'a loop in a hook': [
    CALL,
    `on('tool.call', () => { for (;;); })`,
    /"plugin":"sample","kind":"timeout"|sample was stuck/,
  ],
  'an endless chain of promises in a hook': [
    CALL,
    `on('tool.call', async () => { for (;;) await 1 })`,
    /"plugin":"sample","kind":"timeout"|sample was in/,
  ],
  'a loop in register': [CALL, 'for (;;);', /sample was stuck/],
  'a stuck built-in in a test': [STUCK_BUILT_IN, '', /the test file was stuck/],
  'a stuck built-in in a hook': [
    CALL,
    `on('tool.call', () => ${STUCK_BUILT_IN})`,
    /"plugin":"sample"[^}]*stuck in a built-in|sample was stuck/,
  ],
}

test.each(Object.entries(RUNAWAYS))(
  '%s times out by name, and the next test runs',
  async (_, [body, hooks, culprit]) => {
    const source = `test('runs away', { timeoutMs: 1000 }, async ($, on) => { ${body} })\ntest('next', () => {})`
    const { tests } = await report(mod({ 'a.test.ts': source }, hooks as string))
    expect(tests.map(({ status }) => status)).toEqual(['fail', 'pass'])
    expect(tests[0].error.message).toMatch(/^timed out after 1000 ms/)
    expect(JSON.stringify(tests[0])).toMatch(culprit)
  },
)

test('a test that fills the heap fails by name, and the next test runs', async () => {
  const source = `const held = []
    test('fills', { timeoutMs: 50_000 }, () => { for (;;) held.push(new Uint8Array(2 ** 18)) })
    test('next', () => expect(new Uint8Array(2 ** 19)).toHaveLength(2 ** 19))`
  const { tests } = await report(mod({ 'a.test.ts': source }))
  expect(tests).toMatchObject([
    { error: { message: expect.stringContaining('limits.memoryBytes') } },
    { status: 'pass' },
  ])
})
